"""Checks what users pass, and puts it in the plain forms that the extension reads."""

import math
import numbers
import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ModelError, UnknownName

Floats: TypeAlias = NDArray[np.float64]
Value: TypeAlias = float | str
Settings: TypeAlias = Mapping[str, Any]


class UnseededOptions(TypedDict, total=False):
    """`Options`, for the calls that have a `seed` of their own."""

    from_: float | None  #: The start, if not the model's.
    to: float | None  #: The end, if not the model's.
    set: Settings | None  #: Inputs ("k"), initial values ("x(0)"), tables and arrays.
    at: ArrayLike | None  #: Rows at these times.
    points: int | None  #: This many even rows. The default is 201.
    log: bool  #: Spaces `points` evenly in log(time).
    every: float | None  #: A row at each multiple of this from the start.
    each_step: bool  #: Adds a row for each step of the solver.
    columns: Iterable[str] | None  #: The columns after time.
    dense: bool  #: Keeps every step, so that `result(t)` needs no second run.
    sensitivity: Iterable[str] | None  #: Names by which to add the columns' derivatives.
    method: str  #: "auto" by default.
    step: float | None  #: Fixes the step, and turns error control off.
    rtol: float  #: The relative tolerance, 1e-8 by default.
    atol: ArrayLike | None  #: One, or one for each variable. By default it follows their sizes.
    first_step: float | None  #: The first step to try.
    min_step: float | None  #: The shortest step allowed.
    max_step: float | None  #: The longest step allowed.
    max_steps: int | None  #: The most steps to attempt.
    stops: ArrayLike | None  #: Times that no step may straddle.
    progress: Callable[[float], bool | None] | None  #: Gets the fraction done. False interrupts.
    stochastic: bool  #: Fires reactions one at a time, at random.
    run_number: int | None  #: Takes the path of this run of an ensemble. The default is 0.
    max_firings: int | None  #: The most firings in one stochastic run.


class Options(UnseededOptions, total=False):
    """The keyword arguments of a run. None is the same as leaving one out."""

    seed: int | None  #: With `run_number`, it fixes a random path. The default is 0.


