"""The quick way to a stand-in, for the functions that short solves mostly have.

Those functions and methods assign to nothing outside themselves, and name only numbers, arrays,
NumPy, `math` and each other. Following all that any function can reach costs more than such a
solve.
"""

import dis
from functools import lru_cache
from itertools import pairwise
from opcode import opmap
from types import CellType, CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from . import waves
from .arrays import SMALL_MATRIX, Data
from .reach import PLAIN, is_users, names_in
from .replacements import BUILTINS, BY_IDENTITY
from .tables import INDEXING_NAMES
from .watch import Watch

_EFFECTS = frozenset(
    code
    for name, code in opmap.items()
    if name == "IMPORT_NAME"
    or (name.startswith(("STORE_", "DELETE_")) and name.endswith(("GLOBAL", "DEREF", "ATTR")))
)
_INDIRECT = INDEXING_NAMES | {
    "setattr",
    "getattr",
    "delattr",
    "vars",
    "globals",
    "eval",
    "exec",
    "super",
    "locals",
}
_DEEPEST = 4  # Calls within calls. A function that calls itself gets no further either.


class NotSimple(Exception):
    pass


@lru_cache(maxsize=256)
def _globals_of(code: CodeType) -> tuple[str, ...] | None:
    """None for code that may have effects."""
    variables, names = names_in(code)
    is_simple = (
        _EFFECTS.isdisjoint(code.co_code[::2])
        and _INDIRECT.isdisjoint(names)
        and not any(name.startswith("__") for name in names)
        and all(_globals_of(c) is not None for c in code.co_consts if type(c) is CodeType)
    )
    return tuple(variables) if is_simple else None


@lru_cache(maxsize=256)
def _attributes_of_self(code: CodeType) -> frozenset[str] | None:
    """Those that a method reads. None if it does anything else with its object."""
    if not code.co_argcount or (own := code.co_varnames[0]) in code.co_cellvars:
        return None
    names = set()
    for use, then in pairwise(dis.get_instructions(code)):
        if "FAST" in use.opname and own in (
            use.argval if type(use.argval) is tuple else [use.argval]
        ):
            if use.argval != own or then.opname not in ("LOAD_ATTR", "LOAD_METHOD"):
                return None
            names.add(then.argval)
    return frozenset(names)


def simple_stand_in(value: Any, watch: Watch, label: str = "an argument", depth: int = 0) -> Any:
    """Adds to the watch what could change all the same. Raises NotSimple."""
    kind = type(value)
    if kind in PLAIN:
        return float(value) if kind is np.float64 else value  # NumPy's is slow with traced numbers.
    if id(value) in BY_IDENTITY:
        return BY_IDENTITY[id(value)]
    if kind is FunctionType and depth < _DEEPEST:
        is_own = is_users(value.__module__)
        return _function(value, watch, depth + 1) if is_own else waves.replacement(value)
    if kind is MethodType and depth < _DEEPEST:
        return _method(value, watch, depth + 1)
    if kind is tuple:
        return tuple([simple_stand_in(each, watch, label, depth) for each in value])
    if kind is np.ndarray and not value.dtype.hasobject:
        watch.add_array(label, value)
        return value.view(Data) if value.ndim == 2 and value.size > SMALL_MATRIX else value
    if kind is dict and PLAIN.issuperset(map(type, value.values())):
        watch.add_dict(label, value)
    elif kind is list and PLAIN.issuperset(map(type, value)):
        watch.add_collection(label, value)
    else:
        raise NotSimple
    return value


def _method(method: MethodType, watch: Watch, depth: int) -> MethodType:
    """Its object is replaced by the attributes that it reads."""
    function, owner = method.__func__, method.__self__
    if type(function) is not FunctionType or not is_users(function.__module__):
        raise NotSimple
    names, own = _attributes_of_self(function.__code__), getattr(owner, "__dict__", None)
    if names is None or type(own) is not dict:
        raise NotSimple
    attributes = {}
    for name in names:
        shared = getattr(type(owner), name, None)
        is_found = name in own or shared is not None
        if not is_found or not (type(shared) in PLAIN or type(shared) is FunctionType):
            raise NotSimple  # A property may do anything.
        attributes[name] = simple_stand_in(getattr(owner, name), watch, name, depth)
    return MethodType(_function(function, watch, depth), SimpleNamespace(**attributes))


def _function(function: FunctionType, watch: Watch, depth: int) -> FunctionType:
    code, real = function.__code__, function.__globals__
    names = _globals_of(code)
    own = function.__dict__
    if (
        names is None
        or function.__kwdefaults__
        or (own and not PLAIN.issuperset(map(type, own.values())))
    ):
        raise NotSimple
    scope = {}
    for name in names:
        if name in real:
            scope[name] = simple_stand_in(real[name], watch, name, depth)
        elif name in BUILTINS:
            scope[name] = BUILTINS[name]
    cells = function.__closure__
    if cells:
        try:
            contents = [cell.cell_contents for cell in cells]
        except ValueError:
            raise NotSimple from None
        named = zip(contents, code.co_freevars, strict=True)
        cells = tuple([CellType(simple_stand_in(x, watch, name, depth)) for x, name in named])
    defaults = function.__defaults__
    defaults = defaults and simple_stand_in(defaults, watch, "a default argument", depth)
    copy = FunctionType(code, scope, None, defaults, cells)
    copy.__dict__ = own
    return copy
