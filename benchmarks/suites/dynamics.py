"""Whole bifurcation diagrams, from the model's text, with no tuning."""

from functools import partial

import odewire
from harness.command import time_and_memory
from harness.paths import BENCHMARKS, ROOT
from harness.report import Report, duration, number, table
from harness.timing import ODEWIRE, least_seconds

# Each has two variables: its text, and the input with its range.
PLANAR = {
    "Stirred tank": ((ROOT / "examples/reactor.odw").read_text(), "Tc", 290, 315),
    "Brusselator": ("x' = 1.5 - (b + 1)*x + x^2*y; y' = b*x - x^2*y", "b", 1, 6),
    "Rosenzweig-MacArthur": (
        "x' = x*(1 - x/K) - x*y/(1 + x); y' = 0.5*x*y/(1 + x) - 0.2*y",
        "K",
        0.1,
        8,
    ),
    "Morris-Lecar": (
        "V' = (I - 2*(V + 60) - 8*w*(V + 84) - 2*(1 + tanh((V + 1.2)/18))*(V - 120))/20\n"
        "w' = 0.067*((1 + tanh((V - 12)/17.4))/2 - w)*cosh((V - 12)/34.8); V(0) = -60",
        "I",
        -30,
        150,
    ),
    "FitzHugh-Nagumo": ("v' = v - v^3/3 - w + I; w' = 0.08*(v + 0.7 - 0.8*w)", "I", 0, 2),
    "Van der Pol, to a stiff one": ("x'' = mu*(1 - x^2)*x' - x", "mu", 0.1, 1000),
    "Oregonator, with two canard explosions": (
        "x' = (x*(1 - x) + f*z*(0.0008 - x)/(0.0008 + x))/0.04; z' = x - z",
        "f",
        0.1,
        3,
    ),
}
MESHES = (1_000, 10_000)


def _diagram(text: str, name: str, low: float, high: float) -> odewire.Bifurcation:
    return odewire.Model(text).bifurcation({name: (low, high)})


def bifurcation() -> Report:
    rows = []
    for name, problem in PLANAR.items():
        seconds, diagram = least_seconds(partial(_diagram, *problem), 1)
        cycles = sum(branch.at.size for branch in diagram.branches if branch.cycles)
        rows.append([name, str(len(diagram.special)), str(cycles), duration(seconds)])
    model = BENCHMARKS / "models/bratu.odw"
    costs = time_and_memory(
        [[ODEWIRE, "bifurcation", model, f"--set=N={n}", "--vary=heat=0:4"] for n in MESHES]
    )
    meshes = ([f"{n:,}", duration(s), number(mb)] for n, (s, mb) in zip(MESHES, costs, strict=True))
    return Report(
        [
            table(["Model", "Special points", "Cycles", "Time"], rows),
            table(["Points in Bratu's problem", "Whole command", "MB"], meshes),
        ],
    )
