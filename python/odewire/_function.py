"""A user's function of time and state, as the library calls and traces it."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import ModelError, NotNumbers, WrongShape
from ._options import Floats
from ._tracing import Recorder
from ._tracing.arrays import as_array
from ._tracing.complexes import Complex

_TIGHTEST_RTOL, _LOOSEST_RTOL = 1e-15, 0.5


def _time_first(numbers: list[Any]) -> tuple[Any, Any]:
    return numbers[0], as_array(numbers[1:])


def _state_first(numbers: list[Any]) -> tuple[Any, Any]:
    return as_array(numbers[1:]), numbers[0]


def _time_and_column(numbers: list[Any]) -> tuple[Any, Any]:
    return numbers[0], as_array(numbers[1:]).reshape(-1, 1)


class Function:
    """`call` takes time and a real state, then `args`, and returns `size` numbers.

    The extension reads these attributes. Without a `recorder`, `why_not` gives the reason.
    """

    __slots__ = ("args", "broadcasts", "call", "name", "recorder", "size", "time_first", "why_not")

    def __init__(
        self,
        name: str,
        call: Callable[..., Any],
        args: tuple[Any, ...],
        size: int,
        time_first: bool = True,
        compile: bool = False,
    ) -> None:
        if not callable(call):
            raise TypeError(f"{name} must be callable, not {type(call).__name__}")
        self.name = name
        self.call = call
        self.args = args
        self.size = size
        self.time_first = time_first
        arrange = _time_first if time_first else _state_first
        self.recorder = Recorder(call, args, arrange) if compile else None
        self.why_not = "compile=False was given"
        self.broadcasts = False  # Whether one number may stand for all.

    def how_to_call(self) -> tuple[Any, ...]:
        """For the extension, at once. The last makes an array for the state."""
        return self.call, self.time_first, self.args, np.empty

    def at(self, t: float, y: Floats) -> Floats:
        leading = (t, y) if self.time_first else (y, t)
        return self.as_numbers(self.call(*leading, *self.args)).copy()

    def as_numbers(self, value: Any) -> Floats:
        """A return value of some kind that the extension does not read itself."""
        numbers = np.asarray(value)
        if numbers.dtype.kind == "c":
            raise TypeError(f"{self.name} returned complex numbers; if that is meant, pass a "
                            "complex y0")  # fmt: skip
        if numbers.dtype.kind not in "fiubO" or (numbers.dtype == object and None in numbers.flat):
            raise NotNumbers(f"{self.name} must return numbers, but returned {value!r}")
        if numbers.size == 1 and self.broadcasts:
            return np.full(self.size, numbers.item(), float)
        if numbers.size != self.size:
            raise WrongShape(f"{self.name} must return {self.size} values, not {numbers.size}")
        return np.ascontiguousarray(numbers, dtype=float).ravel()

    def warn_of_changed_state(self) -> None:
        """Some of SciPy's solvers happen to keep such changes, and scripts come to rely on that."""
        message = (
            f"{self.name} changes y in place, which has no effect on the solution; to reset a "
            "variable, end the solve with an event and start another"
        )
        warnings.warn(message, stacklevel=3)

    def pass_columns(self) -> None:
        """Has the function called on a state of shape (n, 1). It must take time first."""
        call = self.call
        if self.recorder:
            self.recorder.arrange = _time_and_column
        self.call = lambda t, y, *args: call(t, y[:, None], *args)

    def pass_complex(self, returns_complex: bool) -> None:
        """Has the function see each pair of the library's reals as one complex number."""
        call, time_first = self.call, self.time_first

        def on_pairs(t: float, y: Floats, *args: Any) -> Any:
            z = y.view(complex)
            value = call(t, z, *args) if time_first else call(z, t, *args)
            if not returns_complex or value is None:
                return value
            return np.ascontiguousarray(value, dtype=complex).view(float)

        self.call, self.time_first = on_pairs, True
        if self.recorder:
            arrange = self.recorder.arrange
            self.recorder.arrange = lambda x: arrange([x[0], *map(Complex, x[1::2], x[2::2])])
            self.recorder.gives_complex = returns_complex


def initial_state(y0: ArrayLike) -> tuple[Floats, bool]:
    """The state as reals, and whether those are the parts of complex numbers."""
    state = np.asarray(y0)
    if state.ndim > 1:
        raise ModelError(f"y0 must be one-dimensional, but has the shape {state.shape}")
    if state.dtype.kind == "c":
        return np.ascontiguousarray(state, dtype=complex).view(float), True
    return np.ascontiguousarray(state, dtype=float), False


def tolerances(rtol: Any, atol: Any, size: int, is_complex: bool) -> tuple[float, list[float]]:
    """One relative tolerance, and one absolute tolerance for all reals or for each."""
    if type(rtol) is float and type(atol) is float:
        each = [atol]
    else:
        parts = 2 if is_complex else 1
        for name, tolerance in (("rtol", rtol), ("atol", atol)):
            if np.size(tolerance) != 1 and np.shape(tolerance) != (size // parts,):
                raise ModelError(f"{name} must be one number, or one for each of the variables")
        rtol = float(np.min(rtol))
        each = np.asarray(atol, dtype=float).repeat(parts if np.size(atol) > 1 else 1).tolist()
    # SciPy's users turn the relative test off with 0, and all error control with a huge value.
    return min(max(rtol, _TIGHTEST_RTOL), _LOOSEST_RTOL) if rtol >= 0 else rtol, each
