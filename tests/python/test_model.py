import gc
import math
import os
import pickle
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import odewire as ow

EXAMPLES = Path(__file__).parents[2] / "examples"
DECAY = "x' = -k*x; k = 0.5; x(0) = 2; twice = 2*x; time 0 to 4"
BALL = "h'' = -10; h(0) = 5; h'(0) = 0; when h < 0: h' = -0.5*h'; time 0 to 2.25"
ENDLESS = "x'' = -x; x(0) = 1; x'(0) = 0; time 0 to 1e7"
INFLOW = 'table flow = "absent.csv"; x\' = flow(t); x(0) = 0; time 0 to 2'


def test_a_run_has_named_columns():
    model = ow.Model(DECAY)
    result = model.simulate()
    assert (model.variables, model.inputs, model.outputs) == (["x"], ["k"], ["twice"])
    assert list(result) == result.names == ["t", "x", "twice"]
    assert "x" in result and "k" not in result
    assert result.t == approx(np.linspace(0, 4, 201))
    assert result["x"] == approx(2 * np.exp(-result.t / 2), rel=1e-7)
    assert result.stats.steps > 0
    assert list(result.to_pandas()) == result.names
    assert np.array_equal(result.to_pandas(), np.asarray(result))


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda: ow.Model("x' = 1; x(0) = 0").simulate(), "as in to=10,"),
        (lambda: ow.Model("x' = 1").simulate(to=1), 'as in set={"x(0)": 1}'),
        (lambda: ow.Model(DECAY).converge(), 'as in method="euler", step=0.1'),
        (lambda: ow.Model(DECAY).sweep(), 'vary={"k": "0:1:100"}'),
        (lambda: ow.Model("x' = x^2; x(0) = 1").exact(), "linearized=True"),
        (lambda: ow.Model("x' = 1 + --to 10"), "x' = 1 + --to 10"),
    ],
)
def test_advice_is_in_keywords_and_the_users_text_stays(mistake, advice):
    with pytest.raises(ow.ModelError) as caught:
        mistake()
    assert advice in str(caught.value)


def test_columns_are_views_that_outlive_the_result():
    result = ow.Model(DECAY).simulate()
    assert not result.values.flags.owndata
    assert np.shares_memory(result["x"], result.values)
    x = result["x"]
    del result
    gc.collect()
    ow.Model(DECAY).simulate(set={"x(0)": 7})
    assert x[0] == 2


@pytest.mark.parametrize(
    ("options", "times"),
    [
        ({"at": [1, 2.5]}, [1, 2.5]),
        ({"at": 3}, [3]),
        ({"at": np.arange(6)[::2]}, [0, 2, 4]),
        ({"to": np.int64(2), "points": np.int64(3), "step": None}, [0, 1, 2]),
        ({"from_": 1, "to": 100, "points": 3, "log": True}, [1, 10, 100]),
        ({"every": 1.5}, [0, 1.5, 3, 4]),
        ({"method": "euler", "step": 2}, [0, 2, 4]),
    ],
)
def test_options_choose_the_rows(options, times):
    assert ow.Model(DECAY).simulate(**options).t == approx(times)


def test_options_reach_the_solver():
    model = ow.Model(DECAY)
    steps = model.simulate(each_step=True, first_step=1e-3, max_step=0.25, stops=[1.2345]).t
    assert steps[1] == 1e-3 and np.diff(steps).max() < 0.2501 and 1.2345 in steps
    assert model.simulate(method="bdf").stats.methods == ["bdf"]
    assert model.simulate(columns="k").names == ["t", "k"]
    tight = model.simulate(method="tsit5").stats.steps
    for loose in ({"rtol": 1e-3}, {"atol": 1e-3}, {"atol": [1e-3]}):
        assert model.simulate(method="tsit5", **loose).stats.steps < tight
    for limit in ({"max_steps": 2}, {"min_step": 3.0}):
        with pytest.raises(ow.SolveError):
            model.simulate(method="tsit5", **limit)


