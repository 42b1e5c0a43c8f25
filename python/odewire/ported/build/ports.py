"""The ports of an object."""

from dataclasses import dataclass
from typing import Any, ClassVar

from ..._typing import Self
from .._expression import names_in, to_expression
from .errors import ValidationError

HIERARCHY_SEPARATOR = "."


def check_name(name: object, what: str) -> str:
    """A name within one object, given as text or as a sympy symbol."""
    text = to_expression(name)
    if not isinstance(text, str) or not text:
        raise ValidationError(f"the name of {what} must be text, not {name!r}")
    if HIERARCHY_SEPARATOR in text:
        raise ValueError(f"the name {text!r} of {what} may not hold {HIERARCHY_SEPARATOR!r}")
    return text


@dataclass
class Port:
    """A name through which an object is wired to others."""

    name: str
    description: str = ""

    _TUPLE: ClassVar[tuple[str, ...]] = ("name", "description")

    def __post_init__(self) -> None:
        self.name = check_name(self.name, "a port")

    @classmethod
    def _from_entry(cls, entry: Any) -> Self:
        """A port of its own from a name, a tuple, a dict or a port."""
        if isinstance(entry, str):
            return cls(entry)
        if isinstance(entry, cls):
            return cls(**entry.to_data())
        if isinstance(entry, tuple) and 0 < len(entry) <= len(cls._TUPLE):
            return cls(**dict(zip(cls._TUPLE, entry, strict=False)))
        if isinstance(entry, dict) and "name" in entry and entry.keys() <= set(cls._TUPLE):
            return cls(**entry)
        raise ValidationError(
            f"{entry!r} is no {cls.__name__}; give one, a name, or a tuple or dict of "
            + ", ".join(cls._TUPLE)
        )

    def to_data(self) -> dict[str, Any]:
        """The dict that stands for it."""
        return {"name": self.name, "description": self.description}


@dataclass
class InputPort(Port):
    """Receives a value. Its default is a number, or text in T and the system parameters."""

    default_value: Any = None

    _TUPLE = ("name", "default_value", "description")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.default_value is None:
            return
        default = to_expression(self.default_value)
        if default is None:
            raise ValidationError(
                f"the default of {self.name!r} must be a number or text, not {self.default_value!r}"
            )
        if isinstance(default, str):
            names_in(default)
        self.default_value = default

    def to_data(self) -> dict[str, Any]:
        return super().to_data() | {"default_value": self.default_value}


class OutputPort(Port):
    """Offers a value for directed wires to read."""


class VariablePort(Port):
    """Exposes a variable for variable wires to merge."""
