// The views beside the time plot.
import { Chart } from "chart";
import { byId, field, make, rounded } from "dom";
import { inParts, Picker, showEquations } from "lists";

const mostTrajectories = 16; // As in session/request.hpp.

/** @implements {View} */
export class Phase {
  /** @param {() => void} refresh */
  constructor(refresh) {
    this.axes = [field("phase-x"), field("phase-y")];
    /** @type {number[][]} */
    this.starts = [];
    const restart = (/** @type {number[][]} */ starts) => {
      this.starts = starts.slice(-mostTrajectories);
      refresh();
    };
    const add = (/** @type {number[]} */ ...start) =>
      field("phase-starts").disabled || restart([...this.starts, start]);
    this.chart = new Chart(byId("phase-chart"), add);
    this.axes.forEach((axis) => (axis.onchange = () => restart([])));
    byId("phase-clear").onclick = () => restart([]);
    byId("phase-form").onsubmit = (event) => {
      event.preventDefault();
      add(field("start-x").valueAsNumber, field("start-y").valueAsNumber);
    };
  }

  /** @param {Description} description */
  describe({ entries, choices }) {
    const columns = choices.filter((name) => !name.includes("*"));
    const starts = new Set(entries.map(({ name }) => name));
    const names = [
      ...columns.filter((name) => starts.has(`${name}(0)`)),
      ...columns.filter((name) => !starts.has(`${name}(0)`)),
    ];
    const chosen = this.axes.map((axis) => axis.value);
    const kept = chosen.every((name) => names.includes(name));
    this.starts = kept ? this.starts : [];
    this.axes.forEach((axis, k) => {
      const options = document.createDocumentFragment();
      names.forEach((name) => options.append(make("option", { value: name }, name)));
      axis.replaceChildren(options);
      axis.value = (kept ? chosen[k] : names[k]) || names[0];
    });
  }

  question() {
    return { ask: "phase", columns: this.axes.map((axis) => axis.value), starts: this.starts };
  }

  /** @param {Reply} reply */
  show({ figure, startable }) {
    field("phase-starts").disabled = !startable;
    byId("phase-chart").hidden = !figure;
    if (figure) {
      this.chart.draw(figure);
    }
  }
}

/** @implements {View} */
export class Stability {
  /** @param {() => void} refresh */
  constructor(refresh) {
    this.chart = new Chart(byId("stability-chart"));
    field("along").onchange = refresh;
  }

  question() {
    return { ask: "stability", along: field("along").value === "along" };
  }

  /** @param {Reply} reply */
  show({ figure, verdict, time = 0, modes = [] }) {
    byId("stability-answer").hidden = !figure;
    if (figure) {
      byId("verdict").textContent = `At time ${rounded(time, 4)}: ${verdict}`;
      const rows = modes.filter(({ im }) => im >= 0).map((
        { re, im, kind },
      ) => [`${rounded(re, 4)}${im ? ` ± ${rounded(im, 4)}i` : ""}`.replace(/^-/, "−"), kind]);
      byId("modes").replaceChildren(
        ...inParts(
          rows,
          (some) =>
            some.map(([value, kind]) =>
              make("div", { role: "listitem", class: kind }, value, make("small", {}, kind))
            ),
          12,
        ),
      );
      this.chart.draw(figure);
    }
  }
}

/** @implements {View} */
export class Equations {
  question() {
    return { ask: "equations" };
  }

  /** @param {Reply} reply */
  show({ text = "" }) {
    showEquations(byId("mathematics"), text);
  }
}

/**
 * It asks nothing until its button is pressed.
 * @implements {View}
 */
export class Fit {
  constructor() {
    this.picker = new Picker(byId("estimate"));
    this.chart = new Chart(byId("fit-chart"));
  }

  /** @param {Description} description */
  describe({ entries, ranges, has_data: hasData }) {
    byId("no-data").hidden = hasData;
    byId("fit-form").hidden = !hasData;
    const names = entries.filter(({ structural }) => !structural).map(({ name }) => name);
    const first = ranges.length
      ? ranges.map(({ name }) => name)
      : names.filter((name) => !name.endsWith("(0)")).slice(0, 6);
    this.picker.offer(names, this.picker.chosen.size ? this.picker.chosen : first);
  }

  question() {
    return null;
  }

  /** @param {Reply} reply */
  show({ figure, text = "" }) {
    byId("fit-answer").hidden = !figure;
    byId("fit-answer").classList.remove("stale");
    byId("fit-report").textContent = text;
    if (figure) {
      this.chart.draw(figure);
    }
  }
}

/** @implements {View} */
export class Command {
  /** @param {() => string[]} columns those of the time plot */
  constructor(columns) {
    this.columns = columns;
    byId("copy").onclick = () => {
      const selection = getSelection();
      if (selection) {
        selection.selectAllChildren(byId("command-line")); // A notebook may bar the clipboard.
      }
      navigator.clipboard.writeText(byId("command-line").textContent || "").catch(() => {});
    };
  }

  question() {
    return { ask: "command", columns: this.columns() };
  }

  /** @param {Reply} reply */
  show({ text = "" }) {
    byId("command-line").textContent = text;
  }
}
