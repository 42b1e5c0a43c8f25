"""A suite's part of the performance page."""

import math
import platform
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Figure:
    """A row of the summary."""

    work: str
    beside: str
    ratio: float  # The peer's time over odewire's.
    headline: bool = False  # It stands in the README too.


@dataclass
class Report:
    parts: list[str]  # Paragraphs, tables and images, in Markdown.
    figures: list[Figure] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)  # Of peers that the suite installs.


def number(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,.12g}" if math.isfinite(value) else "n/a"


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


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def processor() -> str:
    text = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", text)
    vectors = " with AVX-512" if "avx512f" in text else " with AVX2" if "avx2" in text else ""
    return (name[1] if name else platform.machine()) + vectors
