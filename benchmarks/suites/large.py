"""Thousands of variables and more: odewire's whole command, beside CVODE's solve alone."""

from pathlib import Path

from harness.command import compare, time_and_memory, unpublished
from harness.paths import ROOT
from harness.problem import published
from harness.report import Figure, Report, duration, number, table
from harness.timing import ODEWIRE

RODS = (10_000, 100_000)


def bcr(folder: Path) -> Report:
    times, gain = compare(published(folder, "bcr", as_tapes=False), 1e-3)
    work = "BCR, 1,122 species, the whole command"
    return Report([times], [Figure(work, "CVODE's solve with KLU", gain)])


def large() -> Report:
    times, gain = compare(unpublished("brusselator", 1e-10), 1e-4)
    model = ROOT / "examples/heat-rod.odw"
    costs = time_and_memory(
        [(ODEWIRE, "run", model, f"--set=N={size}", "--columns=total") for size in RODS]
    )
    rows = [
        [f"{size:,}", duration(seconds), number(megabytes)]
        for size, (seconds, megabytes) in zip(RODS, costs, strict=True)
    ]
    return Report(
        [times, table(["Heat rod, variables", "Whole command", "MB"], rows)],
        [Figure("Brusselator, 8,192 variables", "CVODE's solve with KLU", gain)],
    )
