"""Data that is indexed by a traced number, as in `rain[int(t)]`: arrays, lists and pandas' frames.

An index out of range gives NaN. That fails the compiled run, and the real function then raises.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import Traced, is_bool, lookup, select
from .arrays import Data, as_array, position_among

INDEXING_NAMES = frozenset({"int", "floor", "ceil", "round", "astype", "searchsorted", "digitize"})
"""A function that names none of these has no way to make an index of time or state."""


def _row(values: NDArray[Any], index: Any, wraps: bool = True) -> Any:
    if is_bool(index) or values.dtype.kind not in "fiub":
        raise TypeError("only real numbers are looked up, and only by position")
    if values.dtype.kind == "u" or (values.dtype.kind == "i" and values.dtype.itemsize < 4):
        raise TypeError("arithmetic on a table of short or unsigned integers may wrap round")
    if wraps:
        index = select(index < 0, index + len(values), index)
    columns = np.ascontiguousarray(values.reshape(len(values), -1).T, dtype=float)
    found = [lookup(column, index) for column in columns]
    if values.dtype.kind == "b":
        found = [value > 0.5 for value in found]
    return as_array(found).reshape(values.shape[1:]) if values.ndim > 1 else found[0]


class Table(Data):
    def __getitem__(self, key: Any) -> Any:
        keys = key if type(key) is tuple else (key,)
        if Traced not in map(type, keys):
            return super().__getitem__(key)
        (place,) = [k for k, part in enumerate(keys) if type(part) is Traced]
        if not {int, slice, np.int64, Traced}.issuperset(map(type, keys)):
            raise TypeError("a traced index goes only with numbers and slices")
        rows = np.moveaxis(self.view(np.ndarray), place, 0)
        return _row(rows[(slice(None), *keys[:place], *keys[place + 1 :])], keys[place])

    def searchsorted(self, v: Any, side: Any = "left") -> Any:  # type: ignore[override]
        return position_among(self.view(np.ndarray), v, side)


class _Indexed:
    def __getitem__(self, key: Any) -> Any:
        if type(key) is Traced:
            return _row(np.array(self), key)
        return super().__getitem__(key)  # type: ignore[misc]


class List(_Indexed, list[Any]):
    pass


class Tuple(_Indexed, tuple[Any, ...]):
    pass


def of_pandas(value: Any) -> Any:
    """What takes the place of a frame, or of anything that was taken from one."""
    if type(value) is np.ndarray:
        return value.view(Table)
    return _Frame(value) if hasattr(value, "iloc") else value


class _Frame:
    """A data frame or a series."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        if name in ("iloc", "iat", "loc", "at"):
            return _Indexer(self._real, name)
        member = getattr(self._real, name)
        return (
            (lambda *a, **k: of_pandas(member(*a, **k)))
            if name == "to_numpy"
            else of_pandas(member)
        )

    def __getitem__(self, key: Any) -> Any:
        if type(key) is Traced and self._real.ndim == 1:
            return self.loc[key]
        return of_pandas(self._real[key])

    def __len__(self) -> int:
        return len(self._real)


class _Indexer:
    def __init__(self, frame: Any, name: str) -> None:
        self._frame = frame
        self._name = name

    def __getitem__(self, key: Any) -> Any:
        row, *columns = key if type(key) is tuple else (key,)
        if type(row) is not Traced:
            return of_pandas(getattr(self._frame, self._name)[key])
        frame, by_position = self._frame, self._name.startswith("i")
        if columns:
            frame = (frame.iloc if by_position else frame.loc)[:, columns[0]]
        if not by_position:
            first = frame.index[0]
            if not np.array_equal(frame.index, first + np.arange(len(frame))):
                raise TypeError("only labels that count up by one are looked up")
            row = row - int(first)
        if frame.ndim == 1:
            return _row(frame.to_numpy(), row, by_position)
        return _Row(frame, row, by_position)


class _Row:
    def __init__(self, frame: Any, index: Any, wraps: bool) -> None:
        self._frame, self._index, self._wraps = frame, index, wraps

    def __getitem__(self, column: Any) -> Any:
        return _row(self._frame[column].to_numpy(), self._index, self._wraps)

    def __getattr__(self, name: str) -> Any:
        return self.to_numpy() if name == "values" else self[name]

    def __iter__(self) -> Iterator[Any]:
        yield from self.to_numpy()

    def to_numpy(self) -> Any:
        return _row(self._frame.to_numpy(), self._index, self._wraps)
