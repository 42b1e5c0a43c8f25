"""The Mackey-Glass equation, beside jitcdde."""

import warnings
from functools import partial

import jitcdde
import numpy as np
from scipy.integrate import solve_ivp

import odewire
from harness import ladder
from harness.report import Figure, Report, duration, geometric_mean, power, ratio, table
from harness.timing import least_seconds

LAG, START, END = 17.0, 1.2, 300.0
MODEL = f"x' = 0.2*x(t - {LAG})/(1 + x(t - {LAG})^10) - 0.1*x; x(0) = {START}"
TIMES = np.linspace(END / 10, END, 10)
ERRORS = (1e-4, 1e-6, 1e-8)
ATOL_OVER_RTOL = 1e-2


def _rate(now, then):
    return 0.2 * then / (1 + then**10) - 0.1 * now


def _reference() -> np.ndarray:
    """By the method of steps: each stretch of one delay is an ODE that reads the last."""
    stretches = [lambda _: np.array([START])]
    for k in range(int(END / LAG) + 1):
        last = stretches[-1]
        stretch = solve_ivp(
            lambda t, x, last=last: _rate(x, last(t - LAG)),
            (k * LAG, (k + 1) * LAG),
            last(k * LAG),
            "DOP853",
            rtol=1e-13,
            atol=1e-15,
            max_step=0.25,
            dense_output=True,
        )
        stretches.append(stretch.sol)
    return np.array([stretches[int(t / LAG) + 1](t)[0] for t in TIMES])


def _ours(model: odewire.Model, rtol: float) -> tuple[float, np.ndarray]:
    solve = partial(model.simulate, at=TIMES, rtol=rtol, atol=ATOL_OVER_RTOL * rtol)
    seconds, result = least_seconds(solve)
    return seconds, result["x"]


def _theirs(solver: jitcdde.jitcdde, rtol: float) -> tuple[float, np.ndarray]:
    def prepare() -> None:
        solver.purge_past()
        solver.constant_past([START])
        solver.set_integration_parameters(rtol=rtol, atol=ATOL_OVER_RTOL * rtol)
        solver.adjust_diff(shift_ratio=1e-9)  # The slope jumps at the start.

    return least_seconds(lambda: np.array([solver.integrate(t)[0] for t in TIMES]), before=prepare)


def delays() -> Report:
    warnings.simplefilter("ignore")
    reference = _reference()
    peer = jitcdde.jitcdde([_rate(jitcdde.y(0), jitcdde.y(0, jitcdde.t - LAG))], verbose=False)
    peer.compile_C()

    def scored(solve, rtol: float) -> tuple[float, float]:
        seconds, values = solve(rtol)
        return float(np.max(abs(values / reference - 1))), seconds

    solvers = [
        ladder.Solver("odewire", partial(scored, partial(_ours, odewire.Model(MODEL)))),
        ladder.Solver("jitcdde", partial(scored, partial(_theirs, peer))),
    ]
    ladder.climb("mackey-glass", solvers, ladder.tolerances(2, 13, 4), min(ERRORS))
    rows, ratios = [], []
    for error in ERRORS:
        ours, theirs = (ladder.match(solver.rungs, error).seconds for solver in solvers)
        ratios.append(theirs / ours)
        rows.append([power(error), duration(ours), duration(theirs), ratio(ratios[-1])])
    return Report(
        [table(["Error", "odewire", "jitcdde", "Ratio"], rows)],
        [Figure("Mackey-Glass, with a delay", "jitcdde", geometric_mean(ratios))],
    )
