"""The library's answers as plain data. The extension fills these in, by the names of the fields.

A figure that does not exist is NaN. Printing an answer gives the command line's report.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._options import Floats, at_times, position_of
from ._plot import Axis, Band, Curve, Figure, HeatMap, Label, Panel, draw, needing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Axis", "Band", "Curve", "Figure", "HeatMap", "Label", "Panel"]


class _Work(NamedTuple):
    steps: int  #: Accepted ones.
    rejected: int
    rate_evaluations: int
    jacobians: int
    factorizations: int
    method_switches: int
    methods: list[str]  #: Those that took a step, in order of first use.
    backend: str  #: "x86-64", "aarch64" or "interpreter".
    build_seconds: float  #: From the model's source to its first kernels.
    solve_seconds: float


class Stats(_Work):
    """The work that a run took, as a named tuple of ten fields."""

    firings: int = 0  #: Of reactions, in a stochastic run. It is an attribute outside the tuple.

    def __new__(cls, *fields: Any, firings: int = 0, **named: Any) -> "Stats":
        stats = super().__new__(cls, *fields, **named)
        stats.firings = firings
        return stats


@dataclass(frozen=True, eq=False)
class Event:
    """One firing of the model's event number `index`, and the variables just after it.

    `name` is `trigger` and then `instance`, which tells the events of a loop or a component apart.
    `before` and `after` hold the run's columns after time.
    """

    time: float
    index: int
    name: str
    state: Floats
    # The defaults describe a pickle that lacks these.
    trigger: str = ""
    instance: str = ""
    before: Floats | None = None
    after: Floats | None = None


class Batch(NamedTuple):
    """The rows of a sweep's runs from `first` up to but not including `last`."""

    names: list[str]
    values: Floats
    first: int
    last: int
    failures: list[tuple[int, str]]
    warnings: list[str]
    stats: Stats
    run_warnings: Sequence[tuple[str, int, str]] = ()
    events: Sequence[tuple[int, Event]] = ()
    paths: Floats | None = None


class Mode(NamedTuple):
    """An eigenvalue of the Jacobian: decaying, growing, undamped, neutral or conserved."""

    eigenvalue: complex
    kind: str
    time_constant: float  #: One over the size of the real part, which may be infinite.


class ConservationLaw(NamedTuple):
    """A weighted sum of variables that the rates never change."""

    weights: dict[str, float]
    formula: str
    total: float


class Derivative(NamedTuple):
    """d rate[row] / d variable[column]. A model of over 200 variables has no formulas."""

    row: int
    column: int
    value: float
    formula: str


class Sample(NamedTuple):
    """The time scales at one row of a run."""

    time: float
    stiffness_ratio: float
    euler_step_limit: float
    fastest_time_constant: float
    slowest_time_constant: float


class Term(NamedTuple):
    """s^power * exp(rate*s) * (cosine*cos(frequency*s) + sine*sin(frequency*s)), s = t - start"""

    power: int
    rate: float
    frequency: float
    cosine: float
    sine: float


class Eigenpair(NamedTuple):
    """`coefficient` is how much of `vector` is in the initial values."""

    eigenvalue: complex
    vector: list[complex]
    coefficient: complex
    generalized: bool


class StepError(NamedTuple):
    """The error at one step size, and log2 of its fall from the step before."""

    step: float
    error: float
    order: float
    stats: Stats


class MethodError(NamedTuple):
    """The error of one method. `failure` says why its run did not finish, if so."""

    method: str
    error: float
    stats: Stats
    failure: str


class ColumnError(NamedTuple):
    """A column's largest error, and the digits that all rows and the last row have."""

    name: str
    error: float
    digits: int
    final_digits: int
    lost_from: float | None


@dataclass(frozen=True, repr=False, eq=False)
class _Report:
    report: str  #: What the command prints for a person.

    def __repr__(self) -> str:
        return self.report.rstrip("\n")


@dataclass(frozen=True, repr=False, eq=False)
class _Answer(_Report):
    json: str  #: What the command prints under `--json`.


@dataclass(frozen=True, repr=False, eq=False)
class _Illustrated(_Answer):
    _figure: Figure

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draws the command line's picture with matplotlib."""
        return draw(self._figure, ax)


class Estimate(NamedTuple):
    """One estimated name on the linear scale, with its 95% interval from `low` to `high`."""

    value: float
    standard_error: float
    low: float
    high: float
    identifiable: bool
    at_bound: bool


class Profile(NamedTuple):
    """A 95% interval, and the objective's rise at each value. An open end is the last tried."""

    low: float
    high: float
    open_below: bool
    open_above: bool
    values: Floats
    rises: Floats


