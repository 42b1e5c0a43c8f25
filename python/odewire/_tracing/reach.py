"""Finds what a function can reach besides time and state, and refuses what cannot be watched."""

import builtins
import sys
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from opcode import opmap
from types import (
    BuiltinMethodType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from .watch import Stateful, Watch

PLAIN = frozenset(
    {float, int, bool, complex, str, bytes, range, slice, type(None)}
    | {np.float64, np.int64, np.bool_, np.ufunc}
)
_PURE_PACKAGES = frozenset(
    {"abc", "bisect", "builtins", "cmath", "collections", "copy", "dataclasses", "decimal", "enum"}
    | {"fractions", "functools", "itertools", "math", "numbers", "operator", "statistics", "types"}
    | {"typing", "_bisect", "_collections", "_functools", "_operator", "numpy", "pandas", "scipy"}
)
# These keep state that cannot be watched, or take long to reject a traced number.
_OTHER_PACKAGES = sys.stdlib_module_names | {"jax", "numba", "odewire", "tensorflow", "torch"}
_CALLED_UNNAMED = frozenset(
    {"__call__", "__getitem__", "__setitem__", "__getattr__", "__enter__", "__iter__", "__neg__"}
    | {f"__{r}{op}__" for op in ("add", "sub", "mul", "truediv", "matmul") for r in ("", "r")}
)
_GLOBAL_SHIFTS = {
    opmap["LOAD_GLOBAL"]: 1 if sys.version_info >= (3, 11) else 0,
    opmap["STORE_GLOBAL"]: 0,
    opmap["LOAD_NAME"]: 0,
}
_PARTS = (np.ndarray, FunctionType, MethodType)
_MOST_OBJECTS = 20_000


@lru_cache(maxsize=256)
def is_users(module: str | None) -> bool:
    """Whether a module may hold the user's own code. Raises Stateful for one that has effects."""
    name = module or "__main__"
    if name == "odewire._mass":  # It only joins two of the user's functions.
        return True
    package = name.partition(".")[0]
    if package in _PURE_PACKAGES and not name.startswith("numpy.random"):
        return False
    if package in _OTHER_PACKAGES or package == "numpy":
        raise Stateful(f"it uses {module}")
    return True


def _has_try(operations: bytes) -> bool:
    if sys.version_info < (3, 11):
        return opmap["SETUP_FINALLY"] in operations
    # `with` has a handler too.
    return operations.count(opmap["PUSH_EXC_INFO"]) > operations.count(opmap["WITH_EXCEPT_START"])


@lru_cache(maxsize=256)
def names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that some code and the code within it name, and those with the attributes."""
    operations, operands = code.co_code[::2], code.co_code[1::2]
    if _has_try(operations):  # It would see other exceptions on traced numbers than on real ones.
        raise Stateful("it catches exceptions")
    names = code.co_names
    if "random" in names or "rvs" in names:
        raise Stateful("it uses random numbers")
    variables = everything = frozenset(names)
    if 0 < len(names) < 128:  # Each operand is then one byte. The `dis` module is too slow.
        variables = frozenset(
            names[operand >> _GLOBAL_SHIFTS[operation]]
            for operation, operand in zip(operations, operands, strict=True)
            if operation in _GLOBAL_SHIFTS
        )
    if opmap["IMPORT_NAME"] in operations:
        variables |= {"__import__"}
    for inner in [names_in(c) for c in code.co_consts if type(c) is CodeType]:
        variables, everything = variables | inner[0], everything | inner[1]
    return variables, everything


class Reach:
    """Adds to a watch whatever the user's code names. `names` holds all that it names."""

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...], watch: Watch) -> None:
        self.names = set(_CALLED_UNNAMED)
        self._watch = watch
        self._namespaces: list[tuple[Any, set[str]]] = []  # Each with the names looked up so far.
        self._pending: list[tuple[str, Any]] = [("the function's object", function)]
        if args:
            self._add("an argument", args)
        seen: dict[int, Any] = {}
        while self._pending:
            label, value = self._pending.pop()
            if id(value) not in seen:
                seen[id(value)] = value
                self._visit(label, value)
            if len(seen) > _MOST_OBJECTS:
                raise Stateful("it reaches too many objects to watch for changes")
            if self._namespaces and not self._pending:
                self._look_up_new_names()

    def _add(self, label: str, values: Iterable[Any]) -> None:
        self._pending += [(label, value) for value in values if type(value) not in PLAIN]

    def _add_namespace(self, label: str, namespace: dict[str, Any]) -> None:
        self._watch.add_dict(f"an attribute of {label}", namespace)
        self._namespaces.append((namespace, set()))

    def _look_up_new_names(self) -> None:
        for namespace, looked_up in self._namespaces:
            wanted = namespace.keys() if "getattr" in self.names else namespace.keys() & self.names
            for name in wanted - looked_up:
                looked_up.add(name)
                self._add(name, [namespace[name]])

    def _visit(self, label: str, value: Any) -> None:
        kind = type(value)
        if kind is FunctionType:
            if is_users(value.__module__):
                self._visit_function(value)
        elif kind is ModuleType:
            if is_users(value.__name__):
                self._add_namespace(label, vars(value))
        elif kind in (MethodType, BuiltinMethodType, MethodWrapperType):
            self._add(label, [value.__self__, getattr(value, "__func__", None)])
        elif kind is partial:
            self._add(label, [value.func, value.args, *value.keywords.values()])
        elif kind is property:
            self._add(label, [value.fget, value.fset])
        elif kind is staticmethod or kind is classmethod:
            self._add(label, [value.__func__])
        elif isinstance(value, type):
            if is_users(value.__module__):
                self._visit_class(value)
        else:
            self._visit_container(label, value)
            if is_users(kind.__module__) or kind is SimpleNamespace:
                self._visit_instance(label, value)
            elif hasattr(value, "iloc"):
                self._watch.add_frame(label, value)
            elif type(parts := getattr(value, "__dict__", None)) is dict:
                # A library's object, such as a sparse matrix, or a wrapper of a user's function.
                self._add(label, [part for part in parts.values() if type(part) in _PARTS])

    def _visit_function(self, function: FunctionType) -> None:
        variables, names = names_in(function.__code__)
        self.names.update(names)
        scope = function.__globals__
        # A name that is missing, and no builtin, is one that some branch may yet assign.
        used = [n for n in variables if n in scope or n not in vars(builtins)]
        if changeable := [name for name in used if type(scope.get(name)) is not ModuleType]:
            self._watch.add_entries("a global", scope, changeable)
        self._pending += [(n, scope[n]) for n in used if type(scope.get(n)) not in PLAIN]
        if function.__closure__:
            for name, cell in zip(function.__code__.co_freevars, function.__closure__, strict=True):
                self._add(name, self._watch.add_attributes(name, cell, ["cell_contents"]))
        if function.__defaults__ or function.__kwdefaults__:
            defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            self._add("a default argument", defaults)
        self._add_namespace(function.__name__, function.__dict__)

    def _visit_class(self, kind: type) -> None:
        data = [name for name, value in vars(kind).items() if not hasattr(value, "__get__")]
        self._watch.add_attributes(f"an attribute of {kind.__name__}", kind, data)
        self._namespaces.append((vars(kind), set()))
        self._add(kind.__name__, kind.__bases__)

    def _visit_container(self, label: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            self._watch.add_array(label, value)
            self._add(label, value.flat if value.dtype == object else ())
        elif isinstance(value, tuple):
            self._add(label, value)
        elif isinstance(value, dict):
            self._watch.add_dict(label, value)
            self._add(label, value.values())
        elif isinstance(value, list | deque | set | bytearray):
            self._watch.add_collection(label, value)
            self._add(label, value)
        elif hasattr(type(value), "__next__"):
            raise Stateful(f"it uses an iterator, {label}")

    def _visit_instance(self, label: str, value: Any) -> None:
        self._add(label, [type(value)])
        if type(attributes := getattr(value, "__dict__", None)) is dict:
            self._add_namespace(label, attributes)
        slots = [
            name
            for base in type(value).__mro__
            if "__slots__" in vars(base)
            for name, member in vars(base).items()
            if type(member) is MemberDescriptorType
        ]
        if slots:
            self._add(label, self._watch.add_attributes(f"an attribute of {label}", value, slots))
