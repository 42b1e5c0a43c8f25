"""The worked problems, run as a user runs them, and rewritten in ways that must change nothing.

Each expected value comes from a closed form, a published figure or an independent solver, as its
`basis` or `source` says.
"""

import json
import random
import re
import shutil
from pathlib import Path

import pytest
import respelling
from check_reference import end_error

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples"
CLASSIC = json.loads((HERE / "classic/reference.json").read_text())
CASES = [
    pytest.param(models / f"{case.get('model', name)}.odw", case, id=f"{kind}/{name}")
    for kind, models in [
        ("textbook", EXAMPLES),
        *((kind, HERE / kind) for kind in ("hard", "invariance", "twins", "field", "delay")),
        ("sensitivity", HERE / "sensitivity"),
    ]
    for name, case in json.loads((HERE / kind / "expected.json").read_text()).items()
]
ANSWERED = [case for case in CASES if "values" in case.values[1]]


def cases_in(*kinds):
    return [
        pytest.param(HERE / kind / f"{case.get('model', name)}.odw", case, id=f"{kind}/{name}")
        for kind in kinds
        for name, case in json.loads((HERE / kind / "expected.json").read_text()).items()
    ]


IMPLICIT = cases_in("algebraic", "acausal")
IMPLICIT_ANSWERED = [case for case in IMPLICIT if "values" in case.values[1]]
REACTIONS = cases_in("reactions")
REACTIONS_ANSWERED = [case for case in REACTIONS if "values" in case.values[1]]
RANDOM = cases_in("stochastic") + cases_in("noise")


def assert_values(rows, case, label="", prefix=""):
    for row, wanted in zip(rows, case["values"].values(), strict=True):
        for name, value in wanted.items():
            allowed = case["atol"] + case["rtol"] * abs(value)
            assert abs(row[prefix + name] - value) <= allowed, f"{name} {label}"


def arguments(case):
    times = ["--at=" + ",".join(case["values"])] if "values" in case else []
    return [*case.get("args", []), *times]


@pytest.mark.parametrize(("model", "case"), CASES + IMPLICIT + REACTIONS + RANDOM)
def test_case(command, model, case):
    done = command("run", model, *arguments(case), status=case.get("exit", 0))
    for word in case.get("mentions", []):
        assert re.search(rf"(?<!\w){re.escape(word)}(?!\w)", done.err.replace(str(model), ""))
    if "stops_near" in case:
        assert next(iter(done.rows[-1].values())) == pytest.approx(case["stops_near"], rel=0.01)
    if "values" in case:
        assert_values(done.rows, case)


@pytest.mark.parametrize(("model", "case"), ANSWERED + IMPLICIT_ANSWERED)
def test_answer_depends_on_the_mathematics_alone(command, tmp_path, model, case):
    for neighbour in model.parent.iterdir():
        if neighbour.is_file():
            shutil.copy(neighbour, tmp_path)

    def check(label, text, *words, prefix=""):
        (tmp_path / "respelt.odw").write_text(text)
        rows = command("run", "respelt.odw", *arguments(case), *words).rows
        assert_values(rows, case, label, prefix)

    source = model.read_text()
    plain = respelling.rewrite(source, list)
    for label, text in respelling.rewrites(source, case, model.parent.name == "delay"):
        if text.split() != plain.split():
            check(label, text)
    if {"--set", "--columns", "--step", "--sensitivity"} & set(case.get("args", [])):
        return
    draw = random.Random(model.name)
    names = sorted({name for row in case["values"].values() for name in row})
    if text := respelling.replicated(plain, draw.randint(2, 12)):
        check(
            "replicated", text, "--columns", ",".join(f"copy1.{n}" for n in names), prefix="copy1."
        )
    for name in re.findall(r"(?:^|; )(\w+)' =", plain, re.M):
        if text := respelling.rescaled(plain, name, 10.0 ** draw.randint(-20, 20)):
            check(f"{name} rescaled", text, "--columns", ",".join(names))


@pytest.mark.parametrize(("model", "case"), ANSWERED + REACTIONS_ANSWERED)
def test_shown_model_runs_to_the_same_result(command, model, case):
    words = arguments(case)
    settings = [f"--set={words[i + 1]}" for i, word in enumerate(words) if word == "--set"]
    flat = command("show", model, *settings).out
    original, again = command("run", model, *words), command("run", "-", *words, input=flat)
    assert again.out == original.out


@pytest.mark.parametrize(("model", "case"), IMPLICIT_ANSWERED)
def test_shown_implicit_model_has_the_same_columns_and_values(command, model, case):
    flat = command("show", model).out
    again = command("run", "-", *arguments(case), input=flat)
    assert_values(again.rows, case)
    assert again.rows[0].keys() == command("run", model, *arguments(case)).rows[0].keys()


@pytest.mark.parametrize("name", CLASSIC)
def test_classic_problem(program, name):
    reference = CLASSIC[name]
    # Two are ill-conditioned, and E5's reference has three digits.
    allowed = {"ringmod": 1e-4, "arenstorf": 1e-4, "e5": 0.05}.get(name, 1e-6)
    atol = 1e-10 * reference["atol_over_rtol"]
    if name == "e5":
        atol, reference = 1e-25, {**reference, "atol_over_rtol": 1e-23}
    assert end_error(program, HERE / f"classic/{name}.odw", reference, 1e-10, atol) < allowed
