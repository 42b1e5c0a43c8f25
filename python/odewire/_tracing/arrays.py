"""Arrays of traced numbers, and what NumPy's functions do with them.

NumPy can already compute with arrays of objects. It only needs help where it would ask for a truth
value or a float: each truth value doubles the paths to follow, and a float ends the trace.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import Traced, is_bool, search, select
from . import linear
from .complexes import Complex
from .scalars import FUNCTIONS, piecewise_polynomial, straight_lines
from .sketch import FEWEST_SKIPPED, sketched

SMALL_MATRIX = 100  # Entries. Its own `dot` may as well multiply objects.
_TRACED: frozenset[Any] = frozenset({Traced, Complex})
_NUMBERS = _TRACED | {float, int, bool, complex, np.float64}
_WORKS_ON_OBJECTS = frozenset({np.add, np.subtract, np.multiply, np.divide, np.negative})
_RING: dict[np.ufunc, Callable[[Any, Any], Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
}
_AS_CHEAP = _WORKS_ON_OBJECTS | {np.power, np.square, np.sqrt, np.absolute, np.maximum, np.minimum}
# NumPy multiplies a larger dense matrix about as fast as compiled code, and with no set-up.
_MOST_MATRIX_ENTRIES = 2500
_TINY_MATRIX = 16  # Its zeros cost less than finding them.
_PLAIN = np.empty(0)


class TracedArray(np.ndarray[Any, np.dtype[np.object_]]):
    """What the traced function has in place of an array of floats."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        # Short solves spend much of their time here, mostly on sums and products of a few numbers.
        if ufunc in _RING and method == "__call__" and not options:
            a, b = _small(inputs[0]), _small(inputs[1])
            if a is not None and b is not None:
                if type(a) is not np.ndarray and type(b) is not np.ndarray:
                    return _RING[ufunc](a, b)
                return ufunc(np.asarray(a, object), np.asarray(b, object)).view(TracedArray)
        elif ufunc is np.matmul and not options and all(map(_is_tiny, inputs)):
            return writable(np.matmul(*map(_objects, inputs)))
        return _apply_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function.__module__ == "numpy.linalg" and not is_traced(args):
            args = tuple(map(_floats, args))
        elif function in _SPECIAL:
            return writable(_SPECIAL[function](*args, **kwargs))
        return writable(_PLAIN.__array_function__(function, (np.ndarray,), args, kwargs))

    def __setitem__(self, key: Any, value: Any) -> None:
        if type(key) is TracedArray and np.ndim(value) == 0 and all(map(is_bool, key.flat)):
            if key.shape != self.shape[: key.ndim]:
                raise IndexError("a mask does not match its array")
            key, value = ..., _where(key.T, value, self.T).T  # A mask covers the first axes.
        np.ndarray.__setitem__(self, key, value)

    # NumPy takes any object for real.
    real: Any = property(lambda self: each(lambda z: z.real, self))
    imag: Any = property(lambda self: each(lambda z: z.imag, self))

    def astype(self, dtype: Any, *args: Any, **kwargs: Any) -> Any:
        if np.dtype(dtype) == np.float64:
            return +self.real
        if np.dtype(dtype) == np.complex128:
            return +self
        if np.dtype(dtype) == np.int64 and is_traced(self):
            return np.trunc(self)
        return self.view(np.ndarray).astype(dtype, *args, **kwargs)


class Data(np.ndarray[Any, Any]):
    """A constant array whose `dot`, unlike NumPy's, lets a traced operand decide what happens."""

    def dot(self, other: Any) -> Any:  # type: ignore[override]
        return np.dot(self.view(np.ndarray), other)


def as_array(numbers: list[Any]) -> TracedArray:
    return np.fromiter(numbers, object, len(numbers)).view(TracedArray)


def flatten(value: Any) -> list[Any]:
    """The numbers in whatever a function returns."""
    if type(value) in (list, tuple) and _NUMBERS.issuperset(map(type, value)):
        return list(value)
    numbers: list[Any] = _objects(value).ravel().tolist()
    if _NUMBERS.issuperset(map(type, numbers)):
        return numbers
    return [x if type(x) in _NUMBERS else x.item() for x in numbers]


def is_traced(value: Any) -> bool:
    """Whether a number, array or nested list holds any traced number."""
    if type(value) in (list, tuple):
        return not _TRACED.isdisjoint(map(type, value)) or any(map(is_traced, value))
    if isinstance(value, np.ndarray):
        return value.dtype.hasobject and not _TRACED.isdisjoint(map(type, value.flat))
    return type(value) in _TRACED