def test_a_runs_settings_win_over_the_models():
    model = ow.Model(DECAY, {"k": 1, "x(0)": 3})
    assert model.simulate()["x"][-1] == approx(3 * math.exp(-4))
    assert model.simulate(set={"k": "t/4"})["x"][-1] == approx(3 * math.exp(-2))
    assert model.with_({"k": 0}).simulate()["x"][-1] == 3


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"rtoll": 1e-3}, TypeError, "did you mean 'rtol'"),
        ({"to": "4"}, TypeError, "to must be a number"),
        ({"points": -1}, ow.ModelError, "points"),
        ({"points": 2.5}, TypeError, "whole number"),
        ({"at": []}, ow.ModelError, "no times"),
        ({"at": [[1, 2]]}, ow.ModelError, "one-dimensional"),
        ({"method": "tsit"}, ow.ModelError, "tsit5"),
        ({"set": {"kk": 1}}, ow.ModelError, "'k'"),
        ({"set": {"k": [1, 2]}}, ow.ModelError, "sweep"),
        ({"set": {"k": [1, 2]}}, TypeError, "sweep"),
        ({"set": {"k": None}}, TypeError, "'k'"),
        ({"set": {"k": np.complex128(1j)}}, TypeError, "'k'"),
        ({"set": [("k", 1)]}, TypeError, "dict"),
    ],
)
def test_bad_options_are_named(options, error, words):
    with pytest.raises(error, match=words):
        ow.Model(DECAY).simulate(**options)


def test_bad_models_and_names_are_named():
    with pytest.raises(ow.ModelError, match=r"2\*x"):
        ow.Model("x' = 2x")
    with pytest.raises(ow.ModelError, match=r"absent\.odw"):
        ow.load("absent.odw")
    with pytest.raises(ow.ModelError, match=r"odewire\.load"):
        ow.Model("models/decay.odw")
    with pytest.raises(KeyError, match="did you mean 'twice'"):
        ow.Model(DECAY).simulate()["twise"]


@pytest.mark.parametrize("dense", [False, True])
def test_a_result_gives_any_time(dense):
    settings = {"k": 1}
    result = ow.Model(DECAY).simulate(points=2, set=settings, dense=dense)
    settings["k"] = 9
    assert result(1.234) == approx(np.array([2, 4]) * math.exp(-1.234), rel=1e-7)
    assert result([[0, 1, 4]]).shape == (1, 3, 2)
    assert result(4) == approx(result.values[-1, 1:], rel=1e-12)
    with pytest.raises(ow.ModelError, match="outside"):
        result(5)


def test_the_repeated_run_is_the_same_even_in_chaos():
    lorenz = "x' = 10*(y - x); y' = x*(28 - z) - y; z' = x*y - 8/3*z; x(0)=1; y(0)=1; z(0)=1"
    result = ow.Model(lorenz).simulate(to=100)
    assert result(result.t) == approx(result.values[:, 1:], abs=1e-9)


def test_events_are_listed():
    events = ow.Model(BALL).simulate().events
    assert [event.time for event in events] == approx([1, 2])
    assert events[0].name == "when h < 0"
    assert events[0].state == approx([0, 5], abs=1e-9)


def test_a_failed_run_has_its_rows_so_far():
    with pytest.raises(ow.SolveError) as failure:
        ow.Model("x' = x^2; x(0) = 1").simulate(to=2)
    assert failure.value.time == approx(1)
    assert failure.value.partial.t[-1] == failure.value.time
    assert failure.value.partial(0.5) == approx([2])


def test_ctrl_c_ends_a_run_while_other_threads_go_on():
    running = threading.Event()
    sender = threading.Thread(target=lambda: (running.wait(), os.kill(os.getpid(), signal.SIGINT)))
    sender.start()
    with pytest.raises(ow.Interrupted) as interruption:
        ow.Model(ENDLESS).simulate(progress=lambda done: running.set())
    sender.join()
    assert 0 < interruption.value.time < 1e7
    assert interruption.value.partial.t[-1] == interruption.value.time


def test_progress_can_stop_a_run_or_raise():
    with pytest.raises(ow.Interrupted) as interruption:
        ow.Model(ENDLESS).simulate(progress=lambda done: False)
    assert interruption.value.partial(0.5)[0] == approx(math.cos(0.5))
    with pytest.raises(ZeroDivisionError):
        ow.Model(ENDLESS).simulate(progress=lambda done: 1 / 0)


def test_threads_share_a_model():
    model = ow.Model(DECAY)
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda k: model.simulate(set={"k": k / 8})["x"][-1], range(16)))
    assert ends == approx(2 * np.exp(-np.arange(16) / 2))


