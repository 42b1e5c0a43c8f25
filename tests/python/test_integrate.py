"""`odewire.integrate` stands in for SciPy, and costs nothing in accuracy or convenience."""

import math
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
import scipy.integrate
from numpy.testing import assert_allclose

import odewire
from odewire import integrate
from odewire.integrate import odeint, solve_ivp

both_ways = pytest.mark.parametrize("compile", [True, False])


def run_script(text):
    folder = Path(odewire.__file__).parents[1]
    command = [sys.executable, "-c", text]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


@both_ways
@pytest.mark.parametrize("kind", [scipy.integrate.ODEintWarning, integrate.ODEintWarning])
def test_a_failure_warns_and_leaves_nan(kind, compile):
    with pytest.warns(kind, match="t = ") as warned:
        rows = odeint(lambda y, t: y * y, 1, [0, 0.5, 2, 3], compile=compile)
    assert [warning.filename for warning in warned] == [__file__]
    assert_allclose(rows, [[1], [2], [np.nan], [np.nan]], rtol=1e-6)
    assert isinstance(pickle.loads(pickle.dumps(warned[0].message)), integrate.ODEintWarning)
    with pytest.warns(kind, match="finite"):
        assert np.isnan(odeint(lambda y, t: -y, rows[-1], [3, 4])).all()


def test_other_names_are_scipys():
    from odewire.integrate import quad

    assert quad is scipy.integrate.quad
    assert set(integrate.__all__) == set(dir(integrate)) == set(scipy.integrate.__all__)
    assert pickle.loads(pickle.dumps([odeint, odewire.odeint])) == [odeint, odewire.odeint]
    with pytest.raises(AttributeError, match="quadd"):
        integrate.quadd  # noqa: B018


def test_the_solvers_need_no_scipy():
    done = run_script(
        "import sys; sys.modules['scipy'] = None\n"
        "from odewire.integrate import *\n"
        "print(odeint(lambda y, t: y * y, 1, [0, 2])[1])\n"
        "import odewire; odewire.integrate.quad"
    )
    assert done.stdout == "[nan]\n" and "install SciPy" in done.stderr


def test_a_solver_class_of_ones_own_is_run_by_scipy():
    class Mine(scipy.integrate.RK23):
        pass

    ours = solve_ivp(lambda t, y: -y, (0, 1), [1], Mine)
    theirs = scipy.integrate.solve_ivp(lambda t, y: -y, (0, 1), [1], Mine)
    assert ours.y.tolist() == theirs.y.tolist() and not ours.compiled


def test_no_variables_or_no_times():
    assert odeint(lambda y, t: y, [], [0, 1]).shape == (2, 0)
    assert odeint(lambda y, t: y, [1, 2], []).shape == (0, 2)
    result = solve_ivp(lambda t, y: y, (0, 2), [], "RK45", [1], True, lambda t, y: t - 1.5)
    assert (result.y.shape, result.sol([0, 1, 3]).shape) == ((0, 1), (0, 3))
    assert result.t_events[0] == pytest.approx([1.5])


def test_exceptions_are_of_scipys_kinds():
    with pytest.raises(RuntimeError, match="2 values, not 1"):
        odeint(lambda y, t: 1, [1, 2], [0, 1])
    with pytest.raises(ValueError, match="numbers"):
        odeint(lambda y, t: "one", 1, [0, 1])
    with pytest.raises(RuntimeError, match="Dfun"):
        odeint(lambda y, t: -1000 * y, [1, 2], [0, 1], Dfun=lambda y, t: [[1, 2, 3]])
    unneeded = odeint(lambda y, t: -y, 1, [0, 1], Dfun=lambda y, t: 1 / 0)
    assert unneeded[1] == pytest.approx(math.exp(-1))
    assert_allclose(solve_ivp(lambda t, y: 1, (0, 1), [1, 2]).y[:, -1], [2, 3])


