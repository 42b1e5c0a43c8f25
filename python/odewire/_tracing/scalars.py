"""The maths of traced numbers, by NumPy's names. Each function also takes plain numbers."""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import Traced, is_bool, select

_RENAMED = {
    "absolute": "abs",
    "fabs": "abs",
    "gammaln": "lgamma",
    "maximum": "max",
    "minimum": "min",
    "fmax": "max",
    "fmin": "min",
    "remainder": "mod",
    **{f"arc{f}": f"a{f}" for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
}
_SAME = "sign floor ceil sqrt cbrt exp expm1 log log1p log10 log2 erf erfc gamma"
_TRIGONOMETRIC = "sin cos tan sinh cosh tanh"

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _core.function_named(name) for name in f"{_SAME} {_TRIGONOMETRIC}".split()},
    **{name: _core.function_named(ours) for name, ours in _RENAMED.items()},
}
floor, ceil, sqrt, exp = (FUNCTIONS[name] for name in ("floor", "ceil", "sqrt", "exp"))
maximum, minimum = FUNCTIONS["maximum"], FUNCTIONS["minimum"]


def _rint(x: Any) -> Any:
    nearest = floor(x + 0.5)
    return select(nearest - x == 0.5, nearest - nearest % 2, nearest)


def _round(x: Any, digits: int | None = None) -> Any:
    return _rint(x * 10.0**digits) / 10.0**digits if digits else _rint(x)


def _truth(x: Any) -> Any:
    return x if is_bool(x) else x != 0


FUNCTIONS |= {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "power": operator.pow,
    "float_power": operator.pow,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "invert": lambda x: x ^ True if type(x) in (Traced, bool) else ~x,
    "positive": operator.pos,
    "conjugate": lambda x: x if type(x) is Traced else x.conjugate(),
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "exp2": lambda x: 2.0**x,
    "expit": lambda x: 1 / (1 + exp(-x)),
    "logaddexp": lambda a, b: maximum(a, b) + FUNCTIONS["log1p"](exp(-abs(a - b))),
    "hypot": lambda *sides: sqrt(sum(x * x for x in sides)),
    "radians": lambda x: x * (math.pi / 180),
    "deg2rad": lambda x: x * (math.pi / 180),
    "degrees": lambda x: x * (180 / math.pi),
    "rad2deg": lambda x: x * (180 / math.pi),
    "rint": _rint,
    "trunc": lambda x: select(x < 0, ceil(x), floor(x)),
    "floor_divide": lambda a, b: floor(a / b),
    "fmod": lambda a, b: a % select(a < 0, -abs(b), abs(b)),
    "copysign": lambda a, b: select(b < 0, -abs(a), abs(a)),
    "heaviside": lambda x, at_zero: select(x > 0, 1, select(x < 0, 0, at_zero)),
    "clip": lambda x, low, high: minimum(maximum(x, low), high),
    "isnan": lambda x: x != x,
    "isinf": lambda x: abs(x) == math.inf,
    "isfinite": lambda x: abs(x) < math.inf,
    "logical_not": lambda x: x == 0,
    "logical_and": lambda a, b: _truth(a) & _truth(b),
    "logical_or": lambda a, b: _truth(a) | _truth(b),
    "logical_xor": lambda a, b: _truth(a) ^ _truth(b),
}


def piecewise_polynomial(x: Any, knots: NDArray[Any], coefficients: NDArray[Any]) -> Any:
    """`coefficients[k, i]` multiplies powers of `x - knots[i]`, highest first. The ends extend."""
    widths = np.diff(knots)
    if not (widths >= 0).all() or not widths.any():
        raise ValueError("the knots do not increase")
    if not widths.all():
        knots, coefficients = knots[np.append(widths > 0, True)], coefficients[:, widths > 0]
    piece = FUNCTIONS["clip"](_core.search(knots, x), 0, len(knots) - 2)
    offset = x - _core.lookup(knots, piece)
    value = _core.lookup(coefficients[0], piece)
    for row in coefficients[1:]:
        value = value * offset + _core.lookup(row, piece)
    return value


def straight_lines(knots: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    """The coefficients of linear interpolation."""
    with np.errstate(all="ignore"):
        return np.array([np.diff(values) / np.diff(knots), values[:-1]])


def _format(*_: Any) -> NoReturn:
    raise TypeError("time or state is turned into text")


def _complete_the_type() -> None:
    # NumPy's ufuncs call the methods of their own names on arrays of objects.
    members: dict[str, Any] = {
        name: (lambda *operands, _function=function: _function(*operands))
        for name, function in FUNCTIONS.items()
    }
    members |= {f"__{name}__": members[name] for name in ("floor", "ceil", "trunc", "invert")}
    members |= dict.fromkeys(["__copy__", "__deepcopy__", "item", "copy"], lambda x, _=None: x)
    members |= {
        "__floordiv__": lambda a, b: np.floor_divide(a, b),
        "__rfloordiv__": lambda a, b: np.floor_divide(b, a),
        "__divmod__": lambda a, b: (a // b, a % b),
        "__round__": _round,
        "__repr__": _format,
        "__format__": _format,
        "astype": lambda x, kind: FUNCTIONS[{"l": "trunc", "d": "positive"}[np.dtype(kind).char]](
            x
        ),
        "sum": members["positive"],
        "real": property(operator.pos),
        "imag": 0.0,
        "ndim": 0,
        "shape": (),
    }
    for name, member in members.items():
        setattr(Traced, name, member)


_complete_the_type()
