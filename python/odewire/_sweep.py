"""Many runs of one model, here or on an executor."""

import math
import os
import warnings
from collections import deque
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import Interrupted, ModelError, warn_of
from ._executor import Executor, first_copy, submitter
from ._options import to_columns, to_count, to_floats, to_text
from ._page import save_report
from ._pickling import check_format
from ._plot import draw
from ._records import Batch, Event
from ._result import Rows
from ._source import build_core

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

# Many batches keep workers evenly busy, and a lost one is cheap. A batch must outweigh its trip.
_BATCHES = 128
_MOST_RUNS_IN_BATCH = 10_000
_MOST_NUMBERS_IN_BATCH = 500_000
_MOST_BATCHES_UNDER_WAY = 512


class Swept(Protocol):
    """A model, as far as a sweep needs it."""

    _core: _core.Model

    def __getstate__(self) -> tuple[Any, ...]: ...


class _Job:
    """A sweep as it travels. A process builds it once, however many batches it takes."""

    def __init__(self, model: Swept, design: dict[str, Any], options: dict[str, Any]) -> None:
        self.key = os.urandom(16)
        self.design = design
        self.options = options
        self.model: Swept | None = model

    @cached_property
    def sweep(self) -> _core.Sweep:
        if self.model is not None:
            return _core.Sweep(self.model._core, self.design, self.options)
        check_format(self.model_state[0])
        _, source, settings, files, *rest = self.model_state
        core = build_core(source, settings, _core.Files(files), *rest)
        return _core.Sweep(core, self.design, self.options)

    @cached_property
    def model_state(self) -> tuple[Any, ...]:
        assert self.model is not None
        return self.model.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        names = ("key", "design", "options", "model_state")
        return {name: getattr(self, name) for name in names} | {"model": None}

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Job) and other.key == self.key


def _run_batch(job: _Job, first: int, last: int) -> Batch:
    job = job if job.model is not None else first_copy(job)
    return job.sweep.run(first, last)


