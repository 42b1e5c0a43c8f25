import { button, download, make, numbers, say } from "dom";
import { Painter } from "painter";
import { darkness, Pens } from "pens";
import { marginOf, sceneOf } from "scene";
import { symbols } from "traces";

const keyboardSteps = 50;
const mostInLegend = 6; // Of a crowd.

/** A figure with its legend, which fills its parent and works by pointer and by keyboard. */
export class Chart {
  /**
   * @param {HTMLElement} parent
   * @param {((x: number, y: number) => void) | null} onPoint takes clicks, in place of zooming
   */
  constructor(parent, onPoint = null) {
    this.legend = make("div", { class: "legend", role: "group", "aria-label": "Curves shown" });
    this.plot = make("div", { class: "plot" });
    this.frame = make("div", {
      class: "frame",
      tabindex: 0,
      role: "application",
      "aria-label": "Plot. Left and right read values; plus, minus and zero zoom.",
    }, this.plot);
    this.note = make("p", { class: "note", role: "status", hidden: "" });
    parent.append(this.legend, this.frame, this.note);

    /** @type {Figure | null} */
    this.figure = null;
    /** @type {import("scene").Look} */
    this.look = {
      width: 0,
      height: 0,
      pens: new Pens(),
      hidden: new Set(),
      pinned: null,
      fixed: Boolean(onPoint),
      zoom: { range: null, log: false, count: 0 },
    };
    this.painter = new Painter(this.drawn());
    this.legendKey = "";
    this.cursor = keyboardSteps / 2;

    new ResizeObserver(([{ contentRect }]) => {
      Object.assign(this.look, { width: contentRect.width, height: contentRect.height });
      this.redraw();
    }).observe(this.frame);
    darkness.addEventListener("change", () => this.redraw());
    this.frame.onkeydown = (event) => this.press(event);
    if (onPoint) {
      this.frame.addEventListener("pointerdown", (event) => this.point(event, onPoint), true);
    }
  }

  /** @param {Figure} figure */
  draw(figure) {
    if (this.figure && this.figure.x.label !== figure.x.label) {
      this.unzoom();
    }
    this.figure = figure;
    this.frame.style.setProperty("--panels", String(figure.panels.length));
    this.redraw();
  }

  /** From the next drawing on. */
  unzoom() {
    this.look.zoom = { range: null, log: false, count: this.look.zoom.count + 1 };
  }

  redraw() {
    if (this.figure && this.look.width > 0 && this.look.height > 0) {
      this.list(this.figure);
      say(this.note, omissions(this.figure, Boolean(this.look.pinned)));
      const { data, layout } = sceneOf(this.figure, this.look);
      this.painter.paint(data, layout);
    }
  }

  /**
   * Keeps the present curves to compare with, or lets them go.
   * @param {boolean} wanted
   */
  pin(wanted) {
    this.look.pinned = wanted ? this.figure : null;
    this.redraw();
  }

  /**
   * @param {string} name
   * @param {"png" | "svg"} format
   */
  async save(name, format) {
    const { data, layout } = this.drawn();
    const { width, height } = this.look;
    const named = new Set([""]);
    const listed = data.map((trace) => ({
      ...trace,
      showlegend: !named.has(trace.name || "") && Boolean(named.add(trace.name || "")),
    }));
    const withLegend = {
      ...layout,
      showlegend: !this.look.pens.crowded,
      legend: { orientation: "h", y: 1, yanchor: "bottom" },
      margin: { ...layout.margin, t: 36, autoexpand: true },
    };
    download(
      `${name}.${format}`,
      await Plotly.toImage({ data: listed, layout: withLegend }, {
        format,
        width,
        height,
        scale: format === "png" ? 2 : 1,
      }),
    );
  }

  /**
   * What Plotly keeps on its element, with the ranges that it chose.
   * @private
   */
  drawn() {
    return /** @type {DrawnPlot} */ (this.plot);
  }

