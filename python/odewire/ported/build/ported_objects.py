"""Variable, functional and composite objects, and their form as plain data."""

import contextlib
import copy
import inspect
import json
import warnings
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from ..._options import did_you_mean
from ..._typing import Self
from .._expression import CONSTANTS, TIME, names_in
from ..abstract import DependencyError as DependencyError
from ._wires import DirectedWire, VariableWire
from .assignments import (
    Assignment,
    DifferentialAssignment,
    FunctionalAssignment,
    check_defined_name,
)
from .errors import ValidationError, WiringError
from .ports import HIERARCHY_SEPARATOR, InputPort, OutputPort, Port, VariablePort

AnyPort = TypeVar("AnyPort", bound=Port)
Entries = Iterable[Any]


def _listed(entries: Entries | None) -> Entries:
    if isinstance(entries, str | dict) or not isinstance(entries, Iterable | None):
        raise ValidationError(f"expected a list, not {entries!r}")
    return () if entries is None else entries


def _as_data(items: Iterable[Any]) -> list[Any]:
    return [item.to_data() for item in items]


class PortedObject:
    """A name and ports."""

    _TYPE: ClassVar[str]

    def __init__(self, name: str, input_ports: Entries, variable_ports: Entries = ()) -> None:
        if not isinstance(name, str):
            raise ValidationError(f"the name of an object must be text, not {name!r}")
        self.name = name
        self.input_ports: dict[str, InputPort] = {}
        self.output_ports: dict[str, OutputPort] = {}
        self.variable_ports: dict[str, VariablePort] = {}
        self._automatic: set[tuple[type[Port], str]] = set()  # Ports that no one declared.
        self.add_input_ports(*_listed(input_ports))
        self.add_variable_ports(*_listed(variable_ports))

    def add_input_ports(self, *ports: Any) -> None:
        """Each is a name, an InputPort, a dict, or (name[, default[, description]])."""
        self._declare(self.input_ports, InputPort, ports)

    def add_output_ports(self, *ports: Any) -> None:
        """Each is a name, an OutputPort, a dict, or (name[, description])."""
        self._declare(self.output_ports, OutputPort, ports)

    def add_variable_ports(self, *ports: Any) -> None:
        """Each is a name, a VariablePort, a dict, or (name[, description])."""
        self._declare(self.variable_ports, VariablePort, ports)

    def to_data(self) -> "PortedObjectData":
        """The object as dicts, lists, text and numbers."""
        return PortedObjectData(
            metadata={"name": self.name, "type": self._TYPE},
            object_data={"input_ports": _as_data(self.input_ports.values()), **self._data()},
        )

    def _data(self) -> dict[str, Any]:
        raise NotImplementedError

    def _declare(self, ports: dict[str, AnyPort], kind: type[AnyPort], entries: Entries) -> None:
        for entry in entries:
            port = kind._from_entry(entry)
            if kind is VariablePort:
                check_defined_name(port.name, "a variable")
            if port.name in ports and (kind, port.name) not in self._automatic:
                message = f"{self.name!r} already has the port {port.name!r}; the first one stays"
                warnings.warn(message, stacklevel=3)
            else:
                ports[port.name] = port
                self._automatic.discard((kind, port.name))

    def _provide(self, ports: dict[str, AnyPort], kind: type[AnyPort], name: str) -> None:
        if name not in ports:
            ports[name] = kind(name)
            self._automatic.add((kind, name))

    def _snapshot(self) -> Self:
        """A copy that later edits do not reach. A subclass's own attributes are shared."""
        twin = copy.copy(self)
        twin._automatic = self._automatic.copy()
        twin.input_ports = {n: InputPort._from_entry(p) for n, p in self.input_ports.items()}
        twin.output_ports = self.output_ports.copy()
        twin.variable_ports = self.variable_ports.copy()
        return twin

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


class _Equations(PortedObject):
    assignments: dict[str, Assignment]
    create_input_ports: bool

    def add_input_ports(self, *ports: Any) -> None:
        super().add_input_ports(*ports)
        for entry in ports:  # This is how `to_data` writes an automatic port.
            if isinstance(entry, dict) and entry == InputPort(entry["name"]).to_data():
                self._automatic.add((InputPort, entry["name"]))

    def _assign(self, kind: type[Assignment], entries: Entries) -> list[Assignment]:
        """Adds all of the entries or none, and an input port for each name that needs one."""
        added: dict[str, Assignment] = {}
        for assignment in map(kind._from_entry, entries):
            name = assignment.name
            if name in self.assignments or name in added:
                raise ValueError(f"{self.name!r} assigns {name!r} twice")
            if name in self.input_ports and (InputPort, name) not in self._automatic:
                raise ValueError(f"{self.name!r} assigns {name!r}, which is one of its inputs")
            added[name] = assignment
        free = [
            name
            for assignment in added.values()
            for name in names_in(assignment.expression)
            if not (name == TIME or name in CONSTANTS or name in self.assignments or name in added)
        ]
        self._take_inputs(free)
        for name in added:
            self.input_ports.pop(name, None)
        self.assignments |= added
        return list(added.values())

    def _take_inputs(self, names: list[str]) -> None:
        if self.create_input_ports:
            for name in names:
                self._provide(self.input_ports, InputPort, name)

    def _data(self) -> dict[str, Any]:
        assignments = _as_data(self.assignments.values())
        return {"assignments": assignments, "create_input_ports": self.create_input_ports}

    def _snapshot(self) -> Self:
        twin = super()._snapshot()
        twin.assignments = {name: copy.copy(a) for name, a in self.assignments.items()}
        return twin


