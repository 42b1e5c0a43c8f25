"""A suite's part of the performance page."""

import math
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Figure:
    """A row of the summary."""

    work: str
    beside: str
    result: str
    target: str = ""
    met: bool = True
    headline: bool = False  # It stands in the README too.


@dataclass
class Report:
    parts: list[str]  # Paragraphs, tables and images, in Markdown.
    figures: list[Figure]


def number(value: float) -> str:
    """To three digits."""
    return f"{float(f'{value:.3g}'):,g}" if math.isfinite(value) else "n/a"


def duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return "not reached"
    unit, scale = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{number(seconds * scale)} {unit}"


def power(value: float) -> str:
    return f"{value:.0e}".replace("e-0", "e-")


def ratio(value: float) -> str:
    """A loss is in bold."""
    return number(value) if value >= 1 else f"**{value:.2f}**"


def geometric_mean(values: Iterable[float]) -> float:
    """Of the finite values. A zero, where odewire never reached an error, makes it zero."""
    logarithms = [math.log(value) if value else -math.inf for value in values if value < math.inf]
    return math.exp(sum(logarithms) / len(logarithms)) if logarithms else math.nan


def speed_up(
    work: str, beside: str, value: float, target: float | None = None, *, headline: bool = False
) -> Figure:
    result = f"{number(value)} times as fast"
    if target is None:
        return Figure(work, beside, result, headline=headline)
    return Figure(work, beside, result, f"{target:g}", value >= target, headline)


def memory(work: str, megabytes: float, limit: float) -> Figure:
    return Figure(work, "", f"{number(megabytes)} MB", f"under {limit:,} MB", megabytes < limit)


def growth(work: str, beside: str, small: tuple[float, float], big: tuple[float, float]) -> Figure:
    """What ten times the size costs, given the seconds and megabytes of each."""
    slower, larger = big[0] / small[0], big[1] / small[1]
    result = f"{number(slower)} times the time, {number(larger)} the memory"
    return Figure(work, beside, result, "at most 15", max(slower, larger) <= 15)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def processor() -> str:
    text = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", text)
    vectors = " with AVX-512" if "avx512f" in text else " with AVX2" if "avx2" in text else ""
    return (name[1] if name else platform.machine()) + vectors
