"""The variables and parameters that assignments define, and that systems and simulations hold."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from .._options import did_you_mean
from .abstract import SymbolWrapper

Item = TypeVar("Item")


class Container(dict[str, Item]):
    """A dict whose keys may also be given as sympy symbols."""

    def __missing__(self, key: object) -> Item:
        if not isinstance(key, str):
            return self[str(key)]
        raise KeyError(f"there is no {key!r}{did_you_mean(key, self)}")

    def __contains__(self, key: object) -> bool:
        return super().__contains__(str(key))

    def get(self, key: object, default: Any = None, /) -> Any:
        """As for a dict, by a name or a sympy symbol."""
        return super().get(str(key), default)


class Variable(SymbolWrapper):
    """A name that has a rate."""


class Parameter(SymbolWrapper):
    """A name that has a value: a number, text, or None if it has none yet."""

    def __init__(self, symbol: Any, value: float | str | None, description: str = "") -> None:
        super().__init__(symbol, description)
        self.value = value


@dataclass(eq=False)
class SimVariable(Variable):
    """A variable of a system or a simulation, with its values so far in `time_series`."""

    name: str
    initial_value: float = 0
    time_series: Any = field(default_factory=lambda: [0], repr=False)


@dataclass(eq=False)
class SimParameter(Parameter):
    """An input or a computed output."""

    name: str
    value: float | str | None
    settable: bool = True

    @property
    def expression(self) -> float | str | None:
        """Another name for `value`."""
        return self.value