class VariablePortedObject(_Equations):
    """Rates of variables. With no `variable_ports` all are exposed, and else only those listed."""

    _TYPE = "vpo"

    def __init__(
        self,
        name: str,
        input_ports: Entries = (),
        variable_ports: Entries = (),
        assignments: Entries = (),
        create_output_ports: bool = True,
        create_input_ports: bool = True,
    ) -> None:
        self.assignments = {}
        self.create_output_ports = create_output_ports
        self.create_input_ports = create_input_ports
        super().__init__(name, input_ports, variable_ports)
        self._exposes_all = not self.variable_ports
        self.add_variable_assignments(*_listed(assignments))

    def add_variable_ports(self, *ports: Any) -> None:
        super().add_variable_ports(*ports)
        for name in self.variable_ports if self.create_output_ports else ():
            self._provide(self.output_ports, OutputPort, name)

    def add_variable_assignments(self, *assignments: Any) -> None:
        """Each is a DifferentialAssignment, a dict, or (variable, rate)."""
        for assignment in self._assign(DifferentialAssignment, assignments):
            if self._exposes_all:
                self._provide(self.variable_ports, VariablePort, assignment.name)
                if self.create_output_ports:
                    self._provide(self.output_ports, OutputPort, assignment.name)

    def _data(self) -> dict[str, Any]:
        return super()._data() | {
            "variable_ports": _as_data(self.variable_ports.values()),
            "create_output_ports": self.create_output_ports,
        }


class FunctionalPortedObject(_Equations):
    """Outputs that are formulas of inputs, of time and of each other."""

    _TYPE = "fpo"

    def __init__(
        self,
        name: str,
        input_ports: Entries = (),
        assignments: Entries = (),
        create_input_ports: bool = True,
    ) -> None:
        self.assignments = {}
        self.create_input_ports = create_input_ports
        super().__init__(name, input_ports)
        self.add_parameter_assignments(*_listed(assignments))

    def add_parameter_assignments(self, *assignments: Any) -> None:
        """Each is a ParameterAssignment, a dict, or (output, formula)."""
        for assignment in self._assign(FunctionalAssignment, assignments):
            self._provide(self.output_ports, OutputPort, assignment.name)

    def _take_inputs(self, names: list[str]) -> None:
        super()._take_inputs(names)
        if missing := [name for name in dict.fromkeys(names) if name not in self.input_ports]:
            raise ValueError(
                f"{self.name!r} has no input port for {', '.join(missing)}, and "
                "create_input_ports is off"
            )


