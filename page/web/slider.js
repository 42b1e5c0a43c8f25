import { button, make, rounded } from "dom";

/** @typedef {{low: number, high: number, log: boolean, whole: boolean}} Span */

const positions = 200;

/**
 * A range about a first value. A rate constant is known by its order of magnitude, whereas an
 * initial value is compared with the others, and with zero.
 * @param {Entry} entry
 * @param {number} value
 * @param {number[]} starts the least and greatest initial value
 * @returns {Span}
 */
export function spanFor({ name, may_count: mayCount }, value, [least, greatest]) {
  const isStart = name.endsWith("(0)");
  const size = Number.isFinite(value) ? Math.abs(value) : 0;
  if (mayCount && Number.isInteger(value) && value >= 0) {
    const low = isStart ? 0 : Math.min(value, 1);
    return {
      low,
      high: Math.max(2 * value || (isStart ? greatest : 0), 10),
      log: false,
      whole: true,
    };
  }
  if (!isStart && value > 0 && size > 0) {
    return { low: value / 10, high: value * 10, log: true, whole: false };
  }
  const high = size > 0 ? 2 * size : (isStart && Math.max(-least, greatest)) || 1;
  const signed = value < 0 || (isStart ? least < 0 || name.includes("'") : true);
  return { low: signed ? -high : 0, high, log: false, whole: false };
}

/**
 * @param {Entry} entry
 * @param {{low: number, high: number}} range the user's own
 * @returns {Span}
 */
export function spanOf({ may_count: mayCount }, { low, high }) {
  const whole = mayCount && Number.isInteger(low) && Number.isInteger(high) && high - low > 1;
  return { low, high, whole, log: !whole && low > 0 && high >= 100 * low };
}

/** A slider and a number box for one name. */
export class Slider {
  /**
   * @param {string} name
   * @param {string} label
   * @param {Span} span
   * @param {(value: number | null) => void} onChange null for the model's own value
   */
  constructor(name, label, span, onChange) {
    this.span = span;
    this.box = make("input", {
      type: "number",
      step: span.whole ? 1 : "any",
      "aria-label": `${name}, as a number`,
    });
    this.range = make("input", { type: "range", min: 0, "aria-label": name });
    this.reset = button("↺", () => {
      this.range.focus();
      onChange(null);
    });
    this.reset.title = `Reset ${name}`;
    this.reset.setAttribute("aria-label", this.reset.title);
    this.element = make(
      "div",
      { class: "slider", "data-name": name },
      make("span", { title: name }, label),
      this.reset,
      this.box,
      this.range,
    );

    this.range.oninput = () =>
      onChange(this.valueAt(this.range.valueAsNumber / Number(this.range.max)));
    this.box.onchange = () =>
      onChange(Number.isFinite(this.box.valueAsNumber) ? this.box.valueAsNumber : null);
    this.shown = "";
  }

  /**
   * @param {number} value
   * @param {boolean} isSet whether the user gave it
   */
  show(value, isSet) {
    if (this.shown === `${value} ${isSet}` && this.box.value !== "") {
      return;
    }
    this.shown = `${value} ${isSet}`;
    const { span } = this;
    if (Number.isFinite(value) && (value < span.low || value > span.high)) {
      Object.assign(span, {
        low: Math.min(span.low, value),
        high: Math.max(span.high, value),
        log: span.log && value > 0,
      });
    }
    const count = span.whole ? Math.ceil(span.high - span.low) : positions;
    this.range.max = String(count);
    // Rounding may give neighbouring positions one value, and must not hold the slider back.
    if (this.valueAt(this.range.valueAsNumber / count) !== value) {
      const share = span.log
        ? Math.log(value / span.low) / Math.log(span.high / span.low)
        : (value - span.low) / (span.high - span.low);
      this.range.value = String(share * count);
    }
    this.box.value = Number.isFinite(value) ? String(isSet ? value : rounded(value)) : "";
    this.box.placeholder = String(value);
    this.range.setAttribute("aria-valuetext", this.box.value);
    this.range.title = `${rounded(span.low, 3)} to ${rounded(span.high, 3)}${
      span.log ? ", logarithmic" : ""
    }`;
    this.element.classList.toggle("set", isSet);
  }

  /**
   * With no more digits than tell it from its neighbours.
   * @private
   * @param {number} share
   */
  valueAt(share) {
    const { low, high, log, whole } = this.span;
    if (log) {
      return rounded(low * (high / low) ** share, 3);
    }
    const unit = whole ? 1 : 10 ** Math.floor(Math.log10((high - low) / positions));
    return rounded(Math.round((low + (high - low) * share) / unit) * unit, 15);
  }
}
