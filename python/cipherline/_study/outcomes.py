"""What became of each cell of a study."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._choices import BASELINE
from .._native import InputError
from .._statistics import normalize, relate

if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document
    from .plan import Cell
    from .store import Store


@dataclass(frozen=True)
class Outcome:
    """One scheme on one workload, at one value of each varied setting and with one seed."""

    workload: str
    """As the study wrote it, without the folders of traces."""
    scheme: str
    """A preset's name, or a file's without its ending."""
    varied: Document
    """In the canonical form of `result["settings"]`."""
    seed: int
    result: Document | None
    """As `compare --json` gives it. None if the run failed or is still to come."""
    error: str | None = None

    @property
    def status(self) -> str:
        return "ok" if self.result else "failed" if self.error else "pending"

    @property
    def normalized_time(self) -> float | None:
        """Against `none` in the same cell. None if either run failed or was not timed."""
        return self.result["normalized_time"] if self.result else None


def outcomes_of(cells: Iterable[Cell], store: Store) -> list[Outcome]:
    outcomes, baseline = [], None
    for cell in cells:
        record = store.get(cell.key)
        result = record.get("result")
        if cell.scheme == BASELINE:
            baseline = result
        if result is not None:
            # The run was made from settings alone, and may serve cells of other names.
            result["system"], result["scheme"]["name"] = cell.system, cell.scheme
            result["workload"]["name"] = cell.workload
            result["settings"] |= cell.unread
            result["warnings"][:0] = cell.warnings
            normalize(result, baseline)
        names = cell.workload, cell.scheme, cell.varied, cell.seed
        outcomes.append(Outcome(*names, result, record.get("error")))
    return outcomes


def relate_all(outcomes: list[Outcome], baseline: str | None) -> str:
    """Relates each result to the baseline's in the same cell. Gives that scheme's exact name."""
    if baseline is None:
        return BASELINE
    schemes = [*dict.fromkeys(outcome.scheme for outcome in outcomes)]
    alike = (scheme for scheme in schemes if scheme.lower() == baseline.strip().lower())
    if (name := baseline if baseline in schemes else next(alike, None)) is None:
        raise InputError(f"baseline: {baseline} was not run; choose from {', '.join(schemes)}")

    def cell_of(outcome: Outcome) -> tuple[object, ...]:
        return outcome.workload, outcome.seed, *outcome.varied.values()

    references = {cell_of(it): it.result for it in outcomes if it.scheme == name}
    for outcome in outcomes:
        if outcome.result:
            relate(outcome.result, name, references.get(cell_of(outcome)))
    return name
