// Long lists show their first part, and the rest on demand.
import { button, make } from "dom";
import { equationsIn, typeset } from "mathml";

/**
 * @template Item
 * @param {Item[]} items
 * @param {(some: Item[]) => Element[]} render
 * @returns {Element[]}
 */
export function inParts(items, render, count = 40) {
  if (items.length <= count) {
    return render(items);
  }
  const more = button(`Show more of the other ${items.length - count}`, () => {
    const start = make("span", { tabindex: -1 }); // The keyboard goes on from here.
    more.replaceWith(start, ...inParts(items.slice(count), render, 2 * count));
    start.focus();
  });
  more.className = "more";
  return [...render(items.slice(0, count)), more];
}

/**
 * @param {HTMLElement} parent
 * @param {string} latex
 */
export function showEquations(parent, latex) {
  parent.replaceChildren(...inParts(equationsIn(latex), (some) => [typeset(some)], 60));
}

/**
 * @param {string} name
 * @param {string} search
 */
export function matches(name, search) {
  return name.toLowerCase().includes(search.trim().toLowerCase());
}

/** A box to tick for each name, and a search if they are many. */
export class Picker {
  /**
   * @param {HTMLElement} parent
   * @param {() => void} onChange
   */
  constructor(parent, onChange = () => {}) {
    /** @type {string[]} */
    this.names = [];
    /** @type {Set<string>} */
    this.chosen = new Set();
    this.onChange = onChange;
    this.search = make("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search the names",
    });
    this.search.oninput = () => this.render();
    this.boxes = make("div", { class: "boxes" });
    parent.append(this.search, this.boxes);
  }

  /**
   * @param {string[]} names
   * @param {Iterable<string>} chosen
   */
  offer(names, chosen) {
    const known = new Set(names);
    this.chosen = new Set([...chosen].filter((name) => known.has(name)));
    this.names = names;
    this.search.hidden = names.length <= 12 && !this.search.value;
    this.render();
  }

  /** @private */
  render() {
    const found = this.names.filter((name) => matches(name, this.search.value));
    this.boxes.replaceChildren(...inParts(found, (some) => some.map((name) => this.box(name))));
  }

  /**
   * @private
   * @param {string} name
   */
  box(name) {
    const box = make("input", { type: "checkbox", value: name });
    box.checked = this.chosen.has(name);
    box.onchange = () => {
      if (box.checked) {
        this.chosen.add(name);
      } else if (this.chosen.size > 1) {
        this.chosen.delete(name);
      }
      box.checked = this.chosen.has(name); // The last one stays.
      this.onChange();
    };
    return make("label", {}, box, name);
  }
}
