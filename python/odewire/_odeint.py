"""`scipy.integrate.odeint`."""

import math
import warnings
from collections.abc import Callable
from typing import Any, Literal, overload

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
_ORDERS = {"tsit5": 5, "vern7": 7, "vern9": 9, "rodas5p": 5, "bdf": 5}


class ODEintWarning(Warning):
    """`odeint` failed under `full_output`, or was asked to print its message."""


@overload
def odeint(
    func: Callable[..., Any], y0: ArrayLike, t: ArrayLike, *args: Any,
    full_output: Literal[True, 1], **options: Any,
) -> tuple[NDArray[Any], dict[str, Any]]: ...  # fmt: skip
@overload
def odeint(
    func: Callable[..., Any], y0: ArrayLike, t: ArrayLike, *args: Any, **options: Any
) -> NDArray[Any]: ...
def odeint(  # type: ignore[misc]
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
    """Solve dy/dt = func(y, t, *args) from `y0` at t[0], and return one row for each time in `t`.

    The arguments are those of `scipy.integrate.odeint`. `func` is traced and compiled if it can
    be, and called otherwise or with `compile=False`. With `full_output` the result is the rows
    and a dictionary, whose "compiled" and "reason" tell which way it ran and why.

    A failure raises `SolveError`, with the rows so far as its `partial`. With `full_output` it is
    an `ODEintWarning` and the dictionary's "message" instead, and the missing rows are NaN.
    """
    if not isinstance(args, tuple):
        raise TypeError(f"args must be a tuple, as in args=({args!r},)")
    state, is_complex = initial_state(y0)
    size = len(state)
    times = np.asarray(t, dtype=float, order="C")
    if times.ndim != 1:
        raise ModelError(f"t must be one-dimensional, but has the shape {times.shape}")
    _core.check_times(times)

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
    )
    warn_of(solved.warnings)
    failure = solved.failure
    message = _SUCCESS if failure is None else failure[0]
    if (failure and full_output) or (printmessg and not failure):
        warnings.warn(message, ODEintWarning, stacklevel=2)
    if full_output:
        rows, details = _full_output(solved, times, state)
        return rows.view(complex) if is_complex else rows, details | {"message": message}
    rows = solved.take_states()
    if is_complex:
        rows = rows.view(complex)
    if failure:
        raise SolveError(*failure, rows)
    return rows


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
    sign = 1 if times[-1] >= times[0] else -1
    taken = np.searchsorted(sign * steps, sign * times)
    reached = (taken < len(steps)) & (taken > 0)
    rows = np.full((len(times), len(state)), np.nan)
    rows[times == times[0]] = state
    rows[reached] = solved.states_at(times[reached])

    taken = np.minimum(taken[1:], len(steps) - 1)
    evaluations, jacobians, _ = solved.work
    method = (solved.methods or ["tsit5"])[-1]

    def throughout(value: float, dtype: type = np.int32) -> NDArray[Any]:
        return np.full(len(taken), value, dtype)

    return rows, {
        "hu": steps[taken] - steps[np.maximum(taken - 1, 0)],
        "tcur": steps[taken],
        "tolsf": throughout(0, float),
        "tsw": throughout(times[0], float),
        "nst": taken.astype(np.int32),
        "nfe": throughout(evaluations),
        "nje": throughout(jacobians),
        "nqu": throughout(_ORDERS[method]),
        "imxer": -1,
        "lenrw": 0,
        "leniw": 0,
        "mused": throughout(2 if jacobians else 1),
        "compiled": not solved.why_called,
        "reason": solved.why_called,
    }
