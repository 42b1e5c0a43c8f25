"""Stands in for `scipy.integrate`. See docs/from-scipy.md.

`odeint` and `solve_ivp` are odewire's. Any other name, such as `quad`, is SciPy's own.
"""

import importlib
from types import ModuleType
from typing import Any

from ._odeint import ODEintWarning as ODEintWarning
from ._odeint import make_odeint
from ._solve_ivp import solve_ivp as solve_ivp

odeint = make_odeint(__name__, raises=False)
_OURS = ["ODEintWarning", "odeint", "solve_ivp"]


def _scipys() -> ModuleType | None:
    try:
        return importlib.import_module("scipy.integrate")
    except ModuleNotFoundError:
        return None


def __dir__() -> list[str]:
    return sorted({*_OURS, *getattr(_scipys(), "__all__", [])})


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    # The import system asks for such names as `__path__`.
    theirs = None if name.startswith("__") else _scipys()
    if not hasattr(theirs, name) or theirs is None:
        remedy = "" if theirs else "; install SciPy for the rest of scipy.integrate"
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}{remedy}")
    return getattr(theirs, name)
