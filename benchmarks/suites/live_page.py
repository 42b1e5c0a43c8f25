"""How soon the live page draws a slider's move."""

import tempfile
import time
from pathlib import Path

import numpy as np
from selenium.webdriver import Chrome
from selenium.webdriver.support.wait import WebDriverWait

from harness.browser import chromium, explored
from harness.paths import ROOT
from harness.report import Report, duration, table
from harness.timing import ODEWIRE

WARM_UP = 10
# A message that is posted from a frame's callback arrives once that frame has been painted.
MOVES = """
const [name, count, done] = arguments;
const slider = document.querySelector(`[data-name="${name}"] [type=range]`);
const plot = document.querySelector("#time-chart .plot");
const painted = () => new Promise((resolve) => requestAnimationFrame(() => {
  const channel = new MessageChannel();
  channel.port1.onmessage = resolve;
  channel.port2.postMessage(0);
}));
(async () => {
  const times = [];
  for (let k = 0; k < count; ++k) {
    await painted();
    const drawn = new Promise((resolve) => {
      const lines = new MutationObserver(() => resolve(lines.disconnect()));
      lines.observe(plot, { subtree: true, attributeFilter: ["d"] });
    });
    const start = performance.now();
    slider.value = 80 + (k % 40);
    slider.dispatchEvent(new Event("input"));
    await drawn;
    await painted();
    times.push((performance.now() - start) / 1000);
  }
  done(times);
})();
"""
CHAIN = "k = 1; x0' = -k*x0; x0(0) = 1; time 0 to 20\n" + "".join(
    f"x{i}' = k*x{i - 1} - k{i}*x{i}; k{i} = {1 + i / 1000}; x{i}(0) = 0\n" for i in range(1, 1000)
)


def _measure(browser: Chrome, name: str, moves: int, *words: str | Path) -> list[str]:
    started = time.perf_counter()
    with explored(ODEWIRE, *words) as address:
        browser.get(address)
        WebDriverWait(browser, 60, 0.02).until(
            lambda _: browser.find_elements("css selector", "#time-chart .main-svg")
        )
        first = time.perf_counter() - started
        times = browser.execute_async_script(MOVES, name, WARM_UP + moves)[WARM_UP:]
    return [duration(seconds) for seconds in (*np.quantile(times, [0.5, 0.9]), first)]


def page() -> Report:
    examples = ROOT / "examples"
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        browser.set_script_timeout(300)
        chain = Path(folder, "chain.odw")
        chain.write_text(CHAIN)
        cases = {
            "The food chain": ("culling", 200, examples / "food-chain.odw"),
            "A rod of 1,000 variables, as a heat map": (
                "u[0]",
                40,
                examples / "heat-rod.odw",
                "--set=N=1000",
            ),
            "A chain of 1,000 variables, with 2,000 sliders": ("k", 40, chain),
        }
        rows = [[label, *_measure(browser, *case)] for label, case in cases.items()]
        versions = {"chromium": browser.capabilities["browserVersion"]}
        versions["plotly.js"] = browser.execute_script("return Plotly.version")
    header = ["Model", "A move, median", "90th percentile", "From the command to the first plot"]
    return Report([table(header, rows)], versions=versions)
