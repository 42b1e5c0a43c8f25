// Elements are made here, never parsed from strings, so a model's text stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    element.setAttribute(name, String(value));
  }
  element.append(...children);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function field(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @param {string} label
 * @param {() => unknown} action
 */
export function button(label, action) {
  const element = make("button", { type: "button" }, label);
  element.onclick = action;
  return element;
}

/**
 * Hides the element if there is no text.
 * @param {HTMLElement} element
 */
export function say(element, text = "") {
  element.hidden = !text;
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

/**
 * If the change replaces the control that has the focus, its successor gets it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const nameOf = (/** @type {Element} */ control) =>
    control.getAttribute("aria-label") || control.getAttribute("value") || control.textContent;
  const old = document.activeElement;
  const parent = old && old.closest("[id]");
  change();
  if (old && parent && !old.isConnected) {
    const next = [...parent.querySelectorAll(old.tagName)].find((one) =>
      nameOf(one) === nameOf(old)
    );
    if (next instanceof HTMLElement) {
      next.focus({ preventScroll: true });
    }
  }
}

/** Dims an answer whose question has changed, unless a new one comes soon. */
export class Staleness {
  /** @param {string} id */
  constructor(id) {
    this.classes = byId(id).classList;
    this.timer = 0;
  }

  begin() {
    this.timer = this.timer || setTimeout(() => this.classes.add("stale"), 300);
  }

  /** @param {boolean} again whether this answer is outdated in its turn */
  end(again) {
    clearTimeout(this.timer);
    this.timer = 0;
    this.classes.remove("stale");
    if (again) {
      this.begin();
    }
  }
}

/**
 * @param {string} name
 * @param {string} url
 */
export function download(name, url) {
  make("a", { download: name, href: url }).click();
}

/**
 * @param {string} name
 * @param {string} csv
 */
export function downloadRows(name, csv) {
  const url = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  download(`${name}.csv`, url);
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}

/**
 * A file's name without its folder and extension.
 * @param {string} path
 */
export function stem(path) {
  return path.replace(/^.*[/\\]/, "").replace(/\.(odw|xml|sbml|yaml)(\.gz)?$/i, "");
}

/** @param {number} value */
export function rounded(value, digits = 6) {
  return Number(value.toPrecision(digits));
}

/** @param {string} base64 */
export function bytes(base64) {
  const text = atob(base64);
  const all = new Uint8Array(text.length);
  for (let k = 0; k < text.length; ++k) {
    all[k] = text.charCodeAt(k);
  }
  return all;
}

/** @param {Packed} packed */
export function numbers(packed) {
  return new Float64Array(bytes(packed).buffer);
}
