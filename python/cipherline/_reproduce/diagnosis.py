"""Testing a reason why a claim does not agree: change that one thing, and measure again."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._machine import written
from .verdicts import AGREES, number

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .verdicts import Figure


@dataclass(frozen=True)
class Cause:
    """One setting, at a value that the paper states or implies."""

    reason: str
    """It names the place in the paper."""
    key: str
    value: object
    schemes: tuple[str, ...] = ()
    """Those that it applies to, if not all."""
    about: str = ""
    """It can explain only the figures whose names hold this."""

    def concerns(self, figure: Figure) -> bool:
        return figure.verdict != AGREES and self.about in figure.name


def explanation(
    figures: list[Figure], retrials: Iterable[tuple[Cause, list[Figure]]]
) -> tuple[str | None, list[str]]:
    """The causes under which a figure comes to agree, and the names of those that are left."""
    unexplained = {figure.name: figure for figure in figures if figure.verdict != AGREES}
    sentences = []
    for cause, again in retrials:
        moves = [
            f'"{new.name}" goes from {number(unexplained.pop(new.name).ours)} to {number(new.ours)}'
            for new in again
            if (old := unexplained.get(new.name)) and cause.concerns(old) and new.verdict == AGREES
        ]
        if moves:
            change = f"{cause.key}={written(cause.value)}"
            sentences.append(f"{cause.reason}. With {change}, {'; '.join(moves)}.")
    return " ".join(sentences) or None, [*unexplained]
