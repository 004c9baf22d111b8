"""What became of a comparison's runs on one workload. Schemes are known by their places."""

from __future__ import annotations

from ._variants import CHANGES, needs_range, note_variant

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import InputError, SimulationError
    from ._types import Document

    Failure = InputError | SimulationError


class Group:
    """A scheme fails alone, unless it is `essential`: the others are measured against those."""

    def __init__(self, essential: set[int]) -> None:
        self.essential = essential
        self._results: dict[int, dict[str | None, Document]] = {}
        self._failures: dict[int, Failure] = {}

    def note(self, at: int, variant: str | None, outcome: Document | Failure, label: str) -> None:
        if not isinstance(outcome, Exception):
            self._results.setdefault(at, {})[variant] = outcome
        elif at in self.essential:
            self._failures = {at: outcome}
        else:
            self._failures.setdefault(at, type(outcome)(f"{label}: {outcome}"))

    def wants(self, at: int) -> bool:
        return self._failures.keys().isdisjoint({at, *self.essential})

    def needs_range(self) -> bool:
        return self.wants(0) and needs_range(self._results[0][None])

    def failures(self) -> list[Failure]:
        return [self._failures[at] for at in sorted(self._failures)]

    def results(self) -> dict[int, Document]:
        """Each scheme's own, with the times of its variants."""
        kept = {at: self._results[at] for at in sorted(self._results) if self.wants(at)}
        for runs in kept.values():
            for variant in filter(runs.__contains__, CHANGES):
                note_variant(runs[None], variant, runs[variant])
        return {at: runs[None] for at, runs in kept.items()}