@pytest.mark.parametrize(
    "table",
    [
        {"t": [0, 1, 2], "q": [0, 4, 0]},
        ([0, 1, 2], np.array([0, 4, 0])),
        [[0, 0], [1, 4], [2, 0]],
        np.array([(0, 0), (1, 4), (2, 0)], dtype=[("t", "f8"), ("q", "i4")]),
        pd.DataFrame({"t": [0, 1, 2], "q": [0, 4, 0]}),
        pd.DataFrame({"t": [0, 1, 2], "q": [0, 4, 0]}).set_index("t"),
        pd.Series([0, 4, 0], index=[0.0, 1.0, 2.0]),
    ],
)
def test_tables_come_from_arrays_and_frames(table):
    assert ow.Model(INFLOW, {"flow": table}).simulate()["x"][-1] == approx(4)


def test_missing_samples_warn_and_dates_are_refused():
    for gap in (pd.Series([1, None, 1], dtype="Int64"), np.ma.masked_equal([1, -99, 1], -99)):
        with pytest.warns(UserWarning, match="missing"):
            result = ow.Model(INFLOW, {"flow": {"t": [0, 1, 2], "q": gap}}).simulate()
        assert result["x"][-1] == approx(2)
    with pytest.raises(TypeError, match="dates"):
        ow.Model(INFLOW, {"flow": pd.Series([1, 2], index=pd.date_range("2020-01-01", periods=2))})


def test_a_file_that_a_run_names_is_read_for_that_run(tmp_path):
    model = ow.Model(INFLOW, {"flow": ([0, 2], [0, 0])})
    for rate in (1, 3):
        (tmp_path / "flow.csv").write_text(f"t,q\n0,{rate}\n2,{rate}\n")
        assert model.simulate(set={"flow": tmp_path / "flow.csv"})["x"][-1] == approx(2 * rate)


def test_components_wire_up():
    growth = ow.Component("Growth").input("r", 0.4).rate("x", "r*x")
    top = ow.Component("top").instance("a", growth, x="N").instance("b", growth, {"r": "-d"}, x="N")
    top.add_rate("N", "-0.1*N").initial("N", 1).input("d", 1.3).span(0, 2)
    top.function("square", ["u"], "u^2").output("area", "square(N)").event("at 1: N = 2*N")
    model = ow.Model(top)
    growth.add_rate("x", 100)
    top.add_rate("N", 100)
    assert model.simulate()["area"][-1] == approx(4 * math.exp(-4))
    assert model.with_({"d": 0.3}).simulate()["N"][-1] == approx(2)


def test_a_component_comes_from_a_file():
    logistic = ow.Component.load(EXAMPLES / "food-chain.odw").component("Logistic")
    result = ow.Model(logistic, {"x(0)": 6}).simulate(at=2)
    assert result["x"] == approx(12 / (1 + math.exp(-1)))


def test_a_python_function_is_called_back():
    part = ow.Component("c").function("f", 1, math.log).initial("x", 0)
    guarded = ow.Model(part.copy().rate("x", "if t > 1 then f(t - 0.5) else 0"))
    assert guarded.simulate(at=1.5)["x"] == approx(-0.5 - 0.5 * math.log(0.5))
    with pytest.raises(ow.Error, match="f raised ValueError") as failure:
        ow.Model(part.rate("x", "f(1 - t)")).simulate(to=2)
    assert isinstance(failure.value.__cause__, ValueError)


def test_a_changed_function_does_not_pass_for_the_same_run():
    gain = [1]
    part = ow.Component("c").function("f", 1, lambda t: gain[0]).rate("x", "f(t)").initial("x", 0)
    result = ow.Model(part).simulate(to=1)
    gain[0] = 2
    with pytest.raises(ow.ModelError, match="dense=True"):
        result(0.5)


def test_views():
    model = ow.load(EXAMPLES / "food-chain.odw")
    flat = ow.Model(model.show()).simulate()
    assert flat["lynx"] == approx(model.simulate()["lynx"], rel=1e-6)
    assert "meadow.K" in model.show("ports")
    assert model._repr_latex_().startswith("$$\n\\begin{aligned}")
    with pytest.raises(ow.ModelError, match="'latex'"):
        model.show("late")


def test_analyze():
    model = ow.load(EXAMPLES / "stiff-linear.odw")
    analysis = model.analyze()
    assert analysis.jacobian.tolist() == [[998, 1998], [-999, -1999]]
    assert analysis.eigenvalues == approx([-1000, -1])
    assert (analysis.stiffness_ratio, analysis.euler_step_limit) == approx((1000, 0.002))
    assert analysis.stiff and analysis.recommended in str(analysis)
    assert [sample.time for sample in model.analyze(along=True, points=3).along] == [0, 5, 10]


