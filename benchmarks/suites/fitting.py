"""Likelihoods, gradients and fits of published PEtab problems, beside AMICI and pyPESTO."""

import json
import math
import os
import subprocess
from pathlib import Path
from typing import Any

from harness.paths import BENCHMARKS, WORK
from harness.report import Figure, Report, duration, geometric_mean, number, ratio, table
from harness.timing import ODEWIRE, output_of, peak_megabytes

PROBLEMS = ["Boehm_JProteomeRes2014", "Fujita_SciSignal2010", "Zheng_PNAS2012"]
PEERS = ["amici==1.2.0", "petab==0.10.0", "pypesto==0.8.0", "fides==0.8.2"]
TARGET = 1e-3
STARTS = 20


def _peer_python() -> Path:
    prefix = WORK / "amici"
    python, done = prefix / "bin/python", prefix / "peers.txt"
    if not done.exists() or done.read_text() != " ".join(PEERS):
        create = ["micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge"]
        output_of(*create, "--prefix", prefix, "python=3.12", "pip")
        output_of(python, "-m", "pip", "install", "--quiet", *PEERS)
        done.write_text(" ".join(PEERS))
    return python


def _error(answer: dict[str, Any], reference: dict[str, Any]) -> float:
    slopes = reference["gradient"].items()
    errors = [abs(answer["gradient"][name] - slope) / (1 + abs(slope)) for name, slope in slopes]
    return max(abs(answer["nllh"] - reference["nllh"]), *errors)


def _command(path: Path, *options: str) -> tuple[float, dict[str, Any], str]:
    """The processor time of the whole process, its answer and its standard error."""
    words = [ODEWIRE, "fit", path, "--json", "--threads=1", *options]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        answer, errors = json.load(run.stdout), run.stderr.read()
        usage = os.wait4(run.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, answer, errors


def _gradient_seconds(path: Path, reference: dict[str, Any]) -> float:
    least = math.inf
    for digits in range(5, 11):
        _, answer, errors = _command(path, "--evaluate", "--repeat=40", f"--rtol=1e-{digits}")
        if _error(answer, reference) <= TARGET:
            least = min(least, json.loads(errors.splitlines()[-1])["solve_seconds"])
    return least


def _fits(path: Path, theirs: dict[str, Any]) -> tuple[str, float]:
    seconds, ours, _ = _command(path)
    assert ours["nllh"] < theirs["nllh"] + 1e-3
    rows = [
        ["odewire", duration(seconds), f"{ours['nllh']:.3f}"],
        ["pyPESTO with Fides", duration(theirs["seconds"]), f"{theirs['nllh']:.3f}"],
    ]
    rows[0].append(f"{ours['starts_agreeing']} of {ours['starts']}, of which one is nominal")
    rows[1].append(f"{theirs['agreeing']} of {STARTS}")
    header = ["Fit of Boehm", "Time", "nllh", "Starts that reach it"]
    return table(header, rows), theirs["seconds"] / seconds


def fitting(folder: Path) -> Report:
    references = json.loads((folder / "reference.json").read_text())
    rows, gains, first_gains = [], [], []
    for name in PROBLEMS:
        key = f"benchmarks/{name}/{name}.yaml"
        path, reference, starts = folder / key, references[key], STARTS * (name == PROBLEMS[0])
        script = BENCHMARKS / "harness/amici_peer.py"
        peer = json.loads(output_of(_peer_python(), "-P", script, path, str(starts)))
        accurate = [run for run in peer["gradients"] if _error(run, reference) <= TARGET]
        theirs = min(accurate, key=lambda run: run["seconds"])
        seconds = _gradient_seconds(path, reference)
        first = min(_command(path, "--evaluate")[0] for _ in range(5))
        gains.append(theirs["seconds"] / seconds)
        first_gains.append(peer["first_seconds"] / first)
        row = [name.partition("_")[0], duration(seconds)]
        row += [f"{duration(theirs['seconds'])} ({theirs['way']})", ratio(gains[-1])]
        rows.append(
            [*row, duration(first), duration(peer["first_seconds"]), ratio(first_gains[-1])]
        )
        if starts:
            fits, fit_gain = _fits(path, peer["fit"])
    header = ["Problem", "Gradient", "AMICI", "Ratio", "File to first gradient", "AMICI", "Ratio"]
    megabytes = max(
        peak_megabytes(ODEWIRE, "fit", folder / key, "--evaluate") for key in references
    )
    largest = f"A gradient of any of {len(references)} PEtab problems takes at most "
    largest += f"{number(megabytes)} MB of memory."
    work = "Three PEtab problems, likelihood and gradient"
    return Report(
        [table(header, rows), fits, largest],
        [
            Figure(work, "AMICI", geometric_mean(gains), headline=True),
            Figure("Their files to a first gradient", "AMICI", geometric_mean(first_gains)),
            Figure("A fit of Boehm", f"pyPESTO's {STARTS} starts", fit_gain),
        ],
        dict(peer.split("==") for peer in PEERS),
    )
