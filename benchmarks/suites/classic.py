"""Repeated solves of the standard test problems, beside compiled peers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from harness import native
from harness.ladder import Solver, best, climb, tolerances
from harness.paths import CLASSIC
from harness.plots import work_precision
from harness.problem import Problem, published
from harness.report import Figure, Report, duration, geometric_mean, power, ratio, table

STIFF = ("robertson", "hires", "orego", "vdpol", "pollu")
NON_STIFF = ("pleiades", "arenstorf", "lorenz", "lotka-volterra")
TARGETS = (1e-4, 1e-7)
LADDER = tolerances(1, 14, per_decade=4)


def compare(
    problems: Mapping[str, Sequence[Solver]], peers: Sequence[str], targets: Sequence[float]
) -> tuple[str, dict[str, list[float]]]:
    """A table of times at equal error, and each peer's times over odewire's."""
    rows = []
    ratios: dict[str, list[float]] = defaultdict(list)
    for name, solvers in problems.items():
        for target in targets:
            ours = best(solvers, "odewire", target).seconds
            rows.append([name, power(target), duration(ours)])
            for peer in peers:
                theirs = best(solvers, peer, target)
                ratios[peer].append(theirs.seconds / ours)
                variant = f" ({theirs.variant})" if theirs.variant else ""
                rows[-1] += duration(theirs.seconds) + variant, ratio(ratios[peer][-1])
    header = ["Problem", "Error", "odewire", *(cell for peer in peers for cell in (peer, "Ratio"))]
    return table(header, rows), ratios


def _stiff_solvers(problem: Problem) -> list[Solver]:
    return [native.odewire(problem), *native.cvode(problem), native.lsoda(problem)]


def stiff() -> Report:
    problems = {name: _stiff_solvers(published(CLASSIC, name)) for name in STIFF}
    for name, solvers in problems.items():
        climb(name, solvers, LADDER, min(TARGETS), rounds=5, passes=6)
    times, ratios = compare(problems, ("CVODE", "LSODA"), TARGETS)
    work = "Five small stiff problems"
    return Report(
        [times, work_precision("stiff", problems, TARGETS)],
        [
            Figure(work, "CVODE", geometric_mean(ratios["CVODE"]), headline=True),
            Figure(work, "LSODA", geometric_mean(ratios["LSODA"])),
        ],
    )


def stiff_rows() -> Report:
    problems = {name: _stiff_solvers(replace(published(CLASSIC, name), rows=200)) for name in STIFF}
    for name, solvers in problems.items():
        climb(f"{name}-rows", solvers, tolerances(1, 14, 2), min(TARGETS), rounds=3, passes=4)
    times, ratios = compare(problems, ("CVODE", "LSODA"), TARGETS)
    work = "Five stiff problems, with 201 rows"
    return Report([times], [Figure(work, peer, geometric_mean(ratios[peer])) for peer in ratios])


def ringmod() -> Report:
    problem = published(CLASSIC, "ringmod")
    problem.most_steps = 2_000_000
    problems = {"ringmod": _stiff_solvers(problem)}
    climb("ringmod", problems["ringmod"], tolerances(3, 11, per_decade=2), 1e-3, rounds=2, passes=3)
    times, ratios = compare(problems, ("CVODE", "LSODA"), [1e-3])
    return Report(
        [times, work_precision("ringmod", problems, [1e-3])],
        [Figure("Ring modulator", "CVODE or LSODA", min(map(min, ratios.values())))],
    )


def non_stiff() -> Report:
    from harness import taylor  # Loads LLVM, which the other suites can do without.

    problems = {}
    for name in NON_STIFF:
        problem = published(CLASSIC, name)
        problems[name] = [
            native.odewire(problem),
            *native.boost(problem),
            taylor.solver(problem),
            native.lsoda(problem),
        ]
        climb(name, problems[name], LADDER, min(TARGETS), rounds=5, passes=6)
    times, ratios = compare(problems, ("Boost", "heyoka", "LSODA"), TARGETS)
    work = "Four non-stiff problems"
    return Report(
        [times, work_precision("non-stiff", problems, TARGETS)],
        [
            Figure(work, "Boost.odeint", geometric_mean(ratios["Boost"]), headline=True),
            Figure(work, "heyoka", geometric_mean(ratios["heyoka"])),
            Figure(work, "LSODA", geometric_mean(ratios["LSODA"])),
        ],
    )
