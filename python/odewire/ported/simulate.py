"""Simulations of a system."""

import copy
import math
import numbers
import warnings
from collections.abc import Iterable, Mapping
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._errors import warn_of
from .._options import Floats, at_times, did_you_mean
from .._plot import literal, needing
from .._result import Result
from .._solve_ivp import _METHODS
from ._assembly import Assembly
from ._expression import TIME
from ._solvers import GRID_STEP, Traced, integrate, take_euler_steps
from ._values import Values
from .build.errors import SystemError
from .variables import Container, SimVariable

if TYPE_CHECKING:
    from .build.system import System

_CONTINUOUS = ("continuous", "cts", "cont", "scipy")
_DISCRETE = ("discrete", "dscr", "disc", "discr")
_OPTIONS = ("method", "rtol", "atol", "step", "first_step", "min_step", "max_step", "max_steps")
_ROUNDING = 1e-12


class Simulation(Values):
    """A run of a system, with inputs and initial values of its own.

    After `simulate`, `called_back` tells why each callable that was not compiled was not.
    """

    def __init__(
        self,
        system: "System",
        solver: str = "continuous",
        initial_values: Mapping[Any, Any] | None = None,
        input_parameters: Mapping[Any, Any] | None = None,
    ) -> None:
        if solver not in _CONTINUOUS + _DISCRETE:
            raise ValueError(f"there is no solver {solver!r}; use 'continuous' or 'discrete'")
        self._assembly = system._assembled()
        self._assembly.check()
        self.solver = solver
        self.system_parameters = dict(self._assembly.library.parameters)
        self.utility_functions = dict(self._assembly.library.utilities)
        self.parameters = Container((n, copy.copy(each)) for n, each in system.parameters.items())
        self.variables = Container(
            (name, SimVariable(name, each.initial_value, [each.initial_value]))
            for name, each in system.variables.items()
        )
        self.time = SimVariable(TIME)
        self.called_back: dict[str, str] = {}
        self._now = 0.0
        self._state: dict[str, float] = {}
        self._runs: list[Result] = []
        self.set_initial_values(initial_values)
        self.set_parameters(input_parameters)
        if unset := self._unset():
            warnings.warn(f"these inputs have no value yet: {', '.join(unset)}", stacklevel=3)

    def _assembled(self) -> Assembly:
        return self._assembly

    def _start_from(self, variable: SimVariable, value: float) -> None:
        if self._now == 0:
            super()._start_from(variable, value)
        else:
            self._state[variable.name] = value

    def simulate(self, t_end: float, print_solve_time: bool = False, **options: Any) -> None:
        """Goes on for `t_end` more units of time. If it raises, the simulation is as it was.

        The discrete solver needs `n_steps`, for each unit of time. The continuous one takes
        `method`, `rtol`, `atol`, and limits on steps.
        """
        if not _is_number(t_end) or not 0 < t_end < math.inf:
            raise ValueError(f"t_end must be a positive number, not {t_end!r}")
        if unset := self._unset():
            raise SystemError(f"these inputs need a value from set_parameters: {', '.join(unset)}")
        began = perf_counter()
        if self.solver in _DISCRETE:
            self._take_steps(float(t_end), _steps_per_unit(options))
        else:
            self._integrate(float(t_end), _solver_options(options))
        if print_solve_time:
            print(f"Solution time: {perf_counter() - began:.3g} s")

    def _present_state(self) -> list[float]:
        return list(self._state.values()) if self._now > 0 else self._initial_state()

    def _run(self, start: float, state: list[float], work: Any) -> tuple[Floats, Any]:
        traced = Traced(self._assembly.model(self._values(), state), self._assembly)
        outcome: tuple[Floats, Any] = traced.run(start, state, work)
        self.called_back = traced.reasons()
        return outcome

    def _integrate(self, length: float, options: dict[str, Any]) -> None:
        start, end = self._now, self._now + length
        first, last = (math.ceil(time / GRID_STEP * (1 - _ROUNDING)) for time in (start, end))
        grid = np.arange(first, last) * GRID_STEP
        times = np.append(np.maximum(grid, start), end)
        rows = times[:, None]
        if self.variables:
            rows, result = self._run(
                start, self._present_state(), lambda t: integrate(t, start, times, options)
            )
            warn_of(result.warnings, stacklevel=3)
            self._runs.append(result)
        for variable, series in zip(self._all(), [grid, *rows[:-1, 1:].T], strict=True):
            variable.time_series = np.concatenate([variable.time_series[:first], series])
        self._arrive(end, rows[-1, 1:].tolist())

    def _take_steps(self, length: float, per_unit: int) -> None:
        count = math.floor(length * per_unit * (1 + _ROUNDING))
        rest = length - count / per_unit
        rows = [[self._now, *self._present_state()]]
        if count > 0:
            rows += self._steps(rows[-1], 1 / per_unit, count)
        if rest > _ROUNDING * length:
            rows += self._steps(rows[-1], rest, 1)
        for variable, series in zip(self._all(), zip(*rows, strict=True), strict=True):
            before = variable.time_series if self._now > 0 else series[:1]
            variable.time_series = [*before, *series[1:]]
        self._arrive(rows[-1][0], rows[-1][1:])

    def _steps(self, row: list[float], step: float, count: int) -> list[list[float]]:
        if not self.variables:
            return [[time] for time in np.cumsum([row[0], *[step] * count])[1:].tolist()]
        rows, warned = self._run(
            row[0], row[1:], lambda t: take_euler_steps(t, row[0], step, count)
        )
        warn_of(warned, stacklevel=4)
        listed: list[list[float]] = rows.tolist()
        return listed

    def _all(self) -> list[SimVariable]:
        return [self.time, *self.variables.values()]

    def _arrive(self, time: float, state: list[float]) -> None:
        self._now = time
        self._state = dict(zip(self.variables, state, strict=True))

    def solution(self, t: ArrayLike) -> Floats:
        """The variables at any time so far, with the shape (variables,) or (variables, times)."""
        if not self._runs:
            raise SystemError("only a continuous simulation that has run has a solution")
        ends = [run.t[-1] for run in self._runs[:-1]]

        def rows_at(times: Floats) -> Floats:
            rows = np.empty((times.size, len(self.variables)))
            owners = np.searchsorted(ends, times, side="right")
            for owner in np.unique(owners):
                run, own = self._runs[owner], times[owners == owner]
                # A run may have stopped a hair short of a singular end.
                rows[owners == owner] = run(
                    np.where(own <= self._now, np.fmin(own, run.t[-1]), own)
                )
            return rows

        return np.moveaxis(at_times(t, rows_at), -1, 0)

    def plot_solution(
        self,
        variables: Iterable[Any] | Mapping[Any, str | dict[str, Any]] | None = None,
        t_range: tuple[float, float] | list[float] | None = None,
    ) -> None:
        """Draws on the current axes. A dict gives each name a format, or `plot` keywords."""
        with needing("matplotlib"):
            from matplotlib import pyplot

        names = [variables] if isinstance(variables, str) else variables or self.variables.keys()
        if isinstance(names, set):
            names = sorted(names, key=str)
        styles = names if isinstance(names, Mapping) else dict.fromkeys(names, "")
        chosen = [(self.variables[name], style) for name, style in styles.items()]
        times = np.asarray(self.time.time_series)
        low, high = (-math.inf, math.inf) if t_range is None else t_range
        shown = (times >= low - _ROUNDING * abs(low)) & (times <= high + _ROUNDING * abs(high))
        for variable, style in chosen:
            formats = [style] if isinstance(style, str) else []
            keywords: dict[str, Any] = {"label": literal(variable.name)}
            keywords |= style if isinstance(style, Mapping) else {}
            pyplot.plot(times[shown], np.asarray(variable.time_series)[shown], *formats, **keywords)
        pyplot.legend()
        pyplot.grid(True)
        pyplot.xlabel("time")
        pyplot.show()


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _refuse_others(options: dict[str, Any], known: tuple[str, ...], solver: str) -> None:
    for name in options:
        if name not in known:
            near = did_you_mean(name, known) or f"; it takes {', '.join(known)}"
            raise TypeError(f"the {solver} solver has no option {name!r}{near}")


def _steps_per_unit(options: dict[str, Any]) -> int:
    _refuse_others(options, ("n_steps",), "discrete")
    count: Any = options.get("n_steps")
    if not (_is_number(count) and isinstance(count, numbers.Integral) and int(count) > 0):
        raise ValueError(
            f"the discrete solver needs n_steps, a positive int of steps per unit, not {count!r}"
        )
    return int(count)


def _solver_options(options: dict[str, Any]) -> dict[str, Any]:
    if options.pop("n_steps", None) is not None:
        warnings.warn("n_steps is ignored: the continuous solver chooses its steps", stacklevel=3)
    _refuse_others(options, _OPTIONS, "continuous")
    if "method" in options:
        options["method"] = _METHODS.get(options["method"], options["method"])
    return options
