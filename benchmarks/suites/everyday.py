"""What rows, conditions and many events add to a bare solve."""

from functools import partial

import odewire
from harness.paths import CLASSIC
from harness.report import Report, duration, number, table
from harness.timing import least_seconds
from suites.classic import NON_STIFF, STIFF

LOOP = "for i in 1..N\n{}\nend\n"
DOSED = "x' = -x/N; x(0) = 1; time 0 to N + 0.5\n"
# Each model, and its smaller size.
CROWDS = {
    "`when t >= i`": (DOSED + LOOP.format("when t >= i: x += 1"), 300),
    "`at i`": (DOSED + LOOP.format("at i: x += 1"), 300),
    "A sum of windows": (
        "x' = sum(if i < t < i + 0.1 then 1 else 0 for i in 1..N); x(0) = 1; time 0 to N + 0.5\n",
        300,
    ),
    "Thermostats, each sliding": (
        LOOP.format("T[i]' = (10 - T[i])/5 + 4*(T[i] < 20); T[i](0) = 10 + 5*i/N")
        + "time 0 to 30\n",
        30,
    ),
}


def _extras(name: str) -> tuple[float, float, float]:
    """The seconds of a bare solve, one with rows and one with an idle event, taking turns."""
    text = (CLASSIC / f"{name}.odw").read_text()
    plain = odewire.Model(text)
    watched = odewire.Model(f"{text}\nwhen {plain.simulate(points=2).names[1]} > 1e7: stop\n")
    runs = ((plain, 2), (plain, 201), (watched, 2))
    rounds = [[m.simulate(points=n).stats.solve_seconds for m, n in runs] for _ in range(500)]
    bare, rows, idle = map(min, zip(*rounds, strict=True))
    return bare, rows, idle


def _from_text(text: str, size: int) -> odewire.Result:
    return odewire.Model(f"N = {size}\n{text}").simulate(points=2)


def everyday() -> Report:
    times = {name: _extras(name) for name in (*NON_STIFF, *STIFF)}
    crowds = []
    for work, (text, size) in CROWDS.items():
        few, many = (least_seconds(partial(_from_text, text, n), 0.5)[0] for n in (size, 10 * size))
        crowds.append([work, f"{size:,}", duration(few), duration(many), number(many / few)])
    extras = (
        [name, duration(bare), number(rows / bare), number(idle / bare)]
        for name, (bare, rows, idle) in times.items()
    )
    return Report(
        [
            table(["Problem", "Bare solve", "With 201 rows", "With an idle `when`"], extras),
            table(["N counts", "N", "Time", "At ten times N", "Ratio"], crowds),
        ],
    )
