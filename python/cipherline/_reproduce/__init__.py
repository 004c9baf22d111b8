"""The papers' experiments, a scorecard of their claims, and all schemes on one machine.

Each paper has a package: `experiments` fixes what runs, `claims` measures, `causes` tests reasons
for what does not agree, and `figures` redraws. `driver` runs them as studies. This file imports
none of them, since every command loads it.
"""

from __future__ import annotations

from .._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document, Name, Quantity, Settings

DEFAULT_FOLDER = "cipherline-reproduction"


def reproduce(
    paper: str | None = None,
    *,
    quick: bool = False,
    out: Name = DEFAULT_FOLDER,
    characters: bool = False,
    gap: Name | None = None,
    jobs: Quantity | None = None,
    scheduler: str | None = None,
    slurm: Settings | None = None,
    checkpoint_cap: Quantity | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Runs one paper's experiments, or `"comparison"`, or all, and returns the scorecard.

    `out` gets it as Markdown and JSON, with the figures. It also keeps every run, so that the same
    call resumes. `quick` shrinks the machines and traces no real programs: it is only indicative.
    `characters` only sets the workloads beside what the papers say of theirs. `gap` is the folder
    in which the GAP suite was built. The options for a cluster are those of `sweep`.
    """
    from .parts import PARTS, part_named

    parts = PARTS if paper is None else [part_named(paper)]

    from .design import Form
    from .driver import run_parts

    places = {
        "jobs": jobs,
        "scheduler": scheduler,
        "slurm": slurm,
        "checkpoint_cap": checkpoint_cap,
    }
    form = Form.QUICK if quick else Form.FULL
    return run_parts(parts, form, out, places, characters, gap, force, progress)
