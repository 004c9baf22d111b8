"""Reports: the figures of a sweep or a comparison, and one page that holds them.

`view` selects and averages results. Each function in `costs`, `curves` and `trade_offs` makes the
charts of one question, with marks from `marks` on a column from `canvas`. `writing` lists them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from .._types import Name, Settings


def report(folder: Name, *, out: Name | None = None, at: Settings | None = None) -> Path:
    """Makes the report of a sweep's or a comparison's folder, and returns the page's path.

    `out`, by default that folder, gets `report.html`, and in `figures` each figure as PDF and SVG
    with its data. `at` chooses the values of varied settings for figures that do not vary them.
    """
    from .._output import make_folder
    from .._study.folder import read_folder
    from .view import View

    view = View(read_folder(folder), at or {})
    # Only now, so that a refusal does not wait for matplotlib.
    from .writing import write_report

    return write_report(view, make_folder(folder if out is None else out))
