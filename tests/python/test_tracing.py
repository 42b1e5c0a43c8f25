"""What people write is compiled, and nothing that they write gives a wrong answer."""

import cmath
import functools
import itertools
import math
import random
import types
from dataclasses import dataclass
from math import exp, sin

import numpy as np
import pandas as pd
import pytest
import scipy.integrate
import scipy.interpolate
import scipy.signal
import scipy.sparse
import scipy.special
import scipy.stats
from numpy import array, zeros

from odewire import solve_ivp

Y0 = [1.0, 0.5, -0.25]
TIMES = np.linspace(0, 3, 7)
A = np.array([[-2.0, 1, 0], [1, -2, 1], [0, 1, -2]])
K = np.array([0.5, 1.5, 2.5])
SPARSE = scipy.sparse.csr_array(A)
KNOTS = np.linspace(0, 3, 8)
SAMPLES = np.cos(2 * KNOTS)
LINEAR = scipy.interpolate.interp1d(KNOTS, SAMPLES)
FILLED = scipy.interpolate.interp1d(KNOTS[:5], SAMPLES[:5], bounds_error=False, fill_value=(0, 1))
CUBIC = scipy.interpolate.interp1d(KNOTS[:6], SAMPLES[:6], "cubic", fill_value="extrapolate")
STEPS = [
    scipy.interpolate.interp1d(np.arange(7) / 2, SAMPLES[:7], kind)
    for kind in ("previous", "next", "nearest", "nearest-up", "zero")
]
OLD_SPARSE = scipy.sparse.csr_matrix(np.triu(A))
SPLINE = scipy.interpolate.CubicSpline(KNOTS, SAMPLES)
B_SPLINE = scipy.interpolate.make_interp_spline(KNOTS, SAMPLES)
PARAMETERS = {"k": 2.0, "names": types.SimpleNamespace(c=0.5)}
BUFFER = np.zeros(3)
LISTED = SAMPLES.tolist()
ROWS = np.outer(SAMPLES, K)
FRAME = pd.DataFrame({"rain": SAMPLES, "loss": KNOTS, "sky": list("abcdefgh")})
YEARS = pd.Series(SAMPLES, range(1990, 1998))
FINE = np.linspace(-2, 2, 300_000)


def unpacks(t, y):
    a, b, c = y
    return b, -a, a * b - c**3


def fills_zeros(t, y):
    dy = np.zeros(len(y))
    for i in range(3):
        dy[i] -= K[i] * y[i]
    dy[1:] += y[:-1]
    return dy


def fills_zeros_like(t, y):
    dy = np.zeros_like(y, dtype=float)
    dy[0], dy[-1] = y[1], -y[0]
    return dy


def fills_a_matrix(t, y):
    m = zeros((3, 3))
    np.fill_diagonal(m, -1)
    m[0, 1] = y[2]
    return m.dot(array(y))


def branches(t, y):
    if t < 1:
        push = 1
    elif y[0] > 0.9 and not t > 2.5:
        push = -y[0]
    else:
        push = 0
    return push - 0.1 * y


def doses(t, y):
    return sum(1 for start in np.arange(0, 3, 0.25) if start <= t < start + 0.1) - y


def masks_rows(t, y):
    m = np.outer(y, K)
    m[np.array([0.2, 9, 9]) < abs(t - 1.25)] = 0
    return -m.sum(axis=0) / 9


def has_a_mass_matrix(t, y):
    mass = np.diag([0.0, 2, 3])
    mass[0, 1], mass[1, 0], mass[2, 0] = 2 + np.sin(t), -1, y[1]
    return np.linalg.solve(mass, -y) + np.linalg.inv(mass) @ K / np.linalg.det(mass)


def imports(t, y, drive=LINEAR):
    import math

    from numpy import zeros

    dy = zeros(3)
    dy[0] = math.sin(t) + drive(t)
    return dy


def masks(t, y):
    dy = -y
    dy[y < 0.3] = 0.0
    return dy - 0.1


def guards(t, y):
    if y.shape != (3,) or not isinstance(t, float) or not np.isscalar(t):
        raise TypeError
    if y[0] > 10:
        raise ValueError(f"too large: {y[0]:.3f}")
    if np.any(np.isnan(y)):
        print("NaN")
    with np.errstate(all="ignore"):
        return -y


