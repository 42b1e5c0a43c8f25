"""The rows of a run."""

import math
import os
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._errors import ModelError, SolveError
from ._options import Floats, at_times, position_of
from ._page import save_report
from ._plot import Figure, draw, needing
from ._records import Event, Stats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from ._model import Model

_ROUNDING = 1e-12
# Two versions of the solver may differ by this many tolerances, since errors add up along a run.
_TOLERANCES_APART = 1000
_DEFAULT_RTOL = 1e-8


class Rows:
    """Named columns of numbers. Each is a view of `values`, which has a row for each time."""

    names: list[str]  #: Of the columns of `values`.
    values: Floats  #: A row for each time.
    warnings: list[str]  #: What was also given to `warnings.warn`.
    stats: Stats  #: The work that it took.

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: k for k, name in reversed(list(enumerate(self.names)))}

    def __getitem__(self, name: str) -> Floats:
        """A column. `I`, `I[*]` or `u[*,2]` gives the elements, with an axis for each index."""
        if isinstance(name, str) and name in self._positions:
            return self.values[:, self._positions[name]]
        positions = self._find(name)
        indices = [re.findall(r"(?<=[\[,])-?\d+", self.names[k]) for k in positions]
        shape = [size for axis in zip(*indices, strict=False) if (size := len(set(axis))) > 1]
        elements = self.values[:, positions]
        is_grid = len(shape) > 1 and math.prod(shape) == len(positions)
        return elements.reshape(len(elements), *shape) if is_grid else elements

    def _find(self, name: str) -> list[int]:
        found = _core.find_columns(name, self.names) if isinstance(name, str) else []
        return found or [position_of(name, self.names)]

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def keys(self) -> list[str]:
        """The names of the columns, so that `dict(result)` works."""
        return self.names.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.values, dtype=dtype) if copy else np.asarray(self.values, dtype=dtype)

    def to_pandas(self) -> "DataFrame":
        """A data frame with the columns of the command line's CSV."""
        with needing("pandas"):
            import pandas

        return pandas.DataFrame(self.values, columns=self.names, copy=True)

    def __repr__(self) -> str:
        names = ", ".join(self.names[:8]) + (", ..." if len(self.names) > 8 else "")
        return f"<odewire.{type(self).__name__}: {len(self.values)} rows of {names}>"


class Result(Rows):
    """A run. `result.t` is time, `result["x"]` a column, and `result(12.5)` any time's values."""

    def __init__(self, core: _core.Result, model: "Model", options: dict[str, Any]) -> None:
        self.names = core.names()
        self.values = core.values()
        self.warnings = core.warnings()
        self.stats = core.stats()
        self._core = core
        self._dense = core if options.get("dense") else None
        self._model = model
        self._options = {name: value for name, value in options.items() if name != "progress"}

    @property
    def t(self) -> Floats:
        """The first column, whatever the model calls time."""
        return self.values[:, 0]

    @cached_property
    def events(self) -> list[Event]:
        """Each firing, in order."""
        return self._core.events()

    def __call__(self, time: ArrayLike) -> Floats:
        """The columns after time at any time in the span, or a row of them for each of several.

        Unless the run had `dense=True`, the first call repeats it and keeps its steps.
        """
        if self._dense is None:
            self._dense = self._repeat()
        dense = self._dense
        return at_times(time, lambda times: dense.at(self._reached(times, dense.values()[-1, 0])))

    def _allowed_gap(self) -> float:
        """How far a repeat may be from these rows, for their size. A pickle has no `_core`."""
        rtol: float = self._options.get("rtol", _DEFAULT_RTOL)
        return _ROUNDING if self._core else _TOLERANCES_APART * rtol

    def _ends_near(self, end: float) -> bool:
        length = max(abs(self.t[-1]), np.ptp(self.t))
        return bool(abs(end - self.t[-1]) <= self._allowed_gap() * length)

    def _reached(self, times: Floats, end: float) -> Floats:
        """Another version's repeat may stop or fail a hair short of the last row."""
        if self._core or len(self.t) == 0 or not self._ends_near(end):
            return times
        low, high = sorted((end, self.t[-1]))
        return np.where((low <= times) & (times <= high), end, times)

    def _run_again(self, **more: bool) -> "Result":
        try:
            return self._model._simulate(self._options | more)
        except SolveError as error:
            partial: Result | None = error.partial
            if partial is None or not self._ends_near(partial.t[-1]):
                raise
            return partial

    def _repeat(self) -> _core.Result:
        again = self._run_again(dense=True)
        if self._differs_from(again):
            if self._model._callbacks:  # Their globals may have changed since.
                raise ModelError(
                    "a Python function now gives another run; simulate with dense=True"
                )
            message = "this run differs from the stored rows, which another version may have made"
            warnings.warn(message, stacklevel=3)
        return again._core

    def _differs_from(self, again: "Result") -> bool:
        if self._core and (not self._model._callbacks or again.t.shape != self.t.shape):
            return False
        _, here, there = np.intersect1d(self.t, again.t, return_indices=True)
        with np.errstate(invalid="ignore"):
            gaps = np.abs(again.values[there] - self.values[here])
        gaps -= 0 if self._core else _TOLERANCES_APART * self._options.get("atol", 0)

        def exceed_their_share_of(rows: Floats) -> bool:
            return bool((gaps > self._allowed_gap() * np.abs(rows).max(axis=0, initial=0)).any())

        # The rows may all catch a column near zero, and then only the steps show its size.
        return exceed_their_share_of(self.values[here]) and exceed_their_share_of(
            self._run_again(each_step=True).values
        )

    def plot(
        self,
        *columns: str,
        against: str | None = None,
        log_x: bool = False,
        log_y: bool = False,
        title: str = "",
        lines: bool = False,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draws some columns, or all, over time or `against` another. Returns the top axes.

        Columns of very different size get panels of their own, unless `ax` is given. Unless `lines`
        is, a large array is a heat map, and the events of many instances are a raster.
        """
        options = {"against": against or "", "log_x": log_x, "log_y": log_y, "title": title}
        drawn = self._figure(columns, options | {"lines": lines})
        if ax is not None and len(drawn.panels) > 1:
            drawn = self._figure(columns, options | {"lines": True})
        return draw(drawn, ax)

    def to_html(
        self,
        path: str | os.PathLike[str],
        *columns: str,
        against: str | None = None,
        log_x: bool = False,
        log_y: bool = False,
        title: str = "",
        lines: bool = False,
    ) -> None:
        """Writes one file for any browser: an interactive `plot`, the rows and the equations."""
        options = {"against": against or "", "log_x": log_x, "log_y": log_y, "lines": lines}
        settings = self._options.get("set")
        save_report(
            path,
            self._figure(columns, options | {"title": ""}),
            title,
            warnings=self.warnings,
            equations=(self._model.with_(settings) if settings else self._model).show("latex"),
            columns=list(zip(self.names, self.values.T, strict=True)),
        )

    def _figure(self, columns: tuple[str, ...], options: dict[str, Any]) -> Figure:
        names, values = self.names, self.values
        if columns:
            wanted = [names[0], *columns, options["against"] or names[0]]
            positions = list(dict.fromkeys(k for name in wanted for k in self._find(name)))
            names, values = [names[k] for k in positions], values[:, positions]
        options = options | {"steps": self.stats.firings > 0}
        return _core.plot_rows(names, values.ravel(), self.events, options)

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"events": self.events, "_core": None, "_dense": None}
