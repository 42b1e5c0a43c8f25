"""Doing what a message advises leads to a model that runs."""

import re
import shlex
import subprocess

import pytest

DECAY = "a = 1; x' = -a*x; x(0) = 1; time 0 to 1"
OPTION = r"""--(?:set|to|vary|samples|step|method|at) (?:"[^"]*"|\S*[^\s,;.)])|--linearize"""
LINE = r"""(?:line such as|give it a value, as in|add one, as in) (?:"([^"]*)"|'([^']*)'|(.*))"""


def as_options(message):
    advised = " ".join(re.findall(OPTION, message.partition("error:")[2]))
    return shlex.split(re.sub(r"\b(T|N)$", "2", advised))


def as_lines(message):
    return [word for groups in re.findall(LINE, message) for word in ("-e", "".join(groups))]


@pytest.fixture
def follow(program, tmp_path):
    (tmp_path / "data.csv").write_text("t,w\n0,1\n100,2\n")

    def follow(advice, *words):
        for _ in range(6):
            done = subprocess.run(
                [program, *words], cwd=tmp_path, capture_output=True, text=True, timeout=60
            )
            if done.returncode == 0:
                return done.stdout
            assert advice(done.stderr), done.stderr
            words = (*words, *advice(done.stderr))
        pytest.fail(done.stderr)

    return follow


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("run", "table w; x' = w(t); x(0) = 0"),
        ("run", "array w; x' = w[1,2]; x(0) = 0"),
        ("run", "input k; for i in 1..size(k); x[i]' = -k[i]*x[i]; end"),
        ("run", "x'' = -k*x"),
        ("run", "for i in 1..N; x[i]' = -x[i]; end"),
        ("run", "component Tank; h' = -k*h; end; a = Tank()"),
        ("run --method euler", DECAY),
        ("sweep", DECAY),
        ("sweep", "x' = -x; x(0) = 1"),
        ("sweep --vary a=0:1", DECAY),
        ("converge", DECAY),
        ("steady", "x' = t - x"),
        ("exact", "x' = t - x^2; x(0) = 1"),
    ],
)
def test_advised_options(follow, name, model):
    assert follow(as_options, *name.split(), "-e", model)


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("run", "x'' = -k*x"),
        ("run", "x' = -x; time -1 to 1"),
        ("run --from 5 --to 0", "x' = -x"),
        ("run", "x' = -x; x(20) = 1"),
        ("run", "x' = k[1]"),
        ("run", "component Tank; h' = -k*h; end; a = Tank()"),
        ("sweep --vary a=1,2 --first-event", DECAY),
    ],
)
def test_advised_lines(follow, name, model):
    assert follow(as_lines, *name.split(), "-e", model)


def test_the_advised_end_is_after_the_start(follow):
    rows = follow(as_options, "run", "-e", "x' = -x; x(20) = 1").splitlines()
    assert rows[-1].startswith("30,")