def test_a_start_at_rest_outlasts_new_settings_and_pickling():
    model = ow.Model("input u = 0; x' = u(t - 1) - x; x(0) = 0; history x = 7")
    rested = model.from_steady({"u": 3})
    assert rested.simulate(at=[1, 2])["x"] == approx([3, 3 / math.e])
    raised = pickle.loads(pickle.dumps(rested.with_({"u": 5})))
    assert raised.simulate(at=[1, 2])["x"] == approx([3, 5 - 2 / math.e])
    assert rested.sweep({"u": [0, 5]}, at=[2])["x"].ravel() == approx([3 / math.e, 5 - 2 / math.e])
    assert model.simulate(at=[1])["x"] == approx([0])
    with pytest.warns(UserWarning, match="unstable"):
        ow.Model("x' = x - 1; x(0) = 1").from_steady()


def test_what_is_set_after_a_start_at_rest_is_a_step():
    rested = ow.Model("k = 1; a = 2; x' = k - a*x; x(0) = 0").from_steady({"k": 3})
    assert rested.simulate(at=[0], sensitivity=["a"])["dx/da"] == approx([-0.75])
    stepped = rested.simulate(at=[0, 1], set={"a": 1}, sensitivity=["a"])
    assert stepped["x"] == approx([1.5, 1 + 0.5 / math.e])
    assert stepped["dx/da"] == approx([0, 0.5 / math.e - 1])

    data = {"t": [1, 2, 3], "x": [2 - 0.5 * math.exp(-2 * t) for t in (1, 2, 3)]}
    assert rested.fit(data, estimate=["k"]).estimates["k"] == approx(4)
    with pytest.raises(ow.ModelError, match="moves the rest"):
        rested.fit(data, estimate=["a"])
    with pytest.raises(ow.ModelError, match="at rest already"):
        rested.from_steady({"k": 5})

    lagging = ow.Model("k = 1; x' = k - x(t - 0.5); x(0) = 5").from_steady({"k": 3})
    assert ow.Model(lagging.show()).simulate(at=[0.5])["x"] == approx([2])


def test_exact_and_steady():
    form = ow.load(EXAMPLES / "stiff-linear.odw").exact()
    assert form([1, 2])[:, 0] == approx(2 * np.exp([-1, -2]))
    assert "exp(-1000*t)" in form["u"]
    logistic = ow.Model("x' = x*(1 - x/4); x(0) = 3")
    rest = logistic.steady()
    assert rest["x"] == approx(4) and rest.stable
    assert rest.initial_values == approx({"x(0)": 4})
    assert logistic.exact(linearized=True)(1) == approx([4 - math.exp(-1)])
    with pytest.raises(ow.ModelError, match="linear"):
        logistic.exact()
    with pytest.raises(ow.SolveError):
        ow.Model("x' = 1; x(0) = 0").steady()


def test_converge_compare_and_verify():
    model = ow.Model(DECAY)
    rows = model.converge(method="euler", step=0.1, halvings=3).rows
    assert len(rows) == 4 and rows[-1].order == approx(1, abs=0.05)
    rows = model.compare(["tsit5", "bdf"]).rows
    assert [row.method for row in rows] == ["tsit5", "bdf"]
    assert all(row.error < 1e-6 for row in rows)
    error = max(abs(2 * 0.75**k - 2 * math.exp(-k / 4)) for k in range(9))
    check = model.verify(method="vern7")
    assert (check.reference_method, check.independent) == ("vern9", True)
    assert error <= model.verify(method="euler", step=0.5).columns[0].error < 1.5 * error


def test_plots(pyplot):
    model = ow.Model(DECAY)
    result = model.simulate()
    ax = result.plot(title="in $ and $\\bad")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["x", "twice"]
    assert ax.lines[0].get_ydata() == approx(2 * np.exp(-ax.lines[0].get_xdata() / 2))
    own = pyplot.subplots()[1]
    assert result.plot("twice", against="x", log_y=True, ax=own) is own
    assert (own.get_xlabel(), own.get_yscale(), len(own.lines)) == ("x", "log", 1)
    with warnings.catch_warnings(action="error"):
        for answer in (model.analyze(), model.converge(method="euler", step=1), model.compare()):
            assert answer.plot().lines


def test_component_has_a_history():
    swing = ow.Component("swing").rate("x", "-x(t - pi/2)").history("x", "cos(t)")
    assert ow.Model(swing).simulate(at=[3])["x"] == approx([math.cos(3)], abs=1e-7)
