"""Includes point one way."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def includes(path, opening):
    return re.findall(rf'^#include {opening}([^">]+)', path.read_text(), re.MULTILINE)


def test_a_layer_includes_only_those_listed_before_it():
    listing = (ROOT / "src/CMakeLists.txt").read_text()
    layers = re.findall(r"^ *(?:odewire_layer|add_subdirectory)\(([\w/]+)", listing, re.MULTILINE)
    for path in ROOT.glob("src/**/*.?pp"):
        layer = path.parent.relative_to(ROOT / "src").as_posix()
        allowed = {"odewire", *layers[: layers.index(layer) + 1]}
        assert {name.rpartition("/")[0] for name in includes(path, '"')} <= allowed, path


def public_headers_behind(path):
    direct = {name for name in includes(path, '"') if name.startswith("odewire/")}
    return direct.union(*(public_headers_behind(ROOT / "include" / name) for name in direct))


def test_no_layer_calls_back_into_the_model_that_calls_it():
    for path in ROOT.glob("src/**/*.?pp"):
        if path.parent.name != "api":
            assert "odewire/model.hpp" not in public_headers_behind(path), path


# What the front ends take from src/. These lists may only shrink.
PRIVATE_INCLUDES = {
    "cli": {
        "api/option_text.hpp",
        "io/cell.hpp",
        "io/format.hpp",
        "io/output.hpp",
        "io/read_file.hpp",
        "io/row_writer.hpp",
        "plot/plotter.hpp",
        "run/rows.hpp",
        "sweep/plotter.hpp",
        "sweep/rows.hpp",
        "text/suggest.hpp",
        "text/utf8.hpp",
    },
    "page": {"api/page_module.hpp"},
    "page/session": set(),
    "python/bindings": {
        "io/read_file.hpp",
        "plot/plotter.hpp",
        "trace/callbacks.hpp",
        "trace/recurrence.hpp",
        "trace/solve.hpp",
        "trace/tracer.hpp",
    },
}


def test_front_ends_take_no_more_from_the_inside_of_the_library():
    for folder, allowed in PRIVATE_INCLUDES.items():
        names = {name for path in ROOT.glob(f"{folder}/*.?pp") for name in includes(path, '"')}
        inside = {name for name in names if (ROOT / "src" / name).exists()}
        assert {name for name in inside if not name.startswith("platform/")} == allowed


# A header of C or of the system has an extension, and so do those of these libraries.
LIBRARIES = r"(CLI|fmt|libxml|nanobind|nlohmann|sbml|xbyak|yaml-cpp|Random123)/.*|" + (
    r"(amd|btf|httplib|klu|md5|utf8|zlib)\.h|.*\.inc"
)
SYSTEM_MACROS = r"\b(_WIN32|_WIN64|_MSC_VER|__(APPLE|MACH|MINGW\d+|GLIBC|linux|unix)__)\b"
UNPORTABLE = (
    r"target_clones|gnu::target|__builtin_cpu|\bM_PI\b|\bfopen\(|<(filesystem|fstream)>"
    r"|std::(async|jthread)\b"
)


def test_only_the_platform_layer_knows_the_system():
    for folder in ("src", "cli", "include", "page", "python/bindings"):
        for path in ROOT.glob(f"{folder}/**/*.?pp"):
            if ROOT / "src/platform" not in path.parents:
                headers = [name for name in includes(path, "<") if "." in name]
                assert [name for name in headers if not re.fullmatch(LIBRARIES, name)] == [], path
                assert not re.search(f"{SYSTEM_MACROS}|{UNPORTABLE}", path.read_text()), path


def test_public_headers_need_only_each_other_and_the_standard_library():
    for path in ROOT.glob("include/odewire/*.hpp"):
        assert all(name.startswith("odewire/") for name in includes(path, '"')), path
        assert all(re.fullmatch(r"[a-z_]+", name) for name in includes(path, "<")), path


def test_the_umbrella_header_has_all_the_others():
    headers = {f"odewire/{path.name}" for path in ROOT.glob("include/odewire/*.hpp")}
    umbrella = includes(ROOT / "include/odewire/odewire.hpp", '"')
    assert {"odewire/odewire.hpp", *umbrella} == headers


def test_the_library_leaves_the_spelling_of_options_to_its_front_ends():
    for path in ROOT.glob("src/**/*.?pp"):
        assert not re.search(r'"[^"\n]*(?<![\w-])--[a-z]+[^"\n]*"', path.read_text()), path
