"""The `sol` of `solve_ivp`: the solution as a function of time."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import ModelError
from ._options import Floats

_HIGHEST_DEGREE = 12  # Of any method's interpolant.
_EXTRAPOLATING_DEGREE = 4  # That of SciPy's default method.


class Samples:
    """A run's dense output as plain data: a Chebyshev series between each two knots.

    The first and the last extend beyond their knots.
    """

    def __init__(
        self, solved: "_core.Solved | Samples", knots: Floats, degree: int = _HIGHEST_DEGREE
    ) -> None:
        self._knots = np.sort(knots if len(knots) > 1 else knots.repeat(2))
        nodes = np.polynomial.chebyshev.chebpts1(degree + 1)
        times = self._knots[:-1] + np.outer(nodes + 1, np.diff(self._knots) / 2)
        states = solved.states_at(times.ravel()).reshape(len(nodes), -1)
        series = np.polynomial.chebyshev.chebfit(nodes, states, degree)
        self._series = series.reshape(*times.shape, -1)

    @classmethod
    def of_nothing(cls) -> "Samples":
        """For a system without variables."""
        samples = cls.__new__(cls)
        samples._knots, samples._series = np.array([0.0, 1]), np.empty((1, 1, 0))
        return samples

    def drop_rounding(self) -> None:
        """Zeroes the terms that may be no more than that, which extrapolation would magnify."""
        sizes = np.abs(self._series)
        self._series[sizes < 1e-10 * sizes.sum(axis=0)] = 0

    def states_at(self, times: Floats) -> Floats:
        step = np.searchsorted(self._knots[1:-1], times)
        low, high = self._knots[step], self._knots[step + 1]
        x = 2 * (times - low) / np.where(high > low, high - low, 1) - 1
        states = np.polynomial.chebyshev.chebval(x[:, None], self._series[:, step], tensor=False)
        return np.ascontiguousarray(states)


class OdeSolution:
    """The solution from `t_min` to `t_max`, extrapolated beyond. `ts` holds the times of rows."""

    def __init__(self, solved: _core.Solved | Samples, ts: Floats, is_complex: bool) -> None:
        self._solved = solved
        self._is_complex = is_complex
        self.ts = ts
        self.t_min, self.t_max = sorted(ts[[0, -1]].tolist())

    def __reduce__(self) -> tuple[Any, ...]:
        is_plain = isinstance(self._solved, Samples)
        samples = self._solved if is_plain else Samples(self._solved, self.ts)
        return OdeSolution, (samples, self.ts, self._is_complex)

    @property
    def n_segments(self) -> int:
        """The number of intervals between rows."""
        return len(self.ts) - 1

    @property
    def ascending(self) -> bool:
        """Whether the run went forward in time."""
        return bool(self.ts[-1] >= self.ts[0])

    @property
    def ts_sorted(self) -> Floats:
        """`ts` in increasing order."""
        return self.ts if self.ascending else self.ts[::-1]

    @property
    def interpolants(self) -> list["Interpolant"]:
        """The solution on each interval between rows."""
        times = self.ts.tolist()
        return [Interpolant(self, *times[k : k + 2]) for k in range(self.n_segments)]

    def __call__(self, t: ArrayLike) -> NDArray[Any]:
        """The state at one time, or a column for each of several."""
        times = np.asarray(t, dtype=float)
        if times.ndim > 1:
            raise ModelError("t must be a number or a one-dimensional array")
        wanted = times.ravel()
        inside = np.minimum(np.maximum(wanted, self.t_min), self.t_max)
        states = self._solved.states_at(inside)
        if self.t_min < self.t_max and states.size and (inside != wanted).any():
            # Three rows, since the step to the very end may be a sliver.
            ends = self.ts_sorted[:3], self.ts_sorted[-3:]
            for beyond, near in zip((wanted < inside, wanted > inside), ends, strict=True):
                tail = Samples(self._solved, near[[0, -1]], _EXTRAPOLATING_DEGREE)
                tail.drop_rounding()
                states[beyond] += tail.states_at(wanted[beyond]) - tail.states_at(inside[beyond])
        columns = (states.view(complex) if self._is_complex else states).T
        return columns if times.ndim else columns[:, 0]


class Interpolant:
    """The solution between two rows, at `t_old` and `t`."""

    def __init__(self, solution: OdeSolution, t_old: float, t: float) -> None:
        self._solution = solution
        self.t_old, self.t = t_old, t
        self.t_min, self.t_max = sorted((t_old, t))

    def __call__(self, t: ArrayLike) -> NDArray[Any]:
        return self._solution(t)
