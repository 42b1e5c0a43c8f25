"""Names, assignments of expressions to them, and mistakes in those."""

import re
from collections.abc import Iterable
from typing import Any

from .._errors import Error
from ._expression import TIME, names_in


class DependencyError(Error):
    """An expression uses a name that it may not."""


class ParsingError(Error):
    """An expression names a value or a function that does not exist."""


class SymbolWrapper:
    """A name, given as text or as a sympy symbol."""

    description = ""

    def __init__(self, symbol: Any, description: str = "") -> None:
        self.name = str(symbol)
        self.description = description

    @property
    def symbol(self) -> str:
        """The name, as text."""
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class Assignment:
    """`expression` is text, a number or a sympy object, and is kept as text."""

    def __init__(self, symbol: Any, expression: Any) -> None:
        self.name = self.symbol = str(symbol)
        self.expression = "" if expression is None else str(expression)

    @property
    def symbol_wrapper(self) -> SymbolWrapper:
        """The name on the left."""
        return SymbolWrapper(self.name)

    def substitute_symbol(
        self, old_symbol: Any, new_symbol: Any, sub_symbol: bool = True, sub_expression: bool = True
    ) -> None:
        """Renames a symbol on the left, on the right, or on both sides."""
        old, new = str(old_symbol), str(new_symbol)
        if sub_symbol and self.name == old:
            self.name = self.symbol = new
        if sub_expression:
            whole_name = rf"(?<![\w.]){re.escape(old)}(?![\w.]|\s*\()"
            term = new if new.isidentifier() else f"({new})"
            self.expression = re.sub(whole_name, lambda _: term, self.expression)

    def get_free_symbols(self, global_symbols: Iterable[Any] = (TIME,)) -> set[str]:
        """The names on the right, but for the global ones and that on the left."""
        names = set(names_in(self.expression)) if self.expression else set()
        return names - {self.name, *map(str, global_symbols)}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {self.expression!r})"
