"""The README's figure: what each level of protection costs."""

from slice_runs import CHOSEN, CHOSEN_ON, COPIES, REPORTED_ON

from cipherline._guarantees import chip_bytes
from cipherline._report import marks
from cipherline._report.canvas import SMALL_POINTS, Column, plain_ticks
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
ROW, GAP, NAMES, STORAGE = 1.25 * marks.ROW, 1.4, 1.3, 0.6


def draw(column: Column, rows: dict[str, Document]) -> None:
    column.heading("What each level of protection costs on a slice of today's server", 8.5)
    count = sum(len(names) + GAP for _, names in LEVELS.values())
    longest = max(rows[name]["mean"] for _, names in LEVELS.values() for name in names)
    axes = column.axes(NAMES, column.y, column.width - NAMES - STORAGE, ROW * count)
    y, ticks = -0.6, {}
    for level, (colour, names) in LEVELS.items():
        y += GAP
        behind = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        column.text(0, column.y + ROW * (y + 0.25), level, weight="bold", bbox=behind)
        for name in sorted(names, key=lambda name: -rows[name]["mean"]):
            row, y, is_chosen = rows[name], y + 1, name == CHOSEN
            ticks[y] = "found by choose" if is_chosen else name
            whisker = {"xerr": row["error"], "error_kw": {"ecolor": INK, "elinewidth": 0.6}}
            axes.barh(y, row["mean"], 0.75, color=CHOSEN_COLOUR if is_chosen else colour, **whisker)
            words = f"{row['mean']:.1f}% ±{row['error']:.1f}"
            end = row["mean"] + row["error"] + 0.005 * longest
            marks.note(axes, end, y, words, "bold" if is_chosen else "normal")
            stored = column.width, column.y + ROW * y, size(chip_bytes(row["claims"]["storage"]))
            column.text(*stored, ha="right", va="center_baseline", size=SMALL_POINTS, color=FAINT)
    column.text(column.width, column.y + ROW, "on chip", ha="right", size=SMALL_POINTS, color=FAINT)
    axes.set_yticks([*ticks], [*ticks.values()])
    axes.set(xlim=(0, 1.2 * longest), ylim=(count + 0.1, 0))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    plain_ticks(axes.xaxis, 7)
    column.y += ROW * count + 0.18
    column.label("Slowdown against no protection (%)", NAMES)
    column.paragraph(
        f"Geometric means over {', '.join(REPORTED_ON)}, each as {COPIES} copies in steady state,"
        f" with the 95% interval of the sampling. The search saw only {' and '.join(CHOSEN_ON)}.",
        FAINT,
    )
