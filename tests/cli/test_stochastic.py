"""Reactions under the command's other options."""

import pytest

DECAY = ("-e", "reaction X -> 0: 1; X(0) = 30; time 0 to 100")


@pytest.mark.parametrize(
    "words", [["steady"], ["converge"], ["run", "--verify"], ["run", "--sensitivity", "X(0)"]]
)
def test_what_needs_a_smooth_solution_is_refused_by_name(command, words):
    done = command(words[0], *DECAY, *words[1:], "--stochastic", status=2)
    assert "stochastic" in done.err
    assert "unknown" not in done.err
    assert done.out == ""


def test_a_run_past_its_limit_keeps_its_rows(command):
    done = command("run", *DECAY, "--stochastic", "--max-firings", "10", status=3)
    assert "limit of 10 firings" in done.err
    assert done.column("X")[-1] == 20


def test_a_plot_changes_no_row(command):
    plain = command("run", *DECAY, "--stochastic")
    assert command("run", *DECAY, "--stochastic", "--plot", "path.svg").out == plain.out
