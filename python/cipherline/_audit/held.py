"""What a results folder holds. It is refused if any part of that cannot be read."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from .._choices import flatten
from .._native import InputError
from .._output.folder import require_readable_ledger
from .._study.findings import document_in, read_findings
from .._study.plan import describe
from .._study.store import Store, name_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._study.outcomes import Outcome
    from .._types import Document, Name

# What says how a result was made or is called, and not what was measured.
NO_FIGURES = (
    *("format_version", "version", "host.", "settings.", "system", "plugins", "inputs."),
    *("scheme.name", "workload.name", "workload.program", "baseline", "warnings"),
)
# Two machines' logarithms may differ in the last place.
TOLERANCE = 1e-12


class Held:
    def __init__(self, name: Name) -> None:
        self.document = document_in(name)
        self.path = self.document.parent
        require_readable_ledger(self.path)
        self._store = _AsStored(self.path)
        self.findings = read_findings(self.document, self._store)
        if self._store.refusal:
            raise InputError(f"{self.path}/{self._store.refusal}")
        self.outcomes = self.findings.outcomes
        self._has_seeds = len({outcome.seed for outcome in self.outcomes}) > 1

    def label(self, outcome: Outcome) -> str:
        seed = outcome.seed if self._has_seeds else None
        return describe(outcome.workload, outcome.scheme, outcome.varied, seed)

    def runs(self) -> dict[str, Document]:
        """Each finished run once, by its label, as it was measured."""
        done = [(at, outcome) for at, outcome in enumerate(self.outcomes) if outcome.result]
        if not (keys := self.findings.keys):
            return {self.label(outcome): outcome.result or {} for _, outcome in done}
        labels = {keys[at]: self.label(outcome) for at, outcome in reversed(done)}
        return {labels[key]: self._store.get(key)["result"] for key in reversed(labels)}

    def edited(self) -> dict[str, str]:
        """The label of each file of a run that fails its checksum."""
        cells = zip(self.findings.keys, self.outcomes, strict=False)
        return {name_of(key): self.label(it) for key, it in cells if key in self._store.edited}


class _AsStored(Store):
    """It gives even an edited result, so that the figure that was changed can be named."""

    refusal: str | None = None
    edited: frozenset[str] = frozenset()

    def get(self, key: str) -> Document:
        try:
            record, is_intact = self.held(key)
        except InputError as error:
            self.refusal = self.refusal or str(error)
            return {}
        if not is_intact:
            self.edited |= {key}
        return record


def unlike_figures(first: Document, second: Document) -> Iterator[tuple[str, Any, Any]]:
    """Of those that both results have, each under its dotted key."""
    theirs = dict(flatten(second))
    for key, value in flatten(first):
        if key in theirs and not key.startswith(NO_FIGURES):
            yield from _unlike(key, value, theirs[key])


def _unlike(key: str, one: Any, other: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(one, dict) and isinstance(other, dict):
        for name in filter(other.__contains__, one):
            yield from _unlike(f"{key}.{name}", one[name], other[name])
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for at, pair in enumerate(zip(one, other, strict=True)):
            yield from _unlike(f"{key}.{at}", *pair)
    elif not are_alike(one, other):
        yield key, one, other


def are_alike(one: object, other: object) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=TOLERANCE)
    return one == other
