"""Runs odewire beside its peers, and writes the figures into docs/performance.md and the README."""

import argparse
import datetime
import importlib
import importlib.metadata
import json
import os
import re
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from harness.page import publish
from harness.paths import CONDA, ROOT
from harness.report import Report, number, processor
from harness.timing import output_of


class Suite(NamedTuple):
    module: str
    peers: tuple[str, ...] = ()
    data: str | None = None  # The option that names its outside data.


SUITES = {
    "stiff": Suite("classic", ("sundials", "numbalsoda")),
    "stiff-rows": Suite("classic", ("sundials", "numbalsoda")),
    "ringmod": Suite("classic", ("sundials", "numbalsoda")),
    "non-stiff": Suite("classic", ("boost", "heyoka", "numbalsoda")),
    "algebraic": Suite("implicit", ("sundials",)),
    "ladder": Suite("implicit"),
    "everyday": Suite("everyday"),
    "first-result": Suite("first_result", ("scipy", "heyoka")),
    "odeint": Suite("drop_in", ("scipy",)),
    "styles": Suite("styles", ("scipy", "numba", "pandas")),
    "ported": Suite("tank_chain", ("psymple",)),
    "neurons": Suite("network", ("scipy",)),
    "delays": Suite("delays", ("jitcdde",)),
    "noise": Suite("noise", ("numba",)),
    "biomodels": Suite("biomodels", ("libroadrunner",), data="biomodels"),
    "bcr": Suite("large", ("sundials",), data="bcr"),
    "large": Suite("large", ("sundials",)),
    "mean": Suite("fill"),
    "cube": Suite("fill", ("sundials",)),
    "bifurcation": Suite("dynamics"),
    "sweeps": Suite("sweeps", ("sundials", "heyoka")),
    "jumps": Suite("jumps", ("rebop",)),
    "sbml-jumps": Suite("jumps", ("libroadrunner",), data="stochastic"),
    "page": Suite("live_page"),
    "fitting": Suite("fitting", data="petab"),
}


def measure(name: str, *data: Path) -> Report:
    module = importlib.import_module(f"suites.{SUITES[name].module}")
    report: Report = getattr(module, name.replace("-", "_"))(*data)
    return report


def version(package: str) -> str:
    if package == "boost":
        header = Path("/usr/include/boost/version.hpp").read_text()
        return ".".join(re.findall(r'BOOST_LIB_VERSION "(\d+)_(\d+)', header)[0])
    for record in (CONDA / "conda-meta").glob(f"{package}-[0-9]*.json"):
        return str(json.loads(record.read_text())["version"])
    return importlib.metadata.version(package)


def save(name: str, report: Report) -> None:
    cores = len(os.sched_getaffinity(0))
    compiler = output_of("g++", "-dumpfullversion").strip()
    report.versions |= {peer: version(peer) for peer in SUITES[name].peers}
    machine = f"{processor()}, {cores} cores, g++ {compiler}"
    publish(ROOT, name, report, str(datetime.date.today()), machine)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument(
        "--biomodels", type=Path, metavar="FOLDER", help="SBML files, index.tsv and reference/"
    )
    parser.add_argument("--bcr", type=Path, metavar="FOLDER", help="bcr.odw and reference.json")
    parser.add_argument("--petab", type=Path, metavar="FOLDER", help="benchmarks/, reference.json")
    parser.add_argument(
        "--stochastic", type=Path, metavar="FOLDER", help="SBML's stochastic test-suite.tar.xz"
    )
    arguments = parser.parse_intermixed_args()
    for name in arguments.suites:
        if name not in SUITES:
            parser.error(f"there is no suite '{name}'; the suites are {', '.join(SUITES)}")
    for folder, file in ((arguments.biomodels, "index.tsv"), (arguments.bcr, "bcr.odw")):
        if folder and not (folder / file).is_file():
            parser.error(f"there is no {file} in {folder}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    failed = []
    for name in arguments.suites or SUITES:
        option = SUITES[name].data
        data = [getattr(arguments, option)] if option else []
        if None in data:
            print(f"=== {name} is skipped, as it needs --{option} FOLDER\n")
            continue
        print(f"=== {name}\n", flush=True)
        started = time.monotonic()
        # A process for each, since two of the peers bring their own LLVM.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            try:
                report = pool.submit(measure, name, *data).result()
            except Exception:
                traceback.print_exc()
                failed.append(name)
                continue
        save(name, report)
        ending = f"=== {name} took {time.monotonic() - started:.0f} s\n"
        ratios = (f"{f.work}, beside {f.beside}: {number(f.ratio)}" for f in report.figures)
        print(*report.parts, *ratios, ending, sep="\n\n", flush=True)
    if failed:
        print(f"These suites failed, and keep their old figures: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
