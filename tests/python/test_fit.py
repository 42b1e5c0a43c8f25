"""Fits from Python: data frames, intervals, the objective for SciPy, and executors."""

import pickle
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import odewire as ow

EXAMPLES = Path(__file__).parents[2] / "examples"
DECAY = ow.Model("x' = -k*x; k = 1; x(0) = 1")
TIMES = np.linspace(0.2, 4, 10)


def decay(t, k, start):
    return start * np.exp(-k * t)


def noisy_decay(seed):
    noise = np.random.default_rng(seed).normal(0, 0.1, TIMES.size)
    return {"t": TIMES, "x": decay(TIMES, 0.6, 3) + noise}


def test_agrees_with_curve_fit():
    data = noisy_decay(0)
    best, covariance = optimize.curve_fit(decay, TIMES, data["x"], xtol=1e-14, ftol=1e-14)
    for form in (data, pd.DataFrame(data), pd.DataFrame(data).set_index("t")["x"]):
        fit = DECAY.fit(form, {"k": (0, None), "x(0)": None})
        assert list(fit.estimates.values()) == pytest.approx(best, rel=1e-6)
        assert list(fit.standard_errors.values()) == pytest.approx(covariance.diagonal() ** 0.5)


@pytest.mark.parametrize("profile", [False, True])
def test_intervals_cover_the_truth_95_times_in_100(profile):
    fits = [DECAY.fit(noisy_decay(n), "k,x(0)", starts=1, profile=profile) for n in range(600)]
    for name, truth in {"k": 0.6, "x(0)": 3}.items():
        covered = np.mean([fit.intervals[name][0] < truth < fit.intervals[name][1] for fit in fits])
        assert covered == pytest.approx(0.95, abs=0.025)  # Nearly three deviations of the count.


def test_labels_split_a_frame():
    frame = pd.DataFrame(
        {"subject": who, "t": t, "x": decay(t, 0.5, start)}
        for who, start in [("a", 2), ("b", 5)]
        for t in (1, 2, 3)
    )
    fit = DECAY.fit(frame, "k", by="subject", each="x(0)")
    assert fit.estimates == pytest.approx({"k": 0.5, "x(0)[subject=a]": 2, "x(0)[subject=b]": 5})
    with pytest.warns(UserWarning, match="'subject' of the data is left out"):
        DECAY.fit(frame, "k")
    with pytest.raises(ow.ModelError, match="row 2: column 'x' holds text, 'low'"):
        DECAY.fit({"t": [1, 2], "x": [0.5, "low"]}, "k")


def test_dates_and_durations_count_in_days():
    days = np.array([0, 0.5, 1.25, 3])
    x = decay(days, 0.6, 1)
    spans = pd.to_timedelta(days, unit="D")
    dates = pd.Timestamp("2024-02-28") + spans
    zoned = dates.tz_localize("UTC")
    for times in (spans, dates, zoned, dates.astype(str), spans.to_numpy(), dates.to_numpy()):
        for data in (pd.DataFrame({"when": times, "x": x}), {"x": x, "t": times}):
            assert DECAY.fit(data, "k", starts=1).estimates["k"] == pytest.approx(0.6)
    for times in (spans, dates):
        for data in (pd.Series(x, times, name="x"), {"t": list(times), "x": x}):
            assert DECAY.fit(data, "k", starts=1).estimates["k"] == pytest.approx(0.6)
    frame = pd.DataFrame({"when": dates.astype(str), "w": [4, 3, 2, 1], "x": x})
    with pytest.warns(UserWarning, match="'w' of the data is left out"):
        assert DECAY.fit(frame, "k", starts=1).estimates["k"] == pytest.approx(0.6)


def test_scipy_can_minimise_the_objective():
    problem = ow.FitProblem.petab(EXAMPLES / "petab/problem.yaml")
    found = optimize.minimize(
        problem.objective_and_gradient, problem.start, jac=True, bounds=problem.bounds, tol=1e-12
    )
    assert found.fun == pytest.approx(problem.fit().nllh, abs=1e-4)
    slopes = [
        (problem.objective(problem.start + step) - problem.objective(problem.start - step)) / 2e-4
        for step in 1e-4 * np.eye(len(problem.names))
    ]
    assert problem.gradient(problem.start) == pytest.approx(slopes, rel=1e-3)


def test_a_failed_run_is_an_infinite_objective():
    problem = ow.FitProblem(ow.Model("x' = k*x^2; k = 0.1; x(0) = 1"), noisy_decay(0), "k")
    assert problem.objective([1]) == np.inf
    assert np.isnan(problem.gradient([1])).all()
    with pytest.raises(ow.SolveError):
        problem.evaluate([1])
    with pytest.raises(ow.ModelError, match="2 numbers, but there are 1 parameters"):
        problem.objective([1, 2])


@pytest.mark.parametrize(
    "pool", [ThreadPoolExecutor, lambda count: ProcessPoolExecutor(count, get_context("spawn"))]
)
def test_an_executor_gives_the_same_fit_without_the_files(pool, tmp_path):
    pd.DataFrame(noisy_decay(1)).to_csv(tmp_path / "data.csv", index=False)
    problem = ow.FitProblem(DECAY, tmp_path / "data.csv", ["k", "x(0)"])
    (tmp_path / "data.csv").unlink()
    with pool(2) as executor:
        spread = problem.fit(starts=4, profile=True, executor=executor)
    assert spread.json == problem.fit(starts=4, profile=True).json


def test_a_fit_survives_a_pickle_and_draws(pyplot):
    fit = pickle.loads(pickle.dumps(DECAY.fit(noisy_decay(2), "k,x(0)")))
    assert ow.Model(fit.model_text()).simulate(at=TIMES)["x"] == pytest.approx(fit.predictions)
    assert [ax.get_ylabel() for ax in fit.plot().figure.axes] == ["x", "residual"]


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)])
def test_an_interrupted_fit_keeps_its_best_point(executor):
    with pytest.raises(ow.Interrupted) as caught:
        DECAY.fit(noisy_decay(3), "k,x(0)", executor=executor, progress=lambda done: done == 0)
    assert caught.value.partial.estimates["k"] == pytest.approx(0.6, abs=0.1)
