"""Usage: add_licences.py WHEEL

Adds to a repaired wheel the terms of all the other code in it, from the packages of this conda
environment. A packed library that belongs to no package is an error.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

# These leave no file of their own in the wheel. utfcpp's licence asks nothing of compiled code.
COMPILED_IN = ["cli11", "cpp-httplib", "eigen", "nlohmann_json", "plotly", "xbyak"]
NOTICE = """\
odewire is under the MIT licence. It comes with code of nanobind (with robin-map) and of the
conda-forge packages below, whose terms are in the folders beside this file. Each package holds its
recipe, in info/recipe, which gives the address of its source and any patches to it.

{packages}

Of SuiteSparse there are only KLU and BTF, under the GNU LGPL, and AMD, COLAMD and their
configuration, under the BSD licence.

The libraries under the LGPL are shared ones, which you may change and use with odewire. To do so,
build odewire from its source against your versions, with `pip install .` or CMake.
"""


@contextmanager
def unpacked(wheel: Path, destination: Path) -> Iterator[Path]:
    """The wheel's files, which are then packed again into the destination."""
    tool = [sys.executable, "-m", "wheel"]
    with TemporaryDirectory() as scratch:
        subprocess.check_output([*tool, "unpack", "--dest", scratch, wheel])
        (root,) = Path(scratch).iterdir()
        yield root
        subprocess.check_output([*tool, "pack", "--dest-dir", destination, root])


def conda_packages() -> dict[str, dict[str, Any]]:
    records = [json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json")]
    return {record["name"]: record for record in records}


def terms_of(package: dict[str, Any]) -> Path:
    return Path(package["extracted_package_dir"], "info/licenses")


def add_nanobind(folder: Path) -> None:
    nanobind = distribution("nanobind")
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    folder.mkdir(parents=True)
    (folder / "LICENSE").write_text(nanobind.read_text("licenses/LICENSE"))
    (folder / "robin-map.txt").write_text(header.partition("*/")[0])


def add_licences(root: Path, libraries: list[Path]) -> None:
    (metadata,) = root.glob("*.dist-info")
    folder = metadata / "licenses/third-party"
    add_nanobind(folder / "nanobind")
    packages = conda_packages()
    owners = {Path(file).name: name for name in packages for file in packages[name]["files"]}
    names = sorted({*COMPILED_IN, *(owners[library.name] for library in libraries)})
    for name in names:
        if name == "libstdcxx":  # It holds only its exception to the GPL, whose text binutils has.
            shutil.copytree(Path(sys.prefix, "share/licenses/libstdc++"), folder / name)
            shutil.copy(terms_of(packages["binutils_impl_linux-64"]) / "COPYING3", folder / name)
        else:
            shutil.copytree(terms_of(packages[name]), folder / name)
    lines = ["    {name} {version}: {license}".format(**packages[name]) for name in names]
    (folder / "NOTICE.txt").write_text(NOTICE.format(packages="\n".join(lines)))


if __name__ == "__main__":
    wheel = Path(sys.argv[1])
    with unpacked(wheel, wheel.parent) as root:
        add_licences(root, list(root.glob("odewire/.dylibs/*")))
