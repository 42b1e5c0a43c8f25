"""Runs an assembly's model, with its callables traced where the trace proves right."""

import math
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._errors import ModelError, SolveError
from .._model import Model
from .._options import Floats, to_options
from .._result import Result
from .._tracing import Recorder
from ._assembly import Assembly
from ._library import Arranged

Outcome = TypeVar("Outcome")

GRID_STEP = 0.1


def _recorder(function: Callable[..., Any]) -> Recorder:
    if isinstance(function, Arranged):
        return Recorder(function.function, (), function.arguments)
    return Recorder(function, (), list)


class Traced:
    """A model with its callables traced as they are now: their globals may change between runs."""

    def __init__(self, called: Model, assembly: Assembly) -> None:
        self._called = called
        self._tracing = None
        self.columns = [variable.path for variable in assembly.variables]
        positions = {name: k for k, name in enumerate(called.variables)}
        self.order = [positions[name] for name in self.columns]
        if called._callbacks:
            recorders = {each.name: _recorder(each.function) for each in called._callbacks}
            self._tracing = _core.TracedModel(called._core, recorders)

    def reasons(self) -> dict[str, str]:
        """Why each callable that is called back is not compiled."""
        return self._tracing.reasons() if self._tracing else {}

    def model(self) -> Model:
        if self._tracing is None:
            return self._called
        model = self._called._twin()
        model._core = self._tracing.model()
        return model

    def _in_model_order(self, rows: Floats) -> Floats:
        """From rows of time and the variables in the assembly's order."""
        ordered = rows.copy()
        ordered[..., 1:][..., self.order] = rows[..., 1:]
        return ordered

    def check_at(self, time: float, state: list[float]) -> None:
        """Drops each trace that does not give what its function does."""
        if self._tracing:
            self._tracing.holds_at(self._in_model_order(np.array([time, *state], dtype=float)))

    def run(
        self,
        start: float,
        state: list[float],
        work: Callable[["Traced"], tuple[Floats, Outcome]],
    ) -> tuple[Floats, Outcome]:
        """`work` gives rows of time and the variables. It is repeated until they can be trusted."""
        if self._tracing is None:
            return work(self)
        latest: list[tuple[Floats, Outcome] | Exception] = []

        def attempt() -> tuple[Floats, int, str]:
            try:
                latest[:] = [done := work(self)]
            except (ModelError, SolveError) as error:
                latest[:] = [error]
                partial = getattr(error, "partial", None)
                return np.empty(0), 0 if partial is None else partial.stats.steps, str(error)
            return self._in_model_order(done[0]).ravel(), 0, ""

        self._tracing.run(self._in_model_order(np.array([start, *state], dtype=float)), attempt)
        if isinstance(latest[0], Exception):
            raise latest[0]
        return latest[0]


def integrate(
    traced: Traced, start: float, times: Floats, options: dict[str, Any]
) -> tuple[Floats, Result]:
    """Rows at the times, the last of which ends the run."""
    # A function that is called back shows no jumps, so a step must not outgrow the grid.
    careful = {"max_step": GRID_STEP, "dense": True} if traced.reasons() else {}
    span = {"from_": start, "at": times, "columns": traced.columns}
    try:
        result = traced.model()._simulate(to_options(careful | options | span))
    except SolveError as error:
        # A tank that runs dry just at the end has a rate of 0/0 there, which spoils no row.
        at_end = math.isclose(error.time, times[-1], rel_tol=1e-9)
        if not at_end or error.partial is None or len(error.partial.t) != len(times):
            raise
        warnings.warn(f"the model is singular at its very end: {error}", stacklevel=2)
        result = error.partial
    return result.values, result


def take_euler_steps(
    traced: Traced, start: float, step: float, count: int
) -> tuple[Floats, list[str]]:
    """A row after each step, and the warnings."""
    model = traced.model()
    rows, warned = model._run(_core.euler_steps, model._core, start, step, count)
    return rows[:, [0, *(position + 1 for position in traced.order)]], warned
