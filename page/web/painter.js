// Most of a full drawing goes on its axes. While they still suit the lines, only those are drawn.
// Axes that hold still also let the eye see a curve grow.

/** Of an axis, the share that its lines must fill. */
const leastFilled = 0.6;

const config = {
  displayModeBar: false,
  showTips: false,
  showAxisRangeEntryBoxes: false,
  doubleClick: "autosize",
};
const atOnce = {
  mode: "immediate",
  transition: { duration: 0 },
  frame: { duration: 0, redraw: false },
};

/** @typedef {{x: ArrayLike<number>, y: ArrayLike<number>, yaxis: string, type?: string}} Trace */

/**
 * @param {DrawnAxis} axis
 * @param {ArrayLike<number>[]} lists
 */
function suits({ range, type, autorange }, lists) {
  if (!autorange) {
    return true;
  }
  let [least, greatest] = [Infinity, -Infinity];
  for (const values of lists) {
    for (let k = 0; k < values.length; ++k) {
      const place = type === "log" ? Math.log10(values[k]) : values[k];
      if (Number.isFinite(place)) {
        least = Math.min(least, place);
        greatest = Math.max(greatest, place);
      }
    }
  }
  const [low, high] = range;
  return least >= low && greatest <= high && greatest - least >= leastFilled * (high - low);
}

export class Painter {
  /** @param {DrawnPlot} plot */
  constructor(plot) {
    this.plot = plot;
    /** All of the last drawing but the points of its lines. */
    this.frame = "";
    this.moving = false;
    /** @type {{data: Trace[], layout: object} | null} */
    this.next = null;
  }

  /**
   * @param {Trace[]} data
   * @param {object} layout
   */
  paint(data, layout) {
    if (this.moving) { // Plotly may have put off those lines, and would draw them over newer ones.
      this.next = { data, layout };
      return;
    }
    const hasMap = data.some(({ type }) => type === "heatmap");
    const ends = data.map(({ x }) => [x[0], x[x.length - 1]]);
    const frame = hasMap
      ? ""
      : JSON.stringify([layout, ends, data.map((trace) => ({ ...trace, x: 0, y: 0 }))]);
    if (frame && frame === this.frame && this.axesSuit(data)) {
      this.moving = true;
      const lines = data.map(({ x, y }) => ({ x, y }));
      Plotly.animate(this.plot, { data: lines }, atOnce).finally(() => {
        const { next } = this;
        this.moving = false;
        this.next = null;
        if (next) {
          this.paint(next.data, next.layout);
        }
      });
    } else {
      Plotly.react(this.plot, data, layout, config);
    }
    this.frame = frame;
  }

  /**
   * @private
   * @param {Trace[]} data
   */
  axesSuit(data) {
    const axes = /** @type {Record<string, DrawnAxis>} */ (this.plot.layout);
    const across = suits(axes.xaxis, data.map(({ x }) => x));
    return across &&
      [...new Set(data.map(({ yaxis }) => yaxis))].every((name) =>
        suits(
          axes[name.replace("y", "yaxis")],
          data.filter(({ yaxis }) => yaxis === name).map(({ y }) => y),
        )
      );
  }
}
