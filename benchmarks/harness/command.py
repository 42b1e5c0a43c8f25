"""Large models: odewire's whole command, beside CVODE's solve alone."""

import math
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from . import native
from .equations import Equations
from .ladder import Solver, best, climb, tolerances
from .paths import BENCHMARKS, CACHE
from .problem import Problem
from .report import duration, number, power, ratio, table
from .timing import ODEWIRE, least_seconds, output_of, peak_megabytes


def _command(problem: Problem, rtol: float) -> list[str | Path]:
    options = [f"--rtol={rtol}", f"--atol={rtol * problem.atol_over_rtol}"]
    return [ODEWIRE, "run", problem.path, f"--at={problem.equations.end}", *options]


def last_row(output: str) -> list[float]:
    """Without its time."""
    return [float(value) for value in output.splitlines()[-1].split(",")[1:]]


def _whole_command(problem: Problem, rtol: float) -> tuple[float, float]:
    try:
        seconds, output = least_seconds(partial(output_of, *_command(problem, rtol)), 0.5)
    except subprocess.CalledProcessError:
        return math.nan, math.nan
    return problem.error(last_row(output)), seconds


def compare(
    problem: Problem, target: float, variants: Sequence[str] = ("KLU",), passes: int = 2
) -> tuple[str, float]:
    """A table, and the speed-up."""
    ours = Solver("odewire", partial(_whole_command, problem))
    solvers = [ours, *native.cvode(problem, variants)]
    climb(problem.name, solvers, tolerances(3, 9, per_decade=1), target, rounds=1, passes=passes)
    our, their = best(solvers, "odewire", target), best(solvers, "CVODE", target)
    megabytes = peak_megabytes(*_command(problem, our.rtol))
    gain = their.seconds / our.seconds
    header = ["Problem", "Error", "odewire, whole command", "MB", "CVODE, solve alone", "Ratio"]
    row = [problem.name, power(target), duration(our.seconds), number(megabytes)]
    row += [f"{duration(their.seconds)} ({their.variant})", ratio(gain)]
    return table(header, [row]), gain


def unpublished(name: str, rtol: float, variant: str = "KLU") -> Problem:
    """One of the benchmarks' own models. Its reference is CVODE's, and is kept between runs."""
    path = BENCHMARKS / f"models/{name}.odw"
    equations = Equations(path, as_tapes=False)
    everything = list(range(len(equations.names)))
    problem = Problem(path, equations, equations.initial[np.newaxis], everything, np.empty(0))
    saved = CACHE / f"{name}.npy"
    if not saved.exists() or saved.stat().st_mtime < path.stat().st_mtime:
        np.save(saved, native.cvode_ends(problem, rtol, variant))
    problem.reference = np.load(saved)
    return problem


def time_and_memory(commands: Sequence[Sequence[str | Path]]) -> list[tuple[float, float]]:
    """Seconds and megabytes. The commands take turns, so that a busy spell meets them all."""
    rounds = [[least_seconds(partial(output_of, *each))[0] for each in commands] for _ in range(8)]
    return [
        (min(times), peak_megabytes(*command))
        for command, times in zip(commands, zip(*rounds, strict=True), strict=True)
    ]
