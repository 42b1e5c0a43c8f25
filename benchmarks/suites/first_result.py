"""From a model's text to its first result."""

import sys
from functools import partial

import numpy as np

from harness import native, taylor
from harness.paths import BENCHMARKS, CLASSIC, ROOT
from harness.problem import published
from harness.report import Figure, Report, duration, number, table
from harness.timing import ODEWIRE, least_seconds, output_of, peak_megabytes
from suites.classic import NON_STIFF, STIFF

RTOL = 1e-8
COMMANDS = {
    "`odewire run`": (ODEWIRE, "run", ROOT / "examples/spring-mass.odw"),
    "A SciPy script": (sys.executable, BENCHMARKS / "models/spring_mass.py"),
}


def _within_a_process(name: str) -> list[str]:
    problem = published(CLASSIC, name)
    ours = native.odewire(problem)
    return [
        name,
        duration(native.first_result_seconds(problem, RTOL)),
        duration(min(ours.solve(RTOL)[1] for _ in range(10))),
        duration(native.c_compiler_seconds(problem)),
        duration(taylor.compiler_seconds(problem, RTOL)) if name in NON_STIFF else "",
    ]


def first_result() -> Report:
    seconds, megabytes, results = [], [], []
    for command in COMMANDS.values():
        megabytes.append(peak_megabytes(*command))  # This warms the disk's cache too.
        least, output = least_seconds(partial(output_of, *command), 2)
        seconds.append(least)
        results.append(np.loadtxt(output.splitlines(), delimiter=",", skiprows=1))
    np.testing.assert_allclose(results[0], results[1], atol=1e-6)

    processes = zip(COMMANDS, map(duration, seconds), map(number, megabytes), strict=True)
    header = ["Problem", "Load and first solve", "Repeated solve", "C compiler", "heyoka's LLVM"]
    work = "Spring and mass, the whole process"
    return Report(
        [
            table(["Whole process", "Time", "Peak memory, MB"], processes),
            table(header, map(_within_a_process, STIFF + NON_STIFF)),
        ],
        [Figure(work, "a SciPy script", seconds[1] / seconds[0])],
    )
