"""All schemes in one figure, grouped by what they guarantee."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..._report.marks import grouped_rows, note
from ..._report.style import INK
from ..design import MIB
from ..plots import drawing_files
from ..verdicts import number

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..._report.canvas import Column
    from ..._types import Document

WIDTH, NAMES, LAST_TICK, ROW = 5.7, 1.3, 0.12, 0.112
COLOURS = {"published": "#56B4E9", "hardened": "#0072B2", "combination": "#E69F00"}
MARK: Document = {"marker": "D", "color": INK, "markersize": 2.5, "linestyle": "none"}
HARDENED = "-hardened"


def by_guarantee(comparison: Document) -> dict[str, list[Document]]:
    """The weakest guarantee first, and in each the fastest scheme."""

    def strength(row: Document) -> tuple[bool, int, str]:
        return row["promises_all_on_access"], row["guarantee"].count(","), row["guarantee"]

    rows = sorted(comparison["schemes"], key=lambda row: row["slowdown"]["all"])
    groups: dict[str, list[Document]] = {
        r["guarantee"]: [] for r in sorted(rows, key=strength)[::-1]
    }
    for row in rows:
        groups[row["guarantee"]].append(row)
    return dict(reversed(groups.items()))


def comparison_files(comparison: Document) -> dict[str, bytes]:
    groups = by_guarantee(comparison)
    slowdowns = {row["scheme"]: row["slowdown"]["all"] for row in comparison["schemes"]}
    # The few longest bars would squeeze all others, so they are cut.
    reach = max(1, 1.15 * pandas.Series(slowdowns).quantile(0.9))

    def draw(column: Column) -> None:
        column.heading("Every scheme on a slice of today's server, with a cache of 128 KiB")
        kinds = [(Patch(color=colour), kind) for kind, colour in COLOURS.items()]
        column.legend([*kinds, (Line2D([], [], **MARK), "in 2 MiB pages")])
        names = {guarantee: [row["scheme"] for row in rows] for guarantee, rows in groups.items()}
        axes, places = grouped_rows(column, names, (NAMES, LAST_TICK), ROW)
        for row in comparison["schemes"]:
            _bar(axes, places[row["scheme"]], row, reach, row["scheme"] == comparison["chosen"])
        axes.set_xlim(min(0, *slowdowns.values()), 1.35 * reach)
        workloads = len(comparison["schemes"][0]["slowdown"]["by_workload"])
        column.label(f"Slowdown (%), geometric mean of {workloads} memory-bound workloads", NAMES)

    table = {row["scheme"]: row["slowdown"]["by_workload"] for row in comparison["schemes"]}
    return drawing_files(draw, pandas.DataFrame(table).T, width=WIDTH)


def _bar(axes: Axes, place: float, row: Document, reach: float, is_chosen: bool) -> None:
    kind = "hardened" if row["scheme"].endswith(HARDENED) else "published"
    slowdown, words = row["slowdown"]["all"], number(row["slowdown"]["all"])
    end = min(slowdown, reach)
    axes.barh(place, end, 0.75, color=COLOURS["combination" if row["is_combination"] else kind])
    if slowdown > reach:
        axes.text(0.97 * end, place, "//", color="white", weight="bold", ha="center", va="center")
    if unchecked := row["slowdown_without_checks"]:
        words = f"{slowdown:.0f} ({unchecked['all']:.0f} without checks)"
    if (huge := row["slowdown_in_huge_pages"]["all"]) <= reach:
        axes.plot(huge, place, **MARK)
        end = max(end, huge)
    if row["llc_bytes"]:
        words += f", with {row['llc_bytes'] / MIB:.0f} MiB of the last level"
    if is_chosen:
        words += ", chosen"
    note(axes, max(end, 0) + 0.005 * reach, place, words, "bold" if is_chosen else "normal")
