"""Estimating a model's inputs and initial values from measurements."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._callback import Callback, raising_from
from ._errors import Interrupted, SolveError, warn_of
from ._executor import Executor, first_copy, submitter
from ._fit_input import Unknowns, to_data, to_unknowns
from ._options import Floats, UnseededOptions, to_count, to_floats, to_options, to_text, to_texts
from ._page import save_report
from ._plot import draw
from ._records import FitOutcome, Likelihood, Profile
from ._typing import Self, Unpack

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Progress = Callable[[float], bool | None]

_RUN_OPTIONS = {"from_", "set", "method", "rtol", "atol", "max_step", "max_steps", "stops"}


class Fitted(Protocol):
    """A model, as far as a fit needs it."""

    _core: _core.Model
    _callbacks: set[Callback]

    def _for_run(self, options: UnseededOptions) -> tuple[Self, dict[str, Any]]: ...


class _Recipe:
    """A problem as it travels, with its files. A process builds it once for all its tasks."""

    def __init__(
        self,
        model: Fitted | None,
        data: dict[str, Any],
        design: dict[str, Any],
        options: dict[str, Any],
        files: dict[str, bytes],
    ) -> None:
        self.key = os.urandom(16)
        self.model, self.data, self.design, self.options = model, data, design, options
        self.files = files

    @cached_property
    def core(self) -> _core.FitProblem:
        files = _core.Files(self.files)
        if self.model is None:
            core = _core.FitProblem.petab(self.data["path"], self.design, self.options, files)
        else:
            model = self.model._core
            core = _core.FitProblem.of(model, self.data, self.design, self.options, files)
        self.files = files.contents()
        return core

    def with_design(self, changes: dict[str, Any]) -> "_Recipe":
        design = self.design | changes
        if design == self.design:
            return self
        return _Recipe(self.model, self.data, design, self.options, self.files)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "core"}

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Recipe) and other.key == self.key


def _search(recipe: _Recipe, start: int) -> Any:
    return first_copy(recipe).core.search(start)


def _profile(recipe: _Recipe, best: Floats, parameter: int) -> Any:
    return first_copy(recipe).core.profile(best, parameter)


def _gather(futures: list[Any], results: list[Any], progress: Progress | None) -> None:
    try:
        for future in futures:
            results.append(future.result())
            answer = progress(len(results) / len(futures)) if progress else None
            if answer is not None and not answer:
                raise KeyboardInterrupt
    finally:
        for future in futures[len(results) :]:
            future.cancel()


def _fit_on(
    executor: Executor, recipe: _Recipe, progress: Progress | None, best: list[_core.Fit]
) -> _core.Fit:
    """If it is interrupted, `best` has the best fit so far."""
    core = recipe.core
    starts = core.starts()
    submit = submitter(executor, recipe)
    attempts: list[Any] = []
    try:
        _gather([submit(_search, start) for start in range(starts)], attempts, progress)
        fit = core.conclude(attempts, best)
        best.append(fit)
        if recipe.design["profile"]:
            point = fit.outcome().point
            profiles: list[Profile] = []
            _gather([submit(_profile, point, k) for k in range(point.size)], profiles, progress)
            fit.set_profiles(profiles)
    except KeyboardInterrupt:
        if attempts and not best:
            best.append(core.best_so_far(attempts))
        raise Interrupted("the fit was interrupted") from None
    return fit


class FitProblem:
    """A model, its data and what to estimate, checked and ready to fit or to evaluate.

    `data` is a file's path, a data frame or a dict of columns. `estimate` is a list of names, the
    command line's text ("k1,k2=0.1:10"), or a dict from names to bounds. A point has a number for
    each of `names`, on its scale: linear, unless a PEtab table gives another. A problem is
    immutable, and can be pickled.
    """

    def __init__(
        self,
        model: Fitted,
        data: Any,
        estimate: Unknowns = (),
        *,
        by: str | Iterable[str] = (),
        each: Unknowns = (),
        errors: Mapping[str, str] | None = None,
        threads: int = 0,
        **options: Unpack[UnseededOptions],
    ) -> None:
        if not hasattr(model, "_callbacks"):
            raise TypeError(f"a fit needs an odewire.Model, not {type(model).__name__}")
        design = {
            "estimate": to_unknowns("estimate", estimate),
            "by": to_texts("a column in by", by),
            "each": to_unknowns("each", each),
            "errors": {
                to_text("a column in errors", column): to_text("an error model", kind)
                for column, kind in (errors or {}).items()
            },
        }
        self._prepare(model, to_data(data), design, threads, options)

    @classmethod
    def petab(
        cls, path: str | os.PathLike[str], *, threads: int = 0, **options: Unpack[UnseededOptions]
    ) -> Self:
        """Reads the YAML file of a PEtab problem, of version 1 or 2."""
        problem = object.__new__(cls)
        design: dict[str, Any] = {"estimate": [], "by": [], "each": [], "errors": {}}
        problem._prepare(None, {"path": os.fsdecode(path)}, design, threads, options)
        return problem

    def _prepare(
        self,
        model: Fitted | None,
        data: dict[str, Any],
        design: dict[str, Any],
        threads: int,
        options: UnseededOptions,
    ) -> None:
        model, checked = model._for_run(options) if model else (None, to_options(options))
        if unused := sorted(options.keys() - _RUN_OPTIONS):
            raise TypeError(f"a fit takes no option {unused[0]!r}")
        design |= {"profile": False, "starts": 0, "seed": 0}
        design["threads"] = to_count("threads", threads)
        self._recipe = _Recipe(model, data, design, checked, {})
        warn_of(self._recipe.core.warnings(), stacklevel=3)

    @property
    def names(self) -> list[str]:
        """What is estimated, in the order of a point's numbers."""
        return self._recipe.core.names()

    @property
    def start(self) -> Floats:
        """The point that the model's own values make."""
        return self._recipe.core.start()

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """A pair for each name, as `scipy.optimize.minimize` takes them."""
        core = self._recipe.core
        return list(zip(core.lower_bounds().tolist(), core.upper_bounds().tolist(), strict=True))

    def evaluate(self, point: ArrayLike | None = None, *, gradient: bool = True) -> Likelihood:
        """The likelihood at a point, by default the start. Raises SolveError if a run fails."""
        with self._explaining():
            return self._recipe.core.evaluate(self._point(point), gradient)

    def objective(self, point: ArrayLike) -> float:
        """The negative logarithm of the likelihood times any priors; infinite if a run fails."""
        try:
            found = self.evaluate(point, gradient=False)
        except SolveError:
            return math.inf
        return found.nllh - found.log_prior

    def gradient(self, point: ArrayLike) -> Floats:
        """The gradient of `objective`; NaN if a run fails."""
        return self.objective_and_gradient(point)[1]

    def objective_and_gradient(self, point: ArrayLike) -> tuple[float, Floats]:
        """`objective` and `gradient` from one solve, for SciPy's `minimize(..., jac=True)`."""
        try:
            found = self.evaluate(point)
        except SolveError:
            return math.inf, np.full(len(self.names), math.nan)
        return found.nllh - found.log_prior, found.gradient - found.prior_gradient

    def assess(self, point: ArrayLike | None = None) -> "Fit":
        """The standard errors and all else that a fit would give if it ended at this point."""
        with self._explaining():
            return Fit(self, self._recipe.core.assess(self._point(point)).outcome())

    def fit(
        self,
        *,
        profile: bool = False,
        starts: int = 0,
        seed: int = 0,
        executor: Executor | None = None,
        progress: Progress | None = None,
    ) -> "Fit":
        """Searches from the start and from others, by default as many as are cheap.

        An `executor` gets the starts and the profiles, and the result is the same. After Ctrl-C,
        the `partial` of `odewire.Interrupted` is the best fit so far.
        """
        design = {"starts": to_count("starts", starts), "seed": to_count("seed", seed)}
        design["profile"] = bool(profile)
        if executor is not None and self._recipe.design["threads"] == 0:
            design["threads"] = 1
        recipe = self._recipe.with_design(design)
        best: list[_core.Fit] = []
        try:
            with self._explaining():
                if executor is None:
                    found = recipe.core.fit(progress, best)
                else:
                    found = _fit_on(executor, recipe, progress, best)
        except Interrupted as interruption:
            interruption.partial = Fit(self, best[0].outcome()) if best else None
            raise
        outcome = found.outcome()
        warn_of(outcome.warnings)
        return Fit(self, outcome)

    def _point(self, point: ArrayLike | None) -> Floats:
        return self.start if point is None else to_floats("the point", point)

    def _explaining(self) -> Any:
        model = self._recipe.model
        return raising_from(model._callbacks) if model and model._callbacks else nullcontext()

    def __repr__(self) -> str:
        return f"<odewire.FitProblem: {', '.join(self.names)}>"


