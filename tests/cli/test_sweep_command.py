import csv
import json
import math
import resource
import signal
import subprocess
import time

import pytest

DECAY = ["sweep", "-e", "x' = -k*x; x(0) = 1; time 0 to 2"]
BLOW_UP = ["sweep", "-e", "x' = k*x^2; x(0) = 1; time 0 to 1"]
SMALL = [*BLOW_UP, "--vary", "k=0.1:1.5:9", "--points", "3"]


def records(text):
    return list(csv.DictReader(text.splitlines()))


def test_a_grid_gives_end_values(command):
    rows = records(command(*DECAY, "--vary", "k=0:1:5").out)
    assert list(rows[0]) == ["run", "k", "status", "t", "x"]
    assert [row["k"] for row in rows] == ["0", "0.25", "0.5", "0.75", "1"]
    for row in rows:
        assert row["status"] == "ok"
        assert float(row["x"]) == pytest.approx(math.exp(-2 * float(row["k"])), rel=1e-7)


def test_a_table_keeps_its_order_and_is_never_replaced(command, tmp_path):
    (tmp_path / "runs.csv").write_text("k,x(0)\n1,3\n0,2\n")
    table = json.loads(command(*DECAY, "--table", "runs.csv", "--json").out)
    assert [row[-1] for row in table["rows"]] == pytest.approx([3 * math.exp(-2), 2], rel=1e-7)
    command(*DECAY, "--table", "runs.csv", "-o", "runs.csv", status=2)


def test_failures_are_rows_and_are_counted(command):
    done = command(*BLOW_UP, "--vary", "k=0.5,2,4")
    rows = records(done.out)
    assert [row["status"][:7] for row in rows] == ["ok", "failed:", "failed:"]
    assert float(rows[2]["t"]) == pytest.approx(0.25, rel=1e-6)
    assert "2 of 3 runs failed" in done.err
    assert "k=2" in done.err
    assert len(records(command(*BLOW_UP, "--vary", "k=2,4", status=3).out)) == 2


def test_bands_of_a_latin_hypercube(command):
    words = ["--vary", "k=0:1", "--samples", "500", "--latin", "--quantiles", "0.1,0.5"]
    rows = command(*DECAY, *words).rows
    assert len(rows) == 201
    assert rows[-1]["runs"] == 500
    assert rows[-1]["x_q0.1"] == pytest.approx(math.exp(-2 * 0.9), rel=5e-3)


@pytest.mark.parametrize("count", [4, 11])
def test_shards_together_equal_the_whole(command, count):
    def rows(*words):
        return records(command(*DECAY, "--vary", "k=0:1:9", *words).out)

    assert [row for i in range(count) for row in rows("--shard", f"{i + 1}/{count}")] == rows()


def test_resume_completes_a_file_cut_anywhere(command, tmp_path):
    whole = command(*SMALL).out
    path = tmp_path / "out.csv"
    for size in [0, 5, whole.index("\n") + 1, *range(60, len(whole), 97), len(whole)]:
        path.write_text(whole[:size])
        assert "3 of 9 runs failed" in command(*SMALL, "-o", "out.csv", "--resume").err
        assert path.read_text() == whole
    assert [each.name for each in tmp_path.iterdir()] == ["out.csv"]


@pytest.mark.parametrize(
    "other",
    [
        [*SMALL, "--rtol", "1e-3"],
        [*SMALL, "--set", "x(0)=0.9"],
        [*SMALL, "--shard", "1/2"],
        [*SMALL, "--extremes"],
        [*BLOW_UP, "--vary", "k=0.1:1.6:9", "--points", "3"],
        [*DECAY, "--vary", "k=0.1:1.5:9", "--points", "3"],
    ],
)
def test_resume_refuses_another_sweep(command, tmp_path, other):
    command(*SMALL, "-o", "out.csv")
    before = (tmp_path / "out.csv").read_text()
    assert "different sweep" in command(*other, "-o", "out.csv", "--resume", status=2).err
    assert (tmp_path / "out.csv").read_text() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_resume_after_a_signal(program, command, tmp_path, ending):
    def words(late_rate):
        model = f"x'' = -x*(if k < 0.99 then 1 else {late_rate}); x(0) = k; x'(0) = 0"
        return ["sweep", "-e", model, "--to", "300", "--vary", "k=0.1:1:4000", "--threads", "1"]

    path = tmp_path / "out.csv"
    with subprocess.Popen([program, *words(2), "-o", path], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and (not path.exists() or path.stat().st_size < 200):
            time.sleep(0.001)
        process.send_signal(ending)
    assert process.returncode in (130, -signal.SIGKILL)

    # Only the fingerprint can tell, as the change affects none of the rows so far.
    command(*words(3), "-o", "out.csv", "--resume", status=2)
    command(*words(2), "-o", "out.csv", "--resume")
    assert path.read_text() == command(*words(2)).out


@pytest.mark.parametrize("replaces", [False, True])
def test_resume_after_a_full_disk(command, tmp_path, replaces):
    words = [*DECAY, "--vary", "k=0:1:500"]
    path = tmp_path / "out.csv"
    if replaces:
        path.write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    command(*words, "-o", "out.csv", status=1, preexec_fn=limit)
    assert path.read_text().startswith("old" if replaces else "run,")
    command(*words, "-o", "out.csv", "--resume")
    assert [file.read_text() for file in tmp_path.iterdir()] == [command(*words).out]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "something to vary"),
        (["--vary", "k=0:1"], "--samples"),
        (["--vary", "k=0:1:0.1"], "counts the values"),
        (["--vary", "k=1", "--vary", "x0=1"], "x0"),
        (["--vary", "k=1", "--set", "k=2"], "both set and varied"),
        (["--vary", "k=1", "--shard", "0/4"], "from 1 to N"),
        (["--vary", "k=1", "--quantiles", "0.5", "--shard", "1/2"], "all runs at once"),
        (["--vary", "k=1", "--plot", "--against", "j"], "does not vary"),
    ],
)
def test_bad_usage_leaves_the_old_file(command, tmp_path, words, message):
    (tmp_path / "out.csv").write_text("old")
    assert message in command(*DECAY, *words, "-o", "out.csv", status=2).err
    assert (tmp_path / "out.csv").read_text() == "old"


def test_stats_count_runs_and_failures(command):
    stats = json.loads(command(*SMALL, "--stats").err.splitlines()[-1])
    assert (stats["runs"], stats["failed"]) == (9, 3)
