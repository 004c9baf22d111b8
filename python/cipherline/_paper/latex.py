"""LaTeX in which users' text stays text."""

from __future__ import annotations

import re

from .._machine import printable
from .._native import InputError

ESCAPES = {
    **{ord(sign): f"\\{sign}" for sign in "#$%&_{}"},
    # At the start of a row, these would be taken for options of the line break before it.
    **{ord(sign): f"{{{sign}}}" for sign in "[]*"},
    ord("\\"): r"\textbackslash{}",
    ord("~"): r"\textasciitilde{}",
    ord("^"): r"\textasciicircum{}",
    ord("<"): r"\textless{}",
    ord(">"): r"\textgreater{}",
    ord("|"): r"\textbar{}",
    ord("`"): r"\textasciigrave{}",
    ord('"'): r"\texttt{\char34}",
}


class Latex(str):
    """A notebook shows it as it would be printed."""

    def __repr__(self) -> str:
        return str(self)


def escaped(words: object) -> str:
    # Two hyphens would become a dash.
    return re.sub("-(?=-)", "-{}", printable(str(words)).translate(ESCAPES))


def tabular(sides: str, blocks: list[list[list[str]]]) -> str:
    """Blocks of rows, of which the first is the heading, with a rule between them."""
    texts = ("".join(" & ".join(row) + " \\\\\n" for row in block) for block in blocks if block)
    body = "\\midrule\n".join(texts)
    return f"\\begin{{tabular}}{{{sides}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"


def floated(body: str, caption: str | None, label: str | None) -> str:
    if caption is None and label is None:
        return body
    if label is not None and not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise InputError(f"label: {label!r} is a key for \\ref; use letters, digits and :._/-")
    lines = [r"\begin{table}", r"\centering", f"\\caption{{{escaped(caption or '')}}}"]
    lines += [] if label is None else [f"\\label{{{label}}}"]
    return "\n".join([*lines, f"{body}\\end{{table}}\n"])
