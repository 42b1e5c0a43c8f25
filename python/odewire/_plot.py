"""Draws the library's figures (odewire/plot.hpp) with matplotlib."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._options import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = ("-", "--", "o", "o-", "|")  # In the order of Figure::Style.
_MOST_LEGEND_ENTRIES = 16


class Axis(NamedTuple):
    label: str
    log: bool


class Curve(NamedTuple):
    name: str
    x: Floats
    y: Floats
    style: int


class Band(NamedTuple):
    name: str
    x: Floats
    low: Floats
    high: Floats


class HeatMap(NamedTuple):
    scale: Axis
    x: Floats
    y: Floats
    values: Floats


class Panel(NamedTuple):
    y: Axis
    curves: list[Curve]
    bands: list[Band]
    heat: HeatMap | None


class Figure(NamedTuple):
    title: str
    x: Axis
    panels: list[Panel]
    events: Floats


@contextmanager
def needing(package: str) -> Iterator[None]:
    """Surrounds the import of an optional package."""
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"this needs {package}; install it with: pip install {package}"
        ) from error


def literal(text: str) -> str:
    """A label that matplotlib does not read as mathematics."""
    return text.replace("$", r"\$")


def _draw_heat(heat: HeatMap, ax: "Axes") -> None:
    values = np.ma.masked_invalid(heat.values.reshape(heat.y.size, heat.x.size))
    norm = "log" if heat.scale.log else "linear"
    cells = ax.pcolormesh(heat.x, heat.y, values, shading="nearest", norm=norm)
    ax.figure.colorbar(cells, ax=ax, label=literal(heat.scale.label))


def _draw_panel(panel: Panel, ax: "Axes", colours: dict[str, Any]) -> dict[str, Any]:
    """Returns the legend's entries. `colours` holds the colour of each name so far."""
    entries: dict[str, Any] = {}
    for curve in panel.curves:
        style, colour, label = _FORMATS[curve.style], colours.get(curve.name), literal(curve.name)
        (line,) = ax.plot(curve.x, curve.y, style, color=colour, label=label, markersize=4)
        colours.setdefault(curve.name, line.get_color())
        entries.setdefault(curve.name, line)
    for band in panel.bands:
        colour = colours.setdefault(band.name, f"C{len(colours)}")
        shade = ax.fill_between(band.x, band.low, band.high, color=colour, alpha=0.2, linewidth=0)
        entries.setdefault(band.name, shade)
    if panel.heat is not None:
        _draw_heat(panel.heat, ax)
    if panel.y.log:
        ax.set_yscale("log", nonpositive="mask")
    entries.pop("", None)
    return entries


def _finish(ax: "Axes", figure: Figure, entries: dict[str, Any]) -> None:
    if figure.x.log:
        ax.set_xscale("log", nonpositive="mask")
    if figure.events.size:
        ax.vlines(figure.events, 0, 0.04, transform=ax.get_xaxis_transform(), color="0.3")
    if 0 < len(entries) <= _MOST_LEGEND_ENTRIES and list(entries) != [ax.get_ylabel()]:
        labels = [literal(name) for name in entries]
        ax.legend(entries.values(), labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    ax.grid(alpha=0.3)


def draw(figure: Figure, ax: "Axes | None") -> "Axes":
    """Returns the top axes of a new figure, or `ax`, on which all panels then go."""
    with needing("matplotlib"):
        from matplotlib import pyplot

    colours: dict[str, Any] = {}
    if ax is None:
        count = max(len(figure.panels), 1)
        size = (7, 2.2 + 1.8 * count)
        _, grid = pyplot.subplots(
            count, sharex=True, squeeze=False, figsize=size, layout="constrained"
        )
        axes: list[Axes] = list(grid[:, 0])
        groups = [[panel] for panel in figure.panels] or [[]]
        for panel in figure.panels:
            for curve in panel.curves:
                colours.setdefault(curve.name, f"C{len(colours)}")
    else:
        axes, groups = [ax], [figure.panels]
    for target, panels in zip(axes, groups, strict=True):
        entries: dict[str, Any] = {}
        for panel in panels:
            entries |= _draw_panel(panel, target, colours)
        if len(panels) == 1:
            target.set_ylabel(literal(panels[0].y.label))
        _finish(target, figure, entries)
    if figure.title:
        axes[0].set_title(literal(figure.title))
    axes[-1].set_xlabel(literal(figure.x.label))
    return axes[0]
