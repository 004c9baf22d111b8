"""Timelines as a figure at column width."""

from __future__ import annotations

import textwrap
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._machine import machine_of, printable
from .._report import marks
from .._report.canvas import LINE, SMALL_POINTS, fitted, inches, plain_ticks, render
from .._report.style import DRAM_STEP, INK, PATH
from .._rows import PATH_PARTS
from .steps import breakdown_of, horizon_of, slowest_fetch_of, spans_of, title_of

if TYPE_CHECKING:
    from .._report.canvas import Column
    from .._types import Document

OFF_PATH_OPACITY = 0.45
THINNEST_SHARE = 0.005
MACHINE_LETTERS = 68
COLOURS = PATH | DRAM_STEP


def draw_misses(document: Document, endings: list[str]) -> dict[str, bytes]:
    return render([partial(_draw, document)], endings)


def _draw(document: Document, column: Column) -> None:
    column.heading(printable(f"{document['scheme']['name']} on {document['workload']['name']}"))
    for line in textwrap.wrap(printable(machine_of(document)), MACHINE_LETTERS):
        column.text(0, column.y, line, va="top", size=SMALL_POINTS)
        column.y += LINE
    parts = PATH_PARTS | {"queueing": "queue", "refresh": "refresh", "bank": "bank"}
    column.legend([(Patch(color=COLOURS[part]), name) for part, name in parts.items()])
    outline = Patch(facecolor="white", edgecolor=INK, linewidth=0.7)
    release = Line2D([], [], color=INK, linewidth=0.6, linestyle=":")
    column.legend([(outline, "on the critical path"), (release, "released to the core")])
    names = [step["name"] for miss in document["misses"] for step in miss["steps"]]
    left = 1.15 * max((inches(name, SMALL_POINTS) for name in names), default=0) + 0.06
    for miss in document["misses"]:
        column.y += 0.04
        column.text(0, column.y, title_of(miss), va="top", weight="bold")
        column.y += LINE
        for words in filter(None, (breakdown_of(miss), slowest_fetch_of(miss))):
            words = fitted(words, column.width, SMALL_POINTS)
            column.text(0, column.y, words, va="top", size=SMALL_POINTS)
            column.y += LINE
        _draw_miss(column, miss, left)
    column.label("Time since the miss (ns)", left)


def _draw_miss(column: Column, miss: Document, left: float) -> None:
    steps, horizon = miss["steps"], horizon_of(miss)
    height = marks.SMALL_ROW * (len(steps) + 0.4)
    axes = column.axes(left, column.y, column.width - left - 0.08, height)
    column.y += height + 0.18
    for y, step in enumerate(steps):
        *waits, (kind, served, end) = spans_of(step, horizon)
        start, row = step["start_ns"], (y - 0.36, 0.72)
        end = max(end, start + THINNEST_SHARE * horizon)
        parts = [*waits, (kind, served, end)]
        opacity = 1 if step["is_critical"] else OFF_PATH_OPACITY
        colours = [to_rgba(COLOURS[part], opacity) for part, _, _ in parts]
        axes.broken_barh([(a, b - a) for _, a, b in parts], row, facecolors=colours, linewidth=0)
        if step["is_critical"]:
            axes.broken_barh([(start, end - start)], row, facecolors="none", edgecolors=INK, lw=0.5)
        if step["end_ns"] is None:
            axes.plot(end, y, ">", color=colours[-1], markersize=3)
    axes.axvline(miss["latency_ns"], color=INK, linewidth=0.6, linestyle=":")
    axes.set_yticks(range(len(steps)), [step["name"] for step in steps])
    for label, step in zip(axes.get_yticklabels(), steps, strict=True):
        label.set_fontweight("bold" if step["is_critical"] else "normal")
    axes.set(xlim=(0, 1.03 * horizon), ylim=(len(steps) - 0.3, -0.7))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    plain_ticks(axes.xaxis, 6)
