"""Options: what they accept, and what they say about mistakes."""

import json
import math
import re
import shlex
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
DECAY = ["run", "-e", "x' = -k*x; k = 1; x(0) = 1"]


@pytest.mark.parametrize(
    ("words", "times"),
    [
        ("--to -5 --points 2", [0, -5]),
        ("--to -pi --points 2", [0, -math.pi]),
        ("--to 2*pi --points 3", [0, math.pi, 2 * math.pi]),
        ("--from=-1 --at=-1,0", [-1, 0]),
        ("--at -1,-2 --at min(-3,0)", [-1, -2, -3]),
        ("--to 1 --every 1/4", [0, 0.25, 0.5, 0.75, 1]),
        ("--from 1 --to 1e2 --points 3 --log", [1, 10, 100]),
        ("--to 9 --to 1 --points 2", [0, 1]),
    ],
)
def test_times(command, words, times):
    start = times[0] if "--from" in words else 0
    model = f"x' = -x; x({start}) = 1"
    done = command("run", "-e", model, *words.split())
    assert done.column("t") == pytest.approx(times, rel=1e-15)
    exact = [math.exp(start - t) for t in times]
    assert done.column("x") == pytest.approx(exact, rel=1e-6, abs=1e-8)


def test_settings_take_numbers_and_expressions(command):
    done = command(*DECAY, "--set", "k = 2*t", "--set=x(0)=-3", "--at", "1")
    assert done.column("x") == pytest.approx([-3 / math.e], rel=1e-6)


def test_columns_may_have_commas_in_their_indices(command):
    model = "u[1,2]' = 1; u[1,2](0) = 0; k = 7"
    done = command("run", "-", "--columns", "k, u[1,2]", "--at", "0", input=model)
    assert done.out == 't,k,"u[1,2]"\n0,7,0\n'


@pytest.mark.parametrize(
    ("words", "marked", "advice"),
    [
        ("rnu m.odw", "rnu", "did you mean 'run'"),
        ("m.odw", "m.odw", "odewire run m.odw"),
        ("run m.odw --metod euler", "--metod", "did you mean '--method'"),
        ("run m.odw -rtol 1e-3", "-rtol", "did you mean '--rtol'"),
        ("run m.odw --method=rodas5", "rodas5", "rodas5p"),
        ("run m.odw --at 1,two,3", "two", "number"),
        ("run m.odw --to 1/0", "1/0", "finite"),
        ("run m.odw --to nan", "nan", "finite"),
        ("run m.odw --to 2*t", "2*t", "number"),
        ("run m.odw --to --stats", "--to", "needs a value"),
        ("run m.odw --stats=no", "--stats", "no value"),
        ("run m.odw --rtol -1", "-1", "greater than 0"),
        ("run m.odw --points 2.5", "2.5", "whole number"),
        ("run m.odw --at 1 --every 2", "--every", "cannot go with --at"),
        ("run m.odw --set k", "k", "NAME=VALUE"),
        ("run m.odw --set a=1 b=2", "b=2", "put --set before"),
        ("run m.odw --at 1 2", "2", "without spaces"),
    ],
)
def test_a_bad_option_gets_a_caret_and_advice(command, words, marked, advice):
    done = command(*words.split(), status=2)
    message, line, caret = done.err.splitlines()
    assert advice in message
    assert line[caret.index("^") : len(caret)] == marked
    assert done.out == ""


def test_a_missing_model_is_named(command):
    assert "absent.odw" in command("run", "absent.odw", status=2).err
    assert "no model" in command("run", status=2).err
    assert "Commands" in command(status=2).err


def test_the_examples_in_the_help_run(command, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    names = re.findall(r"^  (\w+)  +[A-Z]", command("--help").out, re.MULTILINE)
    assert {"run", "show"} <= set(names)
    for name in set(names) - {"explore"}:  # That one serves until it is stopped.
        for example in re.findall(r"^  odewire (.*)", command(name, "--help").out, re.MULTILINE):
            command(*shlex.split(example))


def test_version(command):
    assert re.fullmatch(r"odewire \d+\.\d+\.\d+\n", command("--version").out)


def test_stats_are_the_last_line_and_repeats_print_no_rows(command):
    done = command(*DECAY, "--at=1", "--method=euler", "--step=0.25", "--repeat=3")
    stats = json.loads(done.err.splitlines()[-1])
    assert done.rows == [{"t": 1, "x": 0.75**4}]
    assert (stats["steps"], stats["rejected"], stats["methods"]) == (4, 0, ["euler"])
    assert stats["solve_seconds"] > 0 and stats["build_seconds"] > 0
    assert {"rate_evaluations", "jacobians", "factorizations", "backend"} < set(stats)


def test_show_as_json(command):
    shown = json.loads(command("show", EXAMPLES / "spring-mass.odw", "--json").out)
    assert shown["variables"] == ["x", "x'"]
    assert (sorted(shown["inputs"]), shown["outputs"]) == (["a", "k", "m"], [])


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["run", "-e", "x' = 1; x(0) = 0"], "as in --to 10,"),
        (["run", "-e", "x' = 1", "--to", "1"], 'as in --set "x(0)=1"'),
        ([*DECAY, "--set", "k=4,m=2"], "put --set before each"),
        ([*DECAY, "--method", "RK45"], "'auto' takes its place"),
        (["run", "-e", "r = Resistor(R = 1)"], 'import "std/electrical"'),
        (["converge", *DECAY[1:]], "as in --method euler --step 0.1"),
        (["sweep", *DECAY[1:]], "such as --vary k=0:1:100,"),
        (["exact", "-e", "x' = x^2; x(0) = 1"], ". --linearize gives"),
    ],
)
def test_advice_is_in_flags(command, words, advice):
    assert advice in command(*words, status=2).err


def test_a_file_may_be_named_like_two_settings(command, tmp_path):
    (tmp_path / "a,T=3.csv").write_text("2\n")
    model = ("-e", "array k; x' = k[1]; x(0) = 0")
    assert command("run", *model, "--set", "k=a,T=3.csv", "--at", "1").column("x") == pytest.approx(
        [2]
    )


def test_an_sbml_amount_is_told_the_name_of_its_concentration(command):
    words = ("run", EXAMPLES / "enzyme.xml", "--at", "1", "--sensitivity", "S(0)")
    assert "did you mean '[S](0)'?" in command(*words, status=2).err


@pytest.mark.parametrize("title", ["<b>T</b>", "a|b&c", "$HOME's", 'say "x"', "plain"])
def test_a_repeated_command_line_reads_back_as_it_was_given(command, title):
    words = ["run", "-e", "x' = 1; x(0) = 0", "--title", title, "--points", "many"]
    line = command(*words, status=2).err.splitlines()[1]
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    assert list(lexer) == ["odewire", *words]
