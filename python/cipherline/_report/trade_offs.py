"""Costs beside what they buy: guarantees, and slowdown against storage on the chip."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .._guarantees import THREATS, chip_bytes, exponent, guarantee_of, reach_of, trusted
from .._rows import size
from . import marks
from .canvas import LINE, SMALL_POINTS, Chart, brief, fitted, plain_ticks
from .slowdown import slowdown_columns, slowdown_label
from .style import INK, RULE

if TYPE_CHECKING:
    from collections.abc import Iterator

    from matplotlib.axes import Axes

    from .._types import Document
    from .canvas import Column
    from .view import View

KIB = 1024
X, Y = "chip_bytes", "slowdown_percent"
STORAGE = ("dram_overhead", "ecc_bits_per_line", "on_chip_bytes", "llc_bytes", "trusted_bytes")
HEADINGS = ("check\nbits", "in\nDRAM", "ECC\nbits", "on\nchip")


class Symbol(NamedTuple):
    look: Document
    label: str
    meaning: str


DOT: Document = {"marker": "o", "ms": 5}
STOPPED = Symbol(DOT, "stopped", "")
LATE = Symbol(
    DOT | {"mfc": "white"}, "late", "A ring means that tampering shows only after a line is used."
)
UNTIL_ROLLBACK = Symbol(
    DOT | {"fillstyle": "left"},
    "until rollback",
    "Half a dot means secret only until a counter is rolled back.",
)
BROKEN = Symbol(
    {"marker": "x", "ms": 4}, "broken", "A cross is a claim of the design that is broken."
)
SYMBOLS = (STOPPED, LATE, UNTIL_ROLLBACK, BROKEN)


def guarantees(view: View) -> Iterator[Chart]:
    claims = {
        scheme: result["scheme"] for scheme in view.protected if (result := view.any_result(scheme))
    }
    rows = [
        {
            "scheme": scheme,
            **{threat: threat in facts["protects_against"] for threat in THREATS},
            "detects_at_check": facts["detects_at_check"],
            **facts["bounds"],
            "broken": " ".join(broken["weakness"] for broken in facts["broken"]),
            "trusts": trusted(facts),
            "reach": reach_of(facts),
            **{key: facts["storage"][key] for key in STORAGE},
        }
        for scheme, facts in claims.items()
    ]
    symbols = {scheme: [_symbol(facts, it) for it in THREATS] for scheme, facts in claims.items()}
    used = [it for it in SYMBOLS if any(it in row for row in symbols.values())]

    def draw(column: Column) -> None:
        if used:
            column.legend([(Line2D([], [], color=INK, ls="", **it.look), it.label) for it in used])
        names, left = marks.names_of([*claims])
        width, height = column.width - left, marks.ROW * len(rows)
        column.y += 0.47
        axes = column.axes(left, column.y, width, height)
        column.y += height
        places = [*np.arange(len(THREATS)) * 0.062 + 0.04, 0.46, 0.64, 0.77, 0.99]
        for y, row in enumerate(rows):
            colour = view.looks[row["scheme"]].colour
            for x, symbol in zip(places, symbols[row["scheme"]], strict=False):
                if symbol:
                    axes.plot(x, y, color=INK if symbol is BROKEN else colour, **symbol.look)
            odds = row["replays_per_trial"] or row["forgeries_per_trial"]
            bits = str(-exponent(odds)) if odds else ""
            stored = f"{row['dram_overhead']:.1%}", row["ecc_bits_per_line"], size(chip_bytes(row))
            for x, words in zip(places[-4:], (bits, *stored), strict=True):
                axes.text(x, y, words, ha="right", va="center_baseline", size=SMALL_POINTS)
        for x, words in zip(places[-4:], HEADINGS, strict=True):
            column.text(left + x * width, column.y - height - 0.04, words, ha="right", size=6)
        axes.hlines(np.arange(len(rows) + 1) - 0.5, 0, 1, RULE, linewidth=0.5, clip_on=False)
        axes.set_xticks(places[:-4], [*THREATS], rotation=90)
        axes.set_yticks(range(len(rows)), names)
        axes.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)

    meanings = ", ".join(f"{threat} is {meaning}" for threat, meaning in THREATS.items())
    sentences = [f"A dot marks a threat that the scheme stops: {meanings}."]
    sentences += [symbol.meaning for symbol in used if symbol.meaning]
    sentences.append("With n check bits, tampering passes at most once in 2^n trials.")
    for row in rows:
        if row["llc_bytes"]:
            sentences.append(
                f"On chip, {row['scheme']} has {size(row['llc_bytes'])} of the last level."
            )
        if row["trusted_bytes"]:
            sentences.append(
                f"{row['scheme']} keeps {size(row['trusted_bytes'])} in a trusted memory."
            )
        if row["broken"]:
            writes = row["writes_to_repeat"]
            bound = f", with a repeat in about {writes:,} writes to a line" if writes else ""
            sentences.append(
                f"Broken in {row['scheme']}: {row['broken'].replace(' ', ', ')}{bound}."
            )
    if rows:
        yield Chart("guarantees", "Guarantees and storage", " ".join(sentences), rows, draw)


def _symbol(claims: Document, threat: str) -> Symbol | None:
    if threat not in claims["protects_against"]:
        return BROKEN if any(threat in it["threats"] for it in claims["broken"]) else None
    if threat == "snooping":
        return STOPPED if claims["bounds"]["secret_under_rollback"] else UNTIL_ROLLBACK
    return STOPPED if threat == "repeats" or claims["bounds"]["checked_before_use"] else LATE


def pareto(view: View) -> Iterator[Chart]:
    # Other settings may change the machine, and costs on different machines do not compete.
    keys = [key for key in view.values if _changes_storage(view, key)]
    rows = []
    for scheme, *values in itertools.product(view.protected, *(view.values[k] for k in keys)):
        at = dict(zip(keys, values, strict=True))
        found, result = view.estimate(scheme, None, at), view.any_result(scheme, at)
        if found and result:
            row = {"guarantee": guarantee_of(result), "scheme": scheme, **at}
            storage = result["scheme"]["storage"]
            row |= {key: storage[key] for key in STORAGE} | {X: chip_bytes(storage)}
            rows.append(row | slowdown_columns(view, found))
    classes: dict[str, list[Document]] = {}
    for row in sorted(rows, key=lambda row: -row["guarantee"].partition(";")[0].count(",")):
        classes.setdefault(row["guarantee"], []).append(row)
    for rivals in classes.values():
        for row in rivals:
            row["on_front"] = not any(_beats(other, row) for other in rivals)

    def draw(column: Column) -> None:
        column.vertical_label(slowdown_label(view))
        column.y += LINE + 0.04
        right = 1.15 * marks.names_of(view.protected)[1] + 0.18
        width = column.width - marks.TICKS_WIDTH - right
        for guarantee, rivals in classes.items():
            *before, last = guarantee.split("; ")
            for line in before:
                column.text(marks.TICKS_WIDTH, column.y, line, va="top")
                column.y += LINE
            column.text(
                marks.TICKS_WIDTH,
                column.y,
                fitted(last, column.width - marks.TICKS_WIDTH),
                va="top",
            )
            count = len({row["scheme"] for row in rivals})
            height = max(0.5, marks.LABEL_ROW * (count + 3) * (1.5 if keys else 1))
            axes = column.axes(marks.TICKS_WIDTH, column.y + LINE, width, height)
            storage_scale(axes, [row[X] for row in rows])
            _draw_class(axes, view, rivals, height)
            column.y += LINE + height + 0.22
        column.label("On-chip storage (KiB)", marks.TICKS_WIDTH, right)

    caption = (
        "Only schemes with the same guarantee and trust compete, and storage includes any share of"
        " the last level. Rings and the grey line mark the Pareto"
        " front, where no rival is both smaller and faster; its schemes are in bold."
    )
    caption += f" Each scheme has a point for each {' and '.join(keys)}." if keys else ""
    if any(row[f"{Y}_chained"] is not None for row in rows):
        caption += " A trace without dependences counts with all loads independent."
    if rows:
        yield Chart("pareto", "Slowdown against on-chip storage", caption, rows, draw)


def _changes_storage(view: View, key: str) -> bool:
    # The machine's own settings move a tree's root or a table by a few bytes, in passing.
    if key.partition(".")[0] in ("run", "core", "dram", "llc", "l1", "l2", "paging"):
        return False
    for scheme in view.protected:
        results = [view.any_result(scheme, {key: value}) for value in view.values[key]]
        if len({result["scheme"]["storage"]["on_chip_bytes"] for result in results if result}) > 1:
            return True
    return False


def _beats(one: Document, other: Document) -> bool:
    return one[X] <= other[X] and one[Y] <= other[Y] and (one[X], one[Y]) != (other[X], other[Y])


def _draw_class(axes: Axes, view: View, rivals: list[Document], height: float) -> None:
    schemes = [*dict.fromkeys(row["scheme"] for row in rivals)]
    front = sorted((row[X] / KIB, row[Y]) for row in rivals if row["on_front"])
    ends, bold = [], []
    for scheme, name in zip(schemes, marks.names_of(schemes)[0], strict=True):
        points = sorted((row[X] / KIB, row[Y]) for row in rivals if row["scheme"] == scheme)
        axes.plot(*zip(*points, strict=True), **view.looks[scheme].line, lw=0.6, clip_on=False)
        ends.append((name, *points[-1]))
        bold += [name] * any(point in front for point in points)
    x, y = zip(*front, strict=True)
    axes.plot(x, y, "o", ms=7, mfc="none", mec=INK, mew=0.5, clip_on=False)
    low, high = min(0, *y), max(0.1, *(row[Y] for row in rivals))
    axes.set_ylim(1.15 * low, 1.15 * high)
    steps = [x[0], *x, axes.get_xlim()[1]], [1.15 * high, *y, y[-1]]
    axes.step(*steps, where="post", color="#CFCFCF", linewidth=2, zorder=0.8)
    plain_ticks(axes.yaxis, 3 if height < 0.8 else 5)
    marks.name_points(axes, ends, height, bold)


def storage_scale(axes: Axes, sizes: list[int]) -> None:
    """Logarithmic if the sizes span much, with room for zero."""
    largest = max(max(sizes) / KIB, 1)
    smallest = min((count for count in sizes if count >= KIB), default=KIB) / KIB
    if largest < 8 * smallest:
        axes.set_xlim(-0.05 * largest, 1.08 * largest)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        first, last = math.floor(math.log2(smallest)), math.ceil(math.log2(largest))
        has_zero = min(sizes) < KIB
        axes.set_xscale("symlog", base=2, linthresh=2**first, linscale=0.6)
        powers = range(first, last + 1, math.ceil((last - first + 1) / 6))
        axes.minorticks_off()
        axes.set_xticks([0] * has_zero + [2**power for power in powers])
        axes.set_xlim(2**first * (-0.3 if has_zero else 0.75), 1.3 * largest)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda v, _: brief(v) if v < 1e4 else f"{v:.0f}"))
