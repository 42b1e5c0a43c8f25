"""The M in M y' = f(t, y). The tracer follows this module's functions as it does the user's."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ModelError
from ._options import Floats

Entries = tuple[NDArray[np.uint32], NDArray[np.uint32], Floats]


def _check_shape(matrix: Any, size: int) -> None:
    if np.shape(matrix) != (size, size):
        raise ModelError(f"mass must have the shape {(size, size)}, not {np.shape(matrix)}")


def constant_entries(matrix: Any, size: int, is_complex: bool) -> Entries:
    """The rows, columns and values that are not zero. A complex number becomes a block of four."""
    _check_shape(matrix, size)
    if hasattr(matrix, "tocoo"):
        sparse = matrix.tocoo(copy=True)
        sparse.sum_duplicates()
        rows, columns, values = sparse.row, sparse.col, sparse.data
    else:
        rows, columns = np.nonzero(matrix)
        values = np.asarray(matrix)[rows, columns]
    if values.dtype.kind not in "fiubc" or not np.isfinite(values).all():
        raise ModelError("the entries of mass must be finite numbers")
    if is_complex:
        rows, columns = (
            np.add.outer([0, 0, 1, 1], 2 * rows),
            np.add.outer([0, 1, 0, 1], 2 * columns),
        )
        values = values.astype(complex)
        values = np.array([values.real, -values.imag, values.imag, values.real])
    elif values.dtype.kind == "c":
        raise TypeError("mass is complex; if that is meant, pass a complex y0")
    kept = values != 0
    return rows[kept].astype(np.uint32), columns[kept].astype(np.uint32), values[kept].astype(float)


def quotient(fun: Callable[..., Any], mass: Callable[..., Any]) -> Callable[..., Any]:
    """y' as a function, for the tracer."""

    def rates(t: Any, y: Any, *args: Any) -> Any:
        matrix = np.asarray(mass(t, y.ravel(), *args))
        return np.linalg.solve(matrix, np.asarray(fun(t, y, *args)).ravel())

    return rates


def checked_quotient(
    fun: Callable[..., Any], mass: Callable[..., Any], start: float
) -> Callable[..., Any]:
    """The same for real calls. It is NaN where M is singular, which at the start is an error."""

    def rates(t: float, y: NDArray[Any], *args: Any) -> Any:
        matrix = mass(t, y.ravel(), *args)
        _check_shape(matrix, len(y))
        forces = np.broadcast_to(np.ravel(fun(t, y, *args)), len(y))
        slopes = _solve(matrix, forces)
        if t == start and (slopes is None or _is_nearly_singular(matrix)):
            raise ModelError(
                f"mass is singular at t = {t}; only a constant mass may be, so give it as a "
                "matrix, with what changes moved into fun"
            )
        return np.full(len(y), np.nan) if slopes is None else slopes

    return rates


def _is_nearly_singular(matrix: Any) -> bool:
    """To within rounding, in whatever units its rows and columns are."""
    if hasattr(matrix, "tocsc") or not np.isfinite(matrix).all():
        return False
    scaled = np.asarray(matrix) / np.abs(matrix).max(axis=1, keepdims=True)
    return bool(np.linalg.matrix_rank(scaled / np.abs(scaled).max(axis=0)) < len(scaled))


def _solve(matrix: Any, forces: NDArray[Any]) -> Any:
    """None if the matrix is singular."""
    try:
        if not hasattr(matrix, "tocsc"):
            return np.linalg.solve(matrix, forces)
        same_kind = matrix.tocsc().astype(np.result_type(matrix.dtype, forces, float))
        return sys.modules["scipy.sparse"].linalg.splu(same_kind).solve(forces)
    except (np.linalg.LinAlgError, RuntimeError):
        return None
