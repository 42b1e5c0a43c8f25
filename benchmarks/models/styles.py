"""The ways in which people write a right-hand side for SciPy, each as a whole job.

A job takes the module to solve with and options for the solver, and returns an array of results.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
import pandas as pd
import scipy.interpolate
import scipy.sparse
import scipy.special

from .python_rates import lorenz, pendulum, robertson

Job = Callable[..., Any]
STYLES: dict[str, Job] = {}
RANDOM = np.random.default_rng(1)


def by_odeint(name: str, rates: Any, start: Any, end: float, *args: Any) -> None:
    times = np.linspace(0, end, 101)
    STYLES[f"{name}, `odeint`"] = lambda module, **options: module.odeint(
        rates, start, times, args, mxstep=10**6, **options
    )


def by_solve_ivp(name: str, rates: Any, start: Any, end: float, **given: Any) -> None:
    times = np.linspace(0, end, 11)
    STYLES[f"{name}, `solve_ivp`"] = lambda module, **options: (
        module.solve_ivp(
            lambda t, y: rates(y, t), (0, end), start, t_eval=times, **given | options
        ).y.T
    )


def by_both(name: str, rates: Any, start: Any, end: float) -> None:
    by_odeint(name, rates, start, end)
    by_solve_ivp(name, rates, start, end)


# Small systems


def sir(y: Any, t: float, beta: float, gamma: float) -> Any:
    s, i, _ = y
    return -beta * s * i, beta * s * i - gamma * i, gamma * i


@dataclass
class Predation:
    growth: float = 1.5
    death: float = 3

    def rates(self, y: Any, t: float) -> Any:
        dy = np.zeros(2)
        dy[0] = y[0] * (self.growth - y[1])
        dy[1] = y[1] * (y[0] - self.death)
        return dy


def orbit(y: Any, t: float) -> Any:
    return np.concatenate([y[2:], -y[:2] / np.linalg.norm(y[:2]) ** 3])


def dosing(y: Any, t: float) -> Any:
    dose = 5.0 if t % 12 < 1 else 0.0
    return [dose - 1.2 * y[0], 1.2 * y[0] - 0.2 * y[1]]


def neuron(y: Any, t: float) -> Any:
    v, m, h, n = y
    current = 120 * m**3 * h * (v - 50) + 36 * n**4 * (v + 77) + 0.3 * (v + 54.4)
    return [
        10 - current,
        0.1 * (v + 40) / (1 - np.exp(-(v + 40) / 10)) * (1 - m) - 4 * np.exp(-(v + 65) / 18) * m,
        0.07 * np.exp(-(v + 65) / 20) * (1 - h) - h / (1 + np.exp(-(v + 35) / 10)),
        0.01 * (v + 55) / (1 - np.exp(-(v + 55) / 10)) * (1 - n) - np.exp(-(v + 65) / 80) * n / 8,
    ]


def two_levels(y: Any, t: float) -> Any:
    return -1j * np.array([[1, np.cos(2 * t)], [np.cos(2 * t), -1]]) @ y


by_both("Decay", lambda y, t: -0.5 * y, [1.0], 10)
by_both("Lorenz as a list", lorenz, [1, 1, 1], 10)
by_both("Pendulum by `math.sin`", pendulum, [3, 0], 10)
by_odeint("SIR with `args`", sir, [0.99, 0.01, 0], 160, 0.3, 0.1)
by_both("A method that fills `np.zeros`", Predation().rates, [1, 1], 20)
by_odeint("An orbit by `linalg.norm`", orbit, [0.4, 0, 0, 2], 20)
by_odeint("Doses by `if`", dosing, [0, 0], 96)
by_odeint("Hodgkin and Huxley", neuron, [-65, 0.05, 0.6, 0.32], 50)
by_solve_ivp("Robertson by `BDF`", robertson, [1, 0, 0], 1e4, method="BDF")
by_solve_ivp("A complex state", two_levels, [1 + 0j, 0], 20)

# Measured data

TIMES = np.linspace(0, 100, 20_000)
DATA = np.sin(TIMES) + 0.3 * np.sin(3.7 * TIMES)
SPLINE = scipy.interpolate.CubicSpline(TIMES[::100], DATA[::100])
RAIN = RANDOM.exponential(5, 366) * (RANDOM.random(366) < 0.3)
WEATHER = pd.DataFrame({"rain": RAIN, "loss": RANDOM.uniform(0.04, 0.06, 366)})


def by_rows(y: Any, t: float) -> Any:
    day = WEATHER.iloc[int(t)]
    return day["rain"] - day["loss"] * y


by_both("`np.interp` in 20,000 samples", lambda y, t: np.interp(t, TIMES, DATA) - y, [0], 100)
by_odeint("A `CubicSpline`", lambda y, t: SPLINE(t) - y, [0], 99)
by_odeint("`rain[int(t)]`", lambda y, t: RAIN[int(t)] - 0.05 * y, [0], 300)
by_odeint("A pandas row", by_rows, [0], 20)

# Functions that must be called

BUFFER = np.empty(3)


def into_buffer(y: Any, t: float) -> Any:
    BUFFER[:] = lorenz(y, t)
    return BUFFER


@numba.njit  # type: ignore[untyped-decorator]
def jitted(y: Any, t: float) -> Any:
    return np.array([y[1], 2 * (1 - y[0] ** 2) * y[1] - y[0]])


by_both("`special.jv`", lambda y, t: [y[1], scipy.special.jv(1, t) - y[0]], [1, 0], 30)
by_both("A kept buffer", lambda y, t: into_buffer(y, t).copy(), [1, 1, 1], 10)
by_both("A numba function", jitted, [2.0, 0], 20)

# Large arrays

FREQUENCIES = RANDOM.normal(size=100)
DENSE = RANDOM.normal(size=(50, 50)) / math.sqrt(50) - np.eye(50)
SPARSE = scipy.sparse.diags([1.0, -2.0, 0.5], [-1, 0, 1], (20_000, 20_000), format="csr")
SEED = np.zeros((64, 64))
SEED[27:37, 27:37] = 0.25


def kuramoto(y: Any, t: float) -> Any:
    return FREQUENCIES + np.sin(y[None, :] - y[:, None]).mean(axis=1)


def laplacian(u: Any) -> Any:
    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u


def gray_scott(y: Any, t: float) -> Any:
    u, v = y.reshape(2, 64, 64)
    made = u * v * v
    du = 0.16 * laplacian(u) - made + 0.035 * (1 - u)
    return np.concatenate([du.ravel(), (0.08 * laplacian(v) + made - 0.1 * v).ravel()])


def heat(y: Any, t: float) -> Any:
    dy = np.zeros_like(y)
    dy[1:-1] = 4e4 * (y[2:] - 2 * y[1:-1] + y[:-2])
    return dy


by_both("Kuramoto with 100", kuramoto, RANDOM.uniform(0, 2 * np.pi, 100), 20)
by_both("A dense 50 by 50 matrix", lambda y, t: DENSE @ y, np.ones(50), 10)
by_solve_ivp("A sparse system of 20,000", lambda y, t: SPARSE @ y, RANDOM.random(20_000), 10)
by_solve_ivp("Gray and Scott on 64 by 64", gray_scott, np.r_[1 - 2 * SEED, SEED].ravel(), 200)
by_odeint("Heat in 200 cells", heat, np.sin(np.linspace(0, np.pi, 200)), 0.1)

# Many short solves


def plant(y: Any, t: float, torque: float) -> Any:
    return [y[1], torque - 0.1 * y[1] - 9.81 * np.sin(y[0])]


def control(advance: Callable[[Any, float, float], Any]) -> Any:
    states = [np.array([1.0, 0])]
    for k in range(500):
        angle, speed = states[-1]
        states.append(advance(states[-1], 0.02 * k, 3 - 20 * angle - 2 * speed))
    return np.array(states)


def control_by_odeint(module: Any, **options: Any) -> Any:
    return control(lambda y, t, u: module.odeint(plant, y, [t, t + 0.02], (u,), **options)[-1])


def control_by_solve_ivp(module: Any, **options: Any) -> Any:
    def advance(y: Any, t: float, u: float) -> Any:
        solved = module.solve_ivp(lambda t, y: plant(y, t, u), (t, t + 0.02), y, **options)
        return solved.y[:, -1]

    return control(advance)


def scan(module: Any, **options: Any) -> Any:
    days, betas = np.arange(60.0), np.linspace(0.2, 0.6, 100)
    return np.array([module.odeint(sir, [0.99, 0.01, 0], days, (b, 0.1), **options) for b in betas])


STYLES["500 solves in a control loop, `odeint`"] = control_by_odeint
STYLES["500 solves in a control loop, `solve_ivp`"] = control_by_solve_ivp
STYLES["100 trials of an optimiser, `odeint`"] = scan
