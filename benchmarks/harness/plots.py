"""Work-precision diagrams."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from .ladder import Solver, best
from .paths import ROOT

COLOURS = {
    "odewire": "#d55e00",
    "CVODE": "#0072b2",
    "LSODA": "#009e73",
    "Boost": "#56b4e9",
    "heyoka": "#7b3294",
    "IDA": "#0072b2",
}
MARKERS = dict(zip(COLOURS, "os^Dvs", strict=True))
STYLE: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "odewire", "font.size": 9}


def work_precision(
    name: str, problems: Mapping[str, Sequence[Solver]], targets: Sequence[float]
) -> str:
    """Draws every run of each family's best variant, and returns the Markdown for the image."""
    columns = min(len(problems), 2 if len(problems) == 4 else 3)
    rows = -(-len(problems) // columns)
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(max(3.3 * columns, 4.5), 2.6 * rows + 0.3), layout="constrained")
        for index, (problem, solvers) in enumerate(problems.items(), 1):
            axes = figure.add_subplot(rows, columns, index, xscale="log", yscale="log")
            axes.set(title=problem, xlabel="error achieved")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.yaxis.set_major_formatter(EngFormatter(unit="s"))
            axes.yaxis.set_minor_formatter(NullFormatter())
            axes.invert_xaxis()
            axes.grid(color="0.92")
            for solver in solvers:
                family = solver.family
                if solver.variant == best(solvers, family, min(targets)).variant:
                    errors = [rung.error for rung in solver.rungs]
                    seconds = [rung.seconds for rung in solver.rungs]
                    axes.plot(
                        errors, seconds, MARKERS[family], c=COLOURS[family], ms=3, label=family
                    )
            for target in targets:
                axes.axvline(target, color="0.6", linestyle=":", linewidth=1)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside upper center", ncols=5, markerscale=2)
        path = ROOT / "docs/figures" / f"{name}.svg"
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return f"![Time against error for {', '.join(problems)}](figures/{name}.svg)"
