"""The performance page and the README come out of the suites' reports with no editing."""

import shutil
from pathlib import Path

from harness.page import PAGE, SAVED, publish
from harness.report import Figure, Report
from main import SUITES

ROOT = Path(__file__).parents[2]


def test_a_whole_run_leaves_only_its_own_figures_and_one_machine(tmp_path):
    for name in (PAGE, SAVED, "README.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    figures = {"stiff": [Figure("Gain", "A", 1234.5, headline=True), Figure("Loss", "B", 0.456)]}
    for suite in SUITES:
        report = Report([f"Table of {suite}."], figures.get(suite, []), {"peer": "1.0"})
        publish(tmp_path, suite, report, "2001-02-03", "Abacus")

    page, readme = ((tmp_path / name).read_text() for name in (PAGE, "README.md"))
    assert all(f"Table of {suite}." in page for suite in SUITES)
    assert "\nMeasured on 2001-02-03. Machine: Abacus.\n\nPeers: peer 1.0.\n" in page
    assert "| [Loss](#small-stiff-problems) | B | **0.46 times as fast** |" in page
    assert "| Gain | A | 1,200 times as fast |" in readme
    counts = [text.count(words) for text in (page, readme) for words in ("times as fast", "µs")]
    assert counts == [2, 0, 1, 0]
