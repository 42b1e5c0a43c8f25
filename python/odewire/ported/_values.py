"""The variables and parameters that a system and each of its simulations hold."""

import math
import os
from collections.abc import Mapping
from typing import Any

from .._errors import ModelError
from .._options import did_you_mean
from ._assembly import Assembly, Quantity
from ._expression import to_expression
from ._solvers import Traced
from .variables import Container, SimParameter, SimVariable

# Stored systems name them here.
ByName, Variable, Parameter = Container, SimVariable, SimParameter


def _tidy(value: float | str | None) -> float | str | None:
    """Text that holds only a number becomes that number."""
    try:
        return float(value) if isinstance(value, str) and math.isfinite(float(value)) else value
    except ValueError:
        return value


def _computed(output: Quantity) -> SimParameter:
    return SimParameter(output.name, _tidy(output.expression()), settable=False)


class Values:
    """What a system and a simulation have in common."""

    variables: Container[SimVariable]
    parameters: Container[SimParameter]

    def _assembled(self) -> Assembly:
        raise NotImplementedError

    def _reset(self, assembly: Assembly) -> None:
        self.variables = Container(
            (each.name, SimVariable(each.name)) for each in assembly.variables
        )
        self.parameters = Container(
            (each.name, SimParameter(each.name, _tidy(each.default))) for each in assembly.inputs
        )
        for each in assembly.outputs:
            if each.name not in self.variables and each.name not in self.parameters:
                self.parameters[each.name] = _computed(each)

    def set_parameters(self, parameter_values: Mapping[Any, Any] | None = None) -> None:
        """Sets unwired inputs to numbers, or to text in T, system parameters and utilities."""
        library = self._assembled().library
        checked = {}
        for key, given in (parameter_values or {}).items():
            name = str(key)
            if name in library.parameters and name not in self.parameters:
                raise KeyError(f"{name!r} is a system parameter, which cannot be set")
            if name not in self.parameters:
                near = did_you_mean(name, self.parameters)
                raise KeyError(f"{name!r} is not an input, or a wire gives it its value{near}")
            if not self.parameters[name].settable:
                raise TypeError(f"{name!r} is a computed output; set what it is made of")
            value = checked[name] = to_expression(given)
            if value is None:
                raise TypeError(f"the value of {name!r} must be a number or text, not {given!r}")
            library.spell_setting(name, value)
        for name, value in checked.items():
            self.parameters[name].value = _tidy(value)

    def set_initial_values(self, values: Mapping[Any, Any] | None = None) -> None:
        """Sets variables to numbers. The others start at 0."""
        self._assembled()
        checked = {}
        for key, given in (values or {}).items():
            variable = self.variables[key]
            value = _tidy(to_expression(given))
            if value is None or isinstance(value, str):
                raise TypeError(f"the initial value of {key!r} must be a number, not {given!r}")
            checked[variable] = value
        for variable, value in checked.items():
            self._start_from(variable, value)

    def _start_from(self, variable: SimVariable, value: float) -> None:
        variable.initial_value = value
        variable.time_series = [value]

    def _values(self) -> dict[str, float | str | None]:
        return {name: to_expression(each.value) for name, each in self.parameters.items()}

    def _unset(self) -> list[str]:
        return [name for name, each in self.parameters.items() if each.value is None]

    def _initial_state(self) -> list[float]:
        return [float(variable.initial_value) for variable in self.variables.values()]

    def to_odw(self, path: str | os.PathLike[str] | None = None, t_end: float | None = None) -> str:
        """The flat model in odewire's language, with the present inputs and initial values.

        It is also written to `path`, if given. Raises ModelError if a callable cannot be traced.
        """
        assembly = self._assembled()
        state = self._initial_state()
        traced = Traced(assembly.model(self._values(), state, t_end), assembly)
        if not self._unset():
            traced.check_at(0.0, state)
        for name, reason in traced.reasons().items():
            raise ModelError(f"the function {name} cannot be written as a formula: {reason}")
        text = traced.model().show()
        if path is not None:
            with open(path, "w", encoding="utf-8") as file:
                file.write(text)
        return text