class Fit:
    """Estimates on the linear scale. What does not exist is NaN. Printing it gives the report.

    `estimates`, `standard_errors`, the 95% `intervals` and any `profiles` are dicts by name.
    `unidentifiable` and `at_bound` list names, and `correlations` is a matrix in the order of the
    estimates. `point` holds the estimates on the scales of the `problem`, and `predictions` the
    fitted value of each measurement.

    `rss` is the sum of squares, `nllh` the negative log-likelihood, and `log_prior` the priors'
    part. `starts`, `starts_agreeing`, `evaluations`, `failures` and `converged` tell how the search
    went. `report` and `json` are what the command prints.
    """

    def __init__(self, problem: FitProblem, outcome: FitOutcome) -> None:
        names = problem.names
        each = dict(zip(names, outcome.estimates, strict=True))
        self.problem = problem
        self.estimates = {name: one.value for name, one in each.items()}
        self.standard_errors = {name: one.standard_error for name, one in each.items()}
        self.profiles = dict(zip(names, outcome.profiles, strict=False))
        self.intervals = {
            name: (one.low, one.high) for name, one in (self.profiles or each).items()
        }
        self.unidentifiable = [name for name, one in each.items() if not one.identifiable]
        self.at_bound = [name for name, one in each.items() if one.at_bound]
        self.correlations = outcome.correlations.reshape(-1, len(names))
        self.point = outcome.point
        self.predictions = outcome.predictions
        self.rss, self.nllh, self.log_prior = outcome.rss, outcome.nllh, outcome.log_prior
        self.starts, self.starts_agreeing = outcome.starts, outcome.starts_agreeing
        self.evaluations, self.failures = outcome.evaluations, outcome.failures
        self.converged = outcome.converged
        self.report, self.json = outcome.report, outcome.json

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The data, the fit with its 95% band, and the residuals, with matplotlib."""
        return draw(self.problem._recipe.core.figure(self.point), ax)

    def to_html(self, path: str | os.PathLike[str], *, title: str = "") -> None:
        """Writes one file for any browser: an interactive `plot`, and the report."""
        figure = self.problem._recipe.core.figure(self.point)
        save_report(path, figure, title, text=self.report)

    def model_text(self) -> str:
        """A model with the estimates in place."""
        return self.problem._recipe.core.model_text(self.point)

    def simulation_table(self) -> str:
        """The fitted value of each measurement, as PEtab's table, separated by tabs."""
        return self.problem._recipe.core.simulation_table(self.point)

    def parameter_table(self) -> str:
        """PEtab's table of parameters, with the estimates as its nominal values."""
        return self.problem._recipe.core.parameter_table(self.point)

    def __repr__(self) -> str:
        return self.report.rstrip("\n")
