"""`scipy.integrate.solve_ivp`."""

import functools
import math
import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._dense import OdeSolution as OdeSolution
from ._dense import Samples
from ._errors import ModelError, warn_of
from ._function import Function, initial_state, tolerances
from ._jacobian import Structure, is_sparse, jacobian_function
from ._mass import checked_quotient, constant_entries, quotient
from ._options import Floats

# RK45 is what those who do not choose get, so it means the automatic choice.
_METHODS = {
    "RK45": "auto",
    "LSODA": "auto",
    "RK23": "tsit5",
    "DOP853": "vern7",
    "Radau": "rodas5p",
    "BDF": "bdf",
} | {name: name for name in ("auto", "tsit5", "vern7", "vern9", "adams", "rodas5p", "bdf")}
_OPTIONS = {"rtol", "atol", "first_step", "min_step", "max_step"}
_JACOBIAN_OPTIONS = {"jac", "jac_sparsity", "lband", "uband"}
_MESSAGES = (
    "The solver successfully reached the end of the integration interval.",
    "A termination event occurred.",
)
_SMALLEST_RTOL = 100 * sys.float_info.epsilon
_ENDLESS = 1e100  # Stands in for an infinite end, which only an event can come before.
# Entries that are zero at the start may be missing from a sparse Jacobian there, so its structure
# is only relied on where a dense one would cost too much.
_LARGEST_DENSE_JACOBIAN = 200
# At loose tolerances an error estimate is a rough guide, and errors add up over a long run. So
# those above this one are tightened by the root of their excess, up to a limit.
_TRUSTED_RTOL, _MOST_TIGHTENING = 1e-5, 10
_Samples = Samples  # Stored solutions name it here.