class SweepResult(Rows):
    """The rows of a sweep: "run", the varied names, time, then the columns.

    A failed run has one row, with the time of failure and then NaN, and its reason in `failures`.
    In an ensemble, its earlier rows come before that. With a summary or quantiles, the rows are an
    ensemble's varied names, time, "runs", then NAME_mean, NAME_sd and NAME_qFRACTION for each
    column. A plain summary has no "runs" if nothing varies and every run got to the end.
    """

    def __init__(self, batch: Batch, job: _Job) -> None:
        self.names = batch.names
        self.values = batch.values
        self.warnings = batch.warnings
        self.stats = batch.stats
        self.runs: int = batch.last - batch.first
        self.failures: dict[int, str] = dict(batch.failures)
        self._batch = batch
        self._job = job
        self._has_runs: bool = job.design["quantiles"].size == 0 and not job.design.get("summary")
        varied = len(job.sweep.varied())
        self._time_column = 1 + varied if self._has_runs else varied if self._runs_per_point else 0

    @property
    def _runs_per_point(self) -> int:
        return int(self._job.design.get("runs", 0))

    @property
    def t(self) -> NDArray[np.float64]:
        """The time of each row."""
        return self.values[:, self._time_column]

    @property
    def events(self) -> list[tuple[int, Event]]:
        """Under `events=True`, each firing with the number of its run."""
        return list(self._batch.events)

    @property
    def labels(self) -> dict[str, list[str]]:
        """The table's columns that set nothing, with a cell for each of the rows here."""
        labels = self._job.sweep.labels() if self._has_runs or self._runs_per_point else {}
        if not labels:
            return {}
        if self._has_runs:
            rows = self.values[:, 0].astype(int)
        else:
            firsts = np.arange(0, self.runs, self._runs_per_point)
            rows = np.repeat(firsts, len(self.values) // max(len(firsts), 1))
        runs = self._job.sweep.runs()
        return {
            name: [cells[row] for row in rows // (runs // len(cells))]
            for name, cells in labels.items()
        }

    def to_pandas(self) -> "DataFrame":
        """A data frame with the columns of the command line's CSV."""
        frame = super().to_pandas()
        if self._has_runs:
            frame.isetitem(0, self.values[:, 0].astype(int))
        for k, (name, cells) in enumerate(self._text_columns()):
            frame.insert(self._time_column + k, name, cells, allow_duplicates=True)
        return frame

    def _text_columns(self) -> list[tuple[str, Any]]:
        """Those that stand before time in the command line's CSV."""
        columns: list[tuple[str, Any]] = list(self.labels.items())
        if self._has_runs and self._job.sweep.varied():
            runs = self.values[:, 0].astype(int)
            status = np.full(len(runs), "ok", dtype=object)
            for row in np.flatnonzero(np.isin(runs, list(self.failures))):
                status[row] = f"failed: {self.failures[runs[row]]}"
            columns.append(("status", status))
        return columns

    def to_html(
        self,
        path: str | os.PathLike[str],
        *,
        against: str | None = None,
        log_x: bool = False,
        log_y: bool = False,
        title: str = "",
    ) -> None:
        """Writes one file for any browser: an interactive `plot`, and the rows."""
        options = {"against": against or "", "log_x": log_x, "log_y": log_y, "title": ""}
        columns: list[tuple[str, Any]] = list(zip(self.names, self.values.T, strict=True))
        columns[self._time_column : self._time_column] = self._text_columns()
        failed = [
            f"{len(self.failures)} of {self.runs} runs failed. The first is run {run}: {reason}"
            for run, reason in list(self.failures.items())[:1]
        ]
        figure = self._job.sweep.plot(self._batch, options)
        save_report(path, figure, title, warnings=self.warnings + failed, columns=columns)

    def plot(
        self,
        *,
        against: str | None = None,
        log_x: bool = False,
        log_y: bool = False,
        title: str = "",
        ax: "Axes | None" = None,
    ) -> "Axes":
        """A response curve, a heat map for two grids, the runs over time, or a fan chart."""
        options = {"against": against or "", "log_x": log_x, "log_y": log_y, "title": title}
        return draw(self._job.sweep.plot(self._batch, options), ax)


def to_runs(model: Swept, table: Any, options: dict[str, Any]) -> dict[str, Any]:
    """A table of runs, as the columns that set something and those that are labels."""
    if isinstance(table, str | os.PathLike):
        columns, labels = _core.read_runs(model._core, os.fsdecode(table), options.get("set", {}))
    elif table is not None and not hasattr(table, "items"):
        raise TypeError("table must be a dict from names to values, a data frame or a file")
    else:
        columns, labels = [], {}
        for name, cells in () if table is None else table.items():
            if _is_label(model, str(name), cells):
                labels[str(name)] = ["" if cell != cell else str(cell) for cell in cells]
            else:
                columns.append((name, cells))
    return {"table": to_columns("the table of runs", columns), "labels": labels}


def _is_label(model: Swept, name: str, cells: Any) -> bool:
    kind = np.asarray(cells).dtype.kind
    has_text = kind in "OU" and np.ndim(cells) == 1 and any(isinstance(c, str) for c in cells)
    if not (has_text or name.lower() == "id") or name.endswith("(0)"):
        return False
    return name not in model._core.inputs() + model._core.outputs()


def to_design(
    vary: Mapping[str, ArrayLike] | None,
    runs: dict[str, Any],
    quantiles: ArrayLike,
    counts: dict[str, int],
    flags: dict[str, bool],
) -> dict[str, Any]:
    if vary is not None and not hasattr(vary, "items"):
        raise TypeError("vary must be a dict from names to values, or a data frame")
    varied = {
        to_text("a name in vary", name): (
            values if isinstance(values, str) else to_floats(f"the values of {name!r}", values)
        )
        for name, values in (() if vary is None else vary.items())
    }
    return {
        "vary": varied,
        **runs,
        "quantiles": to_floats("quantiles", quantiles),
        **{name: to_count(name, count) for name, count in counts.items()},
        **{name: bool(flag) for name, flag in flags.items()},
    }


def _collect_from(
    executor: Executor,
    job: _Job,
    size: int,
    collector: _core.Collector,
    progress: Callable[[float], bool | None] | None,
) -> None:
    submit = submitter(executor, job)
    runs = job.sweep.runs()
    under_way: deque[Any] = deque()
    try:
        sent = 0
        while sent < runs or under_way:
            while sent < runs and len(under_way) < _MOST_BATCHES_UNDER_WAY:
                under_way.append(submit(_run_batch, sent, min(sent + size, runs)))
                sent += size
            batch = under_way[0].result()
            under_way.popleft()
            collector.add(batch)
            if progress and (answer := progress(batch.last / runs)) is not None and not answer:
                raise KeyboardInterrupt
    except KeyboardInterrupt:
        raise Interrupted("the sweep was interrupted") from None
    finally:
        for future in under_way:
            future.cancel()


def run_sweep(
    model: Swept,
    design: dict[str, Any],
    options: dict[str, Any],
    executor: Executor | None,
    batch: int | None,
) -> SweepResult:
    progress = options.pop("progress", None)
    job = _Job(model, design, options)
    collector = job.sweep.collector()
    if batch is None:
        fitting = math.ceil(_MOST_NUMBERS_IN_BATCH / job.sweep.numbers_per_run())
        batch = min(math.ceil(job.sweep.runs() / _BATCHES), _MOST_RUNS_IN_BATCH, fitting)
    elif (batch := to_count("batch", batch)) == 0:
        raise ModelError("a batch must have at least one run")
    try:
        if executor is None:
            job.sweep.run_into(collector, progress)
        else:
            _collect_from(executor, job, batch, collector, progress)
    except Interrupted as interruption:
        interruption.partial = SweepResult(collector.result(), job)
        raise
    result = SweepResult(collector.result(), job)
    warn_of(result.warnings, stacklevel=3)
    if result.failures:
        run, reason = next(iter(result.failures.items()))
        count = f"{len(result.failures)} of {result.runs} runs failed"
        warnings.warn(f"{count}; the first is run {run}: {reason}", stacklevel=3)
    return result
