"""`odewire.integrate` beside SciPy on many styles of function, at the default tolerances."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.integrate

import odewire.integrate
from harness.report import Figure, Report, duration, geometric_mean, power, ratio, table
from harness.timing import least_seconds
from models.styles import STYLES, Job
from odewire import _core

REFERENCE = {"rtol": 1e-11, "atol": 1e-12}
# Beneath the tighter of the two default tolerances, neither answer is the worse.
NEGLIGIBLE_ERROR = 1.5e-8


class Row(NamedTuple):
    style: str
    theirs: float
    ours: float
    their_error: float
    our_error: float
    tightening: float

    def cells(self) -> list[str]:
        times = duration(self.theirs), duration(self.ours), ratio(self.theirs / self.ours)
        note = f", at tolerances over {self.tightening:g}" if self.tightening > 1 else ""
        return [self.style, *times, f"{power(self.their_error)}, {power(self.our_error)}{note}"]


def measure(style: str, job: Job) -> Row:
    """Our tolerances are tightened for as long as our error is the larger."""
    # Without a limit on its steps, SciPy's `odeint` misses rain at any tolerance.
    exact = job(scipy.integrate, **REFERENCE, **({"hmax": 0.25} if "odeint" in style else {}))
    theirs = partial(job, scipy.integrate)
    ours = partial(job, odewire.integrate)

    def error(result: np.ndarray) -> float:
        return float(np.abs(result - exact).max() / np.abs(exact).max())

    their_error, tightening = error(theirs()), 1
    rtol, atol = (1e-3, 1e-6) if "solve_ivp" in style else (1.49012e-8, 1.49012e-8)
    while error(ours()) > max(their_error, NEGLIGIBLE_ERROR) and tightening < 1000:
        tightening *= 2
        ours = partial(ours, rtol=rtol / tightening, atol=atol / tightening)
    # Each job starts afresh, so that only its own solves share compiled code.
    rounds = [
        [least_seconds(call, 0.02, _core.forget_compiled)[0] for call in (theirs, ours)]
        for _ in range(5)
    ]
    their_time, our_time = np.min(rounds, axis=0).tolist()
    return Row(style, their_time, our_time, their_error, error(ours()), tightening)


def styles() -> Report:
    rows = [measure(style, job) for style, job in STYLES.items()]
    header = ["Style", "SciPy", "odewire", "Ratio", "Errors: SciPy, odewire"]
    ratios = [row.theirs / row.ours for row in rows]
    work = f"{len(rows)} styles of Python function"
    return Report(
        [table(header, (row.cells() for row in rows))],
        [
            Figure(work, "SciPy", geometric_mean(ratios), headline=True),
            Figure("The slowest of those styles", "SciPy", min(ratios)),
        ],
    )
