"""The library's exceptions. Each one's text is a whole message, fit to show to the user."""

import math
import warnings
from typing import Any

_SPELLINGS = {
    "from": "from_=",
    "stochastic": "stochastic=True",
    "along": "along=True",
    "linearize": "linearized=True",
    "json": 'show("json")',
    "latex": 'show("latex")',
}


def as_keyword(option: str, value: str, name: str) -> str:
    """Spells a remedy that the library advises."""
    if value and option in ("method", "vary"):
        value = f'"{value}"'
    if name:
        value = f'{{"{name}": {value}}}'
    return _SPELLINGS.get(option, f"{option}=") + value


def warn_of(messages: list[str], stacklevel: int = 2) -> None:
    """Passes a run's warnings on. `stacklevel` counts from the caller, as in `warnings.warn`."""
    for message in messages:
        warnings.warn(message, stacklevel=stacklevel + 1)


class Error(Exception):
    """Base of the errors that odewire raises."""


class ModelError(Error, ValueError):
    """A bad model, table or option. Nothing was integrated."""


class UnknownName(ModelError, KeyError):
    """A result has no column of some name. As a KeyError, it suits code that expects a dict."""

    __str__ = Exception.__str__  # KeyError's would put the message in quotes.


class WrongShape(ModelError, RuntimeError):
    """A function returned too many or too few numbers. SciPy's `odeint` raises a RuntimeError."""


class NotNumbers(ModelError, TypeError):
    """Something else stands where a number should. Callers may expect either kind of error."""


class SystemFailure(Error, OSError):
    """The system failed us: a full disk, a missing library."""


class _EndedEarly(BaseException):
    time: float
    """The last time at which the solution is known."""
    partial: Any
    """The solution up to `time`, in the form that the call would have returned, or None."""

    def __init__(self, message: str, time: float = math.nan, partial: Any = None) -> None:
        super().__init__(message)
        self.time = time
        self.partial = partial


class SolveError(_EndedEarly, Error):
    """The integration cannot go on. `time` and `partial` tell how far it came."""


class Interrupted(_EndedEarly, KeyboardInterrupt):
    """Ctrl-C ended a run. `time` and `partial` tell how far it came.

    It is no `Error`, so that `except Exception` around a solve does not swallow it.
    """
