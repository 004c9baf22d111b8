"""Classes of guarantee, so that unequal schemes are not compared unawares."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._types import Document

THREATS = {
    "snooping": "reading data",
    "repeats": "seeing a value recur",
    "spoofing": "changing a line",
    "splicing": "moving a line",
    "replay": "restoring a line",
}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "no protection": "#999999",
    "secrecy": "#E69F00",
    "integrity": "#CC79A7",
    "integrity, freshness": "#D55E00",
    "secrecy, integrity": "#56B4E9",
    "secrecy, integrity, freshness": "#0072B2",
    "integrity, freshness, at checks": "#F0E442",
    "secrecy, integrity, freshness, at checks": "#009E73",
}


def guarantee_of(result: Document) -> str:
    stopped = result["scheme"]["protects_against"]
    marks = {"snooping": "secrecy", "spoofing": "integrity", "replay": "freshness"}
    words = [word for mark, word in marks.items() if mark in stopped]
    if result["scheme"]["detects_at_check"]:
        words.append("at checks")
    return ", ".join(words) or "no protection"
