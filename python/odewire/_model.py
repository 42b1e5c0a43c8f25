"""A system of equations, ready to run."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, Literal, TypeVar, get_args

from numpy.typing import ArrayLike

from . import _core
from ._callback import raising_from
from ._component import Component
from ._errors import Interrupted, ModelError, SolveError, warn_of
from ._executor import Executor
from ._fit import Fit, FitProblem
from ._fit_input import Unknowns, to_data
from ._options import (
    Options,
    Settings,
    UnseededOptions,
    did_you_mean,
    to_count,
    to_number,
    to_options,
    to_ranges,
    to_settings,
    to_texts,
)
from ._page import Page
from ._pickling import FORMAT, check_format
from ._records import (
    Analysis,
    Bifurcation,
    ClosedForm,
    Comparison,
    Convergence,
    Cycle,
    Equilibria,
    Portrait,
    StateSpace,
    SteadyState,
    Verification,
)
from ._result import Result
from ._source import Rest, Source, build_core, declared_tables
from ._sweep import SweepResult, run_sweep, to_design, to_runs
from ._typing import Self, Unpack

# In the order of odewire::View.
View = Literal["equations", "ports", "jacobian", "latex", "json", "diagram", "stoichiometry"]
Ranges = Mapping[str, tuple[float, float]]
Answer = TypeVar("Answer")

_MOST_EQUATIONS_TYPESET = 100


class Model:
    """A model from the text of a `.odw` or SBML file, or from a component.

    `set` holds for every run that does not set the same name. `origin` names the text in messages
    and anchors its relative paths. A model is immutable, and keeps the files that it has read.
    """

    def __init__(
        self,
        source: str | bytes | Component,
        set: Settings | None = None,
        *,
        origin: str | os.PathLike[str] = "<text>",
    ) -> None:
        if isinstance(source, Component):
            self._source: Source = source.copy()
        elif isinstance(source, os.PathLike) or _is_file_name(source):
            raise ModelError("Model takes a model's text; to read a file, use odewire.load")
        elif isinstance(source, str | bytes):
            self._source = (
                source.encode() if isinstance(source, str) else source,
                os.fsdecode(origin),
            )
        else:
            raise TypeError(f"a model is made of text or a Component, not {type(source).__name__}")
        self._files = _core.Files({})
        settings = {} if set is None else to_settings("set", set, self._is_table)
        self._build(self._source, settings, {})

    def _build(
        self,
        source: Source,
        settings: dict[str, Any],
        files: dict[str, bytes],
        rest: Rest | None = None,
    ) -> None:
        self._source = source
        self._rest = rest
        self._settings = settings
        self._files = _core.Files(files)
        self._callbacks = source._callbacks if isinstance(source, Component) else set()
        self._core = self._run(build_core, source, settings, self._files, rest)

    def with_(self, set: Settings) -> Self:
        """The same model with more settings. A file that they name is read anew."""
        settings = to_settings("set", set, self._is_table)
        files = self._files.contents()
        for path in self._files_named(settings):
            files.pop(path, None)
        changed = self._twin()
        changed._build(self._source, self._settings | settings, files, self._rest)
        return changed

    def from_steady(self, before: Settings | None = None) -> Self:
        """The same model, starting at the equilibrium that it has under the settings `before`.

        An initial value among the model's own settings disturbs that rest. Later settings, as of
        a run or a sweep, are steps at the start: they do not move it.
        """
        settings = to_settings("before", before or {}, self._is_table)
        rested = self._twin()
        rested._core, warnings = self._run(self._core.from_steady, {"set": settings})
        rested._rest = (self._settings, settings)
        rested._settings = {}
        warn_of(warnings)
        return rested

    def _twin(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    @property
    def variables(self) -> list[str]:
        """The names of the variables, in the order of the state."""
        return self._core.variables()

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs, which `set` can change."""
        return self._core.inputs()

    @property
    def outputs(self) -> list[str]:
        """The names of the outputs, which follow their formulas."""
        return self._core.outputs()

    def show(self, view: View = "equations") -> str:
        """The flat first-order system. "equations" is a model that runs to the same result."""
        views = get_args(View)
        if view not in views:
            raise ModelError(f"the views are {', '.join(views)}{did_you_mean(view, views)}")
        return self._core.show(views.index(view))

    def simulate(self, **options: Unpack[Options]) -> Result:
        """Solves the model over its span. `Options` lists the keywords.

        Raises ModelError before the run starts, or SolveError with the rows so far.
        """
        model, checked = self._for_run(options)
        result = model._simulate(checked)
        warn_of(result.warnings)
        return result

    def verify(self, **options: Unpack[Options]) -> Verification:
        """Runs, then solves again more tightly to estimate the error."""
        return self._ask(_core.verify, options)

    def analyze(self, *, along: bool = False, **options: Unpack[Options]) -> Analysis:
        """Time scales and stiffness at the start, `at` one time, or at each row `along` a run."""
        return self._ask(_core.analyze_along if along else _core.analyze, options)

    def exact(self, *, linearized: bool = False, **options: Unpack[Options]) -> ClosedForm:
        """The closed form of a linear model, or of any model `linearized` at its steady state."""
        return self._ask(_core.exact_linearized if linearized else _core.exact, options)

    def steady(self, **options: Unpack[Options]) -> SteadyState:
        """An equilibrium, sought from the initial values. Raises SolveError if none is found."""
        return self._ask(_core.steady, options)

    def steady_all(self, within: Ranges | None = None, **options: Unpack[Options]) -> Equilibria:
        """Every equilibrium in a box. A variable that has no range may have any value."""
        return self._ask(partial(_core.steady_all, to_ranges("within", within or {})), options)

    def bifurcation(
        self,
        vary: Ranges,
        *,
        within: Ranges | None = None,
        cycles: bool = True,
        **options: Unpack[Options],
    ) -> Bifurcation:
        """The branches of equilibria and of cycles as one input varies, as in {"k": (0, 10)}.

        They start from what `steady` finds, or from every equilibrium `within` a box.
        """
        varied, box = to_ranges("vary", vary), to_ranges("within", within or {})
        if len(varied) != 1:
            raise ModelError(f"bifurcation varies one input, but vary has {len(varied)}")
        return self._ask(partial(_core.bifurcation, varied, box, bool(cycles)), options)

    def cycle(self, *, period: float | None = None, **options: Unpack[Options]) -> Cycle:
        """The periodic orbit near where a run leads. `period` is that of any forcing."""
        checked = None if period is None else to_number("period", period)
        return self._ask(partial(_core.cycle, checked), options)

    def linearize(
        self,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] = (),
        *,
        steady: bool = False,
        **options: Unpack[Options],
    ) -> StateSpace:
        """The linear model at the start, `at` one time, or about the `steady` state."""
        names = to_texts("an input", inputs), to_texts("an output", outputs)
        return self._ask(partial(_core.linearize, *names, bool(steady)), options)

    def phase(
        self, axes: Iterable[str] = (), *, within: Ranges | None = None, **options: Unpack[Options]
    ) -> Portrait:
        """The portrait on two variables, by default the first. Its `plot` draws it."""
        box = to_ranges("within", within or {})
        return self._ask(partial(_core.phase, to_texts("an axis", axes), box), options)

    def converge(self, *, halvings: int = 5, **options: Unpack[Options]) -> Convergence:
        """Runs `method` at `step`, and again after each halving of the step."""
        return self._ask(partial(_core.converge, to_count("halvings", halvings)), options)

    def compare(self, methods: Iterable[str] = (), **options: Unpack[Options]) -> Comparison:
        """Runs each method under the same options. No methods means all that suit them."""
        return self._ask(partial(_core.compare, to_texts("a method", methods)), options)

    def sweep(
        self,
        vary: Mapping[str, ArrayLike] | None = None,
        *,
        runs: int = 0,
        summary: bool = False,
        table: Any = None,
        samples: int = 0,
        latin: bool = False,
        seed: int = 0,
        extremes: bool = False,
        first_event: bool = False,
        events: bool = False,
        after: float | None = None,
        quantiles: ArrayLike = (),
        threads: int | None = None,
        lanes: int | None = None,
        executor: Executor | None = None,
        batch: int | None = None,
        **options: Unpack[UnseededOptions],
    ) -> SweepResult:
        """Runs every combination of a row of `table`, the values in `vary`, and a sample.

        `vary` gives a name numbers, or the command line's text: "0:1:100", "normal(1, 0.1)". A run
        gives its last row unless the options ask for others, and one that fails does not end the
        rest. An `executor` gets the model and `batch` runs at a time. `table` may be a file, and
        its columns of text label the runs. Extremes and events count from the time `after` on.

        `runs` makes an ensemble: that many random paths at each point, and nothing need then vary.
        `summary` gives means and standard deviations in place of the runs' rows.
        """
        model, checked = self._for_run(options)
        if threads is None:
            threads = 0 if executor is None else 1
        design = to_design(
            vary,
            to_runs(model, table, checked),
            quantiles,
            counts={
                "runs": runs,
                "samples": samples,
                "seed": seed,
                "threads": threads,
                "lanes": lanes or 0,
            },
            flags={
                "latin": latin,
                "summary": summary,
                "extremes": extremes,
                "first_event": first_event,
                "events": events,
            },
        )
        if after is not None:
            design["after"] = to_number("after", after)
        return run_sweep(model, design, checked, executor, batch)

    def fit(
        self,
        data: Any,
        estimate: Unknowns = (),
        *,
        by: str | Iterable[str] = (),
        each: Unknowns = (),
        errors: Mapping[str, str] | None = None,
        profile: bool = False,
        starts: int = 0,
        seed: int = 0,
        threads: int = 0,
        executor: Executor | None = None,
        **options: Unpack[UnseededOptions],
    ) -> Fit:
        """Estimates inputs and initial values from `data`. `FitProblem` describes the arguments."""
        progress = options.pop("progress", None)
        problem = FitProblem(
            self, data, estimate, by=by, each=each, errors=errors, threads=threads, **options
        )
        return problem.fit(
            profile=profile, starts=starts, seed=seed, executor=executor, progress=progress
        )

    def explore(
        self,
        sliders: Ranges | None = None,
        *,
        data: Any = None,
        port: int = 0,
        open_browser: bool | None = None,
        **options: Unpack[Options],
    ) -> Page:
        """Serves a page whose plots follow its sliders, and returns at once.

        `sliders` come first, with these ranges. `data` is shown and can be fitted. Outside a
        notebook it opens the browser, and a script must then `wait` for the page. The page of a
        model from `load` follows the file's edits.
        """
        checked = to_options(options, self._is_table)
        if "progress" in checked:
            raise ModelError("the page shows its own progress")
        if not 0 <= to_count("port", port) < 2**16:
            raise ModelError("a port is a number up to 65535")
        if path := self._file():
            checked["set"] = self._settings | checked.get("set", {})
        ranges = to_ranges("sliders", sliders or {})
        measured = None if data is None else to_data(data)
        core = self._run(_core.Page, self._core, path, ranges, measured, int(port), checked)
        if open_browser or (open_browser is None and "ipykernel" not in sys.modules):
            core.open_in_browser()
        return Page(core, self)

    def _file(self) -> str:
        """The path of the file that still describes this model, or nothing."""
        if isinstance(self._source, Component) or self._rest:
            return ""
        text, path = self._source
        return path if os.path.isfile(path) and _core.read_file(path) == text else ""

    @cached_property
    def _tables(self) -> list[str]:
        return declared_tables(self._source, self._files)

    def _is_table(self, name: str) -> bool:
        return name in self._tables

    def _files_named(self, settings: dict[str, Any]) -> list[str]:
        texts = [value for value in settings.values() if isinstance(value, str)]
        return [text for text in texts if os.path.isfile(text) or text in self._files.contents()]

    def _for_run(self, options: UnseededOptions) -> tuple[Self, dict[str, Any]]:
        """A file that one run names belongs to that run, since it may change before the next."""
        checked = to_options(options, self._is_table)
        paths = self._files_named(checked.get("set", {}))
        return (self.with_(checked.pop("set")) if paths else self), checked

    def _simulate(self, options: dict[str, Any]) -> Result:
        so_far: list[_core.Result] = []
        try:
            return Result(self._run(self._core.simulate, options, so_far), self, options)
        except (SolveError, Interrupted) as error:
            if so_far:
                error.partial = Result(so_far[0], self, _up_to(error, options))
            raise

    def _ask(self, question: Callable[..., Answer], options: Options) -> Answer:
        model, checked = self._for_run(options)
        return model._run(question, model._core, checked)

    def _run(self, work: Callable[..., Answer], *arguments: Any) -> Answer:
        if not self._callbacks:
            return work(*arguments)
        with raising_from(self._callbacks):
            return work(*arguments)

    def __getstate__(self) -> tuple[Any, ...]:
        state = FORMAT, self._source, self._settings, self._files.contents()
        return (*state, self._rest) if self._rest else state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_format(state[0])
        self._build(*state[1:])

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __repr__(self) -> str:
        name = self._source.name if isinstance(self._source, Component) else self._source[1]
        try:
            variables = self.variables
        except ModelError:
            return f"<odewire.Model {name!r}, whose runs must set its data>"
        listed = ", ".join(variables[:8]) + (", ..." if len(variables) > 8 else "")
        return f"<odewire.Model {name!r}: {listed}>"

    def _repr_latex_(self) -> str | None:
        try:
            too_many = len(self.variables) + len(self.outputs) > _MOST_EQUATIONS_TYPESET
        except ModelError:
            return None
        return None if too_many else f"$$\n{self.show('latex')}$$"


def _is_file_name(source: object) -> bool:
    endings = (".odw", ".xml", ".sbml", ".gz")
    return isinstance(source, str) and source.endswith(endings) and not set("=#\n") & set(source)


def _up_to(error: SolveError | Interrupted, options: dict[str, Any]) -> dict[str, Any]:
    """Options that repeat a run as far as it came. A failure repeats by itself."""
    if isinstance(error, SolveError):
        return options
    rows = ("at", "points", "log", "every", "each_step")
    return {k: v for k, v in options.items() if k not in rows} | {"to": error.time, "points": 1}


def load(path: str | os.PathLike[str], set: Settings | None = None) -> Model:
    """Reads a `.odw` or SBML file. `set` holds for every run that does not override it."""
    return Model(_core.read_file(os.fsdecode(path)), set, origin=path)