def writable(value: Any) -> Any:
    """An array of doubles or objects as one that can take traced numbers. All else stays."""
    is_array = type(value) in (np.ndarray, TracedArray) or isinstance(value, Data)
    if is_array and value.dtype.char in "dDO":
        return value.astype(object, copy=False).view(TracedArray)
    return value


def each(function: Callable[[Any], Any], x: Any) -> Any:
    """A function of one number, applied to a number or an array."""
    return writable(_elementwise(function, x))


def sparse_product(size: int, rows: Any, columns: Any, entries: Any, vector: Any) -> NDArray[Any]:
    """A matrix, given by its entries, times a vector. Zeros cost nothing, here or in a Jacobian."""
    product = np.full(size, 0.0, dtype=object)
    np.add.at(product, rows, entries.astype(object) * _objects(vector)[columns])
    return product


def _small(operand: Any) -> Any:
    """A number as one of Python's, a short vector as a plain array, and anything else as None."""
    kind = type(operand)
    if kind is np.float64:
        return float(operand)
    if kind is TracedArray or kind is np.ndarray:
        is_short = operand.ndim == 1 and operand.size < FEWEST_SKIPPED
        return operand.view(np.ndarray) if is_short else None
    return operand if kind in _NUMBERS else None


def _is_tiny(operand: Any) -> bool:
    return isinstance(operand, np.ndarray) and operand.size <= _TINY_MATRIX


def _objects(value: Any) -> NDArray[np.object_]:
    return np.asarray(value, dtype=object)


def _floats(value: Any) -> Any:
    if type(value) is not TracedArray:
        return value
    return np.asarray(value, dtype=complex if complex in map(type, value.flat) else float)


def _broadcast(function: Callable[..., Any], operands: tuple[Any, ...], is_cheap: bool) -> Any:
    """The sketch of a function of arrays, or None."""
    together = np.broadcast(*[x for x in operands if type(x) not in _NUMBERS] or [0])
    work = (together.size, 0) if is_cheap else (0, together.size)
    return sketched(function, operands, lambda: together.shape, *work)


def _elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    sketch = _broadcast(function, operands, is_cheap=True)
    if sketch is not None:
        return sketch
    return np.frompyfunc(function, len(operands), 1)(*map(_objects, operands))


def _sketch_of_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any) -> Any:
    function = FUNCTIONS[ufunc.__name__]
    if method == "__call__":
        return _broadcast(function, inputs, ufunc in _AS_CHEAP)
    sizes = [x.size if isinstance(x, np.ndarray) else 1 for x in inputs]
    work = math.prod(sizes)
    if work < FEWEST_SKIPPED or method == "reduceat":
        return None

    def shape() -> Any:
        return np.shape(
            getattr(np.add, method)(*[np.zeros(np.shape(x)) for x in inputs], **options)
        )

    return sketched(function, (inputs[0], inputs[-1]), shape, work)


@cache
def _loop_over_objects(ufunc: np.ufunc) -> Any:
    if ufunc in _WORKS_ON_OBJECTS:
        return ufunc
    return np.frompyfunc(FUNCTIONS[ufunc.__name__], ufunc.nin, 1, identity=None)


def _apply_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: Any) -> Any:
    function = FUNCTIONS.get(ufunc.__name__)
    # NumPy's own scalars would only send the operation back here.
    inputs = tuple([x.item() if isinstance(x, np.generic) else x for x in inputs])
    if function and method == "__call__" and not options and _NUMBERS.issuperset(map(type, inputs)):
        return function(*inputs)
    if method == "at":
        return ufunc.at(_objects(inputs[0]), inputs[1], *map(_objects, inputs[2:]))
    (target,) = options.pop("out", (None,))
    mask = options.pop("where", True) if target is not None and method == "__call__" else True
    if not is_traced(inputs):
        result = getattr(ufunc, method)(*map(_floats, inputs), **options)
    elif ufunc is np.matmul:
        result = _product(np.matmul, *inputs)
    elif function is None:
        raise TypeError(f"{ufunc.__name__} is not traced")
    else:
        if options.pop("dtype", None) not in (None, float, bool, object, np.float64, complex):
            raise TypeError("only doubles are traced")
        result = _sketch_of_ufunc(ufunc, method, inputs, options)
        if result is None:
            if ufunc is np.add and method in ("reduce", "accumulate"):
                inputs = (+_objects(inputs[0]),)  # A sum of bools counts them.
            result = getattr(_loop_over_objects(ufunc), method)(*map(_objects, inputs), **options)
    if target is None:
        return writable(result)
    target[...] = result if mask is True else _where(mask, result, target)
    return target


