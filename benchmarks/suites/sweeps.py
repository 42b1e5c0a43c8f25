"""Many runs of one model, over a grid of its first variable's initial value."""

import math
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import odewire
from harness import native, taylor
from harness.ladder import Solver, climb, tolerances
from harness.paths import CLASSIC, WORK
from harness.problem import Floats, published
from harness.report import Figure, Report, duration, geometric_mean, number, ratio, table
from harness.timing import ODEWIRE, least_seconds, peak_megabytes
from suites.classic import TARGETS, compare

RUNS = 2048
SAMPLE = slice(32, None, 64)  # The runs that are checked, and that the peers do.
STIFF = ("robertson", "hires")


class Sweep:
    def __init__(self, name: str) -> None:
        single = published(CLASSIC, name)
        self.model = odewire.load(single.path)
        self.varied = f"{single.equations.names[0]}(0)"
        self.first = float(single.equations.initial[0])
        values = self.grid(RUNS)[SAMPLE]
        initial = np.tile(single.initial, (len(values), 1))
        initial[:, 0] = values
        self.problem = problem = replace(single, initial=initial)
        ends = native.cvode_ends(problem, 1e-13) if name in STIFF else taylor.exact_ends(problem)
        problem.reference = ends[:, problem.checked]

    def grid(self, runs: int) -> Floats:
        return self.first * np.linspace(0.5, 1.5, runs)

    def run(self, runs: int, rtol: float, **work: Any) -> tuple[float, odewire.SweepResult]:
        """Gives the seconds for each run."""
        vary, atol = {self.varied: self.grid(runs)}, rtol * self.problem.atol_over_rtol
        sweep = partial(self.model.sweep, vary, rtol=rtol, atol=atol, **work)
        seconds, result = least_seconds(sweep)
        return seconds / runs, result

    def measure(self, rtol: float) -> tuple[float, float]:
        try:
            seconds, result = self.run(RUNS, rtol, threads=1)
        except odewire.SolveError:
            return math.nan, math.nan
        ends = result.values[SAMPLE, -len(self.problem.equations.names) :]
        return math.nan if result.failures else self.problem.error(ends), seconds

    def beside(self, peers: Sequence[Solver]) -> list[Solver]:
        solvers = [Solver("odewire", self.measure), *peers]
        climb(f"sweep-{self.problem.name}", solvers, tolerances(2, 13, 2), min(TARGETS), passes=3)
        return solvers

    def scaling(self) -> list[float]:
        """Scalar, with lanes, and with lanes on two threads. All three give the same numbers."""
        ways = ({"lanes": 1, "threads": 1}, {"threads": 1}, {"threads": 2})
        rounds = [[self.run(2 * RUNS, 1e-8, **way)[0] for way in ways] for _ in range(30)]
        return [min(times) for times in zip(*rounds, strict=True)]


def _million_runs() -> tuple[float, float]:
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        options = ("--vary=k1=0.02:0.06:1000000", "--rtol=1e-6", "--atol=1e-10")
        command = (ODEWIRE, "sweep", CLASSIC / "robertson.odw", *options, "-o", f"{folder}/all.csv")
        return least_seconds(partial(peak_megabytes, *command))


def sweeps() -> Report:
    warnings.filterwarnings("ignore", ".* runs failed")  # Such a rung is dropped.
    cases = {name: Sweep(name) for name in (*STIFF, "lorenz")}
    stiff = {name: cases[name].beside(native.cvode(cases[name].problem)) for name in STIFF}
    stiff_table, loop = compare(stiff, ["CVODE"], TARGETS)
    batches = [taylor.solver(cases["lorenz"].problem, lanes) for lanes in (4, 8)]
    lorenz_table, batch = compare({"lorenz": cases["lorenz"].beside(batches)}, ["heyoka"], TARGETS)

    times = {name: case.scaling() for name, case in cases.items()}
    rows = [
        [
            name,
            duration(one),
            duration(lanes),
            ratio(one / lanes),
            duration(two),
            ratio(lanes / two),
        ]
        for name, (one, lanes, two) in times.items()
    ]
    seconds, megabytes = _million_runs()
    stiff_gain = geometric_mean(loop["CVODE"])
    return Report(
        [
            stiff_table,
            lorenz_table,
            table(["At rtol 1e-8", "Scalar", "Lanes", "Ratio", "Two threads", "Ratio"], rows),
            f"A million Robertson runs at rtol 1e-6 stream to a file in {duration(seconds)} on all "
            f"cores, with {number(megabytes)} MB of memory.",
        ],
        [
            Figure("Stiff sweeps, one core", "a loop over CVODE", stiff_gain),
            Figure("Lorenz sweep, one core", "heyoka's batches", geometric_mean(batch["heyoka"])),
        ],
    )
