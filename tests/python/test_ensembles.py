"""Many random paths, here and on other processes."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import odewire as ow

ARRIVALS = ow.Model("reaction 0 -> X: k; reaction X -> 0: 1; X(0) = 0; k = 10; time 0 to 2")
DRIFTING = ow.Model("noise w; X' = -X + w; X(0) = 0; time 0 to 2")
KINDS = pytest.mark.parametrize(("model", "stochastic"), [(ARRIVALS, True), (DRIFTING, False)])


@KINDS
def test_a_summary_is_numpys_of_runs_that_can_be_repeated_alone(model, stochastic):
    options = {"stochastic": stochastic, "seed": 2**64 - 1, "points": 5}
    rows = model.sweep(runs=100, **options)
    assert list(rows.to_pandas()) == ["run", "t", "X"]
    paths = rows["X"].reshape(100, 5)
    np.testing.assert_array_equal(model.simulate(run_number=37, **options)["X"], paths[37])

    summary = model.sweep(runs=100, summary=True, quantiles=[0.3], **options)
    np.testing.assert_array_equal(summary.t, np.linspace(0, 2, 5))
    np.testing.assert_allclose(summary["X_mean"], paths.mean(axis=0), atol=1e-14)
    np.testing.assert_allclose(summary["X_sd"], paths.std(axis=0, ddof=1), atol=1e-14)
    np.testing.assert_allclose(summary["X_q0.3"], np.quantile(paths, 0.3, axis=0), atol=1e-14)


def test_other_processes_give_the_same_bits():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for model in (ARRIVALS, DRIFTING):
            options = {"runs": 150, "summary": True, "stochastic": model is ARRIVALS, "seed": 3}
            remote = model.sweep(executor=pool, batch=7, **options)
            np.testing.assert_array_equal(remote.values, model.sweep(**options).values)


def test_each_point_has_its_rows_and_labels():
    table = {"site": ["north", "south"], "k": [0, 5]}
    result = ARRIVALS.sweep(table=table, runs=20, stochastic=True, summary=True, at=[1, 2])
    frame = result.to_pandas()
    assert list(frame) == ["k", "site", "t", "runs", "X_mean", "X_sd"]
    assert list(frame["site"]) == ["north", "north", "south", "south"]
    assert list(result.t) == [1, 2, 1, 2]
    assert list(frame["X_mean"] > 0) == [False, False, True, True]


def test_a_pickled_summary_still_draws_its_paths(pyplot):
    summary = pickle.loads(pickle.dumps(ARRIVALS.sweep(runs=30, stochastic=True, summary=True)))
    lines = summary.plot().get_lines()
    assert len(lines) == 21
    np.testing.assert_array_equal(lines[-1].get_ydata(), summary["X_mean"])


def test_failed_runs_are_warned_of():
    with pytest.warns(UserWarning) as caught:
        result = ARRIVALS.sweep(runs=20, stochastic=True, summary=True, max_firings=30)
    assert result["runs"][-1] == 20 - len(result.failures) < 20
    assert "biased" in str(caught[0].message)


def test_simulate_points_to_sweep():
    with pytest.raises(TypeError, match=r"model\.sweep\(runs="):
        ARRIVALS.simulate(runs=10)
