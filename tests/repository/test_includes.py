"""Includes point one way."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def includes(path, opening):
    return re.findall(rf'^#include {opening}([^">]+)', path.read_text(), re.MULTILINE)


def test_a_layer_includes_only_those_listed_before_it():
    listing = (ROOT / "src/CMakeLists.txt").read_text()
    layers = re.findall(r"^(?:odewire_layer|add_subdirectory)\(([\w/]+)", listing, re.MULTILINE)
    for path in ROOT.glob("src/**/*.?pp"):
        layer = path.parent.relative_to(ROOT / "src").as_posix()
        allowed = {"odewire", *layers[: layers.index(layer) + 1]}
        assert {name.rpartition("/")[0] for name in includes(path, '"')} <= allowed, path


def public_headers_behind(path):
    direct = {name for name in includes(path, '"') if name.startswith("odewire/")}
    return direct.union(*(public_headers_behind(ROOT / "include" / name) for name in direct))


def test_analysis_and_run_never_call_back_into_the_model_that_calls_them():
    for folder in ("analysis", "run"):
        for path in ROOT.glob(f"src/{folder}/**/*.?pp"):
            assert "odewire/model.hpp" not in public_headers_behind(path), path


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
