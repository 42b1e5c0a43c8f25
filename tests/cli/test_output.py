"""Where rows go, and what is left when something goes wrong."""

import csv
import json
import math
import os
import pty
import resource
import signal
import subprocess
import time

import pytest

RAMP = ["run", "-e", "x' = 2; x(0) = 0"]
BLOW_UP = ["run", "-e", "x' = x^2; x(0) = 1", "--to", "2"]
OSCILLATOR = ["run", "-e", "x'' = -x; x(0) = 1; x'(0) = 0"]
ENDLESS = [*OSCILLATOR, "--to", "1e9"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_file_is_json_by_its_extension(command, tmp_path):
    assert command(*RAMP, "--at", "0,3", "-o", "a.json").out == ""
    written = json.loads((tmp_path / "a.json").read_text())
    assert written == {"columns": ["t", "x"], "rows": [[0, 0], [3, pytest.approx(6)]]}


def test_events_are_listed_with_the_state_after_them(command, tmp_path):
    command(*RAMP, "-e", "when x > 3: x = 0", "--to", "4", "--events", "events.csv")
    header, *rows = csv.reader((tmp_path / "events.csv").read_text().splitlines())
    assert header == ["t", "event", "x"]
    assert [float(row[0]) for row in rows] == pytest.approx([1.5, 3])
    assert [row[1:] for row in rows] == [["when x > 3", "0"]] * 2


def test_a_failed_run_keeps_its_rows(command, tmp_path):
    command(*BLOW_UP, "-o", "a.json", status=3)
    rows = json.loads((tmp_path / "a.json").read_text())["rows"]
    assert rows[50] == pytest.approx([0.5, 2])
    assert rows[-1][0] == pytest.approx(1, abs=1e-5)


def test_a_refused_run_leaves_the_old_file(command, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    command(*RAMP, "--to", "1", "--columns", "y", "-o", "a.csv", status=2)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_failed_write_leaves_the_old_file(command, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (tmp_path / "a.csv").write_text("old")
    done = command(*OSCILLATOR, "--to", "1", "-o", "a.csv", status=1, preexec_fn=limit_files)
    assert "a.csv" in done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("words", [[*RAMP, "--at", "1"], ["show", *RAMP[1:]], ["--help"]])
def test_a_full_disk_is_an_error(program, words):
    with open("/dev/full", "w") as full:
        done = subprocess.run([program, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_the_models_own_files_are_never_replaced(command, tmp_path):
    files = {"m.txt": 'table d = "d.csv"; x\' = d.y(t); x(0) = 0', "d.csv": "t,y\n0,1\n1,1\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    for name, text in files.items():
        command("run", "m.txt", "--to", "1", "-o", f"./{name}", status=2)
        assert (tmp_path / name).read_text() == text


def test_a_link_to_an_open_file_is_appended_to(program, tmp_path):
    log = tmp_path / "log"
    log.write_text("before\n")
    with log.open("a") as out:
        subprocess.run([program, *RAMP, "--at=0", "-o", "/dev/stdout"], stdout=out, check=True)
    assert log.read_text() == "before\nt,x\n0,0\n"


def test_a_closed_pipe_ends_the_run_quietly(program):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([program, *ENDLESS, "--every", "1"], **pipes) as process:
        assert process.stdout.readline() == b"t,x,x'\n"
        process.stdout.close()
        assert process.wait(60) == 0
        assert process.stderr.read() == b""


@pytest.mark.parametrize("words", [ENDLESS, [*OSCILLATOR, "--to", "1e-3", "--points", "1e12"]])
def test_ctrl_c_keeps_the_rows(program, tmp_path, words):
    with subprocess.Popen([program, *words, "-o", "a.csv"], cwd=tmp_path) as process:
        try:
            wait_until(lambda: any(path.stat().st_size for path in tmp_path.iterdir()))
            process.send_signal(signal.SIGINT)
            assert process.wait(5) == 130
        finally:
            process.kill()
    (written,) = tmp_path.iterdir()
    t, x, _ = map(float, written.read_text().splitlines()[-1].split(","))
    assert written.name == "a.csv"
    assert t > 0 and x == pytest.approx(math.cos(t), abs=1e-2)


def test_a_terminal_shows_progress(program):
    ours, theirs = pty.openpty()
    with subprocess.Popen([program, *ENDLESS], stdout=subprocess.DEVNULL, stderr=theirs) as process:
        os.close(theirs)
        try:
            assert b"%" in os.read(ours, 1000)
        finally:
            process.kill()
            os.close(ours)


def test_memory_does_not_grow_with_the_rows(program):
    words = [program, *OSCILLATOR, "--to", "10", "--points", "1e9"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        for _ in range(100):
            assert process.stdout.read(1 << 20)
        with open(f"/proc/{process.pid}/status") as status:
            (peak,) = [line for line in status if line.startswith("VmHWM")]
        process.kill()
    assert int(peak.split()[1]) < 30_000


def test_verify_reports_beside_the_same_rows(command):
    plain = command(*OSCILLATOR, "--to", "10")
    verified = command(*OSCILLATOR, "--to", "10", "--verify", "--stats")
    assert verified.out == plain.out
    assert "digits" in verified.err
    figures = json.loads(verified.err.splitlines()[-1])["verify"]
    assert figures["independent"]
    assert figures["columns"][0]["digits"] >= 6
