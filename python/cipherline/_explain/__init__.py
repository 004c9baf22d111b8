"""Why a miss took as long as it did: its fetches and cipher steps on a timeline."""

from __future__ import annotations

import json

from .. import _native
from .._choices import choices, text
from .._native import InputError
from .._progress import outcome_of
from .._result import Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from pathlib import Path

    from .._native import Choices
    from .._types import Document, Name, Quantity, Settings

DEFAULT_PICKS = ("typical", "slowest")
MOST_PICKS = 32


class Explanation(Result):
    """The keys of `explain --json`, as attributes or items. Printing it shows the timelines."""

    def __str__(self) -> str:
        from .terminal import timelines

        return timelines(self._document).plain

    def __repr__(self) -> str:
        names = f"{self.scheme['name']} on {self.workload['name']}"
        return f"<Explanation of {len(self.misses)} misses of {names}>"


def explain(
    workload: Name,
    scheme: Name = "none",
    *,
    misses: Quantity | Iterable[Quantity] | None = None,
    system: Name = "default",
    settings: Settings | None = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name | None = None,
    progress: bool = False,
) -> Explanation:
    """Runs one scheme on one workload, and gives the steps of some last-level misses.

    Each of `misses` is "typical", "slowest" or a number from 1; the default is the first two.
    With `out`, that folder gets a figure and a trace for Perfetto.
    """
    run = {"mode": mode, "warmup": warmup, "instructions": instructions}
    chosen = choices(scheme, system, settings, **run, copies=copies, format=format, seed=seed)
    return Explanation(explained(chosen, workload, misses, out, progress))


def explained(
    chosen: Choices,
    workload: Name,
    misses: Quantity | Iterable[Quantity] | None,
    out: Name | None,
    progress: bool,
) -> Document:
    picks, folder = _picks(DEFAULT_PICKS if misses is None else misses), None
    if out is not None:
        from .._output import make_folder

        _native.plan(chosen, text(workload))
        folder = make_folder(out)
    job = _native.start_explain(chosen, text(workload), picks)
    document: Document = outcome_of(job, chosen[0] if progress else None)
    if folder is not None:
        _write(document, folder)
    return document


def _picks(misses: Quantity | Iterable[Quantity]) -> list[str]:
    given = [*misses] if hasattr(misses, "__iter__") and not isinstance(misses, str) else [misses]
    words = (word.strip().lower() for entry in given for word in text(entry).split(","))
    picks = [*dict.fromkeys(filter(None, words))]
    if not 1 <= len(picks) <= MOST_PICKS:
        raise InputError(f"choose 1 to {MOST_PICKS} misses: typical, slowest or numbers from 1")
    return picks


def _write(document: Document, folder: Path) -> None:
    from .._output import write_atomically
    from .figure import draw_misses
    from .perfetto import trace_of

    write_atomically(folder / "explain.json", json.dumps(document, indent=2).encode() + b"\n")
    write_atomically(folder / "explain.perfetto.json", json.dumps(trace_of(document)).encode())
    for ending, image in draw_misses(document, ["png", "pdf", "svg"]).items():
        write_atomically(folder / f"explain.{ending}", image)
