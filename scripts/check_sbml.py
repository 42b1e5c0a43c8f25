#!/usr/bin/env python3
"""Runs the SBML Test Suite and the BioModels time courses through the odewire command.

The folder holds `test-suite.tar.xz` and `biomodels/`, each with an `index.tsv`, and `faults/` with
a `reference.json`. A case passes only if it gives the expected numbers.
"""

import argparse
import csv
import json
import math
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BIOMODELS_TOLERANCE = 1e-4
TIMEOUT_SECONDS = 120

Columns = list[list[float]]


@dataclass
class Case:
    group: str
    name: str
    model: Path
    options: list[str]
    names: list[str]
    expected: Columns
    absolute: list[float]  # For each column.
    relative: float = 0


def read_csv(text: str) -> tuple[list[str], Columns]:
    header, *rows = (row for row in csv.reader(text.splitlines()) if row)
    return header, [[float(row[i]) for row in rows] for i in range(len(header))]


def read_index(folder: Path, only: list[str]) -> Iterator[dict[str, str]]:
    for row in csv.DictReader((folder / "index.tsv").read_text().splitlines(), delimiter="\t"):
        if not only or any(part in row["file"] + row.get("tags", "") for part in only):
            yield row


def split_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def suite_cases(folder: Path, only: list[str]) -> Iterator[Case]:
    for row in read_index(folder, only):
        name = row["case"]
        lines = (folder / name / f"{name}-settings.txt").read_text().splitlines()
        settings = {key: value.strip() for key, _, value in (x.partition(":") for x in lines)}
        concentrations = split_list(settings["concentration"])
        names = [f"[{v}]" if v in concentrations else v for v in split_list(settings["variables"])]
        start = float(settings["start"])
        end = start + float(settings["duration"])
        yield Case(
            group="SBML Test Suite",
            name=name,
            model=folder / name / row["file"],
            options=[f"--from={start}", f"--to={end}", f"--points={int(settings['steps']) + 1}"],
            names=names,
            expected=read_csv((folder / name / f"{name}-results.csv").read_text())[1][1:],
            absolute=[float(settings["absolute"])] * len(names),
            relative=float(settings["relative"]),
        )


def biomodels_cases(folder: Path, only: list[str]) -> Iterator[Case]:
    for row in read_index(folder, only):
        model = folder / row["file"]
        reference = folder / "reference" / f"{model.stem}.csv"
        header, (times, *expected) = read_csv(reference.read_text())
        sizes = [max(map(abs, column)) for column in expected]
        yield Case(
            group="BioModels",
            name=model.stem,
            model=model,
            options=["--at", ",".join(map(repr, times))],
            names=[f"[{name}]" for name in header[1:]],
            expected=expected,
            absolute=[BIOMODELS_TOLERANCE * (size + 1e-9 * max(sizes)) for size in sizes],
        )


def fault_cases(folder: Path, only: list[str]) -> Iterator[Case]:
    """Published models with a birth from zero or a Hill function of time that is hard to solve."""
    for name, reference in json.loads((folder / "reference.json").read_text()).items():
        expected = list(reference["values"].values())
        sizes = [max(map(abs, column)) for column in expected]
        for rtol in ("1e-8", "1e-10") if not only or any(part in name for part in only) else ():
            yield Case(
                group="Hard BioModels",
                name=f"{name} at rtol {rtol}",
                model=folder / name,
                options=["--at", ",".join(map(repr, reference["times"])), "--rtol", rtol],
                names=list(reference["values"]),
                expected=expected,
                absolute=[BIOMODELS_TOLERANCE * (size + 1e-9 * max(sizes)) for size in sizes],
            )


def agrees(got: float, expected: float, absolute: float, relative: float) -> bool:
    if math.isfinite(expected):
        return abs(got - expected) <= absolute + relative * abs(expected)
    return got == expected or (math.isnan(got) and math.isnan(expected))


def first_difference(case: Case, output: str) -> str | None:
    _, (times, *columns) = read_csv(output)
    if len(times) != len(case.expected[0]):
        return f"{len(times)} rows, not {len(case.expected[0])}"
    for name, column, expected, absolute in zip(
        case.names, columns, case.expected, case.absolute, strict=True
    ):
        for time, got, wanted in zip(times, column, expected, strict=True):
            if not agrees(got, wanted, absolute, case.relative):
                return f"{name} at time {time} is {got}, not {wanted}"
    return None


def fault(command: str, case: Case) -> str | None:
    """What is wrong with a run of the case, if anything."""
    arguments = [command, "run", str(case.model), *case.options, "--columns", ",".join(case.names)]
    try:
        run = subprocess.run(arguments, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no result in {TIMEOUT_SECONDS} s"
    if run.returncode == 0:
        return first_difference(case, run.stdout)
    return f"exit status {run.returncode}: {run.stderr.strip()}"


def check(command: str, cases: Iterable[Case], jobs: int) -> bool:
    passed: Counter[str] = Counter()
    total: Counter[str] = Counter()
    with ThreadPoolExecutor(jobs) as pool:
        for case, message in pool.map(lambda case: (case, fault(command, case)), cases):
            total[case.group] += 1
            if message is None:
                passed[case.group] += 1
            else:
                print(f"FAIL {case.name}: {message}", flush=True)
    for group, count in total.items():
        print(f"{group}: {passed[group]} of {count} pass")
    return bool(total) and passed == total


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("only", nargs="*", help="parts of the names or tags of the cases to run")
    parser.add_argument("--command", default="build/release/odewire")
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(args.folder / "test-suite.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(scratch)
        cases = [
            *suite_cases(Path(scratch) / "suite", args.only),
            *biomodels_cases(args.folder / "biomodels", args.only),
            *fault_cases(args.folder / "faults", args.only),
        ]
        return 0 if check(args.command, cases, args.jobs) else 1


if __name__ == "__main__":
    sys.exit(main())
