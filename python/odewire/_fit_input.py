"""Puts a fit's data and unknowns in the plain forms that the extension reads."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, TypeAlias

import numpy as np

from ._errors import ModelError
from ._options import to_floats, to_number, to_text, to_texts

Bounds: TypeAlias = tuple[float | None, float | None] | None
Unknowns: TypeAlias = str | Iterable[str] | Mapping[str, Bounds]

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[]*\])")


def to_unknowns(what: str, unknowns: Unknowns) -> list[Any]:
    if isinstance(unknowns, str):
        return _COMMA_OUTSIDE_BRACKETS.split(unknowns)
    if not isinstance(unknowns, Mapping):
        return to_texts(f"a name in {what}", unknowns)
    return [(to_text(f"a name in {what}", n), *_to_bounds(n, b)) for n, b in unknowns.items()]


def _to_bounds(name: str, bounds: Any) -> tuple[float, float]:
    if bounds is not None and np.shape(bounds) != (2,):
        raise TypeError(f"{name!r} takes its bounds, (low, high), or None; a start goes in set")
    low, high = (None, None) if bounds is None else bounds
    return (
        -math.inf if low is None else to_number(f"the lower bound of {name!r}", low),
        math.inf if high is None else to_number(f"the upper bound of {name!r}", high),
    )


def _columns_of(data: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(data, "iloc"):
        frame = data if hasattr(data, "columns") else data.to_frame()
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index()
        elif frame.index.dtype.kind in "fmM":
            frame = frame.rename_axis("index values").reset_index()
        return [(name, column) for name, column in frame.items()]
    if isinstance(data, Mapping):
        return data.items()
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return [(field, data[field]) for field in fields]
    raise TypeError("data must be a path, a data frame, or a dict from names to columns")


def _as_label(cell: Any) -> str:
    is_missing = cell is None or str(cell) in ("nan", "<NA>", "NaT")
    return "" if is_missing else str(cell)


def _durations_in_days(column: Any) -> Any:
    if isinstance(column, list | tuple) and column and isinstance(column[0], timedelta):
        column = np.array(column, "timedelta64[us]")
    is_duration = getattr(getattr(column, "dtype", None), "kind", None) == "m"
    return np.asarray(column) / np.timedelta64(1, "D") if is_duration else column


def to_data(data: Any) -> dict[str, Any]:
    """A path, or columns. Those of text or dates are labels, whose place the numbers keep."""
    if isinstance(data, str | os.PathLike):
        return {"path": os.fsdecode(data), "numbers": {}, "labels": {}}
    numbers, labels = {}, {}
    for key, column in _columns_of(data):
        name = str(key)
        if name in numbers:
            raise ModelError(f"the data have two columns called {name!r}")
        try:
            numbers[name] = to_floats(f"the column {name!r}", _durations_in_days(column))
        except TypeError:
            labels[name] = [_as_label(cell) for cell in column]
            numbers[name] = np.full(len(labels[name]), math.nan)
    return {"path": "", "numbers": numbers, "labels": labels}
