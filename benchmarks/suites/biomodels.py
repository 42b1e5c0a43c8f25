"""Published SBML models beside libRoadRunner, both called from Python."""

import csv
import math
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import roadrunner

import odewire
from harness.ladder import Solver, best, climb, tolerances
from harness.problem import Floats
from harness.report import Figure, Report, duration, geometric_mean, ratio, table
from harness.timing import least_seconds

TARGET = 1e-4
# libRoadRunner's atol over its rtol: that of its defaults, and a looser one.
ATOL_RATIOS = {"default": 1e-6, "loose": 1e-3}


class Case:
    def __init__(self, path: Path) -> None:
        self.path = path
        header, *lines = (path.parent / "reference" / f"{path.stem}.csv").read_text().splitlines()
        self.columns = [f"[{name}]" for name in header.split(",")[1:]]
        rows = np.loadtxt(lines, delimiter=",")
        self.times, self.reference = rows[:, 0].copy(), rows[:, 1:]

    def error(self, rows: Floats) -> float:
        sizes = abs(self.reference).max(0)
        return float(np.max(abs(rows - self.reference) / (sizes + 1e-9 * sizes.max())))

    def load_ours(self) -> odewire.Model:
        return odewire.load(self.path)

    def solve_ours(self, model: odewire.Model, rtol: float) -> Floats:
        return model.simulate(at=self.times, columns=self.columns, rtol=rtol).values[:, 1:]

    def load_theirs(self) -> Any:
        runner = roadrunner.RoadRunner(str(self.path))
        runner.timeCourseSelections = self.columns
        return runner

    def solve_theirs(self, runner: Any) -> Floats:
        return np.asarray(runner.simulate(times=self.times))

    def measure(
        self, solve: Callable[[], Floats], before: Callable[[], object] = lambda: None
    ) -> tuple[float, float]:
        try:
            seconds, rows = least_seconds(solve, before=before)
        except (RuntimeError, odewire.SolveError):
            return math.nan, math.nan
        return self.error(rows), seconds


class Times(NamedTuple):
    """Our seconds and theirs."""

    name: str
    first: tuple[float, float]
    repeated: tuple[float, float]


def _prepare(runner: Any, variant: str, rtol: float) -> None:
    runner.resetAll()
    runner.integrator.relative_tolerance = rtol
    runner.integrator.absolute_tolerance = rtol * ATOL_RATIOS[variant]


def _compare(case: Case) -> Times:
    model = case.load_ours()
    their_load, runner = least_seconds(case.load_theirs, 0.1)

    def measure_theirs(variant: str, rtol: float) -> tuple[float, float]:
        solve = partial(case.solve_theirs, runner)
        return case.measure(solve, partial(_prepare, runner, variant, rtol))

    solvers = [
        Solver("odewire", lambda rtol: case.measure(partial(case.solve_ours, model, rtol))),
        *(Solver("theirs", partial(measure_theirs, name), name) for name in ATOL_RATIOS),
    ]
    climb(case.path.stem, solvers, tolerances(2, 11, per_decade=2), TARGET, rounds=2, passes=3)
    ours, theirs = best(solvers, "odewire", TARGET), best(solvers, "theirs", TARGET)
    first = math.inf
    if ours.seconds < math.inf:
        first = least_seconds(lambda: case.solve_ours(case.load_ours(), ours.rtol), 0.05)[0]
    # Its first solve is taken to cost no more than a repeated one.
    return Times(
        case.path.stem, (first, their_load + theirs.seconds), (ours.seconds, theirs.seconds)
    )


def _row(work: str, times: dict[str, tuple[float, float]]) -> list[str]:
    ratios = {name: theirs / ours for name, (ours, theirs) in times.items()}
    worst = min(ratios, key=ratios.__getitem__)
    return [
        work,
        *(duration(geometric_mean(side)) for side in zip(*times.values(), strict=True)),
        ratio(geometric_mean(ratios.values())),
        f"{ratio(ratios[worst])} ({worst})",
        ratio(max(ratios.values())),
        str(sum(value < 1 for value in ratios.values())),
    ]


def biomodels(folder: Path) -> Report:
    warnings.simplefilter("ignore", UserWarning)  # Remarks on the models, repeated at each solve.
    roadrunner.Logger.setLevel(roadrunner.Logger.LOG_FATAL)
    roadrunner.Config.setValue(roadrunner.Config.LOADSBMLOPTIONS_RECOMPILE, True)
    index = csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t")
    everything = [_compare(Case(folder / row["file"])) for row in index]
    both = [each for each in everything if max(each.repeated) < math.inf]

    rows = [
        _row("Load and first solve", {each.name: each.first for each in both}),
        _row("Repeated solve", {each.name: each.repeated for each in both}),
    ]
    parts = [table(["Work", "odewire", "libRoadRunner", "Ratio", "Worst", "Best", "Losses"], rows)]
    for side, solver in enumerate(("odewire", "libRoadRunner")):
        if missed := [each.name for each in everything if each.repeated[side] == math.inf]:
            parts.append(f"Left out, as {solver} does not reach the error: {', '.join(missed)}.")
    first = geometric_mean(each.first[1] / each.first[0] for each in both)
    repeated = geometric_mean(each.repeated[1] / each.repeated[0] for each in both)
    work = f"{len(both)} BioModels"
    return Report(
        parts,
        [
            Figure(f"{work}, load and first solve", "libRoadRunner", first),
            Figure(f"{work}, repeated solve", "libRoadRunner", repeated, headline=True),
        ],
    )
