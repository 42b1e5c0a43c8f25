"""Ways to rewrite a model that keep its meaning."""

import re
from collections.abc import Callable, Iterator
from functools import partial

# A term is an operator, a keyword, a line break, or an operand with its brackets, as `u[i](0)`.
Rule = Callable[[list[str]], list[str]]

TOKEN = re.compile(
    r"""([ \t]*)(\#.*|"[^"]*"|\.\.|(?:\d+(?:\.(?!\.)\d*)?|\.\d+)(?:[eE][-+]?\d+)?"""
    r"""|\.?[^\W\d]\w*(?:\.\w+)*|[-+<>=!]=|\*\*|\n|\S)"""
)
KEYWORDS = {"if", "then", "else", "and", "or", "not", "for", "in", "when"}
LOOSER_THAN_COMPARISON = KEYWORDS | {"\n", ";", ",", ":", "=", "+=", "-="}
MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "==": "==", "!=": "!="}
NEGATED = {"<": ">=", ">": "<=", "<=": ">", ">=": "<", "==": "!=", "!=": "=="}
EVENT = re.compile(r"(?:^|;)\s*(?:when|every|at)\b", re.M)

# Variables that nothing else reads. Their rates follow the signed span, to suit every time scale.
PADDINGS = {
    "30 inert": "for i in 1..30\n  pad[i]' = 0\n  pad[i]({start}) = 1\nend",
    "2000 inert": "for i in 1..2000\n  pad[i]' = 0\n  pad[i]({start}) = 1\nend",
    "300 decaying": "for i in 1..300\n  pad[i]' = -pad[i]*i/(300*{span})\n"
    "  pad[i]({start}) = 1\nend",
    "oscillator": "pad_x' = 20*pad_v/{span}; pad_v' = -20*pad_x/{span}\n"
    "pad_x({start}) = 1; pad_v({start}) = 0",
    "stiff pair": "pad_x' = -pad_x/{span}; pad_y' = 1e7*(pad_x - pad_y)/{span}\n"
    "pad_x({start}) = 1; pad_y({start}) = 0",
}
# The function, its number of arguments, and an equal formula.
IDENTITIES = {
    "exp as reciprocal": ("exp", 1, "1/exp(-{0})"),
    "tanh as exp": ("tanh", 1, "1 - 2/(exp(2*{0}) + 1)"),
    "sqrt as power": ("sqrt", 1, "{0}^0.5"),
    "abs as max": ("abs", 1, "max({0}, -{0})"),
    "abs as if": ("abs", 1, "if {0} < 0 then -{0} else {0}"),
    "abs as root": ("abs", 1, "sqrt({0}^2)"),
    "max as min": ("max", 2, "-min(-{0}, -{1})"),
    "min as max": ("min", 2, "-max(-{0}, -{1})"),
    "max as if": ("max", 2, "if {0} > {1} then {0} else {1}"),
    "min as if": ("min", 2, "if {0} < {1} then {0} else {1}"),
    "sign as if": ("sign", 1, "if {0} > 0 then 1 else if {0} < 0 then -1 else 0"),
    "sign as difference": ("sign", 1, "({0} > 0) - ({0} < 0)"),
    "mod as floor": ("mod", 2, "{0} - {1}*floor({0}/{1})"),
}


def is_operand(term: str) -> bool:
    return term not in KEYWORDS and re.search(r"[\w')\]]$", term) is not None


def scan(text: str, rule: Rule) -> list[str]:
    """The text's terms, without comments, once the rule has rewritten inside every bracket."""
    levels: list[list[str]] = [[]]
    for space, token in TOKEN.findall(text):
        if token in (")", "]"):
            inside = " ".join(rule(levels.pop()))
            levels[-1][-1] += inside + token
        elif token[0] != "#" and (token != "\n" or len(levels) == 1):
            terms = levels[-1]
            if (
                terms
                and not space
                and token[0] in "(['."
                and token != ".."
                and is_operand(terms[-1])
            ):
                terms[-1] += token
            else:
                terms.append(token)
            if token in ("(", "["):
                levels.append([])
    return levels[0]


def rewrite(text: str, rule: Rule) -> str:
    return " ".join(rule(scan(text, rule))).replace("\n ", "\n")


def split(terms: list[str], separators: set[str]) -> list[str]:
    """Runs of terms at the even places, and the separators between them at the odd ones."""
    parts = [""]
    for term in terms:
        if term in separators:
            parts += [term, ""]
        else:
            parts[-1] = f"{parts[-1]} {term}".strip()
    return parts


def substitute(function: str, count: int, formula: str, terms: list[str]) -> list[str]:
    def replaced(term: str) -> str:
        call = re.fullmatch(rf"{function}\((.*)\)", term)
        inside = scan(call[1], list) if call else []
        arguments = [f"({each})" for each in split(inside, {","})[::2]]
        fits = inside and "for" not in inside and len(arguments) == count
        return f"({formula.format(*arguments)})" if fits else term

    return [replaced(term) for term in terms]


