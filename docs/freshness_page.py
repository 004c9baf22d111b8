"""Rewrites freshness.md and the README's figure. Its argument is a folder for the runs."""

import sys
from functools import partial
from pathlib import Path

import headline
from generated import DOCS, markdown_table, replace, rewrite
from matplotlib.lines import Line2D
from slice_runs import (
    CHOSEN,
    CHOSEN_ON,
    COPIES,
    REPORTED_ON,
    SYSTEM,
    measured,
    search,
    slowest_first,
)

from cipherline._guarantees import chip_bytes, reach_of, trusted
from cipherline._report import marks
from cipherline._report.canvas import SMALL_POINTS, Column, render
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
    top = column.y
    axes, places = marks.grouped_rows(column, slowest_first(GROUPS, rows), (0.95, 1.1), marks.ROW)
    edges = column.width - 0.65, column.width
    for colour, names in GROUPS.values():
        for name in names:
            row, y = rows[name], places[name]
            axes.barh(y, row["mean"], 0.75, color=colour)
            for dot, value in zip(dots, row["each"], strict=True):
                axes.plot(value, y, **dot, clip_on=False)
            figures = f"{row['mean']:.1f}%", size(chip_bytes(row["claims"]["storage"]))
            for x, words in zip(edges, figures, strict=True):
                place = x, top + marks.ROW * y, words
                column.text(*place, ha="right", va="center_baseline", size=SMALL_POINTS)
    for x, words in zip(edges, ("mean", "on chip"), strict=True):
        column.text(x, top + marks.ROW, words, ha="right", size=SMALL_POINTS, color=FAINT)
    axes.grid(axis="x")
    column.label("Slowdown against no protection (%)")
    column.paragraph(
        f"Bars are geometric means, in steady state, of {COPIES} copies on {SYSTEM}. The chosen"
        f" design was found on {' and '.join(CHOSEN_ON)}. On chip includes any share of the"
        " last-level cache. Unless a heading says otherwise, freshness holds against an adversary"
        " who opens the module.",
        FAINT,
    )


def table(rows: dict[str, Document]) -> str:
    rows = dict(sorted(rows.items(), key=lambda it: it[1]["mean"]))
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
