"""`odewire.odeint` and `solve_ivp` beside SciPy's, on the same Python functions.

Each of odewire's times is that of a whole call: tracing, solving and checking. A first call also
compiles, and a repeated one finds that code kept.
"""

import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy.integrate

import odewire
from harness.ladder import Solver, climb, tolerances
from harness.paths import CLASSIC
from harness.problem import published
from harness.report import Figure, Report, duration, geometric_mean, power, ratio, table
from harness.timing import least_seconds
from models.python_rates import EASY, STIFF
from odewire import _core
from suites.classic import TARGETS, compare

TOLERANCE = 1.49012e-8  # odeint's default.


class Row(NamedTuple):
    problem: str
    scipy: float
    first: float
    compiled: float
    called: float
    errors: str = ""

    def cells(self) -> list[str]:
        cells = [self.problem, duration(self.scipy)]
        for seconds in (self.first, self.compiled, self.called):
            cells += duration(seconds), ratio(self.scipy / seconds)
        return [*cells, self.errors]


def _take_turns(theirs: Callable[..., Any], ours: Callable[..., Any]) -> list[float]:
    def keep() -> None:
        pass

    calls = [(theirs, keep), (ours, _core.forget_compiled), (ours, keep)]
    calls.append((partial(ours, compile=False), keep))
    rounds = [[least_seconds(call, 0.005, before)[0] for call, before in calls] for _ in range(8)]
    return [min(times) for times in zip(*rounds, strict=True)]


class Stiff:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.problem = published(CLASSIC, function.__name__)
        self.times = np.linspace(0, self.problem.equations.end, 101)

    def solve(self, module: Any, rtol: float = TOLERANCE, **options: Any) -> Any:
        options |= {"rtol": rtol, "atol": rtol * self.problem.atol_over_rtol, "mxstep": 10**5}
        return module.odeint(self.function, STIFF[self.function], self.times, **options)[-1]

    def measure(self, module: Any, rtol: float) -> tuple[float, float]:
        try:
            seconds, end = least_seconds(partial(self.solve, module, rtol))
        except (odewire.SolveError, scipy.integrate.ODEintWarning):
            return math.nan, math.nan
        return self.problem.error(end), seconds

    def with_same_arguments(self) -> Row:
        calls = partial(self.solve, scipy.integrate), partial(self.solve, odewire)
        errors = ", ".join(power(self.problem.error(call())) for call in calls)
        theirs, first, compiled, called = _take_turns(*calls)
        return Row(self.problem.name, theirs, first, compiled, called, errors)

    def on_ladder(self) -> list[Solver]:
        modules = {"odewire": odewire, "SciPy": scipy.integrate}
        solvers = [Solver(name, partial(self.measure, module)) for name, module in modules.items()]
        climb(f"odeint-{self.problem.name}", solvers, tolerances(3, 13, 3), min(TARGETS))
        return solvers


def _easy_rows() -> Iterator[Row]:
    for function, initial in EASY.items():
        calls = {
            "odeint": (function, initial, np.linspace(0, 10, 101)),
            "solve_ivp": (lambda t, y, f=function: f(y, t), (0, 10), initial),
        }
        for name, arguments in calls.items():
            theirs, first, compiled, called = _take_turns(
                partial(getattr(scipy.integrate, name), *arguments),
                partial(getattr(odewire, name), *arguments),
            )
            yield Row(f"{function.__name__}, `{name}`", theirs, first, compiled, called)


def odeint() -> Report:
    warnings.simplefilter("error", scipy.integrate.ODEintWarning)  # This is how it fails.
    problems = [Stiff(function) for function in STIFF]
    stiff, easy = [each.with_same_arguments() for each in problems], list(_easy_rows())
    header = ["Problem", "SciPy", "First call", "Ratio", "Repeated", "Ratio", "Callbacks", "Ratio"]
    same = table([*header, "Errors: SciPy, compiled"], (row.cells() for row in stiff + easy))
    ladders = {each.problem.name: each.on_ladder() for each in problems}
    equal, ratios = compare(ladders, ["SciPy"], TARGETS)

    mean = geometric_mean(row.scipy / row.compiled for row in stiff)
    first = geometric_mean(row.scipy / row.first for row in stiff)
    work = "Repeated `odeint` calls on five stiff Python functions"
    return Report(
        ["With the same arguments:", same, "At equal error:", equal],
        [
            Figure(work, "SciPy", mean),
            Figure("The first of those calls", "SciPy", first),
            Figure("The repeated calls at equal error", "SciPy", geometric_mean(ratios["SciPy"])),
        ],
    )
