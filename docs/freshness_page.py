"""Rewrites the figure and the tables of freshness.md. Its argument is a folder for the runs."""

import sys
from pathlib import Path

from generated import DOCS, markdown_table, replace, rewrite
from matplotlib.lines import Line2D

import cipherline
from cipherline._guarantees import chip_bytes, reach_of, trusted
from cipherline._report import marks
from cipherline._report.canvas import SMALL_POINTS, Column, plain_ticks, render
from cipherline._report.style import FAINT, INK
from cipherline._rows import size, storage_cells
from cipherline._study.findings import read_findings
from cipherline._study.summary import estimate, grouped
from cipherline._types import Document

SYSTEM, COPIES, BUDGET = "server-slice", 4, "128KiB"
CHOSEN_ON, REPORTED_ON = ["kv", "bfs"], ["events", "chase", "stream"]
CHOSEN, REFERENCE = "chosen", "morphable"
# Each with what it extends and changes.
VARIANTS = {
    "morphable-128KiB": ("morphable", 'metadata_cache.size = "128KiB"'),
    "chosen-llc": (f"{CHOSEN}.toml", "metadata_cache.in_llc = true"),
    "chosen-poisonivy": (f"{CHOSEN}.toml", 'engine.release = "poisonivy"'),
    "toleo-free-versions": (
        "toleo",
        "[toleo]\nlink_latency = 0\ndevice_latency = 0\ngb_per_s = 1e5",
    ),
}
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
    machine: Document = {"system": SYSTEM, "copies": COPIES, "progress": True}
    answer = cipherline.choose(
        CHOSEN_ON, "replay,repeats", on_chip=BUDGET, out=folder / "choice", **machine
    )
    winner = answer["front"][0]
    rows = measured(folder, Path(winner["scheme_file"]).read_text())
    replace(
        DOCS / "freshness.png", render([lambda column: draw(column, rows)], ["png"], 5.2)["png"]
    )
    changes = ", ".join(f"`{key}={value}`" for key, value in winner["changes"].items())
    words = (
        f"`{CHOSEN}` is `{winner['extends']}` with {changes}. On the workloads that it was chosen"
        f" on, it costs {winner['normalized_time'] - 1:.1%}."
    )
    rewrite("freshness.md", "generated", f"{words}\n\n{table(rows)}")
    rewrite("freshness.md", "published", beside_the_papers(rows))


def measured(folder: Path, chosen: str) -> dict[str, Document]:
    files = {name: f'extends = "{base}"\n{changes}\n' for name, (base, changes) in VARIANTS.items()}
    for name, text in (files | {CHOSEN: chosen}).items():
        replace(folder / f"{name}.toml", text.encode())
    names = dict.fromkeys([*(name for _, names in GROUPS.values() for name in names), *VARIANTS])
    schemes = [folder / f"{name}.toml" if name in {CHOSEN, *files} else name for name in names]
    study = {
        "workloads": REPORTED_ON,
        "schemes": schemes,
        "system": SYSTEM,
        "settings": {"run.copies": COPIES},
    }
    cipherline.sweep(study, folder / "study", progress=True)
    by_scheme = grouped(read_findings(folder / "study/study.json").outcomes, lambda it: it.scheme)
    rows = {}
    for name in names:
        mean, results = (
            estimate(by_scheme[name]),
            [it.result for it in by_scheme[name] if it.result],
        )
        if mean is None:
            sys.exit(f"a run of {name} failed")
        rows[name] = {
            "mean": 100 * (mean.value - 1),
            "error": 100 * (mean.ci95 or 0),
            "each": [100 * (result["normalized_time"] - 1) for result in results],
            "claims": max(
                (it["scheme"] for it in results), key=lambda it: chip_bytes(it["storage"])
            ),
            "limits": sorted({result["limited_by"] for result in results}),
        }
    return rows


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