  /**
   * Deals the colours and writes the legend.
   * @private
   * @param {Figure} figure
   */
  list(figure) {
    const { pens, hidden } = this.look;
    /** @type {Map<string, {colour: string, style: string}>} */
    const entries = new Map();
    for (const { curves, bands } of figure.panels) {
      for (
        const part of [...curves, ...bands.map(({ name }) => ({ name, colour: "", style: "band" }))]
      ) {
        if (!entries.has(part.name)) {
          entries.set(part.name, { colour: part.colour, style: part.style });
        }
      }
    }
    pens.deal([...entries.keys()]);
    const named = [...entries].filter(([name]) => name);
    const stride = pens.crowded ? Math.ceil(named.length / mostInLegend) : 1;
    const shown = named.filter((_, k) => k % stride === 0 || k === named.length - 1);
    const key = JSON.stringify([shown, darkness.matches]);
    if (key !== this.legendKey) {
      this.legendKey = key;
      this.legend.replaceChildren(
        ...shown.map(([name, { colour, style }]) => {
          const entry = button(name, () => {
            entry.setAttribute("aria-pressed", String(hidden.delete(name) || !hidden.add(name)));
            this.redraw();
          });
          entry.setAttribute("aria-pressed", String(!hidden.has(name)));
          entry.dataset.mark = style in symbols || style === "dashed" ? style : "line";
          entry.style.setProperty("--pen", pens.colour(name, colour));
          return entry;
        }),
      );
    }
  }

  /**
   * @private
   * @param {PointerEvent} event
   * @param {(x: number, y: number) => void} onPoint
   */
  point(event, onPoint) {
    if (!this.figure || event.button !== 0) {
      return;
    }
    const { l, r, t, b } = marginOf(this.figure);
    const box = this.frame.getBoundingClientRect();
    const across = (event.clientX - box.left - l) / (box.width - l - r);
    const up = (box.bottom - b - event.clientY) / (box.height - t - b);
    const { xaxis, yaxis } = this.drawn().layout;
    if (Math.min(across, up) >= 0 && Math.max(across, up) <= 1) {
      onPoint(between(xaxis.range, across), between(yaxis.range, up));
    }
  }

  /**
   * @private
   * @param {KeyboardEvent} event
   */
  press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key];
    if (
      !this.figure || event.ctrlKey || event.metaKey || event.altKey ||
      !(step || factor || event.key === "0")
    ) {
      return;
    }
    event.preventDefault();
    this.cursor = Math.min(Math.max(this.cursor + (step || 0), 0), keyboardSteps);
    const { range, type } = this.drawn().layout.xaxis;
    const place = between(range, this.cursor / keyboardSteps);
    if (step) {
      const subplots = this.figure.panels.map((_, p) => `xy${p === 0 ? "" : p + 1}`);
      Plotly.Fx.hover(this.plot, {
        xval: type === "log" ? 10 ** place : place,
        hovermode: "x unified",
      }, subplots);
      return;
    }
    const zoomed = factor ? range.map((end) => place + (end - place) * factor) : null;
    this.look.zoom = { range: zoomed, log: type === "log", count: this.look.zoom.count + 1 };
    this.redraw();
  }
}

/**
 * What the picture cannot show. A curve that only touches zero goes without saying.
 * @param {Figure} figure
 * @param {boolean} pinned
 */
function omissions({ panels }, pinned) {
  const onLogScales = panels.flatMap(({ y, curves, bands, heat }) => [
    ...(y.log ? [...curves, ...bands.map(({ name, low }) => ({ name, y: low }))] : []),
    ...(heat && heat.scale.log ? [{ name: heat.scale.label, y: heat.values }] : []),
  ]);
  const cut = onLogScales.filter(({ y }) => {
    const values = numbers(y);
    return values.some((value) => value < 0) || values.every((value) => value === 0);
  });
  const names = [...new Set(cut.map(({ name }) => name || "a curve"))];
  const listed = names.slice(0, mostInLegend).join(", ") + (names[mostInLegend] ? ", …" : "");
  return [
    listed && `The log scale leaves out what is zero or negative in ${listed}.`,
    pinned && panels.some(({ heat }) => heat) && "Pin keeps curves, but no heat map.",
  ].filter(Boolean).join(" ");
}

/**
 * @param {number[]} range
 * @param {number} share
 */
function between([low, high], share) {
  return low + (high - low) * share;
}