class OdeResult(dict[str, Any]):
    """What `solve_ivp` returns: SciPy's fields, `compiled` and `reason`, as keys and attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __dir__(self) -> list[str]:
        return list(self)

    def __repr__(self) -> str:
        with np.printoptions(threshold=6, edgeitems=2, precision=4):
            lines = [f"{name:>9}: {value}" for name, value in self.items()]
        return "\n".join(line.replace("\n", "\n" + 11 * " ") for line in lines)


def solve_ivp(
    fun: Callable[..., Any],
    t_span: Iterable[float],
    y0: ArrayLike,
    method: str | type = "RK45",
    t_eval: ArrayLike | None = None,
    dense_output: bool = False,
    events: Callable[..., Any] | Sequence[Callable[..., Any]] | None = None,
    vectorized: bool = False,
    args: Iterable[Any] | None = None,
    *,
    compile: bool = True,
    mass: Any = None,
    **options: Any,
) -> OdeResult:
    """Solve dy/dt = `fun(t, y, *args)` over `t_span`, from `y0`.

    The arguments and the result are those of `scipy.integrate.solve_ivp`. `fun` and the events
    are traced and compiled if they can be, and called otherwise or with `compile=False`. The
    result's `compiled` and `reason` tell which way it ran and why.

    With `mass` it solves M dy/dt = fun. M is a constant matrix, dense or sparse, which may be
    singular, or else a function of `(t, y, *args)` that gives a regular one.

    After a failure `success` is false, `message` gives the cause, and `t` ends early.
    """
    if isinstance(method, type) and _is_users_solver(method) and mass is None:
        theirs = sys.modules["scipy.integrate"].solve_ivp(
            fun, t_span, y0, method, t_eval, dense_output, events, vectorized, args, **options
        )
        return OdeResult(theirs, compiled=False, reason="SciPy ran it, for its method")
    method_name = _method_name(method)
    start, end = map(float, t_span)
    end = math.copysign(_ENDLESS, end) if math.isinf(end) else end
    extras = _extra_arguments(args)
    state, is_complex = initial_state(y0)
    times = None if t_eval is None else _checked_times(t_eval, start, end)
    if unknown := options.keys() - _OPTIONS - _JACOBIAN_OPTIONS:
        names = ", ".join(f"`{name}`" for name in sorted(unknown))
        warnings.warn(f"The following arguments have no effect: {names}.", stacklevel=2)

    if not len(state):
        return _without_variables((start, end), times, dense_output, events, extras)

    entries = None
    if callable(mass):
        rates = Function("fun", quotient(fun, mass), extras, len(state), True, compile)
        rates.call = checked_quotient(fun, mass, start)
    else:
        rates = Function("fun", fun, extras, len(state), True, compile)
        if mass is not None:
            entries = constant_entries(mass, np.size(y0), is_complex)
    rates.broadcasts = True
    crossings = [] if events is None else _crossings(events, extras, compile)
    if vectorized:
        rates.pass_columns()
    structure = jacobian = None
    if is_complex:
        rates.pass_complex(returns_complex=True)
        for crossing in crossings:
            crossing[0].pass_complex(returns_complex=False)
    elif not (_JACOBIAN_OPTIONS.isdisjoint(options) or callable(mass)):
        structure, jacobian = _jacobian(options, extras, start, state)

    rtol, atol = _tolerances(options, len(state), is_complex)
    tightening = min(math.sqrt(max(rtol / _TRUSTED_RTOL, 1)), _MOST_TIGHTENING)
    solved = _core.solve_problem(
        rates,
        jacobian,
        structure.pattern if structure else None,
        crossings,
        state,
        start,
        end,
        None if dense_output else times,
        bool(dense_output),
        method_name,
        rtol,
        atol,
        *_step_limits(options, abs(end - start)),
        steps=0,
        called_steps=0,
        stops=[],
        tightening=1 if method_name == "bdf" else tightening,  # That aims lower by itself.
        fills_in=times is None,
        mass=entries,
    )
    warn_of(solved.warnings)
    result = _result(solved, None if events is None else len(crossings), is_complex)
    if dense_output:
        result.sol = sol = OdeSolution(solved, result.t.copy(), is_complex)
        if times is not None:
            result.t = times[(times >= sol.t_min) & (times <= sol.t_max)]
            result.y = sol(result.t)
    return result


def _without_variables(
    span: tuple[float, float], times: Floats | None, dense: bool, events: Any, args: tuple[Any, ...]
) -> OdeResult:
    """Events of time alone still fire, so this solves for one variable and leaves it out."""

    def on_nothing(event: Any) -> Any:
        return functools.wraps(event)(lambda t, _: event(t, np.empty(0), *args))

    if events is not None:
        events = [on_nothing(each) for each in ([events] if callable(events) else events)]
    result = solve_ivp(lambda t, y: [0], span, [0], t_eval=times, events=events)
    result.y = result.y[:0]
    result.y_events = result.y_events and [states[..., :0] for states in result.y_events]
    if dense:
        result.sol = OdeSolution(Samples.of_nothing(), np.array(span), False)
    return result


def _is_users_solver(method: type) -> bool:
    base = getattr(sys.modules.get("scipy.integrate"), "OdeSolver", ())
    return issubclass(method, base) and not method.__module__.startswith("scipy.")


def _method_name(method: str | type) -> str:
    is_scipys = isinstance(method, type) and method.__module__.startswith("scipy.")
    name = method.__name__ if isinstance(method, type) and is_scipys else method
    if not isinstance(name, str) or name not in _METHODS:
        raise ModelError(f"method must be one of {', '.join(_METHODS)}, not {method!r}")
    return _METHODS[name]


def _extra_arguments(args: Iterable[Any] | None) -> tuple[Any, ...]:
    try:
        return () if args is None else tuple(args)
    except TypeError:
        raise TypeError(f"args must be a tuple, as in args=({args!r},)") from None


def _checked_times(t_eval: ArrayLike, start: float, end: float) -> Floats:
    times = np.asarray(t_eval, dtype=float)
    if times.ndim != 1:
        raise ModelError("`t_eval` must be 1-dimensional.")
    if not ((times >= min(start, end)) & (times <= max(start, end))).all():
        raise ModelError("Values in `t_eval` are not within `t_span`.")
    if (times[1:] < times[:-1] if end > start else times[1:] > times[:-1]).any():
        raise ModelError("Values in `t_eval` are not properly sorted.")
    return times


def _crossings(events: Any, args: tuple[Any, ...], compile: bool) -> list[Any]:
    crossings = []
    for index, event in enumerate([events] if callable(events) else events):
        terminal = getattr(event, "terminal", None) or 0
        if terminal < 0 or terminal != int(terminal):
            raise ModelError(
                "The `terminal` attribute of each event must be a boolean or positive integer."
            )
        function = Function(f"events[{index}]", event, args, 1, True, compile)
        crossings.append((function, int(np.sign(getattr(event, "direction", 0))), int(terminal)))
    return crossings


def _jacobian(
    options: dict[str, Any], args: tuple[Any, ...], start: float, state: Floats
) -> tuple[Structure | None, Function | None]:
    size = len(state)
    jac, sparsity = options.get("jac"), options.get("jac_sparsity")
    structure = Structure.of_band(size, options.get("lband"), options.get("uband"))
    if jac is None:
        if structure is None and sparsity is not None:
            structure = Structure.of_matrix("jac_sparsity", size, sparsity)
        return structure, None

    def matrix_at(t: float, y: Floats) -> Any:
        return jac(t, y, *args) if callable(jac) else jac

    is_large = structure is None and size > _LARGEST_DENSE_JACOBIAN
    if is_large and is_sparse(first := matrix_at(start, state.copy())):
        structure = Structure.of_matrix("jac", size, first)
    return structure, jacobian_function("jac", matrix_at, size, structure)


def _tolerances(options: dict[str, Any], size: int, is_complex: bool) -> tuple[float, list[float]]:
    rtol, atol = tolerances(options.get("rtol", 1e-3), options.get("atol", 1e-6), size, is_complex)
    if rtol < _SMALLEST_RTOL:
        warnings.warn(f"`rtol` is too small. Setting it to {_SMALLEST_RTOL}.", stacklevel=3)
    return max(rtol, _SMALLEST_RTOL), atol


def _step_limits(options: dict[str, Any], span: float) -> tuple[float, float, float]:
    first, largest = options.get("first_step"), options.get("max_step", math.inf)
    if first is not None and not 0 < first <= span:
        raise ModelError("`first_step` must be positive, and no longer than `t_span`.")
    if not largest > 0:
        raise ModelError("`max_step` must be positive.")
    return first or 0.0, options.get("min_step", 0.0), largest


def _result(solved: _core.Solved, events: int | None, is_complex: bool) -> OdeResult:
    def typed(states: Floats) -> NDArray[Any]:
        return states.view(complex) if is_complex else states

    firings = [solved.take_crossing(index) for index in range(events or 0)]
    # SciPy's array for an event that never fired has no second axis.
    y_events = [typed(states) if len(states) else np.empty(0) for _, states in firings]
    failure = solved.failure
    status = -1 if failure else int(solved.terminated)
    evaluations, jacobians, factorizations = solved.work
    return OdeResult(
        message=failure[0] if failure else _MESSAGES[status],
        success=not failure,
        status=status,
        t=solved.take_times(),
        y=typed(solved.take_states()).T,
        sol=None,
        t_events=None if events is None else [times for times, _ in firings],
        y_events=None if events is None else y_events,
        nfev=evaluations,
        njev=jacobians,
        nlu=factorizations,
        compiled=not solved.why_called,
        reason=solved.why_called,
    )