def sketch_of_product(matrix: Any, other: Any, shape: Callable[[], Any], entries: int) -> Any:
    return sketched(operator.mul, (matrix, other), shape, 2 * entries)


def _product(multiply: Callable[..., Any], a: Any, b: Any) -> Any:
    def shape() -> Any:
        return np.shape(multiply(np.zeros(np.shape(a)), np.zeros(np.shape(b))))

    if _is_tiny(a) and _is_tiny(b):
        return multiply(_objects(a), _objects(b))
    for matrix, other in ((a, b), (b, a)):
        if np.ndim(matrix) == 2 and not is_traced(matrix):
            numbers = np.asarray(_floats(matrix))
            entries = int(np.count_nonzero(numbers))
            if entries > max(_MOST_MATRIX_ENTRIES, 20 * max(numbers.shape)):
                raise TypeError("a large dense matrix is left to NumPy")
            numbers = numbers if matrix is a else numbers.T
            if np.shape(other) == numbers.shape[1:]:
                sketch = sketch_of_product(0.5, other, shape, entries)
                if sketch is not None:
                    return sketch
                rows, columns = np.nonzero(numbers)
                return sparse_product(len(numbers), rows, columns, numbers[rows, columns], other)
    a, b = _objects(a), _objects(b)
    sketch = sketch_of_product(a, b, shape, a.size * (b.shape[-1] if b.ndim > 1 else 1))
    return multiply(a, b) if sketch is None else sketch


def _where(condition: Any, then: Any, otherwise: Any) -> Any:
    return _elementwise(select, condition, then, otherwise)


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    for condition, choice in reversed([*zip(condlist, choicelist, strict=True)]):
        default = _where(condition, choice, default)
    return default


def _clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    a = a if a_min is None else np.maximum(a, a_min)
    return a if a_max is None else np.minimum(a, a_max)


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    knots, values = _reals(xp), _reals(fp)
    below, above = values[0] if left is None else left, values[-1] if right is None else right

    def at(x: Any) -> Any:
        if type(x) is not Traced:
            return np.interp(x, knots, values, left, right)
        inside = piecewise_polynomial(x, knots, straight_lines(knots, values))
        return select(x < knots[0], below, select(x > knots[-1], above, inside))

    return each(at, x)


def position_among(a: Any, v: Any, side: str = "left") -> Any:
    """As `np.searchsorted`."""
    knots = _reals(a) if side == "right" else np.nextafter(_reals(a), math.inf)
    padded = np.concatenate([[-1e300], knots, [1e300]])  # So that each knot is an inner one.
    return each(
        lambda x: search(padded, x) if type(x) is Traced else np.searchsorted(knots, x, "right"), v
    )


def _norm(x: Any, *args: Any, **options: Any) -> Any:
    sizes = np.abs(x) if Complex in map(type, _objects(x).flat) else x
    return _PLAIN.__array_function__(np.linalg.norm, (np.ndarray,), (sizes, *args), options)


def _solve(a: Any, b: Any) -> Any:
    return linear.solve(a, b) if is_traced(a) else _product(np.matmul, np.linalg.inv(_reals(a)), b)


def _reals(values: Any) -> NDArray[np.float64]:
    if np.iscomplexobj(values):
        raise TypeError("complex numbers are not traced")
    return np.asarray(values, dtype=float)


_SPECIAL: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.clip: _clip,
    np.interp: _interp,
    np.searchsorted: position_among,
    np.digitize: lambda x, bins: position_among(bins, x, "right"),
    np.angle: lambda z: each(Complex.angle, z),
    np.linalg.norm: _norm,
    np.dot: lambda a, b: _product(np.dot, a, b),
    np.linalg.solve: _solve,
    np.linalg.inv: linear.inverse,
    np.linalg.det: linear.determinant,
}

for _kind in _TRACED:
    _kind.__array_ufunc__ = TracedArray.__array_ufunc__
    _kind.__array_function__ = TracedArray.__array_function__
