"""The papers' experiments, a scorecard of their claims, and all schemes on one machine.

Each paper has a package: `experiments` fixes what runs, `claims` measures, `causes` tests reasons
for what does not agree, and `figures` redraws. `driver` runs them as studies. This file imports
none of them, since every command loads it.
"""

from __future__ import annotations

from .._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document, Name, Quantity

DEFAULT_FOLDER = "cipherline-reproduction"


def reproduce(
    paper: str | None = None,
    *,
    quick: bool = False,
    out: Name = DEFAULT_FOLDER,
    jobs: Quantity | None = None,
    force: bool = False,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Runs one paper's experiments, or `"comparison"`, or all, and returns the scorecard.

    `out` gets it as Markdown and JSON, with the figures. It also keeps every run, so that the same
    call resumes. `quick` traces no real programs and shrinks further: it is only indicative.
    """
    from .parts import PARTS, part_named

    parts = PARTS if paper is None else [part_named(paper)]

    from .design import Form
    from .driver import run_parts

    return run_parts(parts, Form.QUICK if quick else Form.FULL, out, jobs, force, progress)
