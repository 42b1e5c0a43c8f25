"""`scipy.integrate.odeint`."""

import math
import sys
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, Protocol, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import ModelError, SolveError, warn_of
from ._function import Function, initial_state, tolerances
from ._jacobian import Structure, jacobian_function
from ._options import Floats

_TOLERANCE = 1.49012e-8
_SUCCESS = "Integration successful."
# More than SciPy allows, yet a noisy or chattering function fails in seconds and not in hours.
_CALLED_STEPS, _CALLED_STEPS_PER_ROW = 50_000, 1000
_DECAYS_OF_A_STIFF_RUN = 50
_ORDERS = {"tsit5": 5, "vern7": 7, "vern9": 9, "rodas5p": 5, "bdf": 5, "adams": 12}


class ODEintWarning(Warning):
    """`odeint` failed, or was asked to print its message."""


@cache
def _also_scipys(theirs: type[Warning]) -> type[Warning]:
    members = {"__module__": __name__, "__reduce__": lambda self: (ODEintWarning, self.args)}
    return type("ODEintWarning", (ODEintWarning, theirs), members)


def _warning_class() -> type[Warning]:
    """A filter can only name SciPy's class once SciPy is imported."""
    theirs = getattr(sys.modules.get("scipy.integrate"), "ODEintWarning", None)
    return _also_scipys(theirs) if theirs else ODEintWarning


class Odeint(Protocol):
    @overload
    def __call__(
        self, func: Callable[..., Any], y0: ArrayLike, t: ArrayLike, *args: Any,
        full_output: Literal[True, 1], **options: Any,
    ) -> tuple[NDArray[Any], dict[str, Any]]: ...  # fmt: skip
    @overload
    def __call__(
        self, func: Callable[..., Any], y0: ArrayLike, t: ArrayLike, *args: Any, **options: Any
    ) -> NDArray[Any]: ...


def make_odeint(module: str, raises: bool) -> Odeint:
    """The `odeint` of a module. Unless it `raises`, it treats a failure as SciPy does."""

    def odeint(
        func: Callable[..., Any],
        y0: ArrayLike,
        t: ArrayLike,
        args: tuple[Any, ...] = (),
        Dfun: Callable[..., Any] | None = None,
        col_deriv: int = 0,
        full_output: int = 0,
        ml: int | None = None,
        mu: int | None = None,
        rtol: ArrayLike | None = None,
        atol: ArrayLike | None = None,
        tcrit: ArrayLike | None = None,
        h0: float = 0.0,
        hmax: float = 0.0,
        hmin: float = 0.0,
        ixpr: int = 0,
        mxstep: int = 0,
        mxhnil: int = 0,
        mxordn: int = 12,
        mxords: int = 5,
        printmessg: int = 0,
        tfirst: bool = False,
        *,
        compile: bool = True,
    ) -> Any:
        """Solve dy/dt = `func(y, t, *args)` from `y0` at t[0], and return a row for each time.

        The arguments are those of `scipy.integrate.odeint`. `func` is traced and compiled if it can
        be, and called otherwise or with `compile=False`. With `full_output` the result is the rows
        and a dictionary, whose "compiled" and "reason" tell which way it ran and why.

        On failure, `odewire.odeint` raises `SolveError` with the rows so far as its `partial`. With
        `full_output`, and always in `odewire.integrate`, it gives an `ODEintWarning` instead, and
        the rows that were not reached are NaN.
        """
        if not isinstance(args, tuple):
            raise TypeError(f"args must be a tuple, as in args=({args!r},)")
        state, is_complex = initial_state(y0)
        size = len(state)
        times = np.asarray(t, dtype=float, order="C")
        if times.ndim != 1:
            raise ModelError(f"t must be one-dimensional, but has the shape {times.shape}")
        if not (len(times) and size and (_core.check_start(times, state) or raises)):
            rows, details = _without_solving(times, state)
            rows = rows.view(complex) if is_complex else rows
            return (rows, details) if full_output else rows

        rates = Function("func", func, args, size, bool(tfirst), compile)
        structure = jacobian = None
        if is_complex:
            rates.pass_complex(returns_complex=True)
        elif ml is not None or mu is not None or Dfun is not None:
            structure = Structure.of_band(size, ml, mu)
            if Dfun is not None:
                matrix_at = _matrix_function(Dfun, args, tfirst, col_deriv)
                jacobian = jacobian_function("Dfun", matrix_at, size, structure)

        steps = max(int(mxstep), 0) * (len(times) - 1)
        solved = _core.solve_problem(
            rates,
            jacobian,
            structure.pattern if structure else None,
            [],
            state,
            times[0],
            times[-1],
            None if full_output else times,
            bool(full_output),
            "auto",
            *tolerances(
                _TOLERANCE if rtol is None else rtol,
                _TOLERANCE if atol is None else atol,
                size,
                is_complex,
            ),
            first_step=abs(h0),
            smallest_step=abs(hmin),
            largest_step=abs(hmax) or math.inf,
            steps=steps,
            called_steps=steps or _CALLED_STEPS + _CALLED_STEPS_PER_ROW * len(times),
            stops=[] if tcrit is None else np.ravel(tcrit).tolist(),
            tightening=1.0,
            fills_in=False,
            mass=None,
        )
        warn_of(solved.warnings)
        failure = solved.failure
        message = _SUCCESS if failure is None else failure[0]
        if (full_output or not raises) if failure else printmessg:
            warnings.warn(message, _warning_class(), stacklevel=2)
        if full_output:
            rows, details = _full_output(solved, times, state)
        else:
            rows = solved.take_states()
        # A compiled function has its own Jacobian, but SciPy reports a fault in one that it needs.
        if jacobian and not (raises or failure) and _is_stiff(solved, rates, times, rows[-1]):
            jacobian.at(times[-1], rows[-1].copy())
        if failure and not (raises or full_output):
            rows = np.vstack([rows, np.full((len(times) - len(rows), size), np.nan)])
        if is_complex:
            rows = rows.view(complex)
        if full_output:
            return rows, details | {"message": message}
        if failure and raises:
            raise SolveError(*failure, rows)
        return rows

    odeint.__module__, odeint.__qualname__ = module, "odeint"
    return cast(Odeint, odeint)


