"""What the tests of the command share."""

import csv
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A shell's background job inherits an ignored Ctrl-C, which some tests need to send.
signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        rows = csv.DictReader(self.out.splitlines())
        return [{name: float(cell) for name, cell in row.items()} for row in rows]

    def column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("ODEWIRE_PROGRAM", ROOT / "build/release/odewire"))


@pytest.fixture
def command(program, tmp_path):
    """Runs odewire in an empty folder, and checks its exit status."""

    def run(*words, status=0, cwd=tmp_path, **options):
        done = subprocess.run(
            [program, *words], cwd=cwd, capture_output=True, text=True, timeout=120, **options
        )
        assert done.returncode == status, done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture
def pyplot():
    """Draws off screen, and closes the test's figures."""
    from matplotlib import pyplot

    pyplot.switch_backend("Agg")
    yield pyplot
    pyplot.close("all")
