"""Stiff models whose plain Jacobians, or their factors, would not fit in memory."""

import math
from pathlib import Path

import numpy as np

from harness import native
from harness.command import compare, last_row, time_and_memory, unpublished
from harness.paths import BENCHMARKS
from harness.report import Figure, Report, duration, number, power, table
from harness.timing import ODEWIRE, output_of

SIZES = (300, 3_000, 30_000)
END = 3


def _mean_command(size: int) -> list[str | Path]:
    model = BENCHMARKS / "models/mean-coupled.odw"
    return [ODEWIRE, "run", model, f"--set=N={size}", f"--at={END}"]


def _mean_error(size: int) -> float:
    """The variables soon agree, and their mean weighted by 1 / rate decays as exp(-t)."""
    place = np.arange(1, size + 1) / size
    exact = np.average(2 * place, weights=1 / (1 + place)) * math.exp(-END)
    return float(np.max(abs(np.array(last_row(output_of(*_mean_command(size)))) / exact - 1)))


def mean() -> Report:
    costs = time_and_memory([_mean_command(size) for size in SIZES])
    rows = [
        [f"{size:,}", power(_mean_error(size)), duration(seconds), number(megabytes)]
        for size, (seconds, megabytes) in zip(SIZES, costs, strict=True)
    ]
    return Report([table(["Variables", "Relative error", "Whole command", "MB"], rows)])


def cube() -> Report:
    problem = unpublished("cube", 1e-7, native.KRYLOV_SOLVERS[-1])
    times, gain = compare(problem, 1e-4, native.KRYLOV_SOLVERS, passes=1)
    work = f"A 3-D mesh, {len(problem.checked):,} variables"
    return Report([times], [Figure(work, "CVODE's solve with GMRES", gain)])
