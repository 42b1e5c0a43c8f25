#!/usr/bin/env python3
"""Runs the stochastic cases of the SBML Test Suite through the odewire command.

The folder holds their `test-suite.tar.xz`. A column misses at a time if its mean or its deviation
is outside the range that the case's settings allow (Evans, Gillespie and Wilkinson, 2008). Chance
makes neighbouring times miss together, and a bias fails on every seed. So a case passes if, for one
of three seeds, no column has more than one miss.
"""

import argparse
import math
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from check_sbml import read_csv, split_list

SEEDS = (1, 2, 3)
RUNS = 10_000
# These two have a hundred times the molecules, and so the firings, of their like.
FEWER_RUNS = {"00005": 1000, "00023": 1000}
TIMEOUT_SECONDS = 300


@dataclass
class Case:
    name: str
    model: Path
    duration: float
    points: int
    variables: list[str]
    limits: tuple[float, float]  # On the scores of a mean and of a deviation.
    expected: dict[str, list[float]]


def read_case(folder: Path) -> Case:
    lines = (folder / f"{folder.name}-settings.txt").read_text().splitlines()
    settings = {key: value.strip() for key, _, value in (x.partition(":") for x in lines)}
    mean, deviation = (float(split_list(settings[k])[1][:-1]) for k in ("meanRange", "sdRange"))
    header, columns = read_csv((folder / f"{folder.name}-results.csv").read_text())
    return Case(
        name=folder.name,
        model=max(folder.glob("*.xml")),
        duration=float(settings["duration"]),
        points=int(settings["steps"]) + 1,
        variables=split_list(settings["variables"]),
        limits=(mean, deviation),
        expected=dict(zip(map(str.strip, header), columns, strict=True)),
    )


@contextmanager
def unpacked_cases(folder: Path) -> Iterator[list[Case]]:
    with tempfile.TemporaryDirectory() as scratch:
        with tarfile.open(folder / "test-suite.tar.xz") as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(scratch)
        yield [read_case(path.parent) for path in sorted(Path(scratch).rglob("*-settings.txt"))]


def misses(case: Case, got: dict[str, list[float]], runs: int) -> dict[str, int]:
    counts = {}
    for name in case.variables:
        means = deviations = 0
        wanted = case.expected[f"{name}-mean"], case.expected[f"{name}-sd"]
        for mu, sigma, m, s in zip(*wanted, got[f"{name}_mean"], got[f"{name}_sd"], strict=True):
            if sigma == 0:
                means, deviations = means + (m != mu), deviations + (s != 0)
            else:
                means += not abs(math.sqrt(runs) * (m - mu) / sigma) < case.limits[0]
                deviations += not abs(math.sqrt(runs / 2) * ((s / sigma) ** 2 - 1)) < case.limits[1]
        counts |= {f"{name}_mean": means, f"{name}_sd": deviations}
    return counts


def fault(command: str, case: Case) -> str | None:
    runs = FEWER_RUNS.get(case.name, RUNS)
    arguments = [command, "run", str(case.model), "--stochastic", f"--runs={runs}", "--summary"]
    arguments += [f"--to={case.duration}", f"--points={case.points}"]
    arguments += ["--columns", ",".join(case.variables)]
    found = []
    for seed in SEEDS:
        run = subprocess.run(
            [*arguments, f"--seed={seed}"], capture_output=True, text=True, timeout=TIMEOUT_SECONDS
        )
        if run.returncode != 0:
            return f"exit status {run.returncode}: {run.stderr.strip()}"
        counts = misses(case, dict(zip(*read_csv(run.stdout), strict=True)), runs)
        worst = max(counts, key=counts.__getitem__)
        if counts[worst] <= 1:
            return None
        found.append(f"{worst} misses {counts[worst]} times with seed {seed}")
    return "; ".join(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("only", nargs="*", help="the names of the cases to run")
    parser.add_argument("--command", default="build/release/odewire")
    args = parser.parse_intermixed_args()
    with unpacked_cases(args.folder) as every:
        cases = [case for case in every if not args.only or case.name in args.only]
        passed = 0
        for case in cases:
            if message := fault(args.command, case):
                print(f"FAIL {case.name}: {message}", flush=True)
            passed += message is None
    print(f"Stochastic SBML cases: {passed} of {len(cases)} pass")
    return 0 if cases and passed == len(cases) else 1


if __name__ == "__main__":
    sys.exit(main())
