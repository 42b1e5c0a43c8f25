"""Ported objects: psymple's interface on odewire's components. See docs/from-psymple.md."""

from . import abstract, build, simulate, variables

__all__ = ["abstract", "build", "simulate", "variables"]