odeint = make_odeint(__name__, raises=True)


def _without_solving(times: Floats, state: Floats) -> tuple[NDArray[Any], dict[str, Any]]:
    """For no times, no variables, or a start that an earlier failure has left undefined."""
    rows = np.full((len(times), len(state)), np.nan)
    rows[:1] = state
    message = "the initial values must be finite" if rows.size else _SUCCESS
    if rows.size:
        warnings.warn(message, _warning_class(), stacklevel=3)
    details = _details(times, times[:1], (0, 0, 0), "tsit5")
    return rows, details | {"message": message, "compiled": False, "reason": "nothing was solved"}


def _is_stiff(solved: _core.Solved, rates: Function, times: Floats, last: Floats) -> bool:
    """Whether the run turned stiff, or its end damps a nudge within a small part of the span."""
    nudge = 1e-6 * (1 + np.abs(last))
    change = rates.at(times[-1], last + nudge) - rates.at(times[-1], last.copy())
    decays = -np.mean(change / nudge) * (times[-1] - times[0])
    return bool(solved.work[1] or decays > _DECAYS_OF_A_STIFF_RUN)


def _matrix_function(
    function: Callable[..., Any], args: tuple[Any, ...], time_first: bool, by_columns: int
) -> Callable[[float, Floats], Any]:
    def matrix_at(t: float, y: Floats) -> Any:
        matrix = function(t, y, *args) if time_first else function(y, t, *args)
        return np.transpose(matrix) if by_columns else matrix

    return matrix_at


def _full_output(
    solved: _core.Solved, times: Floats, state: Floats
) -> tuple[NDArray[Any], dict[str, Any]]:
    """The rows and SciPy's dictionary, from a run with dense output and a row for each step."""
    steps = solved.take_times()
    taken = _steps_taken(times, steps)
    reached = (taken < len(steps)) & (taken > 0)
    rows = np.full((len(times), len(state)), np.nan)
    rows[times == times[0]] = state
    rows[reached] = solved.states_at(times[reached])

    details = _details(times, steps, solved.work, (solved.methods or ["tsit5"])[-1])
    return rows, details | {"compiled": not solved.why_called, "reason": solved.why_called}


def _steps_taken(times: Floats, steps: Floats) -> NDArray[np.intp]:
    """How many it took to reach each time."""
    sign = -1 if len(times) and times[-1] < times[0] else 1
    return np.searchsorted(sign * steps, sign * times)


def _details(
    times: Floats, steps: Floats, work: tuple[int, int, int], method: str
) -> dict[str, Any]:
    taken = np.minimum(_steps_taken(times, steps)[1:], len(steps) - 1)
    evaluations, jacobians, _ = work

    def throughout(value: float, dtype: type = np.int32) -> NDArray[Any]:
        return np.full(len(taken), value, dtype)

    return {
        "hu": steps[taken] - steps[np.maximum(taken - 1, 0)],
        "tcur": steps[taken],
        "tolsf": throughout(0, float),
        "tsw": throughout(times[:1].sum(), float),
        "nst": taken.astype(np.int32),
        "nfe": throughout(evaluations),
        "nje": throughout(jacobians),
        "nqu": throughout(_ORDERS[method]),
        "imxer": -1,
        "lenrw": 0,
        "leniw": 0,
        "mused": throughout(2 if jacobians else 1),
    }
