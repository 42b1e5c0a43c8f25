"""Ensembles with noise on one core, beside Euler-Maruyama compiled by numba, at equal bias.

A bias of a few parts in 10,000 would take billions of paths to measure. The models are linear, so
each method's mean and variance follow exactly from what its steps do to them.
"""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numba
import numpy as np
from scipy.linalg import expm

import odewire
from harness.report import Figure, Report, duration, geometric_mean, ratio, table

RUNS = 20_000
FEWEST_RUNS = 20
PROMISED_BIAS = 5e-3
STEPS_OF_PEER = 1e7  # In one timing.


class Linear(NamedTuple):
    """x' = A x + (g + s x) w, whose first variable is judged at four times."""

    name: str
    text: str
    drift: list[list[float]]
    added: list[float]
    scaled: float
    start: list[float]
    end: float


MODELS = [
    Linear("Ornstein-Uhlenbeck", "x' = -2*x + 0.8*w; x(0) = 2", [[-2]], [0.8], 0, [2], 4),
    Linear("Geometric Brownian", "x' = 0.1*x + 0.3*x*w; x(0) = 1", [[0.1]], [0], 0.3, [1], 2),
    Linear(
        "Oscillator, 8 periods",
        "x' = v; v' = -x - 0.1*v + 0.2*w; x(0) = 1; v(0) = 0",
        [[0, 1], [-1, -0.1]],
        [0, 0.2],
        0,
        [1, 0],
        48,
    ),
    Linear(
        "Stiff pair",
        "x' = -x + y; y' = -1e5*y + 1e5*w; x(0) = 1; y(0) = 0",
        [[-1, 1], [0, -1e5]],
        [0, 1e5],
        0,
        [1, 0],
        4,
    ),
]

Moments = tuple[np.ndarray, np.ndarray]  # The mean, and the mean of the outer product.


def _times(model: Linear) -> np.ndarray:
    return np.linspace(0, model.end, 5)[1:]


def _bias(model: Linear, step_across: Callable[[float, float], Moments]) -> float:
    """The worst of the mean's and the deviation's, over the deviation.

    `step_across` gives the matrices that carry the mean and the outer product between two times.
    The outer product is flat, with a last entry of 1 for the noise that is added.
    """
    found = []
    for carry in (step_across, lambda a, b: _exact(model, b - a)):
        mean = np.array(model.start, float)
        square = np.append(np.outer(mean, mean), 1)
        laws = []
        for end in _times(model):
            first, second = carry(end - model.end / 4, end)
            mean, square = first @ mean, second @ square
            laws.append([mean[0], math.sqrt(abs(square[0] - mean[0] ** 2))])
        found.append(np.array(laws))
    return float(np.max(abs(found[0] - found[1]) / found[1][:, 1:]))


def _bordered(matrix: np.ndarray, added: np.ndarray, corner: float) -> np.ndarray:
    return np.block([[matrix, np.outer(added, added).reshape(-1, 1)], [0 * matrix[:1], corner]])


def _exact(model: Linear, length: float) -> Moments:
    a, one = np.array(model.drift, float), np.eye(len(model.start))
    rate = np.kron(a, one) + np.kron(one, a) + model.scaled**2 * np.kron(one, one)
    return expm(a * length), expm(_bordered(rate, np.array(model.added), 0) * length)


def _euler_bias(model: Linear, steps: int) -> float:
    """With so many steps between rows."""
    h, one = model.end / 4 / steps, np.eye(len(model.start))
    step = one + h * np.array(model.drift)
    square = np.kron(step, step) + h * model.scaled**2 * np.kron(one, one)
    square = _bordered(square, math.sqrt(h) * np.array(model.added), 1)
    with np.errstate(all="ignore"):
        powers = np.linalg.matrix_power(step, steps), np.linalg.matrix_power(square, steps)
        return _bias(model, lambda a, b: powers)


