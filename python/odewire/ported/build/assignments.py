"""The equations of an object."""

from typing import Any, ClassVar

from ..._typing import Self
from .. import abstract
from .._expression import TIME, as_text, names_in, to_expression
from ..abstract import DependencyError
from ..variables import Parameter, Variable
from .errors import ValidationError
from .ports import check_name


def check_defined_name(name: object, what: str) -> str:
    text = check_name(name, what)
    if text == TIME:
        raise ValueError(f"{TIME} is time, so {what} needs another name")
    return text


class Assignment(abstract.Assignment):
    """An assignment that a ported object can hold."""

    _KEY: ClassVar[str]

    def __init__(self, symbol: Any, expression: Any) -> None:
        self.name = self.symbol = check_defined_name(symbol, f"a {self._KEY}")
        value = to_expression(expression)
        if value is None:
            raise ValidationError(
                f"the expression for {self.name!r} must be text or a number, not {expression!r}"
            )
        self.expression = as_text(value)
        names_in(self.expression)

    @classmethod
    def _from_entry(cls, entry: Any) -> Self:
        """An assignment of its own from a tuple, a dict or an assignment."""
        if isinstance(entry, Assignment) and entry._KEY == cls._KEY:
            return cls(entry.name, entry.expression)
        if isinstance(entry, tuple) and len(entry) == 2:
            return cls(*entry)
        if isinstance(entry, dict) and entry.keys() == {cls._KEY, "expression"}:
            return cls(entry[cls._KEY], entry["expression"])
        raise ValidationError(
            f"{entry!r} is no {cls.__name__}; give one, or a tuple or dict of "
            f"{cls._KEY}, expression"
        )

    def to_data(self) -> dict[str, Any]:
        """The dict that stands for it."""
        return {"expression": self.expression, self._KEY: self.name}


class DifferentialAssignment(Assignment):
    """d(symbol)/dT = expression"""

    _KEY = "variable"

    @property
    def symbol_wrapper(self) -> Variable:
        """The variable on the left."""
        return Variable(self.name)

    variable = symbol_wrapper


class ParameterAssignment(Assignment):
    """symbol = expression"""

    _KEY = "parameter"

    def __init__(self, symbol: Any, expression: Any) -> None:
        super().__init__(symbol, expression)
        if self.name in names_in(self.expression):
            raise DependencyError(f"{self.name} = {self.expression} defines {self.name} by itself")

    @property
    def symbol_wrapper(self) -> Parameter:
        """The parameter on the left, with its expression."""
        return Parameter(self.name, self.expression)

    parameter = symbol_wrapper


class DefaultParameterAssignment(ParameterAssignment):
    """The value that an input has unless it is wired or set."""


class FunctionalAssignment(ParameterAssignment):
    """An output of a functional object."""
