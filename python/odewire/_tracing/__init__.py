"""Runs a user's function on traced numbers, so that the library can record and compile it."""

from collections.abc import Callable, Sequence
from typing import Any

from .arrays import flatten
from .reach import Reach
from .simple import NotSimple, simple_stand_in
from .stand_ins import StandIns
from .watch import Stateful, Watch

Arrange = Callable[[list[Any]], Sequence[Any]]


class Recorder:
    """What the library calls, with a list of traced numbers, for each path through a function.

    It returns the function's values as a flat list, a string that says why this path has none, or
    the exception that rules out the whole function.
    `arrange` makes the function's leading arguments from the numbers, and `args` follow them.
    """

    gives_complex = False  # Each of its values is then two of the library's.
    _watch: Watch | None = None

    def __init__(
        self, function: Callable[..., Any], args: tuple[Any, ...], arrange: Arrange
    ) -> None:
        self._function = function
        self._args = args
        self.arrange = arrange

    def __call__(self, numbers: list[Any]) -> list[Any] | str | Stateful:
        try:
            self._watch = self._watch or self._stand_in()
            return self._watch.without_changes(self._follow, numbers)
        except Stateful as refusal:
            return refusal
        except Exception as error:
            return Stateful(f"it cannot be inspected: {error!r}")

    def _stand_in(self) -> Watch:
        function, args, watch = self._function, self._args, Watch()
        try:
            function, args = simple_stand_in(function, watch), simple_stand_in(args, watch)
        except NotSimple:
            watch = Watch()
            stand_ins = StandIns(Reach(function, args, watch).names, watch)
            function, args = stand_ins.of(function), args and tuple(stand_ins.of(args))
        self._function, self._args = function, args
        return watch

    def _follow(self, numbers: list[Any]) -> list[Any] | str:
        try:
            values = flatten(self._function(*self.arrange(numbers), *self._args))
        except Exception as error:
            return f"on traced numbers it raises {type(error).__name__}: {error}"
        return [part for z in values for part in (z.real, z.imag)] if self.gives_complex else values