def _our_bias(model: Linear, ours: odewire.Model) -> float:
    """From the explicit step's formula, on the steps that a run takes."""
    if abs(np.array(model.drift)).max() * model.end > 1e4:
        return PROMISED_BIAS  # The implicit step is only held to its promise.
    ends = ours.simulate(to=model.end, each_step=True).t
    one = np.eye(len(model.start))

    def step(h: float) -> Moments:
        drift = expm(np.array(model.drift) * h)
        z = h * np.array(model.drift)
        answer = one + z / 2 + z @ z / 6
        kick = answer @ ((one + drift) / 2 + z @ (one - drift) / 8)
        variance = model.scaled**2 * h
        square = np.kron(drift, drift) + (variance + variance**2 / 2) * np.kron(kick, kick)
        return drift, _bordered(square, math.sqrt(h) * answer @ model.added, 1)

    def step_across(start: float, end: float) -> Moments:
        first, second = step(0)
        for h in np.diff([start, *ends[(ends > start) & (ends < end)], end]):
            first, second = (new @ old for new, old in zip(step(h), (first, second), strict=True))
        return first, second

    return _bias(model, step_across)


def _peer(model: Linear) -> Callable[[int, int], np.ndarray]:
    """The loop that one would write by hand, with the constants compiled in."""
    (a, b), (c, d) = np.pad(np.array(model.drift, float), (0, 2 - len(model.start)))
    g, k = np.pad(np.array(model.added, float), (0, 2 - len(model.start)))
    x0, y0 = np.pad(np.array(model.start, float), (0, 2 - len(model.start)))
    s, end = float(model.scaled), model.end

    @numba.njit(fastmath=True)
    def ensemble(generator, runs, steps):
        h = end / 4 / steps
        root = math.sqrt(h)
        sums = np.zeros((4, 2))
        for _ in range(runs):
            x, y = x0, y0
            for row in range(4):
                for _ in range(steps):
                    dw = root * generator.standard_normal()
                    x, y = (
                        x + h * (a * x + b * y) + (g + s * x) * dw,
                        y + h * (c * x + d * y) + k * dw,
                    )
                sums[row, 0] += x
                sums[row, 1] += x * x
        return sums

    generator = np.random.Generator(np.random.SFC64(1))
    ensemble(generator, 1, 1)
    return lambda runs, steps: ensemble(generator, runs, steps)


def _cpu_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        call()
        times.append(time.process_time() - started)
    return min(times)


def _euler_steps(model: Linear, bias: float) -> int:
    steps = 1
    while not _euler_bias(model, steps) <= bias:
        steps = math.ceil(1.05 * steps)
    return steps


def _row(model: Linear) -> tuple[list[str], list[float]]:
    ours, peer = odewire.Model("noise w\n" + model.text), _peer(model)
    bias = _our_bias(model, ours)
    runs = RUNS if bias < PROMISED_BIAS else RUNS // 20
    ensemble = partial(ours.sweep, runs=runs, summary=True, at=_times(model), threads=1)
    seconds = _cpu_seconds(ensemble) / runs
    cells, ratios = [model.name, f"{100 * bias:.2g}%", duration(seconds)], []
    for allowed in (bias, PROMISED_BIAS):
        steps = _euler_steps(model, allowed)
        runs = max(int(STEPS_OF_PEER / 4 / steps), FEWEST_RUNS)
        theirs = _cpu_seconds(partial(peer, runs, steps)) / runs
        ratios.append(theirs / seconds)
        cells += [duration(theirs), ratio(ratios[-1])]
    return cells, ratios


def noise() -> Report:
    rows, ratios = zip(*map(_row, MODELS), strict=True)
    equal, promised = map(geometric_mean, zip(*ratios, strict=True))
    header = ["Model", "Bias", "odewire", "numba, same bias", "Ratio", "numba, 0.5%", "Ratio"]
    return Report(
        [table(header, list(rows))],
        [
            Figure("Ensembles with noise, at equal bias", "Euler-Maruyama in numba", equal),
            Figure("The same, if a bias of 0.5% will do", "Euler-Maruyama in numba", promised),
        ],
    )
