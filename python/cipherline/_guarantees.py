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


def guarantee_of(result: Document) -> str:
    stopped = result["scheme"]["protects_against"]
    marks = {"snooping": "secrecy", "spoofing": "integrity", "replay": "freshness"}
    words = [word for mark, word in marks.items() if mark in stopped]
    if result["scheme"]["detects_at_check"]:
        words.append("at checks")
    return ", ".join(words) or "no protection"


def threats(document: Document) -> str:
    stopped = ", ".join(document["scheme"]["protects_against"]) or "nothing"
    late = " (tampering shows only at a check)" if document["scheme"]["detects_at_check"] else ""
    return stopped + late
