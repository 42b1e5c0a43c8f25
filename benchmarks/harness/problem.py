"""A model, its starting points and the values that it should end on."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .equations import Equations

Floats = NDArray[np.float64]


@dataclass
class Problem:
    path: Path
    equations: Equations
    initial: Floats  # A row for each run.
    checked: list[int]  # The variables that have reference values.
    reference: Floats
    atol_over_rtol: float = 1
    most_steps: int = 100_000
    rows: int = 1  # After the start, for odewire, CVODE and LSODA.

    @property
    def name(self) -> str:
        return self.path.stem

    def error(self, ends: ArrayLike) -> float:
        """That of the worst variable; with several runs, in the median run."""
        misses = abs(np.atleast_2d(ends)[:, self.checked] - self.reference)
        return float(np.median(np.max(misses / (self.atol_over_rtol + abs(self.reference)), 1)))


def published(folder: Path, name: str, *, as_tapes: bool = True) -> Problem:
    """A model whose end values are in the folder's reference.json."""
    case = json.loads((folder / "reference.json").read_text())[name]
    path = folder / f"{name}.odw"
    equations = Equations(path, as_tapes=as_tapes)
    return Problem(
        path,
        equations,
        initial=equations.initial[np.newaxis],
        checked=[equations.names.index(variable) for variable in case["values"]],
        reference=np.array([*case["values"].values()], dtype=float),
        atol_over_rtol=case["atol_over_rtol"],
    )
