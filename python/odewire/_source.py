"""What a model is built from, here or in another process."""

from typing import Any

from . import _core
from ._component import Component
from ._errors import ModelError

Source = Component | tuple[bytes, str]
# A start at rest: the settings that the model had been given until then, and those of the rest.
Rest = tuple[dict[str, Any], dict[str, Any]]


def build_core(
    source: Source, settings: dict[str, Any], files: _core.Files, rest: Rest | None = None
) -> _core.Model:
    """The caller keeps `source`, and with it the Python functions that the model calls.

    `settings` are those that came after the `rest`, if there is one.
    """
    if rest:
        until_then, before = rest
        core, _ = build_core(source, until_then, files).from_steady({"set": before})
        return core.with_(settings)
    if isinstance(source, Component):
        return _core.Model.of(source._core, settings, files)
    return _core.Model.parse(*source, settings, files)


def declared_tables(source: Source, files: _core.Files) -> list[str]:
    """These are known even if the model cannot be built without their data."""
    if isinstance(source, Component):
        return source._core.tables()
    parsed = _core.Component(source[1])
    try:
        parsed.statements(*source, files)
    except ModelError:  # SBML has none, and building the model reports any other fault.
        return []
    return parsed.tables()
