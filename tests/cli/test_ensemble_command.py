"""Many random paths, from `run` and from `sweep`."""

import math
import statistics
import xml.etree.ElementTree as ET

import pytest

ARRIVALS = ["-e", "reaction 0 -> X: k; reaction X -> 0: 1; X(0) = 0; k = 10; time 0 to 2"]
NOISY = "noise w; x' = w; x(0) = 0; time 0 to 1"
RUN = ["run", *ARRIVALS, "--stochastic"]
SWEEP = ["sweep", *ARRIVALS, "--stochastic"]


def lines(outcome):
    return outcome.out.splitlines()


def test_any_run_can_be_repeated_alone(command):
    rows = lines(command(*RUN, "--runs", "3", "--seed", "9"))
    assert rows[0] == "run,t,X"
    for run, words in [(0, []), (2, ["--run-number", "2"])]:
        alone = lines(command(*RUN, "--seed", "9", *words))
        assert [row for row in rows if row.startswith(f"{run},")] == [
            f"{run},{row}" for row in alone[1:]
        ]


def test_a_summary_is_that_of_the_rows_on_any_threads(command):
    words = [*RUN, "--runs", "500", "--at", "1"]
    counts = command(*words).column("X")
    summary = command(*words, "--summary", "--threads", "1")
    assert summary.rows == [
        {
            "t": 1,
            "X_mean": statistics.mean(counts),
            "X_sd": pytest.approx(statistics.stdev(counts), rel=1e-14),
        }
    ]
    assert command(*words, "--summary", "--threads", "5").out == summary.out
    assert command(*words, "--quantiles", "0.5").column("X_q0.5") == [statistics.median(counts)]


def test_shards_join_to_the_whole(command, tmp_path):
    (tmp_path / "sites.csv").write_text("site,k\nnorth,1\nsouth,5\neast,9\n")
    points = [*SWEEP, "--table", "sites.csv", "--runs", "7", "--summary", "--quantiles", "0.5"]
    for words in ([*RUN, "--runs", "7", "--points", "2"], points):
        first, second = (lines(command(*words, "--shard", f"{i}/2")) for i in (1, 2))
        assert first + second[1:] == lines(command(*words))
    assert first[0] == "k,site,t,runs,X_mean,X_sd,X_q0.5"
    assert second[-1].startswith("9,east,2,7,")


def test_the_summaries_of_shards_say_how_many_runs_they_hold(command):
    words = [*RUN, "--runs", "101", "--at", "2", "--summary"]
    parts = [command(*words, "--shard", f"{i}/2").rows[0] for i in (1, 2)]
    total = sum(part["runs"] * part["X_mean"] for part in parts)
    assert total / 101 == pytest.approx(command(*words).rows[0]["X_mean"], rel=1e-14)


@pytest.mark.parametrize(
    ("more", "kept"), [([], "out.csv"), (["--summary"], "out.csv.unfinished.runs.csv")]
)
def test_resuming_gives_the_same_file_and_remembers_failures(command, tmp_path, more, kept):
    words = [*RUN, "--runs", "40", "--points", "3", "--max-firings", "35"]
    rows = command(*words, status=3).out
    whole = command(*words, *more, status=3)
    (tmp_path / kept).write_text(rows[: 3 * len(rows) // 4])
    resumed = command(*words, *more, "-o", "out.csv", "--resume", status=3)
    assert (tmp_path / "out.csv").read_text() == whole.out
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]
    assert resumed.err.splitlines()[-1] == whole.err.splitlines()[-1]
    unverified, rest = resumed.err.split("\n", 1)
    assert "only a few runs" in unverified
    assert rest.split("The first")[0] == whole.err.split("The first")[0]


def test_a_file_of_another_seed_is_not_resumed(command):
    words = [*RUN, "--runs", "9", "-o", "out.csv", "--resume"]
    command(*words)
    assert "different sweep" in command(*words, "--seed", "1", status=2).err


def test_a_failed_run_keeps_its_rows_and_fails_the_command(command):
    words = [*RUN, "--runs", "20", "--at", "0,2", "--max-firings", "30"]
    outcome = command(*words, status=3)
    failed = [row for row in outcome.rows if math.isnan(row["X"])]
    assert len(outcome.rows) == 40 and 0 < len(failed) < 20
    assert f"{len(failed)} of 20 runs failed" in outcome.err
    assert f"--run-number {failed[0]['run']:.0f} " in outcome.err
    assert command(*words, "--summary", status=3).column("runs") == [20, 20 - len(failed)]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (RUN, "Quantiles 0.05, 0.25, 0.5, 0.75, 0.95 of 30 runs"),
        ([*RUN, "--summary"], "Mean and standard deviation of 30 runs"),
        ([*RUN, "--summary", "--shard", "1/2"], "Mean and standard deviation of 15 runs"),
        ([*SWEEP, "--vary", "k=1,5", "--quantiles", "0.1,0.9"], "k=5"),
        ([*SWEEP, "--vary", "k=1,5", "--vary", "X(0)=0,9", "--summary"], "X_mean"),
    ],
)
def test_pictures_say_what_they_show(command, tmp_path, words, text):
    command(*words, "--runs", "30", "--plot", "fan.svg")
    assert text in ET.parse(tmp_path / "fan.svg").getroot().itertext()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["run", *ARRIVALS, "--runs", "5"], "--runs needs randomness"),
        (["sweep", "-e", NOISY, "--runs", "5", "--extremes"], "no exact extremes"),
        ([*RUN, "--summary"], "add --runs N"),
        ([*RUN, "--runs", "0"], "from 1"),
        ([*RUN, "--runs", "5", "--verify"], "--verify is for one run"),
        ([*RUN, "--runs", "5", "--quantiles", "0.5", "--shard", "1/2"], "all runs at once"),
        ([*RUN, "--seed", "-1"], "whole number"),
    ],
)
def test_bad_usage(command, words, message):
    assert message in command(*words, status=2).err
