"""Noise from Python."""

import pickle

import pytest

import odewire


def test_a_component_with_noise_keeps_its_path_through_a_pickle():
    component = odewire.Component("m").noise("w").rate("x", "w - x").initial("x", 1)
    written = odewire.Model("noise w; x' = w - x; x(0) = 1")
    path = written.simulate(to=1, seed=3)["x"]
    assert (path != written.simulate(to=1, seed=4)["x"])[1:].all()
    for model in (odewire.Model(component), written):
        assert (pickle.loads(pickle.dumps(model)).simulate(to=1, seed=3)["x"] == path).all()


def test_a_fit_refuses_noise():
    model = odewire.Model("noise w; x' = w - k*x; k = 1; x(0) = 1")
    with pytest.raises(odewire.ModelError, match="noise"):
        model.fit({"t": [1, 2], "x": [0.4, 0.1]}, ["k"])