class CompositePortedObject(PortedObject):
    """Children, and the wires that connect their ports to each other and to its own."""

    _TYPE = "cpo"

    def __init__(
        self,
        name: str,
        children: Entries = (),
        input_ports: Entries = (),
        output_ports: Entries = (),
        variable_ports: Entries = (),
        variable_wires: Entries = (),
        directed_wires: Entries = (),
    ) -> None:
        self.children: dict[str, PortedObject] = {}
        self.directed_wires: list[DirectedWire] = []
        self.variable_wires: list[VariableWire] = []
        super().__init__(name, input_ports, variable_ports)
        self.add_output_ports(*_listed(output_ports))
        self.add_children(*_listed(children))
        self.add_wires(variable_wires, directed_wires)

    def add_children(self, *children: Any) -> None:
        """Each is a ported object, or its data."""
        for child in map(to_object, children):
            if child.name in self.children:
                raise ValueError(f"{self.name!r} has two children called {child.name!r}")
            if child is self:
                raise ValueError(f"{self.name!r} cannot be its own child")
            self.children[child.name] = child

    def add_wires(self, variable_wires: Entries = (), directed_wires: Entries = ()) -> None:
        """Each is a tuple or a dict of what `add_variable_wire` or `add_directed_wire` takes."""
        for entry in _listed(variable_wires):
            self.add_variable_wire(*VariableWire.from_entry(entry))
        for entry in _listed(directed_wires):
            self.add_directed_wire(*DirectedWire.from_entry(entry))

    def add_directed_wire(self, source_name: str, destination_names: str | Iterable[str]) -> None:
        """From an own input or a child's output, to children's inputs and an own output."""
        wire = DirectedWire.from_entry((source_name, destination_names))
        self._check_port(wire.source, "input", "output")
        for destination in wire.destinations:
            self._check_port(destination, "output", "input")
        self.directed_wires.append(wire)

    def add_variable_wire(
        self,
        child_ports: Iterable[str],
        parent_port: str | None = None,
        output_name: str | None = None,
    ) -> None:
        """Merges variables, and sums their rates. `parent_port` exposes the result."""
        wire = VariableWire.from_entry((child_ports, parent_port, output_name))
        for port in wire.child_ports:
            if HIERARCHY_SEPARATOR not in port:
                raise WiringError(f"{port!r} is not the port of a child of {self.name!r}")
            self._check_port(port, "variable", "variable")
        if parent_port and parent_port not in self.variable_ports:
            raise self._no_port(parent_port, "variable")
        self.variable_wires.append(wire)

    def _check_port(self, path: str, own_kind: str, child_kind: str) -> None:
        child, _, port = path.rpartition(HIERARCHY_SEPARATOR)
        if child and child not in self.children:
            near = did_you_mean(child, self.children)
            raise ValueError(f"{self.name!r} has no child {child!r} for the port {path!r}{near}")
        owner, kind = (self.children[child], child_kind) if child else (self, own_kind)
        if port not in getattr(owner, f"{kind}_ports"):
            raise self._no_port(path, kind, owner)

    def _no_port(self, path: str, kind: str, owner: PortedObject | None = None) -> WiringError:
        owner = owner or self
        ports = ", ".join(getattr(owner, f"{kind}_ports")) or "none"
        return WiringError(
            f"a wire in {self.name!r} needs {path!r} to be one of the {kind} ports of "
            f"{owner.name!r}, which has {ports}"
        )

    def _data(self) -> dict[str, Any]:
        return {
            "children": _as_data(self.children.values()),
            "output_ports": _as_data(self.output_ports.values()),
            "variable_ports": _as_data(self.variable_ports.values()),
            "directed_wires": _as_data(self.directed_wires),
            "variable_wires": _as_data(self.variable_wires),
        }

    def _snapshot(self) -> Self:
        twin = super()._snapshot()
        twin.children = {name: child._snapshot() for name, child in self.children.items()}
        twin.directed_wires = self.directed_wires.copy()
        twin.variable_wires = self.variable_wires.copy()
        return twin


_CLASSES: dict[str, type[PortedObject]] = {
    "vpo": VariablePortedObject,
    "fpo": FunctionalPortedObject,
    "cpo": CompositePortedObject,
}
_ARGUMENTS = {key: set(inspect.signature(c).parameters) - {"name"} for key, c in _CLASSES.items()}


class PortedObjectData(dict[str, Any]):
    """An object as a dict: "metadata" has its name and type, and "object_data" its arguments."""

    def __init__(self, *, metadata: dict[str, Any], object_data: dict[str, Any]) -> None:
        for key in ("name", "type"):
            if key not in metadata:
                raise KeyError(f"the metadata {metadata!r} has no {key!r}")
        if metadata["type"] not in _CLASSES:
            raise KeyError(f"the type {metadata['type']!r} is none of {', '.join(_CLASSES)}")
        if unknown := sorted(object_data.keys() - _ARGUMENTS[metadata["type"]]):
            raise KeyError(
                f"{metadata['name']!r} is a {metadata['type']}, which takes no {unknown}"
            )
        super().__init__(metadata=metadata, object_data=object_data)

    @property
    def name(self) -> str:
        """The object's name."""
        return str(self["metadata"]["name"])

    @property
    def data(self) -> dict[str, Any]:
        """The arguments that make the object."""
        arguments: dict[str, Any] = self["object_data"]
        return arguments

    @property
    def type(self) -> str:
        """The short name of its class."""
        return str(self["metadata"]["type"])

    def to_ported_object(self) -> PortedObject:
        """Makes the object."""
        return _CLASSES[self.type](self.name, **self.data)

    def to_json(self) -> str:
        """Data that holds tuples or objects is written in the dict forms, which JSON can hold."""
        with contextlib.suppress(TypeError):
            if json.loads(text := json.dumps(self)) == self:
                return text
        return json.dumps(self.to_ported_object().to_data())

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The inverse of `to_json`."""
        return cls._from_dict(json.loads(text))

    @classmethod
    def _from_dict(cls, data: Any) -> Self:
        if not isinstance(data, dict) or data.keys() != {"metadata", "object_data"}:
            raise ValidationError(
                f"{data!r} is no ported object, nor a dict of 'metadata' and 'object_data'"
            )
        return cls(**data)


def to_object(entry: Any) -> PortedObject:
    if isinstance(entry, PortedObject):
        return entry
    return PortedObjectData._from_dict(entry).to_ported_object()
