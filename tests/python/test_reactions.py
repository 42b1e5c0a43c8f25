"""Reactions and stochastic runs, as Python states and reads them."""

import math
import pickle

import numpy as np
import pytest

import odewire


@pytest.fixture
def decay():
    return odewire.Model(
        odewire.Component("Decay").reaction("A -> 2*B: 1").initial("A", 30).initial("B", 0)
    )


def test_one_model_runs_both_ways(decay):
    assert decay.simulate(at=[1])["A"][0] == pytest.approx(30 / math.e)
    path = decay.simulate(to=100, stochastic=True, each_step=True)
    assert pickle.loads(pickle.dumps(path.stats)).firings == path.stats.firings == 30
    assert len(path.stats) == 10  # Programs unpack it.
    assert list(path["A"][:31]) == list(range(30, -1, -1))
    assert decay.show("stoichiometry") == "species,A -> 2*B\nA,-1\nB,2\n"


def test_a_pickled_model_takes_the_same_path(decay):
    paths = [
        model.simulate(to=2, stochastic=True, seed=3).values
        for model in (decay, pickle.loads(pickle.dumps(decay)))
    ]
    assert np.array_equal(*paths)


def test_a_path_is_drawn_as_steps(decay, pyplot):
    x, y = decay.simulate(to=3, points=20, stochastic=True).plot("A").lines[0].get_data()
    assert np.all((np.diff(x) == 0) | (np.diff(y) == 0))


def test_a_run_past_its_limit_keeps_its_rows(decay):
    with pytest.raises(odewire.SolveError, match="limit of 10 firings") as caught:
        decay.simulate(to=100, stochastic=True, max_firings=10)
    assert caught.value.partial["A"][-1] == 20
