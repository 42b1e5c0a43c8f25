"""A ported object together with the functions and parameters that all its parts share."""

import inspect
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..._options import did_you_mean
from .._assembly import Assembly
from .._expression import CONSTANTS, TIME, as_text, names_in, to_expression
from .._library import Arranged, Definition, Library
from .._values import Values
from ..variables import Container
from .errors import SystemError
from .ported_objects import PortedObject, PortedObjectData, to_object
from .ports import HIERARCHY_SEPARATOR, check_name

if TYPE_CHECKING:
    from ..simulate import Simulation

__all__ = ["System", "SystemError"]


class System(Values):
    """Holds a copy of an object. List entries are (name, function[, signature]), or dicts."""

    def __init__(
        self,
        ported_object: Any = None,
        utility_functions: Iterable[Any] = (),
        system_parameters: Iterable[Any] = (),
        time_symbol: str = TIME,
        compile: bool = False,
    ) -> None:
        if str(time_symbol) != TIME:
            warnings.warn(f"time is always {TIME}, so {time_symbol!r} is ignored", stacklevel=2)
        self.utility_functions: dict[str, Definition] = {}
        self.system_parameters: dict[str, Definition] = {}
        self.ported_object: PortedObject | None = None
        self._forget()
        for entry in utility_functions:
            self.add_utility_function(**_arguments_in(entry))
        for entry in system_parameters:
            self.add_system_parameter(**_arguments_in(entry))
        if ported_object is not None:
            self.set_object(ported_object, compile=False)
        if compile:
            self.compile()

    def _forget(self) -> None:
        self._assembly: Assembly | None = None
        self.variables = Container()
        self.parameters = Container()
        self.simulations: dict[str, Simulation] = {}

    @property
    def compiled(self) -> bool:
        """Whether `compile` has checked the present object."""
        return self._assembly is not None

    def set_object(self, ported_object: Any, compile: bool = True) -> None:
        """Takes a copy of an object or its data."""
        self.ported_object = to_object(ported_object)._snapshot()
        self._forget()
        if compile:
            self.compile()

    def to_data(self) -> PortedObjectData:
        """The data of the system's object."""
        return self._object().to_data()

    def compile(self, child: str | None = None) -> None:
        """Checks the wiring, and resets all values. `child` makes a descendant the top."""
        top = self._object()
        for name in child.split(HIERARCHY_SEPARATOR) if child else ():
            children = getattr(top, "children", {})
            if name not in children:
                raise KeyError(f"{top.name!r} has no child {name!r}{did_you_mean(name, children)}")
            top = children[name]
        assembly = Assembly(top, Library(self.utility_functions, self.system_parameters))
        for port in assembly.replaced_ports:
            warnings.warn(f"the system's own value replaces the input {port!r}", stacklevel=2)
        self._forget()
        self._assembly = assembly
        self._reset(assembly)

    def add_utility_function(
        self, name: str, function: Any, signature: Iterable[Any] | None = None
    ) -> None:
        """A callable on floats, or text whose arguments are named, in order, by `signature`."""
        name, names = self._new_name(name), _names(signature)
        if not callable(function):
            text = to_expression(function)
            if not isinstance(text, str):
                raise TypeError(f"the utility {name!r} must be text or callable, not {function!r}")
            function = text
            shared = CONSTANTS.keys() | self.system_parameters.keys()
            free = tuple(each for each in names_in(text) if each not in shared)
            if names is None:
                names = free
                message = f"{name!r} has no signature, so its arguments are ({', '.join(free)})"
                warnings.warn(message, stacklevel=2)
            elif missing := [each for each in free if each not in names and each != TIME]:
                raise SystemError(f"the signature of {name!r} lacks {', '.join(missing)}")
        if names is not None and len(set(names)) < len(names):
            raise SystemError(f"the signature of {name!r} has a name twice")
        self.utility_functions[name] = Definition(function, names)

    def add_system_parameter(
        self, name: str, function: Any, signature: Iterable[Any] | None = None
    ) -> None:
        """A number, text or a callable of T and earlier system parameters, for the next compile."""
        name, names = self._new_name(name), _names(signature)
        known = {TIME, *self.system_parameters}
        if not callable(function):
            value = to_expression(function)
            if value is None:
                raise TypeError(f"{name!r} must be a number, text or callable, not {function!r}")
            free = [each for each in names_in(as_text(value)) if each not in CONSTANTS]
            function, names = value, tuple(dict.fromkeys([*(names or ()), *free]))
        elif names is None:
            function, names = _by_own_names(name, function, known)
        else:
            Definition(function, None).check_count(name, len(names))
        if unknown := [each for each in names if each not in known]:
            raise SystemError(
                f"the system parameter {name!r} uses {', '.join(unknown)}, but may use only "
                f"{TIME} and earlier system parameters"
            )
        self.system_parameters[name] = Definition(function, names)

    def create_simulation(
        self,
        name: str | None = None,
        solver: str = "continuous",
        initial_values: Mapping[Any, Any] | None = None,
        input_parameters: Mapping[Any, Any] | None = None,
    ) -> "Simulation":
        """An independent simulation. If it has a name, `simulations` keeps it."""
        from ..simulate import Simulation

        simulation = Simulation(self, solver, initial_values, input_parameters)
        if name is not None:
            self.simulations[name] = simulation
        return simulation

    def compute_parameter_update_order(self) -> list[str]:
        """The parameters' names, each after those that it needs."""
        return [name for name in self._assembled().parameter_order() if name in self.parameters]

    def get_readable_symbols(self) -> tuple[dict[str, str], dict[str, str]]:
        """Short names for the variables and time, and for the parameters."""
        self._assembled()
        taken = {*self.variables, *self.parameters}

        def fresh(stem: str) -> Iterator[str]:
            return (f"{stem}_{k}" for k in itertools.count() if f"{stem}_{k}" not in taken)

        def short(names: Iterable[str], spare: Iterator[str]) -> Container[str]:
            return Container((n, next(spare) if HIERARCHY_SEPARATOR in n else n) for n in names)

        variables = short(self.variables, fresh("x"))
        variables[TIME] = TIME if "t" in taken else "t"
        return variables, short(self.parameters, fresh("a"))

    def get_readout(self) -> None:
        """Prints the equations and values for LaTeX."""
        model = self._assembled().model(self._values(), self._initial_state())
        print(f"\\[\n{model.show('latex')}\\]")
        if unset := self._unset():
            print(f"% {', '.join(f'{name!r} = REQ' for name in unset)}")

    def __str__(self) -> str:
        if self._assembly is None:
            return repr(self)
        variables, parameters = self.get_readable_symbols()
        sections = {
            "rates": [f"d({v.name})/dT = {v.expression()}" for v in self._assembly.variables],
            "functions": [
                f"{name} = {'REQ' if value is None else value}"
                for name, value in self._values().items()
            ],
            "short names": [f"{n}: {s}" for n, s in (variables | parameters).items() if n != s],
        }
        return "\n".join("\n  ".join([f"{title}:", *lines]) for title, lines in sections.items())

    def _object(self) -> PortedObject:
        if self.ported_object is None:
            raise SystemError("the system has no object; give it one with set_object")
        return self.ported_object

    def _assembled(self) -> Assembly:
        """Utilities count as soon as they are added, and system parameters at the next compile."""
        if self._assembly is None:
            raise SystemError("the system is not compiled; call compile() first")
        library = self._assembly.library
        if library.utilities.keys() != self.utility_functions.keys():
            renewed = Library(self.utility_functions, library.parameters)
            self._assembly = Assembly(self._assembly.top, renewed)
        return self._assembly

    def _new_name(self, name: object) -> str:
        text = check_name(name, "a utility function or system parameter")
        if text == TIME or text in self.utility_functions or text in self.system_parameters:
            raise SystemError(f"the system already has something called {text!r}")
        return text


