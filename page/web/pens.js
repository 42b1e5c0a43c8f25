// Colours. The first are Okabe and Ito's, for readers with any colour vision.

export const darkness = matchMedia("(prefers-color-scheme: dark)");

const names = ["blue", "red", "green", "purple", "orange", "sky", "grey"];
const onLight = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#787878",
  "#6f4bc4",
  "#8c5a2b",
  "#8a9a00",
  "#c2185b",
  "#006d6d",
];
const onDark = [
  "#4aa8ec",
  "#ff8a3d",
  "#2ec79a",
  "#e596c2",
  "#f0c040",
  "#a5dcff",
  "#9aa3ad",
  "#a98cf5",
  "#c99a6b",
  "#bccb3c",
  "#ff6b9a",
  "#45c4c4",
];

/** A curve's or a band's colour by its name. */
export class Pens {
  constructor() {
    /**
     * A name keeps its place, so that it keeps its colour as others come and go.
     * @type {string[]}
     */
    this.places = [];
    /** @type {string[]} */
    this.present = [];
  }

  /** @param {string[]} present the names in the figure */
  deal(present) {
    this.present = present;
    this.places = this.places.map((name) => (present.includes(name) ? name : "\n"));
    for (const name of present.filter((one) => !this.places.includes(one))) {
      const free = this.places.indexOf("\n");
      this.places[free < 0 ? this.places.length : free] = name;
    }
  }

  /** More names than colours make a ramp, and are too many to list. */
  get crowded() {
    return this.present.length > onLight.length;
  }

  /**
   * @param {string} name
   * @param {string} chosen the figure's own choice, if any
   */
  colour(name, chosen = "") {
    const palette = darkness.matches ? onDark : onLight;
    if (chosen) {
      return palette[names.indexOf(chosen)] || (darkness.matches ? "#e6e9ee" : "#1b1f24");
    }
    if (this.crowded) {
      const hue = 270 - (240 * this.present.indexOf(name)) / (this.present.length - 1);
      return `hsl(${hue.toFixed()}, 65%, ${darkness.matches ? 62 : 42}%)`;
    }
    return palette[this.places.indexOf(name) % palette.length];
  }
}
