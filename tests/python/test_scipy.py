"""`odeint` and `solve_ivp` take and give what SciPy's do."""

import inspect
import math
import pickle
import signal
import threading
import time

import numpy as np
import pytest
import scipy.integrate
import scipy.sparse
from numpy.testing import assert_allclose

import odewire
from odewire import odeint, solve_ivp

both_ways = pytest.mark.parametrize("compile", [True, False])
TIGHT = {"rtol": 1e-9, "atol": 1e-12}
STIFF = np.array([[998.0, 1998], [-999, -1999]])


def stiff_solution(t):
    return np.array([2 * np.exp(-t) - np.exp(-1000 * t), -np.exp(-t) + np.exp(-1000 * t)])


def spring(t, y):
    return [y[1], -y[0]]


def event(function, **attributes):
    vars(function).update(attributes)
    return function


@pytest.mark.parametrize("name", ["odeint", "solve_ivp"])
def test_signatures_are_scipys(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(p.name, p.default, p.kind) for p in found if p.name not in ("compile", "mass")]

    assert parameters(odewire) == parameters(scipy.integrate)


@both_ways
@pytest.mark.parametrize("t", [[0, 1, 2], [2, 1, 1, 0], [0, 0, 1, 1], [3], [3, 3], range(30)])
@pytest.mark.parametrize("y0", [2, [2.0], np.array([2, 3])])
def test_odeint_shapes_and_times(y0, t, compile):
    rows = odeint(lambda y, t, k: -k * y, y0, t, args=(0.1,), compile=compile)
    assert rows.shape == (len(t), np.size(y0))
    assert rows.flags.c_contiguous and rows.flags.writeable
    assert_allclose(rows, np.outer(np.exp(-0.1 * (np.array(t) - t[0])), y0), rtol=1e-6)


@both_ways
@pytest.mark.parametrize(
    "rates",
    [lambda t, y: 2 * t, lambda t, y: np.array(2 * t), lambda t, y: [2 * t + 0 * y]],
)
def test_one_rate_may_come_in_any_wrapping(rates, compile):
    assert odeint(rates, 0, [0, 2], tfirst=True, compile=compile)[1, 0] == pytest.approx(4)


@both_ways
def test_full_output(compile):
    t = np.linspace(0, 2, 5)
    rows, info = odeint(lambda y, t: STIFF @ y, [1, 0], t, full_output=True, compile=compile)
    _, theirs = scipy.integrate.odeint(lambda y, t: STIFF @ y, [1, 0], t, full_output=True)
    assert_allclose(rows.T, stiff_solution(t), atol=1e-6)
    assert {key: np.shape(info[key]) for key in theirs} == {k: np.shape(theirs[k]) for k in theirs}
    assert (info["message"], info["compiled"]) == (theirs["message"], compile)
    assert (info["tcur"] >= t[1:]).all() and (np.diff(info["nst"]) >= 0).all()
    assert info["mused"][-1] == 2


@pytest.mark.parametrize("col_deriv", [False, True])
@pytest.mark.parametrize("banded", [False, True])
def test_dfun_serves_a_function_that_is_called(col_deriv, banded):
    matrix = np.array([[0, 1998.0], [998, -1999], [-999, 0]]) if banded else STIFF
    calls = []

    def dfun(y, t):
        calls.append(t)
        return matrix.T if col_deriv else matrix

    band = {"ml": 1, "mu": 1} if banded else {}
    rows, info = odeint(
        lambda y, t: STIFF @ y, [1, 0], [0, 5], (), dfun, col_deriv, True, **band, compile=False
    )
    assert_allclose(rows[1], stiff_solution(5), atol=1e-6)
    assert calls and info["nst"][-1] < 1000


@pytest.mark.parametrize("method", ["LSODA", "Radau", "BDF"])
def test_a_rough_jacobian_costs_time_and_not_accuracy(method):
    rough = np.array([[-900.0, 0], [0, -1.3]])
    result = solve_ivp(
        lambda t, y: [-1000 * (y[0] - y[1]), -y[1]], (0, 2), [1, 1], method, jac=rough,
        compile=False, rtol=1e-7, atol=1e-10,
    )  # fmt: skip
    assert result.y[1, -1] == pytest.approx(math.exp(-2), rel=1e-5)


