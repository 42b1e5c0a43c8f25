"""Draws the library's figures (odewire/plot.hpp) with matplotlib."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._options import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# In the order of Figure::Style and of Figure::Colour.
_FORMATS = ("-", "--", "o", "o-", "|", "o", "D", "", "-")
_RINGS, _DIAMONDS, _ARROWS, _DIRECTED = range(5, 9)
_COLOURS = (None, "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "0.47", "black")
_MOST_LEGEND_ENTRIES = 16


class Axis(NamedTuple):
    label: str
    log: bool
    range: tuple[float, float] | None = None


class Curve(NamedTuple):
    name: str
    x: Floats
    y: Floats
    style: int
    colour: int = 0
    faint: bool = False


class Label(NamedTuple):
    text: str
    x: float
    y: float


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
    labels: Sequence[Label] = ()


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


def _draw_curve(curve: Curve, ax: "Axes", colour: Any) -> Any:
    x, y = curve.x, curve.y
    if curve.style == _ARROWS:
        steps = x[1::2] - x[::2], y[1::2] - y[::2]
        how: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "width": 0.002}
        return ax.quiver(x[::2], y[::2], *steps, color=colour, alpha=0.6, headwidth=4, **how)
    (line,) = ax.plot(x, y, _FORMATS[curve.style], color=colour, label=literal(curve.name))
    line.set_markersize(6 if curve.colour else 4)
    if curve.faint:
        line.set_linewidth(0.8)
    if curve.style in (_RINGS, _DIAMONDS):
        line.set_markerfacecolor("white")
    return line


def _draw_direction(curve: Curve, ax: "Axes", colour: Any) -> None:
    """Puts an arrowhead halfway along the part of a line that shows."""
    places = ax.transLimits.transform(np.column_stack([curve.x, curve.y]))
    shows = (np.abs(places - 0.5) < 0.5).all(axis=1)
    lengths = np.cumsum(np.where(shows[1:] & shows[:-1], np.hypot(*np.diff(places, axis=0).T), 0))
    if lengths.size and lengths[-1] > 0.05:
        k = int(np.searchsorted(lengths, lengths[-1] / 2))
        head = {"arrowstyle": "-|>", "color": colour, "linewidth": 0, "shrinkA": 0, "shrinkB": 0}
        tail, tip = (curve.x[k], curve.y[k]), (curve.x[k + 1], curve.y[k + 1])
        ax.annotate("", tip, tail, arrowprops=head, size=12 if curve.faint else 17)


def _draw_labels(labels: Sequence[Label], ax: "Axes") -> None:
    """One that would cover another goes below its point, or is left out."""
    taken: list[tuple[float, float]] = []
    for label in labels:
        ax.autoscale_view()
        x, y = ax.transLimits.transform((label.x, label.y))
        for rise in (4, -12):
            place = (x, y + rise / 150)
            if not any(abs(place[0] - a) < 0.1 and abs(place[1] - b) < 0.07 for a, b in taken):
                side, text = (1 if x < 0.85 else -1), literal(label.text)
                how: dict[str, Any] = {"ha": "left" if side > 0 else "right", "size": "small"}
                how["bbox"] = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
                ax.annotate(text, label[1:], (4 * side, rise), textcoords="offset points", **how)
                taken.append(place)
                break


def _limits(low: float, high: float) -> tuple[float, float]:
    return low - 0.015 * (high - low), high + 0.015 * (high - low)


def _draw_panel(panel: Panel, x: Axis, ax: "Axes", colours: dict[str, Any]) -> dict[str, Any]:
    """Returns the legend's entries. `colours` holds the colour of each name so far."""
    entries: dict[str, Any] = {}
    for curve in panel.curves:
        drawn = _draw_curve(curve, ax, _COLOURS[curve.colour] or colours.get(curve.name))
        if curve.style != _ARROWS:
            colours.setdefault(curve.name, drawn.get_color())
            entries.setdefault(curve.name, drawn)
    for band in panel.bands:
        colour = colours.setdefault(band.name, f"C{len(colours)}")
        shade = ax.fill_between(band.x, band.low, band.high, color=colour, alpha=0.2, linewidth=0)
        entries.setdefault(band.name, shade)
    if panel.heat is not None:
        _draw_heat(panel.heat, ax)
    if panel.y.log:
        ax.set_yscale("log", nonpositive="mask")
    if x.range:
        ax.set_xlim(_limits(*x.range))
    if panel.y.range:
        ax.set_ylim(_limits(*panel.y.range))
    for curve in panel.curves:
        if curve.style == _DIRECTED:
            _draw_direction(curve, ax, _COLOURS[curve.colour] or colours[curve.name])
    _draw_labels(panel.labels, ax)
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
            entries |= _draw_panel(panel, figure.x, target, colours)
        if len(panels) == 1:
            target.set_ylabel(literal(panels[0].y.label))
        _finish(target, figure, entries)
    if figure.title:
        axes[0].set_title(literal(figure.title))
    axes[-1].set_xlabel(literal(figure.x.label))
    return axes[0]
