"""A model in a browser: the live page, and saved reports."""

import atexit
import contextlib
import csv
import html
import io
import os
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._plot import Figure

_MOST_CELLS_SAVED = 500_000


class Page:
    """A live page, from `Model.explore`. A notebook shows it inline.

    It is served at `address` until `stop`, the end of a `with` block, or the end of Python.
    """

    def __init__(self, core: _core.Page, model: object) -> None:
        self.address: str = core.address()
        self._core = core
        self._model = model  # It owns the Python functions that the page calls.
        self._stopped = False
        atexit.register(self.stop)  # Which also keeps a page that has no other reference.

    def stop(self) -> None:
        """Cancels any run, and stops serving."""
        atexit.unregister(self.stop)
        self._core.stop()
        self._stopped = True

    def wait(self) -> None:
        """Serves until Ctrl-C or `stop`. A script ends with this."""
        with self, contextlib.suppress(KeyboardInterrupt):
            while not self._stopped:
                time.sleep(0.1)

    def __enter__(self) -> "Page":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<odewire.Page {'that has stopped' if self._stopped else 'at ' + self.address}>"

    def _repr_html_(self) -> str | None:
        frame = (
            f'<iframe src="{html.escape(self.address)}" title="odewire" allow="clipboard-write" '
            'style="width: 100%; height: 760px; border: 0"></iframe>'
        )
        return None if self._stopped else frame


def save_report(
    path: str | os.PathLike[str],
    figure: Figure,
    title: str,
    *,
    text: str = "",
    warnings: Sequence[str] = (),
    equations: str = "",
    columns: Sequence[tuple[str, Collection[Any]]] = (),
) -> None:
    table = io.StringIO()
    if sum(len(cells) for _, cells in columns) > _MOST_CELLS_SAVED:
        warnings = [*warnings, "The rows are too many for a report, and are left out."]
    elif columns:
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(name for name, _ in columns)
        writer.writerows(zip(*(cells for _, cells in columns), strict=True))
    title = title or Path(path).stem
    page = _core.report_html(title, figure, text, list(warnings), equations, table.getvalue())
    Path(path).write_bytes(page.encode())