def _arguments_in(entry: Any) -> dict[str, Any]:
    keys = ("name", "function", "signature")
    if isinstance(entry, tuple) and len(entry) in (2, 3):
        return dict(zip(keys, entry, strict=False))
    if isinstance(entry, dict) and set(keys[:2]) <= entry.keys() <= set(keys):
        return entry
    raise SystemError(f"{entry!r} must be a tuple or dict of name, function and maybe signature")


def _names(signature: Iterable[Any] | None) -> tuple[str, ...] | None:
    if signature is None:
        return None
    return (signature,) if isinstance(signature, str) else tuple(map(str, signature))


def _by_own_names(
    name: str, function: Callable[..., Any], known: set[str]
) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """A callable and its arguments. One that has a default keeps it, unless its name is known."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        raise SystemError(f"the arguments of {name!r} have no names; give a signature") from None
    parameters = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    passed = {k: p for k, p in enumerate(parameters) if p.default is p.empty or p.name in known}
    if any(each.kind == each.KEYWORD_ONLY for each in passed.values()):
        raise SystemError(f"the arguments of {name!r} are passed by position, not by keyword")
    defaults = tuple(each.default for each in parameters[: max(passed, default=-1) + 1])
    return Arranged(function, defaults, tuple(passed)), tuple(p.name for p in passed.values())
