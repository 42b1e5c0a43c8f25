"""Sweeps that a release left unfinished can be completed."""

import csv
import shutil
from pathlib import Path

import pytest
from pytest import approx
from released_sweeps import SWEEPS

HERE = Path(__file__).parent


def lay_out(name, folder):
    for source in (HERE / "inputs", HERE / "0.1.0" / name):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    return folder / ("out.csv.unfinished.csv" if name == "replacing" else "out.csv")


def change_first_result(path, column, change):
    header, first, *rest = path.read_text().split("\n")
    cells = first.split(",")
    place = header.split(",").index(column)
    cells[place] = repr(float(cells[place]) + change)
    path.write_text("\n".join([header, ",".join(cells), *rest]))


@pytest.mark.parametrize("name", SWEEPS)
def test_a_released_sweep_is_completed(command, tmp_path, name):
    case = SWEEPS[name]
    *whole_lines, _ = lay_out(name, tmp_path).read_text().split("\n")
    last_run = whole_lines[-1].split(",")[0]
    kept = [line for line in whole_lines if line.split(",")[0] != last_run]
    assert len(kept) > 2

    assert "other results" not in command(*case.words, "--resume").err
    assert [path.name for path in tmp_path.glob("out.*")] == ["out.csv"]
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[: len(kept)] == kept
    rows = [
        {column: float(cell) for column, cell in row.items() if column != "status"}
        for row in csv.DictReader(lines)
    ]
    places = [(row["run"], row["t"]) for row in rows]
    assert places == sorted(set(places))
    assert {run for run, _ in places} == set(case.runs)
    for row in rows:
        expected = case.columns(row)
        found = {column: row[column] for column in expected}
        assert found == approx(expected, rel=case.tolerance, abs=case.tolerance, nan_ok=True)


@pytest.mark.parametrize("change", [["--rtol", "1e-9"], ["-e", "at 5: x = 0"], ["--seed", "8"]])
def test_a_released_sweep_still_tells_another_from_itself(command, tmp_path, change):
    path = lay_out("random", tmp_path)
    before = path.read_text()
    assert "different sweep" in command(*SWEEPS["random"].words, *change, "--resume", status=2).err
    assert path.read_text() == before


@pytest.mark.parametrize("marked", [True, False])
@pytest.mark.parametrize("change", [1e-7, 1e-2])
def test_only_a_difference_beyond_the_tolerance_counts(command, tmp_path, marked, change):
    change_first_result(lay_out("events", tmp_path), "h", change)  # It falls from 1 to 0.
    if not marked:
        (tmp_path / "out.csv.unfinished").unlink()
    differs = change == 1e-2
    done = command(*SWEEPS["events"].words, "--resume", status=2 if differs and not marked else 0)
    assert ("run 0 now has other results" in done.err) == differs