def compare(form: str, terms: list[str]) -> list[str]:
    """Puts single comparisons into another form. A chain such as 0 < x < 1 stays."""
    parts = split(terms, LOOSER_THAN_COMPARISON)
    for place in range(0, len(parts), 2):
        chain = split(scan(parts[place], list), set(MIRRORED))
        if len(chain) == 3:
            a, sign, b = chain
            parts[place] = form.format(
                a=a, b=b, sign=sign, mirrored=MIRRORED[sign], negated=NEGATED[sign]
            )
    return [part for part in parts if part]


def multiply_out_squares(terms: list[str]) -> list[str]:
    result: list[str] = []
    for term, following in zip(terms, [*terms[1:], ""], strict=False):
        if term == "2" and result[-1:] == ["^"] and following not in ("^", "**"):
            result[-2:] = [f"({result[-2]}*{result[-2]})"]
        else:
            result.append(term)
    return result


def reverse_statements(text: str) -> str:
    """Blocks and continued lines stay whole. Events keep their order, which has a meaning."""
    statements: list[str] = []
    depth, continued = 0, False
    for line in filter(str.strip, text.splitlines()):
        if depth or continued:
            statements[-1] += "\n" + line
        else:
            statements.append(line)
        depth += len(
            re.findall(r"(?:^|;)\s*(?:component|connector|for)\b", line)
        ) - line.split().count("end")
        continued = not is_operand(line.split()[-1].rstrip('"'))
    events = [each for each in statements if EVENT.search(each)]
    if any(each.startswith("component") for each in events):
        return text  # The order of the instances is then the order of their events.
    return "\n".join([each for each in reversed(statements) if not EVENT.search(each)] + events)


def replicated(text: str, copies: int) -> str | None:
    """The model as a component, several times over. The first copy is called `copy1`."""
    if re.search(
        r"^(component|connector|import|table|function|global)\b|: stop|\bdt\b", text, re.M
    ):
        return None
    lines = [line for line in text.splitlines() if not line.startswith("output ")]
    spans = [line for line in lines if line.startswith("time ")]
    inside = "\n".join(line for line in lines if line not in spans)
    if any(
        re.search(r"[A-Za-z_]", re.sub(r"^time( \w+ from)?|\bto\b|\bpi\b|\de", "", span))
        for span in spans
    ):
        return None
    instances = [f"copy{k + 1} = Whole()" for k in range(copies)]
    return "\n".join(["component Whole", inside, "end", *spans, *instances, ""])


def rescaled(text: str, name: str, factor: float) -> str | None:
    """The model with one variable of the first order kept in other units."""
    rate = re.compile(rf"(^|; ){re.escape(name)}' = ([^;\n]*)", re.M)
    start = re.compile(rf"(^|; ){re.escape(name)}(\([\d.]+\)) = ([^;\n]*)", re.M)
    others = start.sub("", rate.sub("", text))
    if not rate.search(text) or re.search(
        rf"\b{re.escape(name)}('|\(| [-+]?=)|^component", others, re.M
    ):
        return None
    text = rate.sub(rf"\1scaled' = {factor!r}*(\2)", text)
    return start.sub(rf"\1scaled\2 = {factor!r}*(\3)", text) + f"\n{name} = scaled/{factor!r}\n"


def rewrites(source: str, case: dict, delayed: bool = False) -> Iterator[tuple[str, str]]:
    """Each rewrite's name and text."""
    text = rewrite(source, list)
    initial = re.search(r"^(?!function)[^=\n]*\((\d[\d.]*)\) =", text, re.M)
    start = initial[1] if initial else "0"
    span = f"({float(list(case['values'])[-1]) - float(start) or 1!r})"
    for name, padding in PADDINGS.items():
        if name != "stiff pair" or "--step" not in case.get(
            "args", []
        ):  # A fixed step may be unstable on it.
            yield name, f"{text}\n{padding.format(start=start, span=span)}\n"
    yield "reversed", reverse_statements(text)
    yield "comparisons mirrored", rewrite(text, partial(compare, "{b} {mirrored} {a}"))
    yield "comparisons negated", rewrite(text, partial(compare, "(not {a} {negated} {b})"))
    yield "comparisons with zero", rewrite(text, partial(compare, "0 {sign} {b} - ({a})"))
    if not re.search(r"\bdt \^", text):
        yield "squares as products", rewrite(text, multiply_out_squares)
    for name, (function, count, formula) in IDENTITIES.items():
        if not re.search(
            r"^(import|function (exp|tanh|sqrt|abs|max|min|sign|mod|floor)\()", text, re.M
        ):
            yield name, rewrite(text, partial(substitute, function, count, formula))
    aliased = rewrite(text, lambda terms: ["pad_time" if term == "t" else term for term in terms])
    if aliased != text and not re.search(r"^time \w+ (from|$)", text, re.M):
        yield "time by an alias", f"{aliased}\nglobal pad_time = t\n"
        if re.search(r"^history ", text, re.M):
            return  # A history cannot read a clock.
        clock = "pad_t + 0*t" if delayed else "pad_t"  # A past value must name time itself.
        yield (
            "time by a clock",
            f"{aliased}\nglobal pad_time = {clock}\npad_t' = 1\npad_t({start}) = {start}\n",
        )
