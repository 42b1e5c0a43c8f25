"""What a model is built from, here or in another process."""

from typing import Any

from . import _core
from ._component import Component

Source = Component | tuple[bytes, str]


def build_core(source: Source, settings: dict[str, Any], files: _core.Files) -> _core.Model:
    """The caller keeps `source`, and with it the Python functions that the model calls."""
    if isinstance(source, Component):
        return _core.Model.of(source._core, settings, files)
    return _core.Model.parse(*source, settings, files)
