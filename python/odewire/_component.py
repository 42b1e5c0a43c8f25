"""Models with ports, built in code."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, get_args

from . import _core
from ._callback import Callback
from ._errors import ModelError
from ._options import Value, did_you_mean, to_count, to_text, to_texts, to_value
from ._pickling import FORMAT, check_format
from ._typing import Self

Interpolation = Literal["linear", "steps", "smooth"]  # In the order of odewire::Interpolation.


class Component:
    """A model with ports. Each method adds the statement that it quotes, and returns `self`.

    Names and expressions are spelt as in the language. Bad syntax raises ModelError at once and
    changes nothing; other mistakes are found when a Model is made.
    """

    def __init__(self, name: str) -> None:
        self._name = to_text("a component's name", name)
        self._core = _core.Component(self._name)
        self._steps: list[tuple[Any, ...]] = []  # A pickle holds these, and takes them again.
        self._callbacks: set[Callback] = set()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """The top level of a `.odw` file."""
        origin = os.fsdecode(path)
        return cls(origin)._take("statements", _core.read_file(origin), origin, {})

    @classmethod
    def parse(cls, text: str, origin: str = "<text>") -> Self:
        """The top level of a text. `origin` names it in messages and anchors relative paths."""
        return cls(origin)._take("statements", to_text("text", text).encode(), origin, {})

    @property
    def name(self) -> str:
        """The name that it was made with."""
        return self._name

    def component(self, name: str) -> Self:
        """A component that this one's text defines, with what `import` would bring along."""
        return type(self)(name)._take("part", self.copy())

    def copy(self) -> Self:
        """A component that later changes to this one do not reach."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__ | {
            "_core": _core.Component(self._core),
            "_steps": self._steps.copy(),
            "_callbacks": self._callbacks.copy(),
        }
        return twin

    __copy__ = copy

    def rate(self, variable: str, value: Value) -> Self:
        """`x' = value`. The rate of "x'" makes `x` second order."""
        return self._add("rate", variable, value)

    def add_rate(self, variable: str, value: Value) -> Self:
        """`x' += value`"""
        return self._add("add_rate", variable, value)

    def initial(self, variable: str, value: Value) -> Self:
        """`x(0) = value`"""
        return self._add("initial", variable, value)

    def history(self, variable: str, value: Value) -> Self:
        """`history x = value`"""
        return self._add("history", variable, value)

    def define(self, name: str, value: Value) -> Self:
        """`name = value`"""
        return self._add("define", name, value)

    def noise(self, name: str) -> Self:
        """`noise name`"""
        return self._add("noise", name)

    def unknown(self, name: str) -> Self:
        """`unknown name`"""
        return self._add("unknown", name)

    def equation(self, left: Value, right: Value) -> Self:
        """`left = right`, which is never a definition."""
        return self._take("equation", to_value("a side", left), to_value("a side", right))

    def guess(self, variable: str, value: Value) -> Self:
        """`x(0) ~ value`"""
        return self._add("guess", variable, value)

    def port(self, name: str, connector: str) -> Self:
        """`port name: connector`. `statements` defines or imports the connector."""
        return self._add("port", name, to_text("a connector", connector))

    def connect(self, *ports: str) -> Self:
        """`connect a.p, b.n, ...`"""
        return self._take("connect", to_texts("a port", ports))

    def input(self, name: str, value: Value | None = None) -> Self:
        """`input name` or `input name = value`"""
        return self._add("input", name) if value is None else self._add("input", name, value)

    def output(self, name: str, value: Value | None = None) -> Self:
        """`output name` or `output name = value`"""
        return self._add("output", name) if value is None else self._add("output", name, value)

    def variable(self, name: str) -> Self:
        """`variable name`"""
        return self._add("variable", name)

    def instance(
        self,
        name: str,
        child: "Component",
        bindings: Mapping[str, Value] | None = None,
        /,
        **ports: Value,
    ) -> Self:
        """`name = Child(port = value, ...)`. Later changes to `child` are not seen."""
        if not isinstance(child, Component):
            raise TypeError(f"the child must be a Component, not {type(child).__name__}")
        bound = {
            to_text("a port", port): to_value(f"the value of {port!r}", value)
            for port, value in {**(bindings or {}), **ports}.items()
        }
        return self._take("instance", to_text("a name", name), child.copy(), bound)

    def global_(self, name: str, value: Value) -> Self:
        """`global name = value`"""
        return self._add("global_", name, value)

    def function(
        self, name: str, arguments: Iterable[str] | int, value: Value | Callable[..., float]
    ) -> Self:
        """`function name(arguments) = value`

        A Python callable is called back on floats, with derivatives by differences. Its value must
        depend on its arguments alone, and `arguments` may be just their number.
        """
        name = to_text("a name", name)
        if not callable(value):
            names = to_texts("an argument", arguments)
            return self._take("function", name, names, to_value("the value", value))
        count = (
            len(to_texts("an argument", arguments))
            if isinstance(arguments, Iterable)
            else arguments
        )
        return self._take("callback", name, to_count("arguments", count), Callback(name, value))

    def table(
        self, name: str, path: str | os.PathLike[str] = "", interpolation: Interpolation = "linear"
    ) -> Self:
        """`table name = "path" steps`. Without a path, the model's or a run's `set` gives it."""
        known = get_args(Interpolation)
        if interpolation not in known:
            raise ModelError(f"a table is {', '.join(known)}{did_you_mean(interpolation, known)}")
        name = to_text("a name", name)
        return self._take("table", name, os.fsdecode(path), known.index(interpolation))

    def array(self, name: str, path: str | os.PathLike[str] = "") -> Self:
        """`array name = "path"`. Without a path, the model's or a run's `set` gives it."""
        return self._add("array", name, os.fsdecode(path))

    def span(self, from_: Value, to: Value) -> Self:
        """`time from_ to to`"""
        return self._take("span", to_value("the start", from_), to_value("the end", to))

    def time(self, name: str) -> Self:
        """`time name`, which renames t."""
        return self._add("time", name)

    def reaction(self, text: str) -> Self:
        """`reaction text`, such as "S + E <-> C: kf, kr"."""
        return self._add("reaction", text)

    def event(self, text: str) -> Self:
        """One event, such as "when h < 0: v = -0.9*v"."""
        return self._add("event", text)

    def statements(self, text: str) -> Self:
        """Any lines of the language, such as "m*x'' = -k*x" or a loop."""
        origin = f"<{self._name}: statements>"
        return self._take("statements", to_text("text", text).encode(), origin, {})

    def _add(self, kind: str, name: str, *values: Value) -> Self:
        name = to_text("a name", name)
        return self._take(kind, name, *[to_value(f"the value of {name!r}", v) for v in values])

    def _take(self, kind: str, *arguments: Any) -> Self:
        if kind == "statements":
            text, origin, imported = arguments
            files = _core.Files(imported)
            self._core.statements(text, origin, files)
            arguments = (text, origin, files.contents())
        elif kind == "part":
            self._core = arguments[0]._core.component(self._name)
            self._callbacks |= arguments[0]._callbacks
        elif kind == "instance":
            name, child, bindings = arguments
            self._core.instance(name, child._core, bindings)
            self._callbacks |= child._callbacks
        else:
            getattr(self._core, kind)(*arguments)
            if kind == "callback":
                self._callbacks.add(arguments[-1])
        self._steps.append((kind, *arguments))
        return self

    def __getstate__(self) -> tuple[Any, ...]:
        others = self.__dict__.keys() - {"_name", "_core", "_steps", "_callbacks"}
        return FORMAT, self._name, self._steps, {name: self.__dict__[name] for name in others}

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_format(state[0])
        _, name, steps, others = state
        Component.__init__(self, name)
        self.__dict__.update(others)
        for step in steps:
            self._take(*step)

    def __repr__(self) -> str:
        return f"<odewire.Component {self._name!r}>"
