"""Exact jump processes on one core, beside libRoadRunner and rebop. All are called from Python."""

import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rebop
import roadrunner

import odewire
from harness.paths import ROOT
from harness.report import Figure, Report, duration, geometric_mean, number, ratio, table
from harness.timing import least_seconds

sys.path.append(str(ROOT / "scripts"))
from check_stochastic_sbml import Case, unpacked_cases

FIRINGS_PER_TIMING = 300_000
POINTS = 101


class Network(NamedTuple):
    name: str
    reactions: list[tuple[float, list[str], list[str]]]
    start: dict[str, int]
    end: float
    runs: int


def _epidemic(people: int, runs: int) -> Network:
    reactions = [(0.1 / people, ["S", "I"], ["I", "I"]), (0.01, ["I"], ["R"])]
    start = {"S": people - people // 100, "I": people // 100, "R": 0}
    return Network(f"SIR, {people:,} people", reactions, start, 250, runs)


def _birth_and_death(count: int, runs: int) -> Network:
    reactions = [(0.1, ["X"], ["X", "X"]), (0.11, ["X"], [])]
    return Network(f"Birth and death, from {count:,}", reactions, {"X": count}, 50, runs)


def _random_network() -> Network:
    """Conversions and exchanges among 250 species, which keep the number of molecules."""
    rng = np.random.default_rng(1)
    names = [f"X{k}" for k in range(250)]
    reactions = []
    for k in range(500):
        a, b, c, d = (names[i] for i in rng.choice(len(names), 4, replace=False))
        reactions.append((rng.uniform(0.5, 2), [names[k % len(names)]], [a]))
        reactions.append((rng.uniform(0.5, 2) / 100, [a, b], [c, d]))
    return Network("1,000 reactions", reactions, dict.fromkeys(names, 100), 2, 2)


NETWORKS = [
    _birth_and_death(100, 500),
    _birth_and_death(100_000, 2),
    _epidemic(1000, 300),
    _epidemic(1_000_000, 1),
    _random_network(),
]


def _ensemble(model: odewire.Model, runs: int, **options) -> tuple[float, float]:
    """The time of one run and its firings. Every row of every run is kept, as the peers do."""
    sweep = partial(model.sweep, runs=runs, stochastic=True, threads=1, **options)
    seconds, result = least_seconds(sweep, budget=0.1)
    return seconds / runs, result.stats.firings / runs


def _beside_rebop(network: Network) -> tuple[float, float, float]:
    model = odewire.Component("network")
    peer = rebop.Gillespie()
    for constant, left, right in network.reactions:
        model.reaction(f"{' + '.join(left) or 0} -> {' + '.join(right) or 0}: {constant!r}")
        peer.add_reaction(constant, left, right)
    for name, count in network.start.items():
        model.initial(name, count)
    ours, firings = _ensemble(odewire.Model(model), network.runs, to=network.end, points=POINTS)

    # Its compiled core, without the xarray dataset that would take most of a short run's time.
    def theirs(sparse: bool) -> None:
        for seed in range(network.runs):
            peer.gillespie.run(network.end, POINTS - 1, params={}, seed=seed, sparse=sparse)

    peer.gillespie.set_init(network.start)
    forms = (True,) if len(network.start) > 10 else (True, False)
    best = min(least_seconds(partial(theirs, sparse), budget=0.1)[0] for sparse in forms)
    return firings, ours, best / network.runs


def jumps() -> Report:
    rows, ratios = [], []
    for network in NETWORKS:
        firings, ours, theirs = _beside_rebop(network)
        ratios.append(theirs / ours)
        rows.append(
            [network.name, number(firings), duration(ours), duration(theirs), ratio(ratios[-1])]
        )
    return Report(
        [table(["Network", "Firings in a run", "odewire", "rebop", "Ratio"], rows)],
        [Figure("Exact stochastic runs of five networks", "rebop", geometric_mean(ratios))],
    )


def _beside_roadrunner(case: Case) -> tuple[float, float, float]:
    model = odewire.load(case.model)
    options = {"to": case.duration, "points": case.points, "columns": case.variables}
    firings = model.simulate(stochastic=True, **options).stats.firings
    runs = max(2, FIRINGS_PER_TIMING // (firings + 200))
    ours, firings = _ensemble(model, runs, **options)

    runner = roadrunner.RoadRunner(str(case.model))
    runner.integrator = "gillespie"
    runner.integrator.variable_step_size = False
    runner.integrator.seed = 1
    runner.timeCourseSelections = case.variables

    def theirs() -> None:
        for _ in range(runs):
            runner.reset()
            runner.simulate(0, case.duration, case.points)

    return firings, ours, least_seconds(theirs, budget=0.2)[0] / runs


def sbml_jumps(folder: Path) -> Report:
    roadrunner.Logger.disableLogging()  # It warns of timed events in every run.
    rows, ratios = [], []
    with unpacked_cases(folder) as cases:
        for case in cases:
            firings, ours, theirs = _beside_roadrunner(case)
            ratios.append(theirs / ours)
            rows.append(
                [case.name, number(firings), duration(ours), duration(theirs), ratio(ratios[-1])]
            )
    work = f"Exact stochastic runs of {len(rows)} SBML cases"
    return Report(
        [table(["Case", "Firings in a run", "odewire", "libRoadRunner", "Ratio"], rows)],
        [Figure(work, "libRoadRunner", geometric_mean(ratios), headline=True)],
    )
