"""A Sphinx extension that warns of any public header, type or function without documentation."""

from pathlib import Path
from xml.etree import ElementTree

from sphinx.application import Sphinx
from sphinx.util import logging

warn = logging.getLogger(__name__).warning


def check_python(_app: Sphinx, kind: str, name: str, _: object, __: object, lines: list[str]):
    if lines and lines[0].startswith("Alias for field number"):  # A named tuple's own words.
        lines.clear()
    if kind != "attribute" and not any(lines):
        warn("the %s %s has no docstring", kind, name)


def check_cpp(app: Sphinx) -> None:
    page = (app.srcdir / "reference/cpp.rst").read_text()
    for path in Path(app.config.breathe_projects["odewire"]).glob("*.xml"):
        root = ElementTree.parse(path)
        for item in [*root.iter("compounddef"), *root.iter("memberdef")]:
            kind, name = item.get("kind"), item.findtext("compoundname") or item.findtext("name")
            if kind == "file" and f"doxygenfile:: {name}" not in page:
                warn("reference/cpp.rst leaves out %s", name)
            exempt = kind in ("namespace", "dir", "variable", "friend") or name.startswith("~")
            described = item.findall("briefdescription/*") + item.findall("detaileddescription/*")
            if not (described or exempt or item.get("prot") == "private"):
                place = "{file}:{line}".format_map({"line": 1} | item.find("location").attrib)
                warn("the %s %s has no /// comment", kind, name, location=place)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("builder-inited", check_cpp)
    app.connect("autodoc-process-docstring", check_python)
    return {"parallel_read_safe": True}