@pytest.mark.parametrize("given", ["band", "sparsity", "matrix", "function"])
def test_a_large_called_system_uses_its_sparsity(given):
    n = 1000
    matrix = scipy.sparse.diags([1.0, -2.0, 1.0], [-1, 0, 1], (n, n)).tocsc() * 0.01 * (n + 1) ** 2
    options = {
        "band": {"lband": 1, "uband": 1},
        "sparsity": {"jac_sparsity": matrix},
        "matrix": {"jac": matrix},
        "function": {"jac": lambda t, y: matrix},
    }[given]
    mode = np.sin(np.pi * np.arange(1, n + 1) / (n + 1))
    calls = []
    result = solve_ivp(
        lambda t, y: calls.append(t) or matrix @ y, (0, 10), mode, "BDF", rtol=1e-6, **options
    )
    assert_allclose(result.y[:, -1], mode * math.exp(-0.1 * math.pi**2), atol=1e-4)
    assert len(calls) < n / 2


def test_tcrit_and_hmax_make_a_called_function_meet_a_pulse():
    def pulse(y, t):
        return 100 if 50 < t < 50.01 else 0

    for options in ({"tcrit": [50, 50.005, 50.01]}, {"hmax": 0.009}):
        rows = odeint(pulse, 0, [0, 60], compile=False, **options)
        assert rows[1, 0] == pytest.approx(1, rel=1e-5)


def test_tolerances_for_each_variable():
    rows = odeint(lambda y, t: y * [0, -5], [1, 1e-12], [0, 1], atol=[1, 1e-24], rtol=[1e-3, 1e-9])
    assert rows[1, 1] == pytest.approx(1e-12 * math.exp(-5), rel=1e-6, abs=0)


@both_ways
def test_odeint_never_passes_a_failure_off_as_a_result(compile):
    arguments = (lambda y, t: y * y, 1, [0, 0.5, 2])
    with pytest.raises(odewire.SolveError) as caught:
        odeint(*arguments, compile=compile)
    assert caught.value.time == pytest.approx(1, abs=1e-4)
    assert_allclose(caught.value.partial, [[1], [2]], rtol=1e-6)
    with pytest.warns(odewire.ODEintWarning):
        rows, info = odeint(*arguments, full_output=True, compile=compile)
    assert_allclose(rows, [[1], [2], [np.nan]], rtol=1e-6)
    assert info["message"] != "Integration successful."
    with pytest.raises(odewire.SolveError, match="steps"):
        odeint(spring, [0, 1], [0, 1000], tfirst=True, mxstep=10, compile=compile)


