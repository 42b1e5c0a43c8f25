"""A network of Hodgkin-Huxley neurons, beside the same equations in vectorised NumPy under SciPy.

Both sides log each spike's time and neuron. odewire's model is already loaded.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.integrate
from numpy.typing import NDArray

import odewire
from harness.ladder import Solver, climb, tolerances
from harness.paths import BENCHMARKS
from harness.report import Figure, Report, geometric_mean
from harness.timing import least_seconds
from suites.classic import compare

Array = NDArray[np.float64]
Outcome = tuple[Array, Array]  # The last state, neuron by neuron, and the times of all spikes.

NEURONS = 200
T_END = 100
TARGETS = (1e-3, 1e-5)
REFERENCE_TOLERANCE = 1e-10

_i, _j = np.ogrid[1 : NEURONS + 1, 1 : NEURONS + 1]
SYNAPSES = 0.005 * ((_i != _j) & ((_i * _i * _j + 7 * _j * _j + 31 * _i) % 1009 < 101))
DRIVE = 7 + 5 * np.arange(1, NEURONS + 1) / NEURONS
START = np.repeat([-65, 0.05, 0.6, 0.32, 0], NEURONS)


def rates(_t: float, y: Array) -> Array:
    """Those of models/neurons.odw."""
    v, m, h, n, s = y.reshape(5, NEURONS)
    above_rest, sodium, potassium, n2 = v + 65, v + 40, v + 55, n * n
    currents = 120 * m * m * m * h * (v - 50) + 36 * n2 * n2 * (v + 77) + 0.3 * (v + 54.4)
    return np.concatenate(
        [
            DRIVE - currents - SYNAPSES @ s * v,
            0.1 * sodium / (1 - np.exp(sodium / -10)) * (1 - m) - 4 * np.exp(above_rest / -18) * m,
            0.07 * np.exp(above_rest / -20) * (1 - h) - h / (1 + np.exp((v + 35) / -10)),
            0.01 * potassium / (1 - np.exp(potassium / -10)) * (1 - n)
            - 0.125 * np.exp(above_rest / -80) * n,
            5 * (1 - s) / (1 + np.exp(v / -2)) - s / 2,
        ]
    )


def with_scipy(method: str, rtol: float) -> Outcome:
    """Spikes are read off the steps afterwards, which is far quicker than 200 event functions."""
    with np.errstate(all="ignore"):  # Steps that are refused may overflow.
        run = scipy.integrate.solve_ivp(rates, (0, T_END), START, method, rtol=rtol, atol=rtol)
    v = run.y[:NEURONS]
    neuron, step = np.nonzero((v[:, :-1] <= 0) & (v[:, 1:] > 0))
    share = v[neuron, step] / (v[neuron, step] - v[neuron, step + 1])
    return run.y[:, -1].reshape(5, NEURONS).T.ravel(), run.t[step] + share * np.diff(run.t)[step]


def with_odewire(model: odewire.Model, rtol: float) -> Outcome:
    result = model.simulate(at=[T_END], rtol=rtol, atol=rtol)
    return result.values[-1, 1 : 1 + START.size], np.array([event.time for event in result.events])


def neurons() -> Report:
    reference, spikes = with_scipy("DOP853", REFERENCE_TOLERANCE)

    def measure(solve: Callable[[float], Outcome], rtol: float) -> tuple[float, float]:
        seconds, (end, logged) = least_seconds(partial(solve, rtol))
        error = float(np.max(np.abs(end - reference) / (1 + np.abs(reference))))
        return error if logged.size == spikes.size else np.nan, seconds

    model = odewire.load(BENCHMARKS / "models/neurons.odw")
    solvers = [Solver("odewire", partial(measure, partial(with_odewire, model)))]
    for method in ("RK45", "DOP853"):
        solvers.append(Solver("SciPy", partial(measure, partial(with_scipy, method)), method))
    climb("neurons", solvers, tolerances(3, 10, per_decade=1), min(TARGETS), rounds=2, passes=1)
    times, ratios = compare({"neurons": solvers}, ["SciPy"], TARGETS)
    work = f"{NEURONS} Hodgkin-Huxley neurons"
    return Report([times], [Figure(work, "NumPy and SciPy", geometric_mean(ratios["SciPy"]))])
