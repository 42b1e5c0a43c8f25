"""Usage: add_licences.py WHEEL COMMIT

Adds to a repaired wheel the terms of all the other code in it, from the Debian packages that it
was built with. A bundled library that belongs to no package is an error.
"""

import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from auditwheel.wheeltools import InWheel

# These leave no file of their own in the wheel.
COMPILED_IN = [
    "libsbml5-dev",
    "libeigen3-dev",
    "librandom123-dev",
    "libspectra-dev",
    "libutfcpp-dev",
    "libxbyak-dev",
    "libcli11-dev",
]
COMMON = Path("/usr/share/common-licenses")
NOTICE = """\
odewire is under the MIT licence. This wheel also holds code of nanobind (with robin-map) and of
the Debian packages below, whose terms are in the files beside this one. For the source of each,
run `apt-get source PACKAGE=VERSION`, or see https://snapshot.debian.org.

{packages}

libSBML, KLU and BTF are under the GNU LGPL, so you may change them and use odewire with your
version. KLU and BTF are shared libraries in odewire.libs, which you can replace. libSBML is linked
statically into odewire/libodewire_sbml.so, and into nothing else. To link another, build odewire's
source, at commit {commit}, with:

    pip install . --config-settings=cmake.define.SBML_LIBRARY=/path/to/your/libsbml
"""


def dpkg_query(*words):
    return subprocess.check_output(["dpkg-query", *words], text=True)


def package_of(library):
    """auditwheel has put a hash in the library's name."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.so)", "", library.name)
    return dpkg_query("--search", f"*/{name}").partition(":")[0]


def add_nanobind(folder):
    nanobind = distribution("nanobind")
    (folder / "nanobind.txt").write_text(nanobind.read_text("licenses/LICENSE"))
    header = nanobind.locate_file("nanobind/ext/robin_map/include/tsl/robin_map.h").read_text()
    (folder / "robin-map.txt").write_text(header.partition("*/")[0])


def add_licences(root, commit):
    (metadata,) = root.glob("*.dist-info")
    folder = metadata / "licenses/third-party"
    folder.mkdir(parents=True)
    add_nanobind(folder)
    packages = sorted({*COMPILED_IN, *map(package_of, root.glob("odewire.libs/*"))})
    for package in packages:
        terms = Path("/usr/share/doc", package, "copyright").read_text()
        (folder / f"{package}.txt").write_text(terms)
        for name in re.findall(rf"{COMMON}/([-\w.]*\w)", terms):
            shutil.copy(COMMON / name, folder / f"{name}.txt")
    versions = dpkg_query("--show", "--showformat=    ${Package}=${Version}\n", *packages)
    (folder / "NOTICE.txt").write_text(NOTICE.format(packages=versions.rstrip(), commit=commit))


if __name__ == "__main__":
    wheel, commit = sys.argv[1:]
    with InWheel(Path(wheel), Path(wheel)) as unpacked:
        add_licences(Path(unpacked), commit)