@pytest.mark.parametrize("samples", [1000, 5000])
def test_kinks_in_a_called_function_take_about_as_many_calls_as_in_scipy(samples):
    times = np.linspace(0, 25, samples)
    data = np.sin(times)
    arguments = (lambda y, t: np.interp(t, times, data) - y, [1], times[:: samples // 50])
    rows, ours = odeint(*arguments, full_output=True, compile=False)
    expected, theirs = scipy.integrate.odeint(*arguments, full_output=True, mxstep=10_000)
    np.testing.assert_allclose(rows, expected, atol=1e-5)
    assert ours["nfe"][-1] < 1.5 * theirs["nfe"][-1]


def test_a_noisy_function_fails_soon():
    noise = iter(np.random.default_rng(1).normal(size=2_000_000).tolist())
    with pytest.raises(odewire.SolveError, match="steps"):
        odeint(lambda y, t: next(noise), 0, [0, 10])


@both_ways
def test_solve_ivp_reports_a_rate_that_turns_nan(compile):
    with np.errstate(invalid="ignore"):
        result = solve_ivp(lambda t, y: np.sqrt(1 - t), (0, 2), [0], compile=compile)
    assert (result.success, result.status) == (False, -1)
    assert result.t[-1] == pytest.approx(1, abs=1e-3) and np.isfinite(result.y).all()


@both_ways
@pytest.mark.parametrize(
    "method",
    ["RK45", "RK23", "DOP853", "Radau", "BDF", "LSODA", scipy.integrate.Radau, "vern7", "adams"],
)
@pytest.mark.parametrize("end", [5, -5])
def test_methods_steps_and_dense_output(method, end, compile):
    result = solve_ivp(spring, (0, end), [0, 1], method, None, True, compile=compile, **TIGHT)
    assert (result.t[0], result.t[-1]) == (0, end) and (np.diff(result.t) * end > 0).all()
    assert_allclose(result.y, [np.sin(result.t), np.cos(result.t)], atol=1e-6)
    t = np.linspace(0, end, 11)
    assert_allclose(result.sol(t), [np.sin(t), np.cos(t)], atol=1e-6)
    assert result.sol(t[3]).shape == (2,)
    beyond = np.array([-0.002, 1.002]) * end
    assert_allclose(result.sol(beyond), [np.sin(beyond), np.cos(beyond)], atol=1e-5)
    assert result.sol.n_segments == len(result.sol.interpolants) == len(result.t) - 1
    piece = result.sol.interpolants[1]
    assert (piece.t_old, piece.t) == tuple(result.t[1:3])
    assert_allclose(piece(piece.t), result.y[:, 2], atol=1e-14)


@pytest.mark.parametrize("method", ["RK45", "DOP853", "vern9", "adams", "Radau", "BDF"])
@pytest.mark.parametrize("end", [5, -5, 0])
def test_dense_output_pickles(end, method):
    t = np.linspace(0, end, 23)
    result = solve_ivp(lambda t, y: 1j * y, (0, end), [1j, 2], method, t[1:4], True, **TIGHT)
    assert result.t.tolist() == t[1:4].tolist()
    assert_allclose(result.y, np.outer([1j, 2], np.exp(1j * t[1:4])), atol=1e-6)
    copy = pickle.loads(pickle.dumps(result.sol))
    assert (copy.ts[0], copy.ts[-1]) == (0, end)
    assert_allclose(copy(t), result.sol(t), atol=1e-13)


def test_the_relative_test_or_all_control_may_be_turned_off():
    rows = odeint(lambda y, t: -y, 1, [0, 1], rtol=0, atol=1e-10)
    assert rows[1, 0] == pytest.approx(math.exp(-1), abs=1e-9)
    result = solve_ivp(spring, (0, 1), [0, 1], first_step=0.25, max_step=0.25, rtol=1e9, atol=1e9)
    assert_allclose(result.t, [0, 0.25, 0.5, 0.75, 1])


def test_the_result_has_scipys_fields():
    theirs = scipy.integrate.solve_ivp(spring, (0, 1), [0, 1], t_eval=[0.25, 0.5])
    ours = pickle.loads(pickle.dumps(solve_ivp(spring, (0, 1), [0, 1], t_eval=[0.25, 0.5])))
    assert set(ours) == {*theirs, "compiled", "reason"}
    for key in ("message", "success", "status", "sol", "t_events", "y_events"):
        assert getattr(ours, key) == ours[key] == theirs[key]
    assert_allclose(ours.t, theirs.t)
    assert_allclose(ours.y, theirs.y, rtol=1e-2)


def test_spans_and_rows_at_the_edges():
    assert solve_ivp(spring, (1, 1), [0, 1]).y[:, -1].tolist() == [0, 1]
    assert solve_ivp(spring, (0, 1), [0, 1], t_eval=[]).y.shape == (2, 0)
    steps = np.diff(solve_ivp(spring, (0, 1), [0, 1], first_step=1e-3, max_step=0.05).t)
    assert steps[0] == 1e-3 and steps.max() <= 0.05 * (1 + 1e-12)


@both_ways
@pytest.mark.parametrize("direction", [-1, 0, 1])
@pytest.mark.parametrize("terminal", [False, True, 3])
@pytest.mark.parametrize("y0", [[0, 1], [1, 0]])
@pytest.mark.parametrize("end", [20, -20])
def test_events_are_scipys(end, y0, terminal, direction, compile):
    events = [
        event(lambda t, y: y[0], terminal=terminal, direction=direction),
        lambda t, y: t - end,
        lambda t, y: y[1] - 2,
    ]
    arguments = (spring, (0, end), y0, "DOP853", np.linspace(0, end, 9), False, events)
    theirs = scipy.integrate.solve_ivp(*arguments, **TIGHT)
    ours = solve_ivp(*arguments, compile=compile, **TIGHT)
    assert (ours.status, ours.message, ours.compiled) == (theirs.status, theirs.message, compile)
    for a, b in zip(
        [ours.t, ours.y, *ours.t_events, *ours.y_events],
        [theirs.t, theirs.y, *theirs.t_events, *theirs.y_events],
        strict=True,
    ):
        assert np.shape(a) == np.shape(b)
        assert_allclose(a, b, atol=1e-6)


@both_ways
def test_a_terminal_event_ends_an_endless_span(compile):
    ground = event(lambda t, y, g: y[0], terminal=True, direction=-1)
    result = solve_ivp(
        lambda t, y, g: [y[1], -g], (0, np.inf), [0, 10], events=ground, args=[0.5],
        dense_output=True, compile=compile,
    )  # fmt: skip
    assert result.t[-1] == result.t_events[0][0] == result.sol.t_max == pytest.approx(40)
    assert_allclose(result.sol(20), [100, 0], atol=1e-9)


@both_ways
def test_an_event_may_jump_to_zero(compile):
    full = event(lambda t, y: 0 if y[0] > 2 else 1, terminal=True)
    result = solve_ivp(lambda t, y: [1], (0, 5), [0], events=full, compile=compile)
    assert result.t[-1] == pytest.approx(2)


@both_ways
def test_vectorized_functions_get_columns(compile):
    def rates(t, y):
        return np.vstack([y[1, :], -y[0, :]])

    result = solve_ivp(rates, (0, 1), [0, 1], vectorized=True, compile=compile, **TIGHT)
    assert result.compiled == compile
    assert result.y[0, -1] == pytest.approx(math.sin(1))


@both_ways
@pytest.mark.parametrize("method", ["RK45", "BDF"])
def test_complex_states(method, compile):
    result = solve_ivp(
        lambda t, y: 1j * y, (0, 2), [1 + 0j, 2j], method, dense_output=True,
        events=lambda t, y: y[0].real, rtol=1e-9, atol=[1e-12, 1e-11], compile=compile,
    )  # fmt: skip
    assert_allclose(result.y, np.outer([1, 2j], np.exp(1j * result.t)), atol=1e-6)
    assert_allclose(result.sol(1), np.array([1, 2j]) * np.exp(1j), atol=1e-6)
    assert_allclose(result.y_events[0], [[1j, -2]], atol=1e-6)
    assert odeint(lambda y, t: 1j * y, 1 + 0j, [0, math.pi])[1, 0] == pytest.approx(-1)


@both_ways
@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt, odewire.ModelError])
def test_the_functions_own_exception_passes(kind, compile):
    def rates(y, t):
        if t > 1:
            raise kind("mine")
        return -y

    with pytest.raises(kind, match="mine"):
        odeint(rates, 1, [0, 2], compile=compile)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: odeint(lambda y, t: -y, 1, [0, 2, 1]), ValueError, "monotonically"),
        (lambda: odeint(lambda y, t: -y, 1, [0, np.nan]), ValueError, "finite"),
        (lambda: odeint(lambda y, t: -y, 1, 5), ValueError, "one-dimensional"),
        (lambda: odeint(lambda y, t: -y, 1, [0, 1], rtol=-1), ValueError, "rtol"),
        (lambda: odeint(lambda y, t: -y, [[1, 2]], [0, 1]), ValueError, "one-dimensional"),
        (lambda: odeint(lambda y, t: -y, np.nan, [0, 1]), ValueError, "finite"),
        (lambda: odeint(lambda y, t: [1, 2], 1, [0, 1]), ValueError, "1 values, not 2"),
        (lambda: odeint(lambda y, t: None, 1, [0, 1]), TypeError, "returned None"),
        (lambda: odeint(lambda y, t: 1j * y, 1, [0, 1]), TypeError, "complex y0"),
        (lambda: odeint(lambda y, t, k: y, 1, [0, 1], 2), TypeError, "tuple"),
        (lambda: odeint(3, 1, [0, 1]), TypeError, "callable"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], "RK4"), ValueError, "RK45"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], t_eval=[2]), ValueError, "within"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], t_eval=[1, 0]), ValueError, "sorted"),
        (lambda: solve_ivp(spring, (0, np.nan), [0, 1]), ValueError, "finite"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], atol=[1, 2, 3]), ValueError, "atol"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], atol=-1), ValueError, "atol"),
        (lambda: solve_ivp(spring, (0, 1), [0, 1], max_step=0), ValueError, "max_step"),
    ],
)
def test_bad_arguments(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_an_unknown_option_warns():
    with pytest.warns(UserWarning, match="`rtoll`"):
        solve_ivp(spring, (0, 1), [0, 1], rtoll=1e-9)


def test_a_compiled_solve_lets_threads_run_and_obeys_ctrl_c():
    # The timer's thread can only send its signal while the solve has given up the GIL.
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    started = time.monotonic()
    timer.start()
    try:
        with pytest.raises(odewire.Interrupted) as caught:
            odeint(spring, [0, 1], [0, 1e9], tfirst=True)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert caught.value.time > 0 and time.monotonic() - started < 5
