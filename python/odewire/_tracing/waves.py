"""`scipy.signal`'s square wave and sawtooth on traced numbers, which SciPy 1.18 makes floats of."""

import math
from collections.abc import Callable
from typing import Any

from .._core import select
from .arrays import each, is_traced

MODULES = ("scipy", "scipy.signal")  # The way to them.


def _square(phase: Any, duty: float = 0.5) -> Any:
    return select(phase < duty * math.tau, 1.0, -1.0)


def _sawtooth(phase: Any, width: float = 1.0) -> Any:
    rising = phase / (math.pi * width) - 1 if width > 0 else 1.0
    falling = (math.pi * (width + 1) - phase) / (math.pi * (1 - width)) if width < 1 else 1.0
    return select(phase < width * math.tau, rising, falling) if 0 < width < 1 else rising * falling


_SHAPES: dict[str, Callable[..., Any]] = {"square": _square, "sawtooth": _sawtooth}


def replacement(real: Callable[..., Any]) -> Callable[..., Any]:
    """What takes the place of a library's function. Most stay as they are."""
    shape = _SHAPES.get(real.__name__)
    if shape is None or not real.__module__.startswith("scipy.signal"):
        return real

    def wave(t: Any, *args: Any, **options: Any) -> Any:
        shares = [*args, *options.values()]
        if not is_traced(t) or not all(isinstance(x, int | float) and 0 <= x <= 1 for x in shares):
            return real(t, *args, **options)
        return each(lambda x: shape(x % math.tau, *args, **options), t)

    return wave
