"""The sweeps that the samples left unfinished, with the closed forms of their columns."""

import shlex
from collections.abc import Callable
from math import cos, exp, nan, sqrt
from typing import NamedTuple


class Case(NamedTuple):
    line: str
    runs: range
    columns: Callable[[dict[str, float]], dict[str, float]]
    tolerance: float = 1e-6

    @property
    def words(self):
        return ["sweep", *shlex.split(self.line), "-o", "out.csv"]


DECAY = """-e "x' = -k*x; x(0) = 1; time 0 to 2" """
SPRING = """-e "x'' = -k*x; x(0) = 1; x'(0) = 0; time 0 to 9" --columns x """
FALL = """-e "h'' = -k; h(0) = 1; h'(0) = 0; when h < 0: stop; time 0 to 9" --columns h """
BLOW_UP = """-e "x' = k*x^2; x(0) = 1; time 0 to 1" """


def decay(row):
    return {"x": row.get("x(0)", 1) * exp(-row["k"] * row["t"])}


def amount(row):
    return decay(row | {"x(0)": 2})


def spring(row):
    return {"x": cos(sqrt(row["k"]) * row["t"]), "x_min": -1, "x_max": 1}


def fall(row):
    return {"t": sqrt(2 / row["k"]), "first_event": sqrt(2 / row["k"]), "h": 0}


def blow_up(row):
    k = row["k"]
    return {"t": 1, "x": 1 / (1 - k)} if k < 1 else {"t": 1 / k, "x": nan}


def tank(row):
    k = row["k"]
    return {"V": 4 / k - 2 / k**2 + (2 / k**2 - 2 / k) * exp(-k)}


def euler(row):
    return {"x": (1 - row["k"] / 8) ** 16}


SWEEPS = {
    "grid": Case(DECAY + "--vary k=0.1:2:4:log --vary 'x(0)=1,2' --points 3", range(8), decay),
    "table": Case(DECAY + "--table runs.csv --at 0.5,2", range(8), decay),
    "random": Case(
        DECAY + "--vary k=0:1 --vary 'x(0)=normal(2,0.1)' --samples 9 --seed 7", range(9), decay
    ),
    "latin": Case(DECAY + "--vary 'k=lognormal(1,0.2)' --samples 9 --latin", range(9), decay),
    "shard": Case(DECAY + "--vary k=0:1:24 --shard 2/3 --every 1", range(8, 16), decay),
    "replacing": Case(DECAY + "--vary k=0:1:9 --set 'x(0)=cos(0)'", range(9), decay),
    "loose": Case(DECAY + "--vary k=0:2:9 --rtol 1e-3 --atol 1e-6", range(9), decay, 1e-2),
    "bdf": Case(DECAY + "--vary k=0:2:9 --method bdf --rtol 1e-10", range(9), decay),
    "euler": Case(DECAY + "--vary k=0:2:9 --method euler --step 0.125", range(9), euler, 1e-13),
    "extremes": Case(SPRING + "--vary k=1:4:8 --extremes", range(8), spring),
    "events": Case(FALL + "--vary k=1:9:8 --first-event", range(8), fall),
    "failures": Case(BLOW_UP + "--vary k=2,0.5,4,0.25,3,0.1,5,0.2", range(8), blow_up),
    "imports": Case("tank.odw --vary k=1:2:9 --columns V", range(9), tank),
    "sbml": Case("decay.xml --vary k=0:1:9 --to 2 --columns x", range(9), amount),
    "operations": Case("operations.odw --vary k=0.1:1:9 --columns x", range(9), decay),
}
