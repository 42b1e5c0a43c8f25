"""What might differ between systems. scripts/test-windows also runs these under Wine."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DECAY = ["-e", "x' = -k*x; x(0) = 1; time 0 to 2"]
on_windows = pytest.mark.skipif(
    "windows" not in os.environ.get("ODEWIRE_PROGRAM", ""), reason="needs the Windows build"
)


@pytest.mark.parametrize("name", ["hires", "pleiades"])
def test_rates_run_as_machine_code(command, name):
    done = command("run", ROOT / f"tests/cases/classic/{name}.odw", "--stats")
    assert json.loads(done.err)["backend"] in ("x86-64", "aarch64")


def test_paths_and_arguments_may_have_any_letters(command, tmp_path):
    folder = tmp_path / "Größe 振動 🌊"
    folder.mkdir()
    (folder / "данные.csv").write_text("t,y\n0,1\n9,1\n")
    (folder / "модель.odw").write_text('table d = "данные.csv"; θ\' = ω*d.y(t); θ(0) = 0')
    words = ["--set", "ω=3", "--at", "2"]
    for _ in ("creates", "replaces"):
        command("run", f"{folder.name}/модель.odw", *words, "-o", f"{folder.name}/結果.csv")
        assert (folder / "結果.csv").read_text().startswith("t,θ\n2,")
    shown = command("show", f"{folder.name}/модель.odw", *words[:2]).out
    assert command("run", "-", *words, input=shown).column("θ") == [pytest.approx(6)]
    assert "'нет.odw'" in command("run", "нет.odw", status=2).err

    sweep = ["sweep", f"{folder.name}/модель.odw", "--vary", "ω=1:2:40", "--to", "2"]
    whole = command(*sweep).out
    (folder / "掃引.csv").write_text(whole[: len(whole) // 2])
    command(*sweep, "-o", f"{folder.name}/掃引.csv", "--resume")
    assert (folder / "掃引.csv").read_text() == whole


def test_lines_end_alike_everywhere(program):
    words = [program, "run", "-", "--at=0", "--stats"]
    done = subprocess.run(words, input=b"x' = 1\r\nx(0) = 2\r\n", capture_output=True)
    assert done.stdout == b"t,x\n0,2\n"
    assert b"\r" not in done.stderr


def test_an_index_has_more_than_32_bits(command):
    model = "for i in 5000000001..5000000002; x[i]' = i - 5000000000; x[i](0) = 0; end"
    assert command("run", "-e", model, "--at", "1").rows == [
        pytest.approx({"t": 1, "x[5000000001]": 1, "x[5000000002]": 2})
    ]


def test_lanes_and_threads_give_the_bits_of_lone_runs(command):
    model = ["-e", "x'' = -k*sin(x) - tanh(x')/9 + erf(x)/gamma(k); x(0) = 1; x'(0) = 0", "--to=50"]
    lines = command("sweep", *model, "--vary", "k=1:4:193", "--threads", "3").out.splitlines()
    for line in lines[1::48]:
        _, k, _, row = line.split(",", 3)
        assert command("run", *model, "--set", f"k={k}", "--at=50").out.splitlines()[1] == row


def test_two_sweeps_cannot_share_a_file(program, command, tmp_path):
    words = ["sweep", *DECAY, "--vary", "k=0:1:100000000", "--threads", "1", "-o", "a.csv"]
    with subprocess.Popen([program, *words], cwd=tmp_path) as first:
        try:
            while first.poll() is None and not (tmp_path / "a.csv.unfinished").exists():
                time.sleep(0.005)
            assert "another sweep" in command(*words, status=2).err
        finally:
            first.kill()


@on_windows
def test_another_case_names_the_same_file(command, tmp_path):
    (tmp_path / "m.txt").write_text("x' = 1; x(0) = 0")
    command("run", "m.txt", "--to", "1", "-o", ".\\M.TXT", status=2)
    assert (tmp_path / "m.txt").read_text() == "x' = 1; x(0) = 0"


@on_windows
def test_nul_is_a_device(command, tmp_path):
    command("run", *DECAY, "--set", "k=1", "-o", "NUL")
    command("sweep", *DECAY, "--vary", "k=1,2", "-o", "NUL")
    assert list(tmp_path.iterdir()) == []


@on_windows
def test_a_build_without_sbml_says_so(command):
    assert "without libSBML" in command("run", "-", input="<sbml/>", status=1).err
