"""Rewrites freshness.md and the README's figure. Its argument is a folder for the runs."""

import sys
from functools import partial
from pathlib import Path

import headline
from generated import DOCS, markdown_table, replace, rewrite
from matplotlib.lines import Line2D
from slice_runs import CHOSEN, CHOSEN_ON, COPIES, REPORTED_ON, SYSTEM, measured, search

from cipherline._guarantees import chip_bytes, reach_of, trusted
from cipherline._report import marks
from cipherline._report.canvas import SMALL_POINTS, Column, plain_ticks, render
from cipherline._report.style import FAINT, INK
from cipherline._rows import size, storage_cells
from cipherline._types import Document

REFERENCE = "morphable"
GROUPS = {
    "No freshness": ("#BBBBBB", ["tdx-mac"]),
    "Trusts only the processor": (
        "#44AA99",
        [
            "sc64",
            REFERENCE,
            "morphable-128KiB",
            "cosmos",
            "morphable-llc",
            CHOSEN,
            "chosen-poisonivy",
            "chosen-llc",
        ],
    ),
    "Also trusts a second memory": ("#DDCC77", ["trusted-counters", "toleo"]),
    "Also trusts the ECC chip; replay on the bus only": ("#CC6677", ["secddr"]),
}
SHAPES = "o^s"
# A design, what it is set beside, and by how much its authors found it slower.
PUBLISHED = [
    ("trusted-counters", "none", "+2 to +4%"),
    ("toleo-free-versions", "none", "about +18%"),
    ("toleo", "toleo-free-versions", "+1 to +2%"),
    ("secddr", "tdx-mac", "under +1%"),
    ("sc64", "secddr", "+18.8%"),
    (REFERENCE, "cosmos", "+25%"),
    (CHOSEN, "chosen-poisonivy", "+17% where memory is the limit"),
]


def main(folder: Path) -> None:
    winner = search(folder)
    groups = [*GROUPS.values(), *headline.LEVELS.values()]
    rows = measured(folder, winner, (name for _, names in groups for name in names))
    for name, page in {"freshness": draw, "headline": headline.draw}.items():
        figure = render([partial(page, rows=rows)], ["png"], 5.2)
        replace(DOCS / f"{name}.png", figure["png"])
    changes = ", ".join(f"`{key}={value}`" for key, value in winner["changes"].items())
    words = (
        f"`{CHOSEN}` is `{winner['extends']}` with {changes}. On the workloads that it was chosen"
        f" on, it costs {winner['normalized_time'] - 1:.1%}."
    )
    rewrite("freshness.md", "generated", f"{words}\n\n{table(rows)}")
    rewrite("freshness.md", "published", beside_the_papers(rows))


def draw(column: Column, rows: dict[str, Document]) -> None:
    column.heading("What freshness costs on a slice of today's server", 8.5)
    dots: list[Document] = [
        {"marker": it, "ms": 3, "mfc": "white", "mec": INK, "mew": 0.5, "ls": ""} for it in SHAPES
    ]
    column.legend(
        [(Line2D([], [], **dot), name) for dot, name in zip(dots, REPORTED_ON, strict=True)]
    )
    count, left, right = sum(len(names) + 1.4 for _, names in GROUPS.values()), 0.95, 1.1
    axes = column.axes(left, column.y, column.width - left - right, marks.ROW * count)
    y, ticks = -0.2, {}
    for heading, (colour, names) in GROUPS.items():
        y += 1.4
        behind = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
        column.text(0, column.y + marks.ROW * (y - 0.15), heading, weight="bold", bbox=behind)
        for name in sorted(names, key=lambda name: -rows[name]["mean"]):
            row, y = rows[name], y + 1
            ticks[y - 0.4] = name
            axes.barh(y - 0.4, row["mean"], 0.75, color=colour)
            for dot, value in zip(dots, row["each"], strict=True):
                axes.plot(value, y - 0.4, **dot, clip_on=False)
            figures = f"{row['mean']:.1f}%", size(chip_bytes(row["claims"]["storage"]))
            for x, words in zip((column.width - 0.65, column.width), figures, strict=True):
                place = x, column.y + marks.ROW * (y - 0.4), words
                column.text(*place, ha="right", va="center_baseline", size=SMALL_POINTS)
    for x, words in ((column.width - 0.65, "mean"), (column.width, "on chip")):
        column.text(x, column.y + marks.ROW, words, ha="right", size=SMALL_POINTS, color=FAINT)
    axes.set_yticks([*ticks], [*ticks.values()])
    axes.set_ylim(count + 0.1, 0)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    plain_ticks(axes.xaxis, 7)
    column.y += marks.ROW * count + 0.18
    column.label("Slowdown against no protection (%)")
    column.paragraph(
        f"Bars are geometric means, in steady state, of {COPIES} copies on {SYSTEM}. The chosen"
        f" design was found on {' and '.join(CHOSEN_ON)}. On chip includes any share of the"
        " last-level cache. Unless a heading says otherwise, freshness holds against an adversary"
        " who opens the module.",
        FAINT,
    )


def table(rows: dict[str, Document]) -> str:
    stores = storage_cells([row["claims"] for row in rows.values()])
    cells = [
        {
            "scheme": f"`{name}`",
            "slowdown, %": f"{row['mean']:.1f} ±{row['error']:.1f}",
            **{it: f"{value:.1f}" for it, value in zip(REPORTED_ON, row["each"], strict=True)},
            "of Morphable's": f"{row['mean'] / rows[REFERENCE]['mean']:.2f}",
            **stored,
            "trusts": trusted(row["claims"]),
            "reach": reach_of(row["claims"]),
            "limited by": ", ".join(row["limits"]),
        }
        for (name, row), stored in zip(rows.items(), stores, strict=True)
    ]
    return markdown(cells)


def beside_the_papers(rows: dict[str, Document]) -> str:
    def time(name: str) -> float:
        return 1 if name == "none" else 1 + rows[name]["mean"] / 100

    return markdown(
        [
            {
                "time of": f"`{name}`",
                "against": f"`{other}`",
                "published": published,
                "ours": f"{time(name) / time(other) - 1:+.1%}",
            }
            for name, other, published in PUBLISHED
        ]
    )


def markdown(cells: list[Document]) -> str:
    return markdown_table(cells[0], ["---"] * len(cells[0]), (row.values() for row in cells))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
