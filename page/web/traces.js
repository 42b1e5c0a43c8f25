// The parts of a figure, as Plotly's traces.
import { numbers } from "dom";

/** @typedef {import("pens").Pens} Pens */
/** @typedef {{x: ArrayLike<number>, y: ArrayLike<number>}} Points */
/**
 * Pixels per unit along each axis.
 * @typedef {{x: number, y: number}} Scale
 */

/**
 * Plotly reads markup in its texts.
 * @param {string} text
 */
export function literal(text) {
  return text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
}

/** @type {Record<string, string>} */
export const symbols = {
  points: "circle",
  rings: "circle-open",
  diamonds: "diamond",
  ticks: "line-ns-open",
};

/**
 * One line with gaps, which draws much faster than many.
 * @param {Points[]} parts
 * @returns {Points}
 */
function joined(parts) {
  /** @param {"x" | "y"} axis */
  const along = (axis) => parts.flatMap((part) => [...Array.from(part[axis]), NaN]);
  return parts.length === 1 ? parts[0] : { x: along("x"), y: along("y") };
}

/**
 * The head of an arrow whose tip is point k.
 * @param {Points} line
 * @param {number} k
 * @param {Scale} scale
 * @param {number} size
 */
function arrowhead({ x, y }, k, scale, size) {
  const angle = Math.atan2((y[k] - y[k - 1]) * scale.y, (x[k] - x[k - 1]) * scale.x);
  const barbs = [angle + 0.45, angle, angle - 0.45];
  return {
    x: barbs.map((way, b) => x[k] - (b === 1 ? 0 : (size * Math.cos(way)) / scale.x)),
    y: barbs.map((way, b) => y[k] - (b === 1 ? 0 : (size * Math.sin(way)) / scale.y)),
  };
}

/**
 * @param {Curve} curve
 * @param {Scale | null} scale
 * @returns {Points[]}
 */
function strokes(curve, scale) {
  const line = { x: numbers(curve.x), y: numbers(curve.y) };
  if (curve.style === "arrows") {
    const tips = Array.from({ length: line.x.length / 2 }, (_, k) => 2 * k + 1);
    return tips.flatMap((k) => [
      { x: line.x.slice(k - 1, k + 1), y: line.y.slice(k - 1, k + 1) },
      ...(scale ? [arrowhead(line, k, scale, 4)] : []),
    ]);
  }
  const tip = Math.ceil(line.x.length / 16);
  return curve.style === "directed" && scale && line.x.length > 1
    ? [line, arrowhead(line, tip, scale, 9)]
    : [line];
}

/**
 * @param {Curve[]} curves
 * @param {Pens} pens
 * @param {Scale | null} scale
 */
export function curveTraces(curves, pens, scale) {
  /** @type {Map<string, Curve[]>} */
  const alike = new Map();
  for (const curve of curves) {
    const key = JSON.stringify([curve.name, curve.style, curve.colour, curve.faint]);
    alike.set(key, [...(alike.get(key) || []), curve]);
  }
  return Array.from(alike.values(), (group) => {
    const { name, style, colour, faint } = group[0];
    const color = pens.colour(name, colour);
    const thin = faint || style === "arrows";
    return {
      ...joined(group.flatMap((curve) => strokes(curve, scale))),
      name: literal(name),
      mode: style in symbols ? "markers" : style === "line_and_points" ? "lines+markers" : "lines",
      line: {
        color,
        width: thin ? 1 : pens.crowded ? 1.3 : 2,
        dash: style === "dashed" ? "dash" : "solid",
      },
      marker: {
        color,
        symbol: symbols[style] || "circle",
        size: style === "ticks" ? 5 : 8,
        line: { width: style === "rings" ? 1.6 : 0.8, color },
      },
      opacity: thin ? 0.55 : 1,
      hoverinfo: thin ? "skip" : "x+y+name",
    };
  });
}

/**
 * @param {Panel["bands"][0]} band
 * @param {Pens} pens
 */
export function bandTrace(band, pens) {
  const [x, low, high] = [band.x, band.low, band.high].map(numbers);
  const known = [...x.keys()].filter((k) => Number.isFinite(x[k] + low[k] + high[k]));
  const back = [...known].reverse();
  return {
    x: [...known, ...back].map((k) => x[k]),
    y: [...known.map((k) => low[k]), ...back.map((k) => high[k])],
    name: literal(band.name),
    mode: "none",
    fill: "toself",
    fillcolor: pens.colour(band.name),
    opacity: 0.18,
    hoverinfo: "skip",
  };
}

/**
 * @param {NonNullable<Panel["heat"]>} heat
 * @param {number[]} domain the panel's share of the height
 */
export function heatTrace(heat, domain) {
  const [x, y, values] = [heat.x, heat.y, heat.values].map(numbers);
  const shown = heat.scale.log
    ? values.map((value) => (value > 0 ? Math.log10(value) : NaN))
    : values;
  const label = literal(heat.scale.log ? `log₁₀ ${heat.scale.label}` : heat.scale.label);
  return {
    type: "heatmap",
    x,
    y,
    z: Array.from(y, (_, j) => shown.subarray(j * x.length, (j + 1) * x.length)),
    name: label,
    zhoverformat: ".6~g",
    colorscale: "Viridis",
    colorbar: {
      title: { text: label, side: "right" },
      thickness: 10,
      outlinewidth: 0,
      exponentformat: "e",
      x: 1,
      y: domain[0],
      yanchor: "bottom",
      len: domain[1] - domain[0],
      ypad: 0,
    },
  };
}

/** @param {Panel["labels"]} labels */
export function labelTrace(labels) {
  return {
    x: labels.map((label) => label.x),
    y: labels.map((label) => label.y),
    text: labels.map((label) => literal(label.text)),
    mode: "text",
    textposition: "top right",
    hoverinfo: "skip",
  };
}