@both_ways
def test_a_pendulum_keeps_its_swing_at_the_default_tolerances(compile):
    result = solve_ivp(lambda t, y: [y[1], -math.sin(y[0])], (0, 1000), [0.15, 0], compile=compile)
    angle, speed = result.y[:, -1]
    assert math.acos(math.cos(angle) - speed**2 / 2) == pytest.approx(0.15, rel=0.02)


@both_ways
@pytest.mark.parametrize("method", ["RK45", "LSODA", "Radau"])
@pytest.mark.parametrize("rtol", [1e-3, 1e-6, 1e-9])
def test_rows_draw_as_smooth_a_line_as_scipys(rtol, method, compile):
    def sag(result):
        t = np.linspace(0, 30, 3000)
        return np.abs(np.interp(t, result.t, result.y[0]) - np.sin(t)).max()

    arguments = (lambda t, y: [y[1], -y[0]], (0, 30), [0, 1], method)
    ours = solve_ivp(*arguments, rtol=rtol, atol=rtol / 1000, compile=compile)
    theirs = scipy.integrate.solve_ivp(*arguments, rtol=rtol, atol=rtol / 1000)
    assert sag(ours) < max(1.2 * sag(theirs), 0.01)  # Less than that cannot be seen.
    assert (np.diff(ours.t) > 0).all() and len(ours.t) < 10 * len(theirs.t)


@pytest.mark.parametrize(
    ("rates", "start"),
    [
        (lambda y, t: [y[1], -0.25 * y[1] - 5 * math.sin(y[0])], [3, 0]),
        (lambda y, t: [1.5 * y[0] - y[0] * y[1], y[0] * y[1] - 3 * y[1]], [1, 1]),
        (lambda y, t: math.sin(5 * t) - 0.1 * y, [1]),
        (lambda y, t: int(t) % 2 - y, [1]),
    ],
)
def test_a_called_function_is_called_less_than_by_scipy(rates, start):
    times = np.linspace(0, 10, 21)
    exact = scipy.integrate.odeint(rates, start, times, rtol=1e-12, atol=1e-12, mxstep=10**5)
    rows, ours = odeint(rates, start, times, full_output=True, compile=False)
    expected, theirs = scipy.integrate.odeint(rates, start, times, full_output=True)
    assert ours["nfe"][-1] < theirs["nfe"][-1]
    assert np.abs(rows - exact).max() < 2 * np.abs(expected - exact).max()


@pytest.mark.parametrize(
    "solve",
    [
        "odeint(lambda y, t: [y[1], -y[0]], [1, 0], [0, 1e3])",
        "odeint(lambda y, t: [y[1], -y[0]], [1, 0], [0, 1e7])",
        "odeint(lambda y, t: time.sleep(1e-4) or -y, [1], [0, 1e3], compile=False)",
        r"""Model("x(0) = 1\nx' = sin(t)").simulate(to=1e3)""",
    ],
)
def test_python_exits_while_a_daemon_thread_is_solving(solve):
    done = run_script(
        "import threading, time\nfrom odewire import *\n"
        f"def work():\n    while True: {solve}\n"
        "threading.Thread(target=work, daemon=True).start()\ntime.sleep(0.2)"
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_ctrl_c_reaches_a_function_that_runs_no_bytecode():
    timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt), warnings.catch_warnings():
            warnings.simplefilter("error")  # Of the limit on steps, which ends a deaf run.
            odeint(np.arctan2, [1], [0, 1], hmax=1e-8, mxstep=30_000_000, compile=False)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)


def test_a_sum_of_numpy_bools_is_true_or_false():
    weekend, holiday = np.arange(28) % 7 >= 5, np.isin(np.arange(28), [5, 9])

    def working(y, t):
        return 1.0 - (weekend[int(t)] + holiday[int(t)])

    def overlapping(y, t):
        near = np.abs(t - np.array([3.5, 3.75])) < 0.4
        return 1.0 * (near[0] + near[1])

    assert integrate.odeint(working, 0.0, [0, 27], hmax=0.2)[-1] == pytest.approx(19, abs=1e-4)
    assert integrate.odeint(overlapping, 0.0, [0, 10], hmax=0.2)[-1] == pytest.approx(
        1.05, abs=1e-4
    )