def did_you_mean(name: object, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(str(name), list(known), n=1)
    return f"; did you mean {near[0]!r}?" if near else ""


def position_of(name: str, names: Sequence[str]) -> int:
    try:
        return names.index(name)
    except ValueError:
        raise UnknownName(f"there is no column {name!r}{did_you_mean(name, names)}") from None


def to_number(what: str, value: Any) -> float:
    if type(value) is float:
        return value
    if not hasattr(value, "__float__") or np.ndim(value) != 0 or np.iscomplexobj(value):
        raise TypeError(f"{what} must be a number, not {type(value).__name__}")
    return float(value)


def to_count(what: str, value: Any) -> int:
    whole = isinstance(value, float) and value.is_integer()
    if not whole and not isinstance(value, numbers.Integral):
        raise TypeError(f"{what} must be a whole number, not {value!r}")
    count = int(value) if whole else operator.index(value)
    if not 0 <= count < 2**64:
        raise ModelError(f"{what} must be from 0 to 2^64 - 1, not {value}")
    return count


def to_text(what: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be text, not {type(value).__name__}")
    return value.encode().decode()  # A lone surrogate fails here, in Python's own words.


def to_texts(what: str, values: Any) -> list[str]:
    return [to_text(what, text) for text in ([values] if isinstance(values, str) else values)]


def to_floats(what: str, values: Any) -> Floats:
    """A copy in one row."""
    floats = _to_real_numbers(what, values)
    if floats.ndim != 1:
        raise ModelError(f"{what} must be one-dimensional, but has the shape {floats.shape}")
    return floats


def _to_array(name: str, values: Any) -> Floats:
    """A list or a matrix. The labels of a data frame are left out."""
    what = f"the array {name!r}"
    floats = _to_real_numbers(what, values.toarray() if hasattr(values, "toarray") else values)
    if floats.ndim > 2:
        raise ModelError(f"{what} must be a list or a matrix, but has the shape {floats.shape}")
    return np.ascontiguousarray(floats)


def _to_real_numbers(what: str, values: Any) -> Floats:
    """NumPy alone would read a date as nanoseconds, and drop a mask."""
    kind = getattr(getattr(values, "dtype", None), "kind", None) or np.asarray(values).dtype.kind
    if kind in "mM":
        raise TypeError(f"{what} holds dates or durations; give numbers in the model's time unit")
    try:
        if kind == "c":
            raise TypeError("it is complex")
        if hasattr(values, "iloc"):
            values = values.to_numpy(dtype=float, na_value=math.nan)
        elif hasattr(values, "filled"):
            values = values.astype(float).filled(math.nan)
        return np.array(values, dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{what} must hold real numbers: {error}") from None


def to_columns(what: str, columns: Iterable[tuple[Any, Any]]) -> dict[str, Floats]:
    table: dict[str, Floats] = {}
    for name, values in columns:
        if str(name) in table:
            raise ModelError(f"{what} has two columns called {name!r}")
        table[str(name)] = to_floats(f"the column {name!r} of {what}", values)
    return table


def _columns_of_table(name: str, data: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(data, "iloc"):
        frame = data if hasattr(data, "columns") else data.to_frame()
        index = frame.index
        only_counts_rows = index.name is None and index.dtype.kind in "iu" and frame.shape[1] > 1
        return frame.items() if only_counts_rows else [(index.name or "x", index), *frame.items()]
    if isinstance(data, Mapping):
        return data.items()
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return [(field, data[field]) for field in fields]
    columns = data if isinstance(data, tuple) else np.asanyarray(data).T
    if len(columns) == 0 or np.ndim(columns[0]) != 1:
        raise TypeError(f"the table {name!r} must be set to a file or to data with columns")
    return [(f"y{k}" if k else "x", column) for k, column in enumerate(columns)]


def to_value(what: str, value: Any) -> Value:
    return to_text(what, value) if isinstance(value, str) else to_number(what, value)


def _to_setting(
    name: str, value: Any, is_table: Callable[[str], bool]
) -> Value | Floats | dict[str, Floats]:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, str) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        return to_value(f"the value of {name!r}", value)
    if isinstance(value, dict) or is_table(name):
        return to_columns(f"the table {name!r}", _columns_of_table(name, value))
    return _to_array(name, value)


def to_settings(
    what: str, settings: Any, is_table: Callable[[str], bool] = lambda _: False
) -> dict[str, Any]:
    """The same data may be a table or an array, so `is_table` must say which a name is."""
    if not hasattr(settings, "items"):
        raise TypeError(f"{what} must be a dict from names to values")
    return {
        to_text(f"a name in {what}", name): _to_setting(name, value, is_table)
        for name, value in settings.items()
    }


def to_ranges(what: str, ranges: Any) -> list[tuple[str, float, float]]:
    if not hasattr(ranges, "items") or any(np.shape(ends) != (2,) for ends in ranges.values()):
        raise TypeError(f"{what} must be a dict from names to pairs, such as {{'x': (0, 10)}}")
    return [
        (to_text(f"a name in {what}", name), to_number(what, low), to_number(what, high))
        for name, (low, high) in ranges.items()
    ]


def _to_rows(what: str, values: Any) -> Floats:
    times = to_floats(what, values)
    if times.size == 0:
        raise ModelError(f"{what} holds no times")
    return times


def _to_function(what: str, value: Any) -> Any:
    if not callable(value):
        raise TypeError(f"{what} must be callable, not {type(value).__name__}")
    return value


_CONVERSIONS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["from_", "to", "every", "step", "rtol", "atol"], to_number),
    **dict.fromkeys(["first_step", "min_step", "max_step"], to_number),
    **dict.fromkeys(["log", "each_step", "dense", "stochastic"], lambda _, value: bool(value)),
    **dict.fromkeys(["points", "max_steps", "max_firings", "seed", "run_number"], to_count),
    "set": to_settings,
    "at": _to_rows,
    "stops": to_floats,
    "columns": to_texts,
    "sensitivity": to_texts,
    "method": to_text,
    "progress": _to_function,
}


def to_options(
    options: Mapping[str, Any], is_table: Callable[[str], bool] = lambda _: False
) -> dict[str, Any]:
    """A copy that later changes to the user's arrays and dicts do not reach."""
    checked: dict[str, Any] = {}
    for name, value in options.items():
        if name in ("runs", "summary", "quantiles"):
            raise TypeError(f"{name!r} is for many runs, as in model.sweep(runs=100, summary=True)")
        if name not in _CONVERSIONS:
            raise TypeError(f"there is no option {name!r}{did_you_mean(name, _CONVERSIONS)}")
        if name == "atol" and np.ndim(value) > 0:
            checked["atols"] = to_floats(name, value)
        elif name == "set" and value is not None:
            checked[name] = to_settings(name, value, is_table)
        elif value is not None:
            checked[name] = _CONVERSIONS[name](name, value)
    return checked


def at_times(time: ArrayLike, rows_at: Callable[[Floats], Floats]) -> Floats:
    """The rows at times of any shape, along a new last axis."""
    rows = rows_at(to_floats("time", np.ravel(time)))
    return rows.reshape(*np.shape(time), rows.shape[1])
