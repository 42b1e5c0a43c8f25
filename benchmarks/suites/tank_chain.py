"""One script, a chain of mixing tanks, under `odewire.ported` and under psymple.

A time covers building, compiling and simulating, but not the imports.
"""

import importlib
import math
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from harness.report import Figure, Report, duration, power, table
from harness.timing import least_seconds

TANKS = 100
VOLUME = 10.0
FLOW = 20.0
T_END = 50


@dataclass
class Row:
    package: str
    seconds: float
    error: float  # The largest of any tank at the last row, relative to the largest amount.


def simulate_chain(build: ModuleType, tanks: int) -> Any:
    """Brine starts in the first tank, and fresh water washes it down the chain."""
    vessels = [
        build.VariablePortedObject(
            name=f"tank{k}",
            input_ports=[("volume", VOLUME), ("inflow", 0)],
            assignments=[("salt", "inflow - flow*salt/volume")],
        )
        for k in range(tanks)
    ]
    pipes = [
        build.FunctionalPortedObject(
            name=f"pipe{k}",
            input_ports=[("volume", VOLUME)],
            assignments=[("load", "flow*salt/volume")],
        )
        for k in range(tanks - 1)
    ]
    wires: list[Any] = [("flow", [f"{part.name}.flow" for part in vessels + pipes])]
    for k in range(tanks - 1):
        wires += (f"tank{k}.salt", f"pipe{k}.salt"), (f"pipe{k}.load", f"tank{k + 1}.inflow")
    chain = build.CompositePortedObject(
        name="chain", children=vessels + pipes, input_ports=[("flow", FLOW)], directed_wires=wires
    )
    system = build.System(chain, compile=True)
    simulation = system.create_simulation(initial_values={"tank0.salt": 1})
    simulation.simulate(t_end=T_END)
    return simulation


def measure(package: str, tanks: int = TANKS) -> Row:
    """The amounts are the terms of a Poisson distribution."""
    build = importlib.import_module(f"{package}.build")
    least, simulation = least_seconds(lambda: simulate_chain(build, tanks), 0.5)
    mean = FLOW / VOLUME * simulation.time.time_series[-1]
    exact = [math.exp(k * math.log(mean) - mean - math.lgamma(k + 1)) for k in range(tanks)]
    got = [simulation.variables[f"tank{k}.salt"].time_series[-1] for k in range(tanks)]
    error = max(abs(a - b) for a, b in zip(got, exact, strict=True)) / max(exact)
    return Row(package, least, error)


def ported() -> Report:
    ours, theirs = measure("odewire.ported"), measure("psymple")
    rows = ([row.package, duration(row.seconds), power(row.error)] for row in (ours, theirs))
    return Report(
        [table(["Package", "Time", "Error"], rows)],
        [Figure(f"A chain of {TANKS} tanks", "psymple", theirs.seconds / ours.seconds)],
    )
