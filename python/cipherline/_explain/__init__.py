"""Why a miss took as long as it did: its fetches and cipher steps on a timeline."""

from __future__ import annotations

import json

from .._choices import choices, text
from .._jobs.executor import outcome_of
from .._native import InputError
from .._notebook import IN_NOTEBOOK
from .._result import Result
from .._warnings import issue_warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._choices import Choices
    from .._types import Document, Name, Plugins, Quantity, Scheme, Settings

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
    scheme: Scheme = "none",
    *,
    misses: Quantity | Iterable[Quantity] | None = None,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins = None,
    mode: str | None = None,
    warmup: Quantity | None = None,
    instructions: Quantity | None = None,
    repeat: bool = False,
    copies: int | None = None,
    format: str | None = None,
    seed: int | None = None,
    out: Name | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Explanation:
    """Runs one scheme on one workload, and gives the steps of some last-level misses.

    Each of `misses` is "typical", "slowest" or a number from 1; the default is the first two.
    With `out`, that folder gets a figure and a trace for Perfetto.
    """
    run = {"mode": mode, "warmup": warmup, "instructions": instructions, "repeat": repeat or None}
    chosen = choices(
        scheme, system, settings, plugins, **run, copies=copies, format=format, seed=seed
    )
    document = explained(chosen, workload, misses, out, force, progress)
    issue_warnings([document])
    return Explanation(document)


def explained(
    chosen: Choices,
    workload: Name,
    misses: Quantity | Iterable[Quantity] | None,
    out: Name | None,
    force: bool,
    progress: bool,
) -> Document:
    picks, folder = _picks(DEFAULT_PICKS if misses is None else misses), None
    if out is not None:
        from .._output import Sources
        from .._output.folder import Folder
        from .._output.kinds import EXPLANATION

        inputs = [*chosen.plan(text(workload))["workloads"][0]["paths"], *chosen.files()]
        folder = Folder(out, EXPLANATION, Sources(inputs), force=force)
        folder.require_writable(*EXPLANATION.globs)
    job = chosen.without_idle_plugins().simulation().start_explain(text(workload), picks)
    document: Document = outcome_of(job, chosen.scheme if progress else None)
    if folder is not None:
        folder.write(_files_of(document))
    return document


def _picks(misses: Quantity | Iterable[Quantity]) -> list[str]:
    given = [*misses] if hasattr(misses, "__iter__") and not isinstance(misses, str) else [misses]
    words = (word.strip().lower() for entry in given for word in text(entry).split(","))
    picks = [*dict.fromkeys(filter(None, words))]
    if not 1 <= len(picks) <= MOST_PICKS:
        raise InputError(f"choose 1 to {MOST_PICKS} misses: typical, slowest or numbers from 1")
    return picks


def _files_of(document: Document) -> dict[str, bytes]:
    from .figure import draw_misses
    from .perfetto import trace_of

    files = draw_misses(document, ["png", "pdf", "svg"])
    files["json"] = json.dumps(document, indent=2).encode() + b"\n"
    files["perfetto.json"] = json.dumps(trace_of(document)).encode()
    return {f"explain.{ending}": contents for ending, contents in files.items()}
