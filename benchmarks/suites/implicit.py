"""Algebraic equations beside IDA, and the cost of a large network of parts."""

import json

import numpy as np

from harness import native
from harness.command import time_and_memory
from harness.equations import Equations
from harness.ladder import climb
from harness.paths import BENCHMARKS, ROOT
from harness.plots import work_precision
from harness.problem import Problem
from harness.report import Figure, Report, duration, geometric_mean, number, table
from harness.timing import ODEWIRE

from .classic import LADDER, TARGETS, compare

CASES = ROOT / "tests/cases/algebraic"
ATOL_OVER_RTOL = {"robertson": 1e-4, "akzo-nobel": 1, "transistor-amplifier": 1}
PARTS = (1_000, 10_000)


def _problem(name: str) -> Problem:
    *_, ends = json.loads((CASES / "expected.json").read_text())[name]["values"].values()
    equations = Equations(CASES / f"{name}.odw")
    return Problem(
        CASES / f"{name}.odw",
        equations,
        initial=equations.initial[np.newaxis],
        checked=[equations.names.index(variable) for variable in ends],
        reference=np.array([*ends.values()]),
        atol_over_rtol=ATOL_OVER_RTOL[name],
        most_steps=1_000_000,
    )


def algebraic() -> Report:
    problems = {}
    for name in ATOL_OVER_RTOL:
        problem = _problem(name)
        problems[name] = [native.odewire(problem), native.ida(problem)]
        climb(f"{name}-dae", problems[name], LADDER, min(TARGETS), rounds=5, passes=6)
    times, ratios = compare(problems, ["IDA"], TARGETS)
    gain = geometric_mean(ratios["IDA"])
    return Report(
        [times, work_precision("algebraic", problems, TARGETS)],
        [Figure("Three problems with algebraic equations", "IDA", gain)],
    )


def ladder() -> Report:
    model = BENCHMARKS / "models/ladder.odw"
    costs = time_and_memory([[ODEWIRE, "run", model, f"--set=N={n}", "--at=0"] for n in PARTS])
    rows = [
        [f"{parts:,}", duration(seconds), number(megabytes)]
        for parts, (seconds, megabytes) in zip(PARTS, costs, strict=True)
    ]
    return Report([table(["Parts", "Whole command", "MB"], rows)])
