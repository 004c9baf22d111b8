"""The README's figure: what each level of protection costs."""

from slice_runs import CHOSEN, CHOSEN_ON, COPIES, REPORTED_ON, slowest_first

from cipherline._guarantees import chip_bytes
from cipherline._report import marks
from cipherline._report.canvas import SMALL_POINTS, Column
from cipherline._report.style import FAINT, INK
from cipherline._rows import size
from cipherline._types import Document

LEVELS = {
    "Secrecy": ("#BBBBBB", ["tme", "sev-snp"]),
    "Secrecy and integrity": ("#88CCEE", ["tdx-mac", "counter-light-hardened"]),
    "Secrecy, integrity and freshness": (
        "#44AA99",
        ["sgx1", "pcpt-hardened", "vault", "sc64", "morphable", CHOSEN],
    ),
    "The same, with a second memory that is trusted": ("#DDCC77", ["trusted-counters"]),
}
CHOSEN_COLOUR = "#117733"
ROW, NAMES, STORAGE = 1.25 * marks.ROW, 1.3, 0.6


def draw(column: Column, rows: dict[str, Document]) -> None:
    column.heading("What each level of protection costs on a slice of today's server", 8.5)
    top, groups = column.y, slowest_first(LEVELS, rows)
    axes, places = marks.grouped_rows(column, groups, (NAMES, STORAGE), ROW)
    longest = max(rows[name]["mean"] for name in places)
    for colour, names in LEVELS.values():
        for name in names:
            row, y, is_chosen = rows[name], places[name], name == CHOSEN
            whisker = {"xerr": row["error"], "error_kw": {"ecolor": INK, "elinewidth": 0.6}}
            axes.barh(y, row["mean"], 0.75, color=CHOSEN_COLOUR if is_chosen else colour, **whisker)
            words = f"{row['mean']:.1f}% ±{row['error']:.1f}"
            end = row["mean"] + row["error"] + 0.005 * longest
            marks.note(axes, end, y, words, "bold" if is_chosen else "normal")
            stored = column.width, top + ROW * y, size(chip_bytes(row["claims"]["storage"]))
            column.text(*stored, ha="right", va="center_baseline", size=SMALL_POINTS, color=FAINT)
    column.text(column.width, top + ROW, "on chip", ha="right", size=SMALL_POINTS, color=FAINT)
    axes.set_yticklabels("found by choose" if name == CHOSEN else name for name in places)
    axes.set_xlim(0, 1.2 * longest)
    column.label("Slowdown against no protection (%)", NAMES)
    column.paragraph(
        f"Geometric means over {', '.join(REPORTED_ON)}, each as {COPIES} copies in steady state,"
        f" with the 95% interval of the sampling. The search saw only {' and '.join(CHOSEN_ON)}.",
        FAINT,
    )
