"""SciPy's ways to describe a Jacobian, for functions that are called and not compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import WrongShape
from ._function import Function
from ._options import Floats

Indices = NDArray[np.intp]


class Structure:
    """Where a sparse Jacobian has entries, row by row."""

    def __init__(self, size: int, rows: Indices, columns: Indices) -> None:
        self.rows, self.columns = np.divmod(np.unique(rows * size + columns), size)
        starts = np.searchsorted(self.rows, np.arange(size + 1))
        self.pattern = (starts.astype(np.uint32), self.columns.astype(np.uint32))
        self.upper: int | None = None  # Set for a band, whose Jacobian comes packed,
        self.height = size  # in this many rows.

    @classmethod
    def of_band(cls, size: int, lower: int | None, upper: int | None) -> "Structure | None":
        if (lower is None or lower < 0) and (upper is None or upper < 0):
            return None
        lower, upper = max(lower or 0, 0), max(upper or 0, 0)
        rows, offsets = np.mgrid[:size, -min(lower, size) : min(upper, size) + 1].reshape(2, -1)
        inside = (rows + offsets >= 0) & (rows + offsets < size)
        band = cls(size, rows[inside], (rows + offsets)[inside])
        band.upper, band.height = upper, upper + min(lower, size - 1) + 1
        return band

    @classmethod
    def of_matrix(cls, name: str, size: int, matrix: Any) -> "Structure":
        _check_shape(name, np.shape(matrix), size)
        entries = matrix.tocoo() if is_sparse(matrix) else None
        rows, columns = np.nonzero(matrix) if entries is None else (entries.row, entries.col)
        return cls(size, rows.astype(np.intp), columns.astype(np.intp))


def is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocoo")


def _check_shape(name: str, shape: tuple[int, ...], size: int) -> None:
    if shape != (size, size):
        raise WrongShape(f"{name} must have the shape {(size, size)}, not {shape}")


def jacobian_function(
    name: str, matrix_at: Callable[[float, Floats], Any], size: int, structure: Structure | None
) -> Function:
    """Gives the entries of the structure in order, or all of them."""

    def entries(t: float, y: Floats) -> Any:
        matrix = matrix_at(t, y)
        if not is_sparse(matrix):
            matrix = np.atleast_2d(np.asarray(matrix, dtype=float))
        if structure is not None and structure.upper is not None:
            if matrix.shape[0] < structure.height or matrix.shape[1:] != (size,):
                shape = (structure.height, size)
                raise WrongShape(f"{name} must have the shape {shape}, not {matrix.shape}")
            return matrix[structure.rows - structure.columns + structure.upper, structure.columns]
        _check_shape(name, matrix.shape, size)
        if structure is None:
            return (matrix.toarray() if is_sparse(matrix) else matrix).ravel()
        return (matrix.tocsr() if is_sparse(matrix) else matrix)[structure.rows, structure.columns]

    return Function(name, entries, (), size * size if structure is None else len(structure.rows))
