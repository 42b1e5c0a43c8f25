// A saved report. It has all its numbers, and asks nothing of anyone.
import { Chart } from "chart";
import { button, byId, downloadRows, make, say, stem } from "dom";
import { loadPlotly } from "library";
import { showEquations } from "lists";

/** @type {SavedReport} */
const report = JSON.parse(byId("content").textContent || "");
const name = stem(report.title) || "report";

/**
 * @param {string} label
 * @param {Axis[]} axes
 * @param {Chart} chart
 */
function logSwitch(label, axes, chart) {
  const box = make("input", { type: "checkbox" });
  box.checked = axes.every((axis) => axis.log);
  box.onchange = () => {
    axes.forEach((axis) => Object.assign(axis, { log: box.checked, range: null }));
    chart.redraw();
  };
  return make("label", { class: "switch" }, box, label);
}

/** @param {Figure} figure */
function addFigure(figure) {
  const area = make("div", { class: "chart" });
  const chart = new Chart(area);
  const tools = make(
    "div",
    { class: "tools" },
    make("h2", {}, figure.title === report.title ? "" : figure.title),
    logSwitch("Log x", [figure.x], chart),
    logSwitch(
      "Log y",
      figure.panels.map((panel) => (panel.heat ? panel.heat.scale : panel.y)),
      chart,
    ),
    button("PNG", () => chart.save(name, "png")),
    button("SVG", () => chart.save(name, "svg")),
  );
  byId("figures").append(make("section", { class: "card" }, tools, area));
  chart.draw(figure);
}

document.title = byId("title").textContent = report.title || "Report";
say(byId("warnings"), report.warnings.join("\n"));
say(byId("text"), report.text);
byId("csv").hidden = !report.csv;
byId("csv").onclick = () => downloadRows(name, report.csv);
byId("equations").hidden = !report.equations;
showEquations(byId("mathematics"), report.equations);
loadPlotly().then(() => report.figures.forEach(addFigure));
