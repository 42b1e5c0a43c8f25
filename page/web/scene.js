// A whole figure, as Plotly's data and layout.
import { numbers } from "dom";
import { darkness } from "pens";
import { bandTrace, curveTraces, heatTrace, labelTrace, literal } from "traces";

/**
 * @typedef {object} Look
 * @property {number} width
 * @property {number} height
 * @property {import("pens").Pens} pens
 * @property {Set<string>} hidden
 * @property {Figure | null} pinned
 * @property {boolean} fixed whether the pointer may not zoom
 * @property {{range: number[] | null, log: boolean, count: number}} zoom the keyboard's, across
 */

const gapBetweenPanels = 18;
const mostEventsRuled = 40;

/**
 * Fixed, since measuring the labels would take as long as the drawing.
 * @param {Figure} figure
 */
export function marginOf(figure) {
  return {
    l: 82,
    r: figure.panels.some((panel) => panel.heat) ? 84 : 14,
    t: 8,
    b: 42,
    autoexpand: false,
  };
}

function colours() {
  return darkness.matches
    ? { paper: "#181c22", text: "#c3c9d2", grid: "#282e37", line: "#4a525e" }
    : { paper: "#ffffff", text: "#3d444d", grid: "#eceff3", line: "#b6bdc7" };
}

/**
 * @param {Axis} axis
 * @param {Look} look
 */
function axisOf(axis, look) {
  const { grid, line } = colours();
  return {
    title: { text: literal(axis.label) },
    type: axis.log ? "log" : "linear",
    ...(axis.range
      ? { range: axis.range.map((end) => (axis.log ? Math.log10(end) : end)) }
      : { autorange: true }),
    // The pointer's zoom lasts as long as this stays the same.
    uirevision: `${axis.log} ${axis.label} ${look.zoom.count}`,
    fixedrange: look.fixed,
    gridcolor: grid,
    zerolinecolor: line,
    exponentformat: "e",
    minexponent: 4,
    hoverformat: ".6~g",
  };
}

/**
 * A rule for each, or a tick if they are many.
 * @param {Figure} figure
 */
function eventMarks(figure) {
  const times = Array.from(numbers(figure.events)).filter((time) => time > 0 || !figure.x.log);
  const few = times.length <= mostEventsRuled;
  const path = times.map((time) => `M${time},0L${time},${few ? 1 : 0.025}`).join("");
  const line = { color: colours().text, width: 1, dash: few ? "dot" : "solid" };
  return path ? [{ type: "path", path, xref: "x", yref: "paper", line, opacity: 0.55 }] : [];
}

/**
 * The pinned curves that have a namesake in the panel.
 * @param {Panel} panel
 * @param {Look} look
 */
function pinnedTraces(panel, look) {
  const names = new Set(panel.curves.map((curve) => curve.name));
  const curves = (look.pinned ? look.pinned.panels : [])
    .flatMap((own) => own.curves)
    .filter((curve) =>
      curve.style === "line" && names.has(curve.name) && !look.hidden.has(curve.name)
    );
  return curveTraces(curves, look.pens, null).map((trace) => ({
    ...trace,
    name: `${trace.name} (pinned)`,
    line: { ...trace.line, width: 1.4, dash: "dot" },
  }));
}

/**
 * Whether its lines are functions of x, so that one x has one value of each.
 * @param {Figure} figure
 */
function runsAcross(figure) {
  const isFunction = (/** @type {Curve} */ curve) => {
    const x = numbers(curve.x);
    const way = x[x.length - 1] - x[0];
    return curve.style === "line" &&
      x.every((value, k) => k === 0 || (value - x[k - 1]) * way >= 0);
  };
  const lines = figure.panels.flatMap((panel) => panel.curves).filter((curve) =>
    ["line", "directed"].includes(curve.style)
  );
  return lines.length > 0 && lines.every(isFunction);
}

/**
 * @param {Figure} figure
 * @param {Look} look
 */
export function sceneOf(figure, look) {
  const { paper, text, line } = colours();
  const margin = marginOf(figure);
  const [width, height] = [look.width - margin.l - margin.r, look.height - margin.t - margin.b];
  const count = figure.panels.length;
  const gap = gapBetweenPanels / height;
  const share = (1 + gap) / count;
  const unified = !look.pens.crowded && !figure.panels.some((panel) => panel.heat) &&
    runsAcross(figure);
  const suffix = (/** @type {number} */ p) => (p === 0 ? "" : p + 1);

  /** @type {Record<string, unknown>} */
  const layout = {
    width: look.width,
    height: look.height,
    margin,
    showlegend: false,
    paper_bgcolor: paper,
    plot_bgcolor: paper,
    font: { family: "system-ui, sans-serif", size: 12, color: text },
    hovermode: unified ? "x unified" : "closest",
    hoverlabel: { namelength: -1, bgcolor: paper, bordercolor: line, font: { color: text } },
    dragmode: look.fixed ? false : "zoom",
    shapes: eventMarks(figure),
    xaxis: {
      ...axisOf(figure.x, look),
      ...(look.zoom.range && look.zoom.log === figure.x.log
        ? { range: [...look.zoom.range], autorange: false }
        : {}),
      anchor: `y${suffix(count - 1)}`,
      zeroline: false,
      spikecolor: line,
      spikethickness: -2,
    },
  };
  const data = figure.panels.flatMap((panel, p) => {
    const domain = [Math.max(1 - (p + 1) * share + gap, 0), 1 - p * share];
    layout[`yaxis${suffix(p)}`] = { ...axisOf(panel.y, look), domain };
    const [x, y] = [figure.x.range, panel.y.range];
    const scale = x && y &&
      { x: width / (x[1] - x[0]), y: (height * (share - gap)) / (y[1] - y[0]) };
    const isShown = (/** @type {{name: string}} */ part) => !look.hidden.has(part.name);
    return [
      ...(panel.heat ? [heatTrace(panel.heat, domain)] : []),
      ...panel.bands.filter(isShown).map((band) => bandTrace(band, look.pens)),
      ...pinnedTraces(panel, look),
      ...curveTraces(panel.curves.filter(isShown), look.pens, scale),
      ...(panel.labels.length ? [labelTrace(panel.labels)] : []),
    ].map((trace) => ({ ...trace, yaxis: `y${suffix(p)}` }));
  });
  return { data, layout };
}
