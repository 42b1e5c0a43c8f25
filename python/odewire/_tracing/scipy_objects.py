"""SciPy's sparse matrices and interpolators on traced numbers. SciPy itself is never imported."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._core import Traced, select
from .arrays import TracedArray, each, is_traced, sketch_of_product, sparse_product, writable
from .scalars import piecewise_polynomial, straight_lines

Pieces = tuple[NDArray[Any], NDArray[Any]]


_STEPS = ("previous", "next", "nearest", "nearest-up")


def _delegated(name: str) -> Callable[..., Any]:
    def method(self: "_SparseMatrix", *operands: Any) -> Any:
        real = [x._matrix if type(x) is _SparseMatrix else x for x in operands]
        return replacement(getattr(self._matrix, name)(*real))

    return method


class _SparseMatrix:
    __array_ufunc__ = None  # NumPy then leaves `y @ matrix` to this class.

    def __init__(self, matrix: Any) -> None:
        self._matrix = matrix

    def __getattr__(self, name: str) -> Any:
        return replacement(getattr(self._matrix, name))

    def __matmul__(self, vector: Any) -> Any:
        if type(vector) is not TracedArray or vector.shape != self._matrix.shape[1:]:
            return _delegated("__matmul__")(self, vector)
        sketch = sketch_of_product(0.5, vector, lambda: self._matrix.shape[:1], self._matrix.nnz)
        if sketch is not None:
            return writable(sketch)
        m = self._matrix.tocoo()
        return writable(sparse_product(m.shape[0], m.row, m.col, m.data, vector))

    def __rmatmul__(self, other: Any) -> Any:
        return (self.T @ other.T).T

    def __mul__(self, other: Any) -> Any:
        # Of SciPy's two kinds, only the older has `getH`, and only its `*` is the matrix product.
        is_product = type(other) is TracedArray and hasattr(self._matrix, "getH")
        return self @ other if is_product else _delegated("__mul__")(self, other)

    dot = __matmul__
    __add__, __sub__, __neg__ = map(_delegated, ["__add__", "__sub__", "__neg__"])
    __rmul__, __truediv__ = map(_delegated, ["__rmul__", "__truediv__"])


def _interpolator(real: Any, pieces: Pieces, outside: Any, ends: Any = None) -> Callable[..., Any]:
    """`outside` is the values beyond the `ends`, True to extend the pieces, or None to raise."""
    low, high = pieces[0][[0, -1]] if ends is None else ends

    def at(x: Any) -> Any:
        if type(x) is not Traced:
            return float(real(x))
        y = piecewise_polynomial(x, *pieces)
        if outside is True:
            return y
        if outside is not None:
            return select(x < low, outside[0], select(x > high, outside[1], y))
        if x < low or x > high:
            raise ValueError("it interpolates outside its data")
        return y

    return lambda x, *args: each(at, x) if is_traced(x) and not args else real(x, *args)


def _pieces_of_spline(spline: Any) -> Pieces:
    knots = np.unique(spline.t[spline.k : len(spline.t) - spline.k])
    orders = range(spline.k, -1, -1)
    return knots, np.array([spline(knots[:-1], k).ravel() / math.factorial(k) for k in orders])


def _pieces_of_steps(real: Any, kind: str) -> Pieces:
    """Each piece holds a sample. Its first knot belongs to it, so some move up by one rounding."""
    x = real.x
    jumps = x[1:] if kind == "previous" else x[:-1] if kind == "next" else x[1:] / 2 + x[:-1] / 2
    jumps = np.nextafter(jumps, math.inf) if kind in ("next", "nearest") else jumps
    return np.r_[2 * x[0] - x[-1], jumps, 2 * x[-1] - x[0]], real.y[None, :]


def _interp1d(real: Any) -> Callable[..., Any]:
    fill, ends = real.fill_value, real.x[[0, -1]]
    outside = (
        None if real.bounds_error else isinstance(fill, str) or np.broadcast_to(fill, 2).tolist()
    )
    kind = "previous" if real._kind == "spline" and real._spline.k == 0 else real._kind
    if kind in _STEPS:
        beyond = real([-math.inf, math.inf]).tolist() if outside is True else outside
        return _interpolator(real, _pieces_of_steps(real, kind), beyond, ends)
    if kind == "linear":
        return _interpolator(real, (real.x, straight_lines(real.x, real.y)), outside)
    return _interpolator(real, _pieces_of_spline(real._spline), outside)


def replacement(value: Any) -> Any:
    """What takes the place of one of SciPy's objects. Most stay as they are."""
    bases = {base.__name__ for base in type(value).__mro__}
    if hasattr(value, "tocoo") and value.ndim == 2:
        return _SparseMatrix(value)
    if "PPoly" in bases and value.c.ndim == 2 and value.extrapolate != "periodic":
        outside = bool(value.extrapolate) or (math.nan, math.nan)
        return _interpolator(value, (value.x, value.c), outside)
    if "BSpline" in bases and value.c.ndim == 1 and value.extrapolate is True:
        return _interpolator(value, _pieces_of_spline(value), True)
    return _interp1d(value) if "interp1d" in bases and value.y.ndim == 1 else value
