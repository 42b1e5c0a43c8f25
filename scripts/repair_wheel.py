"""Usage: repair_wheel.py WHEEL FOLDER

Writes to the folder a manylinux wheel that holds the libraries which the given one loads from this
conda environment, and their licences.

auditwheel alone would leave libstdc++ to the system, whose own is too old for conda-forge's
libraries. Two of them in a process would share some of their state and not the rest, so the one
that is packed gets other names for all of its symbols.
"""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from add_licences import add_licences, unpacked

PLATFORM = "manylinux_2_17_x86_64"
RUNTIME = "libstdc++.so.6"
SEARCH_PATH = "$ORIGIN:$ORIGIN/../odewire.libs"


def output(*words: str | Path) -> str:
    return subprocess.check_output(words, text=True)


def loaded_from_conda(binaries: list[Path]) -> dict[str, Path]:
    """By the names that they are asked for. A process must have only one unwinder, libgcc_s."""
    found = re.findall(r"(\S+) => (.+) \(0x", output("ldd", *binaries))
    return {
        name: Path(path).resolve()
        for name, path in found
        if Path(path).resolve().is_relative_to(sys.prefix) and not name.startswith("libgcc_s.")
    }


def private_name(library: str) -> str:
    return library.replace(".so", "-odewire.so")


def exported_symbols(library: Path) -> set[str]:
    rows = map(str.split, output("nm", "--dynamic", "--defined-only", library).splitlines())
    return {name.partition("@")[0] for _, kind, name in rows if kind != "A"}  # Those are versions.


def use_private_runtime(binary: Path, renames: Path) -> None:
    output("patchelf", "--rename-dynamic-symbols", renames, binary)
    # Under their own names, the symbols' versions would pass for demands on the system's library.
    code = binary.read_bytes()
    binary.write_bytes(code.replace(b"GLIBCXX_3", b"ODEWCXX_3").replace(b"CXXABI_", b"ODEABI_"))


def bundle(root: Path, renames: Path) -> list[Path]:
    """Returns the originals of the libraries that it has packed."""
    own = [*root.glob("odewire/*.so"), root / "odewire/odewire"]
    libraries = loaded_from_conda(own)
    symbols = exported_symbols(libraries[RUNTIME])
    renames.write_text("".join(f"{symbol} {symbol}.odewire\n" for symbol in sorted(symbols)))

    (root / "odewire.libs").mkdir()
    copies = [root / "odewire.libs" / private_name(name) for name in libraries]
    for original, copy in zip(libraries.values(), copies, strict=True):
        output("strip", "-o", copy, original)
        output("patchelf", "--set-soname", copy.name, copy)
    needs = [word for name in libraries for word in ("--replace-needed", name, private_name(name))]
    for binary in own + copies:
        output("patchelf", *needs, binary)
        output("patchelf", "--force-rpath", "--set-rpath", SEARCH_PATH, binary)
        if private_name(RUNTIME) in binary.name + output("patchelf", "--print-needed", binary):
            use_private_runtime(binary, renames)
    return list(libraries.values())


if __name__ == "__main__":
    wheel, folder = sys.argv[1:]
    with TemporaryDirectory() as scratch:
        with unpacked(Path(wheel), Path(scratch)) as root:
            add_licences(root, bundle(root, Path(scratch, "renames.txt")))
        # With nothing left to pack, this checks the wheel against the platform and renames it.
        (whole,) = Path(scratch).glob("*.whl")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--plat", PLATFORM, "-w", folder]
        done = subprocess.run([*repair, whole], stderr=subprocess.PIPE, text=True)
        sys.exit(done.stderr if done.returncode else 0)
