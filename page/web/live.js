// The live page: a change of any control asks for a run, and the open view then follows.
import { Chart } from "chart";
import { Controls } from "controls";
import {
  byId,
  downloadRows,
  field,
  keepingFocus,
  numbers,
  rounded,
  say,
  Staleness,
  stem,
} from "dom";
import { loadPlotly } from "library";
import { Picker } from "lists";
import { ask, Lane } from "server";
import { Tabs } from "tabs";
import { Command, Equations, Fit, Phase, Stability } from "views";

// In milliseconds.
const statusInterval = 250;
const viewInterval = 150; // While a slider moves, the time plot gets most of each frame.

const lanes = { run: new Lane(), view: new Lane(), task: new Lane() };
const stale = { run: new Staleness("time-chart"), view: new Staleness("views") };
const state = {
  name: "model",
  shape: 0,
  /** The model's latest, and the one that the page shows. */
  version: 0,
  versionShown: 0,
  span: "",
  /**
   * None means the server's choice.
   * @type {string[]}
   */
  columns: [],
  /**
   * The span's end and the time axis's scale, once the user has chosen them.
   * @type {Question}
   */
  chosen: {},
  viewIsDue: false,
};

const chart = new Chart(byId("time-chart"));
const controls = new Controls(() => {
  byId("fit-answer").classList.add("stale");
  run();
});
const columns = new Picker(byId("columns"), () => {
  state.columns = columns.names.filter((name) => columns.chosen.has(name));
  run();
});
const views = {
  phase: new Phase(refreshView),
  stability: new Stability(refreshView),
  equations: new Equations(),
  fit: new Fit(),
  command: new Command(() => state.columns),
};
const tabs = new Tabs(() => {
  showRemarks("view", {});
  refreshView();
});

/** What every question starts from. */
function settings() {
  return { set: Object.fromEntries(controls.set), ...state.chosen };
}

/**
 * @param {string} place
 * @param {Reply} reply
 */
function showRemarks(place, { error, notes = [] }) {
  say(byId(`${place}-error`), error);
  say(byId(`${place}-notes`), [...new Set(notes)].join("\n"));
}

function run() {
  lanes.run.put({
    ask: "run",
    ...settings(),
    columns: state.columns,
    log_y: field("log-y").checked,
    shape: state.shape,
  }, showRun);
  stale.run.begin();
  refreshViewSoon();
}

/** @param {Reply} reply */
function showRun(reply) {
  const { unknown, description, values, figure } = reply;
  if (unknown) { // An edit, or a smaller size, has taken them away.
    state.columns = state.columns.filter((name) => !unknown.includes(name));
    controls.change(unknown.map((name) => [name, null]));
    return;
  }
  if (values !== undefined) {
    keepingFocus(() => {
      controls.update(numbers(values), description);
      if (description) {
        describe(description, reply.columns || []);
      }
    });
    field("to").placeholder = String(reply.to);
    state.shape = reply.shape || 0;
    const span = `${reply.from} ${reply.to}`;
    if (span !== state.span) {
      state.span = span;
      chart.unzoom();
    }
  }
  showRemarks("run", reply);
  say(byId("work"), reply.work);
  if (figure) {
    stale.run.end(lanes.run.behind);
    field("log-x").checked = "log_x" in state.chosen ? field("log-x").checked : figure.x.log;
    say(byId("caption"), figure.title);
    chart.draw(figure);
  }
}

/**
 * @param {Description} description
 * @param {string[]} shown
 */
function describe(description, shown) {
  state.name = stem(description.path) || "model";
  if (description.version !== state.versionShown) { // A fit was of the old model or data.
    views.fit.show({});
    showRemarks("view", {});
  }
  state.version = state.versionShown = description.version;
  document.title = `${state.name} · odewire`;
  byId("title").textContent = state.name;
  columns.offer(description.choices, shown);
  views.phase.describe(description);
  views.fit.describe(description);
  if (!tabs.current) {
    tabs.select(
      description.has_data ? "fit" : description.choices.length > 1 ? "phase" : "stability",
    );
  }
  refreshViewSoon();
}

function refreshViewSoon() {
  stale.view.begin();
  if (!state.viewIsDue) {
    state.viewIsDue = true;
    setTimeout(refreshView, viewInterval);
  }
}

function refreshView() {
  state.viewIsDue = false;
  const name = tabs.current;
  const view = /** @type {Record<string, View>} */ (views)[name];
  const question = view && view.question();
  if (!question) {
    lanes.view.cancel();
    stale.view.end(false);
    return;
  }
  stale.view.begin();
  lanes.view.put({ ...settings(), ...question }, (reply) => {
    if (tabs.current === name && !reply.unknown) {
      showRemarks("view", reply);
      view.show(reply);
      stale.view.end(lanes.view.behind || state.viewIsDue);
    }
  });
}

/** Shows how slow work is getting on, and notices a saved file. */
async function watch() {
  const slow = [lanes.run, lanes.task, lanes.view].find((lane) =>
    lane.busy && performance.now() - lane.sentAt > statusInterval
  );
  const { error, version, progress } = await ask({ ask: "status", lane: slow ? slow.id : 0 });
  byId("busy").hidden = !(slow && slow.busy);
  if (progress) {
    byId("progress").setAttribute("value", String(progress));
  } else {
    byId("progress").removeAttribute("value");
  }
  say(byId("file-error"), error);
  if (version && state.version && version !== state.version) {
    state.version = version;
    run();
  }
  setTimeout(watch, statusInterval);
}

/**
 * @param {string} key
 * @param {unknown} value undefined for the model's own
 */
function choose(key, value) {
  state.chosen[key] = value;
  run();
}

function fit() {
  const version = state.versionShown;
  lanes.task.put({ ask: "fit", ...settings(), estimate: [...views.fit.picker.chosen] }, (reply) => {
    tabs.select("fit");
    if (version !== state.version) {
      showRemarks("view", { notes: ["A file changed during the fit. Press Fit again."] });
      return;
    }
    const estimates = Object.entries(reply.estimates || {});
    controls.change(estimates.map(([name, value]) => [name, rounded(value, 7)]));
    showRemarks("view", reply);
    views.fit.show(reply);
  });
}

function connect() {
  field("to").onchange = () =>
    choose("to", field("to").value ? field("to").valueAsNumber : undefined);
  field("log-x").onchange = () => choose("log_x", field("log-x").checked);
  field("log-y").onchange = run;
  field("pin").onchange = () => chart.pin(field("pin").checked);
  byId("png").onclick = () => chart.save(state.name, "png");
  byId("svg").onclick = () => chart.save(state.name, "svg");
  byId("csv").onclick = () =>
    lanes.task.put(
      { ask: "csv", ...settings(), columns: state.columns },
      ({ text, error }) => {
        if (text) {
          downloadRows(state.name, text);
        }
        if (error) {
          say(byId("run-error"), error);
        }
      },
    );
  byId("fit-start").onclick = fit;
  byId("stop").onclick = () => {
    if (lanes.run.busy) {
      say(byId("work"));
      showRemarks("run", { notes: ["The run was stopped. Change any value to start again."] });
    }
    Object.values(lanes).forEach((lane) => lane.cancel());
  };
  const menu = /** @type {HTMLDetailsElement} */ (byId("column-menu"));
  addEventListener(
    "pointerdown",
    ({ target }) => (menu.open = menu.open && menu.contains(/** @type {Node} */ (target))),
  );
  menu.onkeydown = ({ key }) => {
    if (key === "Escape") {
      menu.open = false;
      byId("column-button").focus();
    }
  };
}

loadPlotly().then(() => {
  connect();
  run();
  watch();
});
