"""`solve_ivp` with a mass matrix."""

import math

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.special
from numpy.testing import assert_allclose

from odewire import ModelError, solve_ivp

both_ways = pytest.mark.parametrize("compile", [True, False])
TIGHT = {"rtol": 1e-8, "atol": 1e-11}
TIMES = np.linspace(0, 2, 5)


@both_ways
@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, scipy.sparse.coo_array])
@pytest.mark.parametrize("method", ["RK45", "DOP853", "Radau", "BDF"])
def test_a_regular_matrix(method, form, compile):
    mass, forces = np.array([[2.0, 1], [-1, 3]]), np.array([[0, 1.0], [-4, -1]])
    result = solve_ivp(
        lambda t, y: forces @ y,
        (0, 2),
        [1, 0],
        method,
        TIMES,
        mass=form(mass),
        compile=compile,
        **TIGHT,
    )
    exact = [scipy.linalg.expm(t * np.linalg.solve(mass, forces))[:, 0] for t in TIMES]
    assert_allclose(result.y.T, exact, atol=1e-6)
    assert result.compiled == compile


@both_ways
@pytest.mark.parametrize("method", ["RK45", "Radau", "BDF"])
def test_robertsons_kinetics_with_their_total(method, compile):
    def rates(t, y):
        a, b, c = y
        return [-0.04 * a + 1e4 * b * c, 0.04 * a - 1e4 * b * c - 3e7 * b**2, a + b + c - 1]

    options = {"rtol": 1e-8, "atol": [1e-8, 1e-12, 1e-8], "compile": compile}
    result = solve_ivp(rates, (0, 40), [1, 0, 0.3], method, mass=np.diag([1, 1, 0]), **options)
    assert_allclose(result.y[:, 0], [1, 0, 0], atol=1e-12)
    # Hairer and Wanner, Solving ODEs II.
    assert_allclose(result.y[:, -1], [0.7158270687, 9.185534764e-6, 0.2841637457], rtol=1e-5)


@both_ways
def test_a_singular_matrix_without_a_row_of_zeros(compile):
    # A capacitor between two nodes, each with a resistor: one to a source, one to the ground.
    def currents(t, v):
        return [1 - v[0], -v[1]]

    mass = [[0.5, -0.5], [-0.5, 0.5]]
    result = solve_ivp(
        currents, (0, 2), [0.5, 0.5], t_eval=TIMES, mass=mass, compile=compile, **TIGHT
    )
    assert_allclose(result.y, [1 - np.exp(-TIMES) / 2, np.exp(-TIMES) / 2], atol=1e-6)
    with pytest.raises(ModelError):
        solve_ivp(currents, (0, 2), [0, 0], mass=mass, compile=compile)


def test_a_pendulum_of_index_three_with_events_and_dense_output():
    def rates(t, s):
        x, y, u, v, tension = s
        return [u, v, -tension * x, -tension * y - 1, x * x + y * y - 1]

    mass = np.diag([1, 1, 1, 1, 0])
    result = solve_ivp(
        rates,
        (0, 8),
        [1, 0, 0, 0, 0],
        mass=mass,
        events=lambda t, s: s[0],
        dense_output=True,
        **TIGHT,
    )
    quarter = scipy.special.ellipk(0.5)
    assert_allclose(result.t_events[0], [quarter, 3 * quarter], rtol=1e-6)
    assert_allclose(result.y_events[0][0], [0, -1, -math.sqrt(2), 0, 3], atol=1e-5)
    assert_allclose(result.sol(2 * quarter), [-1, 0, 0, 0, 0], atol=1e-5)


@both_ways
def test_finite_elements(compile):
    n = 100
    mass = scipy.sparse.diags([1.0, 4, 1], [-1, 0, 1], (n, n)) / 6
    stiffness = scipy.sparse.diags([1.0, -2, 1], [-1, 0, 1], (n, n)).tocsr() * n**2
    angle = math.pi / (n + 1)
    mode = np.sin(angle * np.arange(1, n + 1))
    decay = 6 * n**2 * (1 - math.cos(angle)) / (2 + math.cos(angle))
    result = solve_ivp(
        lambda t, y: stiffness @ y,
        (0, 0.2),
        mode,
        mass=mass,
        rtol=1e-6,
        jac=stiffness,
        compile=compile,
    )
    assert_allclose(result.y[:, -1], math.exp(-0.2 * decay) * mode, atol=1e-5)
    assert result.nfev < 2000


@both_ways
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])
def test_a_matrix_that_changes(form, compile):
    def mass(t, y, k):
        return form([[y[0], 0], [1.0, k + t]])

    result = solve_ivp(
        lambda t, y, k: [1, 1 + 1 / y[0]], (0, 2), [1, 0], t_eval=TIMES, args=(2,), mass=mass,
        compile=compile, **TIGHT,
    )  # fmt: skip
    assert_allclose(result.y, [np.sqrt(1 + 2 * TIMES), np.log(1 + TIMES / 2)], atol=1e-6)
    assert result.compiled == (compile and form is np.array)


@both_ways
@pytest.mark.parametrize("mass", [[[2j]], lambda t, y: [[2j]]])
def test_a_complex_state(mass, compile):
    result = solve_ivp(
        lambda t, y: y, (0, 2), [1j], t_eval=TIMES, mass=mass, compile=compile, **TIGHT
    )
    assert_allclose(result.y[0], 1j * np.exp(-0.5j * TIMES), atol=1e-6)


def test_a_matrix_that_turns_singular_fails_the_run():
    result = solve_ivp(lambda t, y: [1], (0, 2), [0], mass=lambda t, y: [[1 - t]])
    assert not result.success and result.t[-1] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("mass", "words"),
    [
        (np.eye(3), "shape"),
        ([1, 0], "shape"),
        ([[1, 0], [0, np.nan]], "finite"),
        (lambda t, y: np.eye(3), "shape"),
        (lambda t, y: np.diag([1, 0]), "only a constant"),
    ],
)
def test_bad_matrices(mass, words):
    with pytest.raises(ModelError, match=words):
        solve_ivp(lambda t, y: -y, (0, 1), [1, 0], mass=mass)


@both_ways
def test_a_function_that_is_singular_up_to_rounding_is_refused(compile):
    with pytest.raises(ModelError, match="mass is singular"):
        solve_ivp(
            lambda t, y: -y,
            (0, 1),
            [1, 1],
            mass=lambda t, y: [[0.1, 0.3], [0.3, 0.9]],
            compile=compile,
        )