def hill(x):
    return math.exp(-x * x)


@dataclass
class Pendulum:
    damping: float = 0.1

    @staticmethod
    def torque(angle):
        return -math.sin(angle)

    def rates(self, t, y):
        return [y[1], self.torque(y[0]) - self.damping * y[1], 0]

    def __call__(self, t, y):
        return np.array(self.rates(t, y), dtype=float) * math.cos(t)


def closure(k):
    from math import cos

    return lambda t, y: [k * cos(x) for x in y]


COMPILED = {
    **{f.__name__: f for f in (unpacks, fills_zeros, fills_zeros_like, fills_a_matrix, branches)},
    **{f.__name__: f for f in (doses, masks, masks_rows, guards, has_a_mass_matrix, imports)},
    "method": Pendulum().rates,
    "callable object": Pendulum(),
    "closure": closure(0.3),
    "partial": functools.partial(lambda k, t, y: -k * y * sin(t), 2),
    "helper": lambda t, y: [hill(x) for x in y],
    "math": lambda t, y: [math.sin(y[1]), exp(-t), math.log(2 + t, 3) + math.atan2(y[0], 2)],
    "float": lambda t, y: [-float(y[0]), np.float64(t), int(t) % 2],
    "dtype": lambda t, y: np.array([y[1], -y[0], 1], dtype=float) + np.asarray(y, np.float64) / 9,
    "builtins": lambda t, y: [max(-y[0], -0.5), min([y[1], t, 1]), abs(y[2]) - sum(y)],
    "dot": lambda t, y: A.dot(y) + np.dot(y, A) - y.dot(y),
    "matmul": lambda t, y: A @ y + y @ A.T + (np.outer(y, y) @ K) / 9,
    "solve": lambda t, y: np.linalg.solve(A, y) + np.linalg.inv(np.eye(3) * 2) @ y,
    "sparse": lambda t, y: SPARSE @ y + 0.1 * SPARSE.dot(y),
    "old sparse": lambda t, y: (
        OLD_SPARSE * y + (OLD_SPARSE.T / 2 - OLD_SPARSE * 0.1) @ y + y @ SPARSE
    ),
    "counts": lambda t, y: np.sum(y > 0.3) + 1.0 * (y > 0) + (y > 1).astype(float) - y,
    "lowest bit": lambda t, y: (int(2 * t) & 1) + ((t > 1) ^ (t > 2)) - y,
    "pulse train": lambda t, y, square=scipy.signal.square: square(3 * t - 1, duty=0.2) - y,
    "sawtooth": lambda t, y: scipy.signal.sawtooth(3 * t) + scipy.signal.sawtooth(5 * t, 0) - y,
    "triangle waves": lambda t, y: scipy.signal.sawtooth(3 * t + np.arange(len(y)), 0.3) - y,
    "square wave": lambda t, y: scipy.signal.square(3 * t) - y,
    "rounding": lambda t, y: [round(t, 1), divmod(t, 0.1)[0], math.hypot(*y) / 9 - math.fsum(y)],
    "ufuncs": lambda t, y: np.tanh(-y) * np.exp(-t) + np.sqrt(1 + y**2) - np.power(2, y),
    "special": lambda t, y: scipy.special.erf(-y) + scipy.special.expit(t),
    "where": lambda t, y: np.where((y > 0.3) & ~(y > 5), -y, -0.1) + np.where(t > 1, 0, 0.01),
    "select": lambda t, y: np.select([t < 1, t < 2], [1, 2], 3) - y,
    "clip": lambda t, y: -np.clip(y, -0.1, 0.6) + np.maximum(y, 0).clip(max=0.2) - y.max(),
    "steps": lambda t, y: np.heaviside(t - 1, 0.5) + np.sign(np.sin(3 * t)) + (t > 2) - y,
    "periodic": lambda t, y: [t % 0.7, t // 0.7, round(t) + math.floor(t)],
    "reductions": lambda t, y: y.mean() - np.sum(y**2) * y + np.cumsum(y) / 9 - np.prod(y),
    "roll": lambda t, y: np.roll(y, 1) - 2 * y + np.diff(y, append=0),
    "norm": lambda t, y: -y * np.linalg.norm(y) + np.cross(y, K),
    "joins": lambda t, y: np.concatenate(([t], -y[1:])) + np.hstack([y[2], 0, 1]) - np.r_[y[:2], 0],
    "pairs": lambda t, y: np.sin(y[None, :] - y[:, None]).sum(axis=1),
    "polynomial": lambda t, y: np.polyval([-1, 0, 0.5], y) * 0.1,
    "containers": lambda t, y: -PARAMETERS["k"] * y + PARAMETERS["names"].c,
    "interp": lambda t, y: np.interp(t, KNOTS[1:6], SAMPLES[1:6], left=2) - y,
    "interp of state": lambda t, y: -np.interp(y, [0, 0.7, 2], [0, 1, 1.5]),
    "interp with a jump": lambda t, y: np.interp(t, [0, 1, 1, 2], [0, 1, 3, 2]) - y,
    "interpolators in a list": lambda t, y: sum(k * f(t) for k, f in enumerate(STEPS, 1)) - y,
    "interp1d": lambda t, y: [LINEAR(t), FILLED(t), float(CUBIC(t))],
    "index": lambda t, y: [SAMPLES[int(t)], LISTED[-1 - math.floor(2 * t)], SAMPLES[round(t)]],
    "index by state": lambda t, y: [1, SAMPLES[min(int(y[0] * 2.5), 7)], 0],
    "rows": lambda t, y: (
        ROWS[int(t / 0.7)] + ROWS[int(t), 1] + ROWS.T[:, int(t)] * ROWS[:, 0][int(t)]
    ),
    "searchsorted": lambda t, y: [
        SAMPLES[np.searchsorted(KNOTS, t)],
        SAMPLES[KNOTS.searchsorted(t, "right") - 1],
        SAMPLES[np.digitize(t, KNOTS[1:])],
    ],
    "pandas": lambda t, y: [
        FRAME.iloc[int(t)]["rain"] + FRAME.loc[int(t)].loss + FRAME.at[int(t), "rain"],
        FRAME["rain"][int(t)] + FRAME.loss.values[int(t)] + FRAME.iat[int(t), 1],
        YEARS[1990 + int(t)] + YEARS.to_numpy()[int(t)] + np.interp(t, FRAME.loss, FRAME.rain),
    ],
    "order parameter": lambda t, y: (np.exp(1j * y).mean() * np.exp(-1j * y)).imag,
    "complex numbers": lambda t, y: [
        abs(complex(y[0], 2) ** 2) / 9,
        cmath.phase(cmath.exp(1j * t) / (3 + y[1] * 1j)),
        np.angle(np.sqrt(2 + 1j * y[2])),
    ],
    "splines": lambda t, y: [SPLINE(t), B_SPLINE(t), SPLINE(y[0])],
}


def swallows(t, y):
    try:
        return -y * math.sqrt(1 - t)
    except ValueError:
        return 0 * y


def reuses_a_buffer(t, y):
    BUFFER[:] = -y
    return BUFFER


def halves(t, y):
    x = y[0]
    while x > 0.1:
        x /= 2
    return -y


CALLED = {
    "catches exceptions": swallows,
    "plain number": reuses_a_buffer,
    "paths": halves,
    "is not traced": lambda t, y: -scipy.special.j0(y),
    "raises": lambda t, y: -y[y > -9],
    "for &": lambda t, y: (1.1 < t < 1.4 and int(2 * t) & 4) - y,
    "long tables": lambda t, y: -np.interp(y, FINE, FINE),
    "adds comparisons": lambda t, y: -y * ((y[0] > -9) + (t > -9)),
    "type()": lambda t, y: -y if type(t) is not str else y,
    "another value": lambda t, y: -y if y.dtype == float else y,
    "another value at t = ": lambda t, y: -y if y.dtype == float or t < 2 else y,
    "another value at t = 1.5": lambda t, y: -y if y.dtype == float or abs(t - 1.5) > 0.1 else y,
}


def solve(fun, **options):
    return solve_ivp(fun, (0, 3), Y0, t_eval=TIMES, rtol=1e-9, atol=1e-11, **options)


def reference(fun):
    return scipy.integrate.solve_ivp(
        lambda t, y: np.array(fun(t, y.copy()), dtype=float),
        (0, 3), Y0, t_eval=TIMES, rtol=1e-10, atol=1e-12, max_step=0.05,
    ).y  # fmt: skip


@pytest.mark.parametrize("name", COMPILED)
def test_what_people_write_is_compiled(name):
    result = solve(COMPILED[name])
    assert (result.compiled, result.reason) == (True, "")
    np.testing.assert_allclose(result.y, reference(COMPILED[name]), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("reason", CALLED)
def test_the_rest_is_called_with_the_same_answer(reason):
    result = solve(CALLED[reason])
    assert not result.compiled
    assert reason in result.reason
    np.testing.assert_allclose(result.y, reference(CALLED[reason]), rtol=1e-6, atol=1e-6)


def fills_complex_zeros(t, y):
    dy = np.zeros(3, dtype=complex)
    dy[0] = 1j * y[1].conjugate()
    dy[1:] = -np.conj(y[:2]) / (2 - 1j)
    return dy


@pytest.mark.parametrize(
    "rates",
    [
        fills_complex_zeros,
        lambda t, y: -1j * (A + np.cos(t) * np.diag(K)) @ y,
        lambda t, y: (1j * SPARSE) @ y + (1j * A).dot(y),
        lambda t, y: (1 + 2j - np.abs(y) ** 2) * y,
        lambda t, y: np.sin(y) / 9 - np.exp(1j * t) * y.real + y.imag / np.linalg.norm(y),
        lambda t, y: np.array([y[0] ** -2, np.vdot(y, y) / 9, 1j]) / 5,
    ],
)
def test_complex_states_are_compiled(rates):
    arguments = (rates, (0, 3), [1 + 1j, 0.5, -0.25j], "DOP853", TIMES)
    result = solve_ivp(*arguments, rtol=1e-9, atol=1e-11)
    assert (result.compiled, result.reason) == (True, "")
    expected = scipy.integrate.solve_ivp(*arguments, rtol=1e-11, atol=1e-13)
    np.testing.assert_allclose(result.y, expected.y, atol=1e-6)


@pytest.mark.parametrize("end", [400, -400])
def test_no_day_of_rain_is_stepped_over(end):
    rain = np.zeros(400)
    rain[[3, 250, 399]] = 1, 20, 300
    result = solve_ivp(lambda t, y: [rain[int(abs(t) if end < 0 else t) % 400]], (0, end), [0])
    assert result.y[0, -1] == pytest.approx(math.copysign(321, end), rel=1e-9)


def test_an_index_out_of_range_raises():
    with pytest.raises(IndexError):
        solve(lambda t, y: SAMPLES[int(3 * t)] - y)


def test_compile_false_only_ever_passes_real_numbers():
    seen = set()
    result = solve(lambda t, y: seen.add((type(t), y.dtype.name)) or -y, compile=False)
    assert seen == {(float, "float64")}
    assert "compile=False" in result.reason


def test_a_changed_global_is_seen_by_the_next_solve(monkeypatch):
    for k in (1.0, 2.0):
        monkeypatch.setitem(PARAMETERS, "k", k)
        result = solve(lambda t, y: -PARAMETERS["k"] * y)
        assert result.y[0, -1] == pytest.approx(math.exp(-3 * k))


class Latch:
    __slots__ = ("on",)
    shared = False


class Switch:
    on = False

    def set(self):
        self.on = True

    __neg__ = set


tripped = False


def latch_in_a_global(t, y):
    global tripped
    if y[0] > 5:
        tripped = True
    return np.ones(3) if tripped else -y


def latch_in(read, write):
    def rates(t, y):
        if y[0] > 5:
            write()
        return y if read() else -y

    return rates


def latches():
    cell, items, entries, numbers, latch = False, [0], {}, np.zeros(1), Latch()
    series, sparse = pd.Series({"on": 0.0}), scipy.sparse.eye(1, format="csr")
    by_name, by_operator, wrapped = Switch(), Switch(), Switch()

    def set_series():
        series["on"] = 1.0

    def set_cell():
        nonlocal cell
        cell = True

    def set_items():
        items[0] = 1

    def set_class():
        Latch.shared = True

    yield latch_in_a_global
    yield latch_in(lambda: vars(set_cell), lambda: setattr(set_cell, "on", True))
    yield latch_in(lambda: cell, set_cell)
    yield latch_in(lambda: items[0], set_items)
    yield latch_in(lambda: entries, lambda: entries.update(on=True))
    yield latch_in(lambda: numbers[0], lambda: numbers.fill(1))
    yield latch_in(lambda: hasattr(latch, "on"), lambda: setattr(latch, "on", True))
    yield latch_in(lambda: latch.shared, set_class)
    yield latch_in(lambda: series["on"], set_series)
    yield latch_in(lambda: sparse.data[0] > 1, lambda: sparse.data.fill(2))
    yield latch_in(lambda: by_name.on, lambda: getattr(by_name, "set"[:3])())
    yield latch_in(lambda: by_operator.on, lambda: -by_operator)
    yield latch_in(lambda: wrapped.on, np.vectorize(wrapped.set, otypes=[object]))


@pytest.mark.parametrize("rates", list(latches()))
def test_a_branch_that_is_never_taken_leaves_no_mark(rates):
    result = solve(rates)
    np.testing.assert_allclose(result.y[0], np.exp(-TIMES), rtol=1e-7)
    assert rates(0.0, np.array(Y0))[0] == -1


def test_a_global_that_a_branch_would_create_stays_missing():
    def rates(t, y):
        global time_of_impact
        if y[0] > 5:
            time_of_impact = t
        return -y

    assert not solve(rates).compiled
    assert "time_of_impact" not in globals()


def test_a_count_in_one_branch_is_not_frozen_in_another():
    hits = 0

    def rates(t, y):
        nonlocal hits
        if abs(t - 1.25) > 0.2:
            return -y * (hits < 10**9)
        hits += 1
        return -y

    assert not solve(rates).compiled


@pytest.mark.parametrize("compile", [True, False])
def test_changes_to_y_do_not_reach_the_solution_and_are_warned_of(compile):
    def rates(t, y):
        y *= -1
        return y

    with pytest.warns(UserWarning, match="changes y in place") as warned:
        result = solve(rates, compile=compile)
    assert [warning.filename for warning in warned] == [__file__]
    assert result.compiled == compile
    np.testing.assert_allclose(result.y[0], np.exp(-TIMES), rtol=1e-7)


def test_a_log_receives_real_states_that_stay_as_they_were():
    log = []
    result = solve(lambda t, y: log.append((t, y)) or -y)
    assert "it changes log" in result.reason
    assert len(log) >= result.nfev
    assert all(y[0] == pytest.approx(math.exp(-t), rel=0.05) for t, y in log)


def test_a_count_of_calls_is_no_obstacle_unless_it_matters():
    calls = 0

    def counts(t, y):
        nonlocal calls
        calls += 1
        return -y

    def tires(t, y):
        return counts(t, y) * (1 if calls < 10**9 else 0)

    assert solve(counts).compiled
    assert 0 < calls < 10
    assert not solve(tires).compiled


@pytest.mark.parametrize(
    "draw",
    [
        random.Random(1).random,
        np.random.default_rng(1).random,
        np.random.rand,
        lambda: scipy.stats.uniform.rvs(),
        itertools.count().__next__,
    ],
)
def test_hidden_state_is_never_frozen(draw):
    assert not solve(lambda t, y: -y if draw() >= 0 else y).compiled


def test_a_guard_raises_once_the_solution_meets_it():
    with pytest.raises(ValueError, match="too large"):
        solve(lambda t, y: -guards(t, y))


def test_a_solve_within_a_function():
    def rates(t, y):
        return -y * solve_ivp(lambda s, z: [2 * s], (0, 1), [0.0]).y[0, -1]

    np.testing.assert_allclose(solve(rates).y[0], np.exp(-TIMES), rtol=1e-7)
