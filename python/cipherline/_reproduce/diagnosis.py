"""Testing a reason why a claim does not agree: measure the claim again with that reason removed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .design import Form
from .verdicts import AGREES, number, range_of

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from pandas import Series

    from .design import Workload
    from .runs import Runs
    from .verdicts import Figure

# A cause should take a line or two.
MOST_MOVES = 3


@dataclass(frozen=True)
class Cause:
    reason: str
    test: str
    """How the diagnostic differs, to begin a sentence."""
    settings: Mapping[str, object] = field(default_factory=dict)
    adapt: Callable[[Workload], Workload] | None = None
    keep: Callable[[Runs], Series[bool]] | None = None
    """Which workloads remain."""
    about: str = ""
    """It can explain only the figures whose names hold this."""
    only_traces: bool = False

    def concerns(self, figure: Figure) -> bool:
        return figure.verdict != AGREES and self.about in figure.name

    def applied_to(self, runs: Runs) -> Runs | None:
        """None if no workload remains."""
        # The miniature has no traces, and must try every diagnostic.
        if self.only_traces and not runs.is_traced and runs.form is not Form.MINIATURE:
            return None
        workloads = runs.workloads
        if self.keep is not None:
            is_kept = self.keep(runs)
            workloads = [w for w in workloads if is_kept.get(w.program, False)]
        if self.adapt is not None:
            workloads = [*map(self.adapt, workloads)]
        return runs.changed(self.settings, workloads) if workloads else None


def explanation(figures: list[Figure], retrials: Iterable[tuple[Cause, list[Figure]]]) -> str:
    """Gives only the causes that their diagnostics bear out, and names what is left."""
    unexplained = {figure.name: figure for figure in figures if figure.verdict != AGREES}
    sentences = []
    for cause, again in retrials:
        moves = [
            f'"{new.name}" goes from {number(unexplained.pop(new.name).ours)} to {number(new.ours)}'
            for new in again
            if (old := unexplained.get(new.name)) and cause.concerns(old) and accounts_for(old, new)
        ]
        if len(moves) > MOST_MOVES:
            moves[MOST_MOVES - 1 :] = [f"{len(moves) - MOST_MOVES + 1} more move likewise"]
        if moves:
            if f"{cause.reason}." not in sentences:
                sentences.append(f"{cause.reason}.")
            sentences.append(f"{cause.test}, {'; '.join(moves)}.")
    if unsure := [name for name, figure in unexplained.items() if is_within_interval(figure)]:
        sentences.append(
            f"The choice of programs decides {_quoted(unsure)}: the paper lies within our interval."
        )
    if left := [name for name in unexplained if name not in unsure]:
        sentences.append(f"No diagnostic explains {_quoted(left) if sentences else 'it'}.")
    return " ".join(sentences)


def is_within_interval(figure: Figure) -> bool:
    if figure.interval is None:
        return False
    (low, high), (least, most) = range_of(figure.paper), figure.interval
    return least < most and least <= high and low <= most


def accounts_for(old: Figure, new: Figure) -> bool:
    """Whether the figure now agrees, or has gone at least half way to the paper's value."""
    if old.ours is None or new.ours is None:
        return False
    if new.verdict == AGREES or old.rule.startswith("ordering"):
        return new.verdict == AGREES
    low, high = range_of(old.paper)
    gap = min(max(old.ours, low), high) - old.ours
    return (new.ours - old.ours) / gap >= 0.5


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
