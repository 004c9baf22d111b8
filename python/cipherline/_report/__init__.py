"""Reports: the figures of a sweep or a comparison, and one page that holds them.

`view` selects and averages results. Each function in `slowdown`, `costs`, `curves`, `placement` and
`trade_offs` makes the charts of one question, with marks from `marks` on a column from `canvas`.
`writing` lists them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from .._types import Name, Settings


def report(
    folder: Name,
    *,
    out: Name | None = None,
    at: Settings | None = None,
    baseline: Name | None = None,
    force: bool = False,
) -> Path:
    """Makes the report of a sweep's or a comparison's folder, and returns the page's path.

    `out`, by default that folder, gets `report.html`, and in `figures` each figure as PDF, SVG
    and PNG with its data. `at` chooses the values of varied settings for figures that do not vary
    them, and `baseline` the scheme that they are relative to.
    """
    import os

    from .._native import InputError
    from .._output import Sources
    from .._output.folder import Folder
    from .._output.kinds import PAGE, REPORT, REPORT_FILES, kind_of
    from .._study.findings import document_in, read_findings
    from .view import View

    document = document_in(folder)
    view = View(read_findings(document).against(baseline), at or {})
    place = document.parent if out is None else out
    is_beside = os.path.isdir(place) and document.parent.samefile(place)
    kind = (is_beside and kind_of(document.parent)) or REPORT
    target = Folder(place, kind, Sources([document]), force=force)
    target.require_writable(PAGE)
    # Only now, so that a refusal does not wait for matplotlib.
    from .writing import report_files

    try:
        files = report_files(view)
    except (LookupError, TypeError, ValueError) as error:
        # A comparison has no checksum, since people cut and join them.
        raise InputError(f"{document}: a result in it cannot be drawn ({error!r})") from None
    target.write(files, outdating=REPORT_FILES)
    return target.path / PAGE
