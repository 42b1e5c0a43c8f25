"""Versions of the library functions that insist on floats, which take traced numbers too."""

import cmath
import math
from collections.abc import Callable
from functools import reduce
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from .._core import Traced, is_bool
from .arrays import TracedArray, is_traced, writable
from .complexes import Complex, join
from .reach import is_users
from .scalars import FUNCTIONS


def _if_traced(real: Callable[..., Any], traced: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: (
        traced if Traced in map(type, args) or Complex in map(type, args) else real
    )(*args)


def _extremum(real: Callable[..., Any], pairwise: Callable[..., Any]) -> Callable[..., Any]:
    """`max` or `min` without a branch for each comparison."""

    def extremum(*args: Any, **options: Any) -> Any:
        values = list(args[0]) if len(args) == 1 else args
        if options or Traced not in map(type, values):
            return real(values, **options)
        return reduce(pairwise, values)

    return extremum


class _NumberType(type):
    """Stands in for `float` or the like: as a conversion, as a dtype and in tests of type."""

    real: type
    convert: Callable[..., Any]

    def __call__(cls, *args: Any) -> Any:
        return (
            cls.convert(*[x.item() if is_traced(x) else x for x in args])
            if is_traced(args)
            else cls.real(*args)
        )

    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, cls.real)

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is cls.real

    __hash__ = type.__hash__


def _number_type(real: type, convert: Callable[..., Any]) -> _NumberType:
    dtype = np.dtype(real)
    members = {"real": real, "convert": convert, "dtype": dtype, "__numpy_dtype__": dtype}
    return _NumberType(real.__name__, (), members)


def _effect(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"{name}() is left to real calls")

    return refuse


def _creator(real: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **options: writable(real(*args, **options))


def _converter(real: Callable[..., Any]) -> Callable[..., Any]:
    def convert(values: Any, dtype: Any = None, *args: Any, **options: Any) -> Any:
        holds_objects = type(values) is TracedArray or is_traced(values)
        if holds_objects and (dtype is None or np.dtype(dtype).char in "dDO"):
            array = writable(real(values, object, *args, **options))
            return +array if dtype is not None and any(map(is_bool, array.flat)) else array
        array = real(values, dtype, *args, **options)
        return array if array is values else writable(array)

    return convert


def _direct(name: str) -> Callable[..., Any]:
    """A ufunc, but for NumPy's dispatch on a lone traced number, which takes microseconds."""
    real, traced = getattr(np, name), FUNCTIONS[name]
    return lambda x, *args, **options: (
        traced(x) if type(x) is Traced and not (args or options) else real(x, *args, **options)
    )


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    return writable(np.full(shape, fill_value, object if is_traced(fill_value) else dtype))


def _log(x: Any, base: Any = None) -> Any:
    return FUNCTIONS["log"](x) / (1 if base is None else FUNCTIONS["log"](base))


def _import(name: str, *args: Any, **options: Any) -> Any:
    """For an `import` within a function, which `Reach` has not followed."""
    if is_users(name):
        raise TypeError(f"it imports {name}")
    module = __import__(name, *args, **options)
    return BY_IDENTITY.get(id(module), module)


class _Module:
    """A module with some of its members replaced."""

    def __init__(self, module: ModuleType, members: dict[str, Any]) -> None:
        self.__dict__.update(members, _module=module)

    def __getattr__(self, name: str) -> Any:
        member = self.__dict__[name] = getattr(self._module, name)
        return member


_MATH_NAMES = {"pow": "power", "lgamma": "gammaln"} | {
    name.replace("arc", "a"): name for name in FUNCTIONS if name.startswith("arc")
}
_MATH = {
    name: _if_traced(getattr(math, name), _log if name == "log" else function)
    for name in dir(math)
    if name != "remainder" and (function := FUNCTIONS.get(_MATH_NAMES.get(name, name)))
}
_MATH["fsum"] = lambda terms: (sum if is_traced(kept := list(terms)) else math.fsum)(kept)
_CMATH = {
    name: _if_traced(getattr(cmath, name), getattr(Complex, name.replace("phase", "angle")))
    for name in ("exp", "log", "sqrt", "sin", "cos", "phase")
}
_CREATORS = "zeros ones empty zeros_like ones_like empty_like full_like eye identity diag"
_CONVERTERS = "array asarray asanyarray ascontiguousarray"
_NUMPY = {
    **{name: _creator(getattr(np, name)) for name in _CREATORS.split()},
    **{name: _converter(getattr(np, name)) for name in _CONVERTERS.split()},
    "full": _full,
    "float64": _number_type(np.float64, FUNCTIONS["positive"]),
}
_DIRECT = {name: _direct(name) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt")}

BUILTINS: dict[str, Any] = {
    "float": _number_type(float, FUNCTIONS["positive"]),
    "int": _number_type(int, FUNCTIONS["trunc"]),
    "complex": _number_type(complex, lambda x, y=0.0: join(x.real - y.imag, x.imag + y.real)),
    "__import__": _import,
    "max": _extremum(max, FUNCTIONS["maximum"]),
    "min": _extremum(min, FUNCTIONS["minimum"]),
    # Traced numbers have a type of their own, so only real calls can tell what `type` decides.
    **{name: _effect(name) for name in ("print", "open", "input", "type")},
}

BY_IDENTITY: dict[int, Any] = {
    id(math): _Module(math, _MATH),
    id(cmath): _Module(cmath, _CMATH),
    id(np): _Module(np, _NUMPY | _DIRECT),
    **{id(getattr(math, name)): function for name, function in _MATH.items()},
    **{id(getattr(np, name)): function for name, function in _NUMPY.items()},
}
