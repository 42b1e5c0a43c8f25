"""Operations in a sketch, where one number stands for a large array. See trace/postpone.hpp."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._core import Traced, skips
from .complexes import Complex

FEWEST_SKIPPED = 256  # Operations on single numbers.


def _sample(operand: Any) -> Any:
    """A traced number from it, if it has one."""
    if not isinstance(operand, np.ndarray):
        return np.asarray(operand, dtype=object).flat[0]
    if operand.dtype.hasobject:
        for x in operand.flat:
            if type(x) is Traced or type(x) is Complex:
                return x
    return operand.item(0) if operand.dtype == bool else 0.5


def sketched(
    function: Callable[..., Any],
    operands: tuple[Any, ...],
    shape: Callable[[], tuple[int, ...]],
    arithmetic: int,
    functions: int = 0,
) -> Any:
    """A result of some shape, given the work of making it. None if it must be traced in full."""
    if arithmetic + functions < FEWEST_SKIPPED:
        return None
    samples = [*map(_sample, operands)]
    parts = [part for x in samples for part in ((x.real, x.imag) if type(x) is Complex else (x,))]
    traced = [part for part in parts if type(part) is Traced]
    weight = (1 + len(parts) - len(samples)) ** 2
    if not traced or not skips(traced[0], weight * arithmetic, weight * functions):
        return None
    result = np.empty(shape(), object)
    result.fill(function(*samples))
    return result if result.ndim else result.item()