@dataclass(frozen=True, repr=False, eq=False)
class Likelihood(_Answer):
    """The negative log-likelihood at one point, and its gradient, with any priors apart."""

    nllh: float  #: The negative logarithm of the likelihood.
    chi2: float  #: The sum of squared residuals, each over its deviation.
    gradient: Floats  #: Of `nllh`, on each parameter's scale.
    log_prior: float
    prior_gradient: Floats  #: Of `log_prior`.
    stats: Stats
    warnings: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class FitOutcome(_Answer):
    estimates: list[Estimate]
    point: Floats
    correlations: Floats
    profiles: list[Profile]
    predictions: Floats
    rss: float
    nllh: float
    log_prior: float
    starts: int
    starts_agreeing: int
    evaluations: int
    failures: int
    converged: bool
    warnings: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Verification(_Report):
    """How far a run's rows are from those of two much tighter solves: an estimate, not a bound."""

    columns: list[ColumnError]
    reference_rtol: float  #: Of the solves that the run was compared with.
    chaotic: bool  #: Errors grew exponentially until no digit was left.
    notes: list[str]
    stats: Stats
    # The defaults describe a pickle that lacks these.
    reference_method: str = "auto"
    independent: bool = False  #: Both solves finished. If not, a note says what may go unseen.


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(_Illustrated):
    """The time scales at one point of a solution: the stiffest of `along`, if that has any."""

    variables: list[str]
    time: float
    state: Floats
    derivatives: list[Derivative]  #: The Jacobian's entries that are not always zero.
    modes: list[Mode]  #: Fastest first.
    estimated: bool  #: The model is large, and `modes` holds only the extremes.
    conserved: list[ConservationLaw]
    fastest: dict[str, float]  #: The variables with the largest shares in the fastest mode.
    slowest: dict[str, float]  #: Likewise in the slowest.
    stiffness_ratio: float  #: The fastest rate of decay or growth over the slowest.
    euler_step_limit: float  #: 0 with an undamped mode; infinite if nothing limits it.
    stiff: bool
    recommended: str  #: The name of a method.
    verdict: str
    notes: list[str]
    along: list[Sample]

    @property
    def eigenvalues(self) -> NDArray[np.complex128]:
        """The eigenvalues of `modes`, fastest first."""
        return np.array([mode.eigenvalue for mode in self.modes], dtype=complex)

    @property
    def jacobian(self) -> Floats:
        """`derivatives` as a dense matrix."""
        matrix = np.zeros((len(self.variables), len(self.variables)))
        for entry in self.derivatives:
            matrix[entry.row, entry.column] = entry.value
        return matrix


@dataclass(frozen=True, repr=False, eq=False)
class ClosedForm(_Answer):
    """The solution of a linear model as formulas. Index it by name, or call it on times."""

    variables: list[str]
    start: float
    eigenpairs: list[Eigenpair]
    terms: dict[str, list[Term]]  #: Those that add up to each variable.
    solution: dict[str, str]  #: The same in the model language.
    cancellation: float  #: The factor by which the terms exceed their sum, and so lose precision.
    linearized_about: dict[str, float] | None  #: The steady state, under `linearized`.

    def __getitem__(self, name: str) -> str:
        """A variable's formula, in the model language."""
        position_of(name, self.variables)
        return self.solution[name]

    def __call__(self, time: ArrayLike) -> Floats:
        """The variables at a time, or a row of them for each of several."""
        terms = self.terms.values()
        return at_times(time, lambda times: _core.closed_form_at(terms, self.start, times))


@dataclass(frozen=True, repr=False, eq=False)
class SteadyState(_Answer):
    """A state at which every rate is zero. If a run leaves it for another, that is `settles_at`."""

    values: dict[str, float]
    stable: bool  #: Every mode decays, but for those of conservation laws.
    verdict: str
    modes: list[Mode]  #: Empty where the rates are not smooth.
    estimated: bool  #: The model is large, and `modes` holds only the extremes.
    conserved: list[ConservationLaw]
    integrated: bool  #: Newton's method alone did not find it.
    settles_at: dict[str, float] | None
    notes: list[str]
    outputs: dict[str, float] | None = None
    sensitivities: dict[str, float] | None = None  #: By names such as "dx/dk".
    kind: str = ""  #: "saddle", "stable focus" and so on. An old pickle lacks it.
    constrained: bool = False  #: Equations tie the variables, so a run takes these as guesses.

    def __getitem__(self, name: str) -> float:
        """The value of a variable, an output or a sensitivity."""
        known = (self.sensitivities or {}) | (self.outputs or {}) | self.values
        position_of(name, list(known))
        return known[name]

    @property
    def initial_values(self) -> dict[str, float]:
        """Settings that start a run at rest: at `settles_at` if there is one, or else here."""
        ending = "(0)~" if self.constrained else "(0)"
        return {name + ending: value for name, value in (self.settles_at or self.values).items()}


