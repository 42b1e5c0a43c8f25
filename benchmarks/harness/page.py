"""Writes the suites' reports between the marker comments of the performance page and the README."""

import json
import re
from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path

from .report import Figure, Report, number, table

PAGE = "docs/performance.md"
SAVED = "benchmarks/figures.json"


@dataclass
class Measurement:
    """What is kept of a suite's run, so that the shared parts can be written without it."""

    date: str
    machine: str
    versions: dict[str, str]
    figures: list[Figure]


def fill(text: str, marker: str, *parts: str) -> str:
    first, last = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    return text[: text.index(first)] + "\n\n".join([first, *parts, text[text.index(last) :]])


def publish(root: Path, suite: str, report: Report, date: str, machine: str) -> None:
    page = fill((root / PAGE).read_text(), suite, *report.parts)
    runs = {
        name: Measurement(**run | {"figures": [Figure(**figure) for figure in run["figures"]]})
        for name, run in json.loads((root / SAVED).read_text()).items()
    }
    runs[suite] = Measurement(date, machine, report.versions, report.figures)
    runs = {name: runs[name] for name in re.findall(r"<!-- (\S+) -->", page) if name in runs}
    page = fill(fill(page, "summary", _summary(runs, page)), "machine", *_circumstances(runs))
    readme = fill((root / "README.md").read_text(), "figures", _headlines(runs))
    saved = json.dumps({name: asdict(run) for name, run in runs.items()}, indent=1) + "\n"
    for path, text in ((PAGE, page), ("README.md", readme), (SAVED, saved)):
        (root / path).write_text(text)


def _speed(figure: Figure) -> str:
    words = f"{number(figure.ratio, 2)} times as fast"
    return words if figure.ratio >= 1 else f"**{words}**"


def _anchor(suite: str, page: str) -> str:
    heading = re.findall(r"^#+ (.*)", page.partition(f"<!-- {suite} -->")[0], re.MULTILINE)[-1]
    return re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")


def _summary(runs: dict[str, Measurement], page: str) -> str:
    rows = (
        [f"[{figure.work}](#{_anchor(suite, page)})", figure.beside, _speed(figure)]
        for suite, run in runs.items()
        for figure in run.figures
    )
    return table(["Work", "Beside", "odewire is"], rows)


def _headlines(runs: dict[str, Measurement]) -> str:
    figures = (figure for run in runs.values() for figure in run.figures if figure.headline)
    return table(["Work", "Beside", "odewire is"], ([f.work, f.beside, _speed(f)] for f in figures))


def _circumstances(runs: dict[str, Measurement]) -> list[str]:
    """A machine's suites are named only if the page holds figures from several."""
    machines = defaultdict(list)
    for suite, run in runs.items():
        machines[run.machine].append(suite)
    sentences = []
    for machine, suites in machines.items():
        first, *later = sorted({runs[suite].date for suite in suites})
        when = f"from {first} to {later[-1]}" if later else f"on {first}"
        which = f" Suites: {', '.join(suites)}." if len(machines) > 1 else ""
        sentences.append(f"Measured {when}. Machine: {machine}.{which}")
    peers = {f"{peer} {version}" for run in runs.values() for peer, version in run.versions.items()}
    return [*sentences, f"Peers: {', '.join(sorted(peers))}."]
