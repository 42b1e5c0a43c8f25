"""What a release pickled opens whole."""

import dataclasses
import pickle
from math import exp, sqrt
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import odewire as ow
from odewire.ported.build import System

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def stored(kind):
    return pickle.loads((Path(__file__).parent / f"0.1.0/{kind}.pickle").read_bytes())


def test_models_run():
    models = stored("models")
    assert models["text"].simulate()["x"][-1] == approx(exp(-4))
    assert models["sbml"].simulate(to=2)["[x]"][-1] == approx(exp(-2))
    for name in ("files", "table", "assembled"):
        assert models[name].simulate()["V"][-1] == approx(2)  # V = 2*t
    drain = ow.Model(models["component"], {"k": 3, "x(0)": 1})
    assert drain.simulate(to=1)["x"][-1] == approx(exp(-3))


@pytest.mark.parametrize("name", ["rows", "dense", "steps", "called"])
def test_results_have_their_rows_and_all_times_between(name, pyplot):
    result = stored("results")[name]
    assert result["x"] == approx(np.exp(-result.t))
    assert result([0.3, 2])[:, 0] == approx([exp(-0.3), exp(-2)])
    assert result.stats.steps > 0
    assert result.plot().lines


@pytest.mark.parametrize("shift", [0, 1e-9])
def test_a_run_that_ended_early_is_known_to_its_end(shift):
    results = stored("results")
    stopped, failed = results["stopped"], results["failed"]
    for result in (stopped, failed.partial):
        result.t[-1] += shift  # Another version's run ends a hair earlier.
    assert stopped.events[0].time == approx(sqrt(2))
    assert stopped(stopped.t[-1]) == approx([0, -sqrt(2)], abs=1e-7)
    assert (failed.time, failed.partial(0.6)[0]) == approx((1, 2.5))
    assert failed.partial(failed.partial.t[-1])[0] > 1e6
    with pytest.raises(ow.ModelError, match="outside"):
        stopped(1.5)


def test_a_repeat_may_differ_from_the_stored_rows_only_within_the_tolerance():
    near, far = stored("results"), stored("results")
    for name in ("rows", "called"):
        near[name]["x"][2] *= 1 + 1e-7
        far[name]["x"][2] *= 1.01
        assert near[name](1)[0] == approx(exp(-1))
    with pytest.warns(UserWarning, match="differs from the stored rows"):
        far["rows"](1)
    with pytest.raises(ow.ModelError, match="another run"):
        far["called"](1)


def test_a_row_near_zero_is_judged_by_the_size_of_the_whole_run():
    spring = ow.Model("x'' = -x; x(0) = 1; x'(0) = 0")
    result = pickle.loads(pickle.dumps(spring.simulate(at=np.pi / 2)))
    result["x"][0] += 1e-7
    assert result(1)[0] == approx(np.cos(1))


def test_sweeps_and_other_results(pyplot):
    results = stored("results")
    sweep, bands = results["sweep"], results["bands"]
    assert sweep["x_max"][:2] == approx([4 / 3, 2])
    assert sweep.to_pandas()["status"].str[:6].tolist() == ["ok", "ok", "failed"]
    assert bands["x_q0.5"] == approx(np.exp(-bands.t))
    assert sweep.plot().lines
    assert bands.plot().lines
    assert results["solve_ivp"].sol(0.3) == approx([exp(-0.3)])
    assert isinstance(results["refused"], ow.ModelError)


def test_ported_simulations_go_on():
    kept = stored("ported")
    assert kept["data"] == kept["part"].to_data()
    for system in (kept["system"], System(kept["part"], compile=True)):
        simulation = system.create_simulation(initial_values={"x": 1})
        simulation.simulate(1)
        assert simulation.solution(1) == approx([exp(-1)])
    kept["simulation"].simulate(1)
    assert kept["simulation"].solution([0.55, 2])[0] == approx([exp(-0.55), exp(-2)])


def test_answers_have_every_field(pyplot):
    for answer in stored("answers").values():
        assert all(hasattr(answer, field.name) for field in dataclasses.fields(answer))
        assert repr(answer) == answer.report.rstrip("\n") != ""
        assert not hasattr(answer, "plot") or answer.plot().has_data()


def test_answers_hold_their_numbers():
    answers = stored("answers")
    assert answers["analysis"].eigenvalues == approx([-3, 0])
    assert answers["analysis"].jacobian.tolist() == [[-2, 1], [2, -1]]
    assert answers["exact"](1) == approx([1 + 2 * exp(-3), 2 - 2 * exp(-3)])
    assert answers["steady"].initial_values == approx({"x(0)": 1, "y(0)": 2})
    assert [column.name for column in answers["verification"].columns] == ["x", "y"]
    assert answers["convergence"].rows[-1].order == approx(1, abs=0.02)
    assert [row.method for row in answers["comparison"].rows] == ["tsit5", "bdf"]
