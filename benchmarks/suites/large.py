"""Thousands of variables and more: odewire's whole command, beside CVODE's solve alone."""

from pathlib import Path

from harness.command import compare, time_and_memory, unpublished
from harness.paths import ROOT
from harness.problem import published
from harness.report import Report, duration, growth, memory, number, speed_up, table
from harness.timing import ODEWIRE

RODS = (10_000, 100_000)


def bcr(folder: Path) -> Report:
    times, gain, megabytes = compare(published(folder, "bcr", as_tapes=False), 1e-3)
    work = "BCR, 1,122 species, the whole command"
    return Report(
        [times],
        [
            speed_up(work, "CVODE's solve with KLU", gain, 10, headline=True),
            memory("Its memory", megabytes, 300),
        ],
    )


def large() -> Report:
    times, gain, _ = compare(unpublished("brusselator", 1e-10), 1e-4)
    model = ROOT / "examples/heat-rod.odw"
    small, big = time_and_memory(
        [(ODEWIRE, "run", model, f"--set=N={size}", "--columns=total") for size in RODS]
    )
    rows = [
        [f"{size:,}", duration(seconds), number(megabytes)]
        for size, (seconds, megabytes) in zip(RODS, (small, big), strict=True)
    ]
    return Report(
        [times, table(["Heat rod, variables", "Whole command", "MB"], rows)],
        [
            speed_up("Brusselator, 8,192 variables", "CVODE's solve with KLU", gain, 1),
            growth("Heat rod, 100,000 variables", "10,000 variables", small, big),
            memory("Its memory", big[1], 1000),
        ],
    )
