import { byId, field, make } from "dom";
import { inParts, matches } from "lists";
import { Slider, spanFor, spanOf } from "slider";

const mostOpenAtFirst = 40;

/**
 * The heading for a name, and what is left to say beneath it.
 * @param {string} name
 */
function placeOf(name) {
  const dot = name.lastIndexOf(".");
  const component = name.startsWith("[") ? "" : name.slice(0, Math.max(dot, 0));
  const family = (component || name).replace(/\[[-\d,]+\]/g, "[…]");
  if (family !== (component || name)) {
    return { group: family, label: name, rank: 3 };
  }
  if (component) {
    return { group: component, label: name.slice(dot + 1), rank: 3 };
  }
  return name.endsWith("(0)")
    ? { group: "Initial values", label: name, rank: 2 }
    : { group: "Inputs", label: name, rank: 1 };
}

/**
 * All the sliders, in groups, and the values that the user has set. Only those in sight are made.
 */
export class Controls {
  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    /** @type {Map<string, number>} */
    this.set = new Map();
    /**
     * Those of the last run.
     * @type {Map<string, number>}
     */
    this.values = new Map();
    /** @type {Map<string, import("slider").Span>} */
    this.spans = new Map();
    /** @type {Map<string, Slider>} */
    this.sliders = new Map();
    /** @type {Map<string, boolean>} */
    this.opened = new Map();
    /** @type {Entry[]} */
    this.entries = [];
    /** @type {Description["ranges"]} */
    this.ranges = [];
    this.starts = [0, 0];
    this.version = 0;
    field("search").oninput = () => this.render();
    byId("reset").onclick = () => this.change([...this.set.keys()].map((name) => [name, null]));
  }

  /**
   * @param {Float64Array} values
   * @param {Description | undefined} description if the names have changed
   */
  update(values, description) {
    const entries = description ? description.entries : this.entries;
    const before = this.values;
    this.values = new Map(entries.map(({ name }, k) => [name, values[k]]));
    if (description) {
      if (description.version !== this.version) { // A value that was edited gets a new range.
        [...this.spans.keys()].filter((name) => before.get(name) !== this.values.get(name)).forEach(
          (name) => this.spans.delete(name),
        );
      }
      const starts = entries.map(({ name }, k) => (name.endsWith("(0)") && values[k]) || 0);
      this.starts = [
        starts.reduce((a, b) => Math.min(a, b), 0),
        starts.reduce((a, b) => Math.max(a, b), 0),
      ];
      Object.assign(this, { entries, ranges: description.ranges, version: description.version });
      field("search").hidden = entries.length <= 12 && !field("search").value;
      this.render();
    }
    this.show();
  }

  /** @param {[string, number | null][]} changes null gives a name the model's own value again */
  change(changes) {
    for (const [name, value] of changes) {
      if (value === null) {
        this.set.delete(name);
      } else {
        this.set.set(name, value);
      }
    }
    this.onChange();
    this.show();
  }

  /** @private */
  show() {
    this.sliders.forEach((slider, name) => slider.show(this.valueOf(name), this.set.has(name)));
    byId("reset").toggleAttribute("disabled", this.set.size === 0);
  }

  /**
   * @private
   * @param {string} name
   */
  valueOf(name) {
    return Number((this.set.has(name) ? this.set : this.values).get(name));
  }

  /** @private */
  render() {
    const search = field("search").value;
    /** @type {Map<string, {rank: number, members: [Entry, string][]}>} */
    const groups = new Map();
    for (const entry of this.entries.filter(({ name }) => matches(name, search))) {
      const isChosen = this.ranges.some(({ name }) => name === entry.name);
      const { group, label, rank } = isChosen
        ? { group: "Chosen", label: entry.name, rank: 0 }
        : placeOf(entry.name);
      const own = groups.get(group) || { rank, members: [] };
      own.members.push([entry, label]);
      groups.set(group, own);
    }
    let room = mostOpenAtFirst;
    const sorted = [...groups].sort((a, b) => a[1].rank - b[1].rank);
    const sections = inParts(sorted, (some) =>
      some.map(([title, { members }]) => {
        const fits = members.length <= room || room === mostOpenAtFirst;
        room -= fits ? members.length : 0;
        return this.section(
          title,
          members,
          !search && this.opened.has(title) ? Boolean(this.opened.get(title)) : fits,
        );
      }));
    keepInPlace(
      byId("sliders"),
      sections.length ? sections : [
        make(
          "p",
          { class: "note" },
          search ? "No name matches." : "The model has nothing to set.",
        ),
      ],
    );
    sections.forEach((section) => section.dispatchEvent(new Event("toggle")));
  }

  /**
   * @private
   * @param {string} title
   * @param {[Entry, string][]} members
   * @param {boolean} open
   */
  section(title, members, open) {
    const summary = make("summary", {}, title, make("small", {}, String(members.length)));
    const section = make(
      "details",
      { "data-key": JSON.stringify([this.version, title, members]) },
      summary,
    );
    const fill = () => {
      if (section.open && section.isConnected && section.children.length === 1) {
        section.append(
          ...inParts(
            members,
            (some) => some.map(([entry, label]) => this.slider(entry, label).element),
          ),
        );
      }
    };
    section.open = open;
    section.ontoggle = fill;
    summary.onclick = () => this.opened.set(title, !section.open);
    return section;
  }

  /**
   * @private
   * @param {Entry} entry
   * @param {string} label
   */
  slider(entry, label) {
    const { name } = entry;
    const range = this.ranges.find((one) => one.name === name);
    const span = this.spans.get(name) ||
      (range ? spanOf(entry, range) : spanFor(entry, this.valueOf(name), this.starts));
    const slider = new Slider(name, label, span, (value) => this.change([[name, value]]));
    slider.show(this.valueOf(name), this.set.has(name));
    this.spans.set(name, span);
    this.sliders.set(name, slider);
    return slider;
  }
}

/**
 * Replaces the children, but leaves alone each one that has its successor's key. So a slider that
 * resizes the model stays under the pointer.
 * @param {HTMLElement} parent
 * @param {Element[]} children
 */
function keepInPlace(parent, children) {
  const keyOf = (/** @type {Element} */ child) => child.getAttribute("data-key");
  const old = new Map([...parent.children].map((child) => [keyOf(child), child]));
  const next = children.map((child) => (keyOf(child) && old.get(keyOf(child))) || child);
  [...parent.children].filter((child) => !next.includes(child)).forEach((child) => child.remove());
  next.forEach((child, k) =>
    parent.children[k] === child || parent.insertBefore(child, parent.children[k] || null)
  );
}
