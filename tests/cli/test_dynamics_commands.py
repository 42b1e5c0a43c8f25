"""steady --all, bifurcation, cycle, linearize and phase: their options, JSON and pictures."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

REACTOR = Path(__file__).parents[2] / "examples/reactor.odw"


def answer(command, *words):
    return json.loads(command(*words, "--json").out)


def test_steady_lists_all_in_a_box(command):
    found = answer(command, "steady", REACTOR, "--all", "--within", "T=280:450,Ca=0:1")
    assert found["complete"] is True
    assert [rest["stable"] for rest in found["equilibria"]] == [False, False, True]
    assert set(found["equilibria"][0]["values"]) == {"Ca", "T"}


def test_bifurcation_gives_special_points_and_branches(command):
    model = "a = 2; b = 1; x' = a - (b + 1)*x + x^2*y; y' = b*x - x^2*y"
    found = answer(command, "bifurcation", "-e", model, "--vary", "b=1:2*pi")
    (hopf,) = found["special"]
    assert (hopf["kind"], hopf["at"], hopf["supercritical"]) == ("hopf", 5, True)
    assert hopf["values"] == {"x": 2, "y": 2.5}
    equilibria, cycles = found["branches"]
    assert all(point["stable"] == (point["at"] < 4.999999) for point in equilibria["points"])
    assert all(point["min"]["x"] < 2 < point["max"]["x"] for point in cycles["points"][1:])
    assert (
        len(
            answer(command, "bifurcation", "-e", model, "--vary", "b=1:6", "--no-cycles")[
                "branches"
            ]
        )
        == 1
    )


def test_cycle_takes_the_period_of_a_forcing_that_hides_it(command):
    model = "x' = sin(t + sin(t)/2) - x; x(0) = 0"
    found = answer(command, "cycle", "-e", model, "--period", "2*pi")
    assert found["stable"] is True
    assert found["multipliers"] == [{"re": pytest.approx(0.0018674427), "im": 0}]


def test_linearize_gives_rows(command):
    words = ["-e", "u = 1; x' = u - x^2; y = 3*x + u; x(0) = 2", "--inputs", "u", "--outputs", "y"]
    found = answer(command, "linearize", *words, "--steady")
    assert [found[key] for key in ["variables", *"ABCD"]] == [["x"], [[-2]], [[1]], [[3]], [[1]]]


def test_phase_draws_unless_it_is_asked_for_something_else(command):
    assert "separatrix" in command("phase", REACTOR, "--axes", "T,Ca").out
    assert len(answer(command, "phase", REACTOR, "--within", "T=300:400,Ca=0:1")["equilibria"]) == 3


@pytest.mark.parametrize(
    ("words", "label"),
    [
        (["bifurcation", "--vary", "Tc=290:315"], "Hopf"),
        (["phase"], "saddle"),
        (["linearize", "--inputs", "Tc"], "gain (dB)"),
        (["cycle", "--set", "Tc=305"], "Ca"),
    ],
)
def test_each_writes_svg(command, tmp_path, words, label):
    command(*words, REACTOR, "--plot", "picture.svg")
    assert label in ElementTree.parse(tmp_path / "picture.svg").getroot().itertext()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["bifurcation"], 2, "--vary k=0:10"),
        (["bifurcation", "--vary", "Tc=290"], 2, "NAME=LOW:HIGH"),
        (["bifurcation", "--vary", "Tc=290:315:5"], 2, "NAME=LOW:HIGH"),
        (["bifurcation", "--vary", "Tc=315:290"], 2, "must rise"),
        (["steady", "--within", "T=0:1"], 2, "--all"),
        (["phase", "--axes", "T"], 2, "two different axes"),
        (["cycle", "--period", "3"], 2, "nothing in the model follows t"),
        (["cycle"], 3, "no cycle found"),
    ],
)
def test_mistakes_are_named(command, words, status, message):
    assert message in command(*words, REACTOR, status=status).err
