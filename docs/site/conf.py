"""Sphinx's settings for the manual. `scripts/docs` builds it."""

import sys
from pathlib import Path
from unittest.mock import MagicMock

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
sys.path[:0] = [str(HERE), str(ROOT / "python")]

# The reference shows nothing of the compiled extension, so the site needs no compiler.
sys.modules["odewire._core"] = MagicMock(__version__="")

project = html_title = "odewire"
extensions = ["myst_parser", "sphinx.ext.autodoc", "breathe", "complete"]
exclude_patterns = ["site"]
default_role = "literal"
smartquotes = False  # A prime is no apostrophe.
myst_heading_anchors = 3

html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["style.css"]
html_css_files = ["style.css"]
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "special-members": "__call__, __getitem__",
    "inherited-members": "object, tuple, dict, BaseException, OSError, Generic",
}
breathe_projects = {"odewire": ROOT / "build/docs/xml"}
suppress_warnings = ["duplicate_declaration.cpp"]  # Each header opens the namespace again.
breathe_show_include = False
breathe_default_project = "odewire"
breathe_default_members = ("members", "undoc-members")

RESULTS = ("Result", "SweepResult", "Fit", "OdeSolution")


def hide_private_constructor(_app, kind, _name, item, _options, _signature, _returns):
    """Only the library makes results and answers."""
    if kind == "class" and (item.__module__ == "odewire._records" or item.__name__ in RESULTS):
        return "", None
    return None


def setup(app):
    from odw_lexer import OdwLexer

    app.add_lexer("odw", OdwLexer)
    app.connect("autodoc-process-signature", hide_private_constructor)
