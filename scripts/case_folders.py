"""The command line that the checks of fits and of PEtab problems share."""

import json
import sys
from collections.abc import Callable
from pathlib import Path


def check_folders(index: str, fault: Callable[..., str | None], usage: str | None) -> int:
    """Asks `fault` about each case in each folder's `index`, and returns the exit status."""
    if len(sys.argv) < 3:
        sys.exit(usage)
    odewire = str(Path(sys.argv[1]).resolve())
    passed = failed = 0
    for folder in map(Path, sys.argv[2:]):
        for name, case in json.loads((folder / index).read_text(encoding="utf-8")).items():
            if problem := fault(odewire, folder, name, case):
                print(f"{folder.name}/{name}: {problem}")
            passed, failed = passed + (not problem), failed + bool(problem)
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0 or passed == 0)
