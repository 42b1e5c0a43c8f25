"""Copies of the user's functions that see replacements for `math`, `np.zeros`, `max` and the like.

The originals, and the modules that they live in, are never changed.
"""

import builtins
from functools import partial
from operator import is_
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from . import scipy_objects, tables, waves
from .arrays import SMALL_MATRIX, Data
from .reach import PLAIN, is_users, names_in
from .replacements import BUILTINS, BY_IDENTITY
from .watch import Watch

_METHODS = (FunctionType, staticmethod)


class StandIns:
    """Copies only what has something to replace among `names`, and watches each copy."""

    def __init__(self, names: set[str], watch: Watch) -> None:
        self._names = names
        self._indexes = not tables.INDEXING_NAMES.isdisjoint(names)
        self._watch = watch
        self._made: dict[int, Any] = {}

    def of(self, value: Any) -> Any:
        if type(value) in PLAIN:
            return value
        key = id(value)
        if key in BY_IDENTITY:
            return BY_IDENTITY[key]
        if key not in self._made:
            self._made[key] = value  # What a cycle of references finds.
            self._made[key] = self._make(value)
        return self._made[key]

    def _make(self, value: Any) -> Any:
        kind = type(value)
        if kind is FunctionType:
            return self._function(value) if is_users(value.__module__) else waves.replacement(value)
        if kind is tuple or kind is list or kind is dict:
            return self._container(value)
        if kind is staticmethod:
            function = self.of(value.__func__)
            return value if function is value.__func__ else staticmethod(function)
        if kind is MethodType:
            return MethodType(self.of(value.__func__), self.of(value.__self__))
        if kind is partial:
            keywords = {name: self.of(argument) for name, argument in value.keywords.items()}
            return partial(self.of(value.func), *self.of(value.args), **keywords)
        if kind is np.ndarray:
            if self._indexes:
                return value.view(tables.Table)
            is_matrix = "dot" in self._names and value.ndim == 2 and value.size > SMALL_MATRIX
            return value.view(Data) if is_matrix else value
        if self._indexes and kind.__module__.startswith("pandas"):
            return tables.of_pandas(value)
        if kind is ModuleType:
            is_searched = value.__name__ in waves.MODULES or is_users(value.__name__)
            return self._module(value) if is_searched else value
        if kind.__module__.startswith("scipy."):
            return scipy_objects.replacement(value)
        return self._instance(value) if is_users(kind.__module__) else value

    def _container(self, value: Any) -> Any:
        originals = value.values() if type(value) is dict else value
        items = [*map(self.of, originals)]
        if all(map(is_, items, originals)) and not (self._indexes and type(value) is not dict):
            return value
        if type(value) is tuple:
            return tables.Tuple(items) if self._indexes else tuple(items)
        if type(value) is list:
            items = tables.List(items) if self._indexes else items
            self._watch.add_collection("a list", items)
            return items
        entries = dict(zip(value, items, strict=True))
        self._watch.add_dict("a dict", entries)
        return entries

    def _replaced(self, namespace: dict[str, Any]) -> dict[str, Any]:
        names = namespace.keys() & self._names
        return {n: new for n in names if (new := self.of(namespace[n])) is not namespace[n]}

    def _function(self, function: FunctionType) -> FunctionType:
        real = function.__globals__
        scope = {}
        defaults = self.of(function.__defaults__)
        differs = defaults is not function.__defaults__
        variables = names_in(function.__code__)[0]
        for name in variables:
            if name in real:
                scope[name] = self.of(real[name])
                differs |= scope[name] is not real[name]
            elif name in BUILTINS:
                scope[name] = BUILTINS[name]
                differs = True
        cells = function.__closure__ and tuple(map(self._cell, function.__closure__))
        if not differs and (not cells or all(map(is_, cells, function.__closure__ or ()))):
            return function
        # The `import` statement looks for its function among the builtins alone.
        scope["__builtins__"] = vars(builtins) | scope if "__import__" in scope else builtins
        self._watch.add_entries("a global", scope, list(variables))
        copy = FunctionType(function.__code__, scope, None, defaults, cells)
        copy.__kwdefaults__ = function.__kwdefaults__
        copy.__dict__ = function.__dict__
        return copy

    def _cell(self, cell: CellType) -> CellType:
        try:
            real = cell.cell_contents
        except ValueError:
            return cell
        if (new := self.of(real)) is real:
            return cell
        copy = CellType(new)
        self._watch.add_attributes("a variable of its closure", copy, ["cell_contents"])
        return copy

    def _module(self, module: ModuleType) -> ModuleType:
        if not (replaced := self._replaced(vars(module))):
            return module
        copy = ModuleType(module.__name__)
        vars(copy).update(vars(module) | replaced)
        self._watch.add_dict(f"an attribute of {module.__name__}", vars(copy))
        return copy

    def _instance(self, value: Any) -> Any:
        kind: Any = type(value)
        is_ordinary = kind.__new__ is object.__new__ and not hasattr(kind, "__del__")
        if not is_ordinary or not hasattr(value, "__dict__") or getattr(kind, "__slots__", None):
            return value
        members = {name: m for base in reversed(kind.__mro__) for name, m in vars(base).items()}
        methods = self._replaced({n: m for n, m in members.items() if type(m) in _METHODS})
        attributes = self._replaced(vars(value))
        if not methods and not attributes:
            return value
        if "__call__" in methods:  # Python looks for this one in the class alone.
            kind = type(kind)(kind.__name__, (kind,), {"__call__": methods["__call__"]})
        copy = object.__new__(kind)
        bound = {name: method.__get__(copy) for name, method in methods.items()}
        vars(copy).update(bound | vars(value) | attributes)
        self._watch.add_dict(f"an attribute of its {kind.__name__}", vars(copy))
        return copy
