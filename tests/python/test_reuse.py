"""Solves share compiled code, and no result shows it."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from odewire import _core, odeint, solve_ivp

TIMES = np.linspace(0, 2, 5)
GRID = np.arange(3.0)
# Each has a number in another kind of place. With it, the solution from 1 at t = 2.
FAMILIES = {
    "factor": (lambda y, t, k: -k * y, lambda k: math.exp(-2 * k)),
    "two alike": (lambda y, t, k: 3 - k * y, lambda k: 3 / k + (1 - 3 / k) * math.exp(-2 * k)),
    "exponent": (lambda y, t, k: t**k, lambda k: 1 + 2 ** (k + 1) / (k + 1)),
    "threshold": (lambda y, t, k: 1.5 if t < k / 2 else 0, lambda k: 1 + 0.75 * k),
    "level": (lambda y, t, k: k if t < 0.5 else 0, lambda k: 1 + k / 2),
    "table": (lambda y, t, k: np.interp(t, GRID, [0, k, 0]), lambda k: 1 + k),
    "divisor": (lambda y, t, k: 1 / (k + t), lambda k: 1 + math.log(1 + 2 / k)),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_each_solve_has_its_own_numbers(name):
    rates, exact = FAMILIES[name]
    values = [0.5, 1, 2, 3, 2.5, 0.5, 3]
    shared = [odeint(rates, 1, TIMES, (k,), full_output=True) for k in values]
    for k, (rows, info) in zip(values, shared, strict=True):
        assert info["compiled"]
        assert rows[-1, 0] == pytest.approx(exact(k), rel=1e-6)
        _core.forget_compiled()
        assert odeint(rates, 1, TIMES, (k,), full_output=True)[0].tolist() == rows.tolist()


def test_a_limit_that_rests_on_the_numbers_is_still_found():
    def rates(y, t):
        return [(2 * y[0] + 6) / (1 - np.exp(-(y[0] + 3) / 5)) * y[1], 0]

    rows, info = odeint(rates, [-3 + 1e-15, 1e-6], [0, 1], full_output=True, atol=1e-14)
    assert info["compiled"]
    assert rows[1, 0] + 3 == pytest.approx(1e-5, rel=1e-4)


def test_an_array_that_is_changed_in_place_is_seen():
    gains = np.array([1.5, 2.5])
    for _ in range(3):
        gains[:] += 0.25
        rows = odeint(lambda y, t: -gains * y, [1, 1], [0, 1])
        assert rows[1] == pytest.approx(np.exp(-gains))


def test_events_of_one_shape_keep_their_own_settings():
    for terminal, direction, count in [(0, 0, 3), (1, 0, 1), (2, 0, 2), (0, 1, 1), (0, -1, 2)]:

        def zero(t, y):
            return y[0]

        zero.terminal, zero.direction = terminal, direction
        result = solve_ivp(lambda t, y: [y[1], -y[0]], (0, 9), [1, 0], events=zero)
        assert len(result.t_events[0]) == count


def test_threads_share_code():
    def solve(k):
        return odeint(FAMILIES["factor"][0], 1, [0, 2], (k,))[1, 0]

    rates = np.linspace(0.1, 0.9, 200)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, rates)) == pytest.approx(np.exp(-2 * rates))


def test_a_method_sees_its_object_as_it_is_now():
    class Plant:
        loss = 0.5
        reads = 0.0

        def drain(self, y):
            return self.loss * y

        def rates(self, y, t):
            return self.inflow - self.drain(y)

        @property
        def noted(self):
            self.reads += 1.5
            return 1.0

        def noting(self, y, t):
            return -y * (self.noted if y[0] > 5 else 1)

    plant = Plant()
    for plant.inflow in (1.0, 2.5):
        rows, info = odeint(plant.rates, 0, [0, 2], full_output=True)
        assert info["compiled"]
        assert rows[1, 0] == pytest.approx(2 * plant.inflow * (1 - math.exp(-1)))
    assert odeint(plant.noting, 1, [0, 1])[1, 0] == pytest.approx(math.exp(-1))
    assert plant.reads == 0
