"""Colours the model language on the site."""

from typing import ClassVar

from pygments.lexer import RegexLexer, words
from pygments.token import Comment, Keyword, Name, Number, String, Text

RESERVED = ("if", "then", "else", "and", "or", "not", "for", "in", "end")
# These are keywords only where they open a statement. Elsewhere they are ordinary names.
OPENERS = (
    "array|at|component|connect|connector|every|flow|function|global|history|import|input|noise"
    "|output|port|potential|reaction|table|time|unknown|variable|when"
)


class OdwLexer(RegexLexer):
    tokens: ClassVar = {
        "root": [
            (r"#.*", Comment),
            (r'".*?"', String),
            (words(RESERVED, suffix=r"\b"), Keyword),
            (rf"^ *({OPENERS})(?= +[^ =])", Keyword),
            (r"\d+(\.\d+)?([eE][-+]?\d+)?", Number),
            (r"\w+", Name),
            (r".|\n", Text),
        ]
    }