@dataclass(frozen=True, repr=False, eq=False)
class Convergence(_Illustrated):
    """The error of a fixed-step method as its step halves."""

    method: str
    closed_form: bool  #: The reference is the closed form, not a tight solve.
    rows: list[StepError]
    notes: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(_Illustrated):
    """Several methods on one run."""

    closed_form: bool  #: The reference is the closed form, not a tight solve.
    rows: list[MethodError]
    notes: list[str]


class Range(NamedTuple):
    """The values of a name from `low` to `high`."""

    name: str
    low: float
    high: float


class SpecialPoint(NamedTuple):
    """Where a branch turns or changes stability. Only a cycle has `least` and `greatest`."""

    kind: str  #: "fold", "hopf" and so on.
    at: float  #: The input's value.
    values: dict[str, float]
    period: float  #: Of a cycle, or of those that a Hopf point bears.
    least: dict[str, float] | None
    greatest: dict[str, float] | None
    supercritical: bool | None


class Branch(NamedTuple):
    """Equilibria or cycles, as arrays along the branch. `ends` says why it stops at each end."""

    cycles: bool
    at: Floats  #: The input's values.
    stable: NDArray[np.bool_]
    values: dict[str, Floats]
    period: Floats
    least: dict[str, Floats] | None
    greatest: dict[str, Floats] | None
    ends: tuple[str, str]


class Transfer(NamedTuple):
    """From one input to one output. `gain` is at zero frequency."""

    input: str
    output: str
    zeros: NDArray[np.complex128] | None
    gain: float
    response: NDArray[np.complex128]  #: At each of the linear model's `frequencies`.


@dataclass(frozen=True, repr=False, eq=False)
class Equilibria(_Answer):
    """The equilibria in a box, as a sequence. Unless it is `complete`, `reason` says why not."""

    equilibria: list[SteadyState]
    complete: bool
    reason: str
    notes: list[str]

    def __len__(self) -> int:
        return len(self.equilibria)

    def __iter__(self) -> Iterator[SteadyState]:
        return iter(self.equilibria)

    def __getitem__(self, index: int) -> SteadyState:
        """One of `equilibria`."""
        return self.equilibria[index]


@dataclass(frozen=True, repr=False, eq=False)
class Bifurcation(_Illustrated):
    """How equilibria and cycles change with one input."""

    vary: Range
    special: list[SpecialPoint]
    branches: list[Branch]
    notes: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class Cycle(_Illustrated):
    """A periodic orbit, which passes through `values` at `time`."""

    period: float
    multipliers: NDArray[np.complex128]  #: Floquet's, largest first.
    stable: bool
    verdict: str
    values: dict[str, float]
    time: float
    forcing_period: float | None
    least: dict[str, float]  #: Of each column, over a period.
    greatest: dict[str, float]
    notes: list[str]


@dataclass(frozen=True, repr=False, eq=False)
class StateSpace(_Illustrated):
    """x' = A x + B u and y = C x + D u, for small deviations from a point."""

    variables: list[str]
    inputs: list[str]
    outputs: list[str]
    A: Floats
    B: Floats
    C: Floats
    D: Floats
    time: float
    state: Floats  #: The point, with `input_values` and `output_values`.
    input_values: Floats
    output_values: Floats
    modes: list[Mode]
    transfers: list[Transfer]
    frequencies: Floats  #: In radians for each unit of time.
    notes: list[str]

    @property
    def poles(self) -> NDArray[np.complex128]:
        """The eigenvalues of `A`, fastest first."""
        return np.array([mode.eigenvalue for mode in self.modes], dtype=complex)

    def to_control(self) -> Any:
        """A `control.StateSpace` with the names. Their dots, which it refuses, become "_"."""
        with needing("control"):
            control = import_module("control")
        names = {"states": self.variables, "inputs": self.inputs, "outputs": self.outputs}
        labels = {key: [name.replace(".", "_") for name in part] for key, part in names.items()}
        return control.ss(self.A, self.B, self.C, self.D, **labels)

    def to_scipy(self) -> Any:
        """A `scipy.signal.StateSpace`."""
        with needing("scipy"):
            signal = import_module("scipy.signal")
        return signal.StateSpace(self.A, self.B, self.C, self.D)


@dataclass(frozen=True, repr=False, eq=False)
class Portrait(_Illustrated):
    """A phase portrait in the window of `x` and `y`."""

    x: Range
    y: Range
    equilibria: Equilibria
    notes: list[str]
