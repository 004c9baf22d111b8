"""Timelines as a figure at column width."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._report import marks
from .._report.canvas import LINE, SMALL_POINTS, fitted, inches, plain_ticks, render
from .._report.style import INK, PATH
from .._report.view import printable
from .._rows import PATH_PARTS
from .steps import breakdown_of, horizon_of, spans_of, steps_of, title_of

if TYPE_CHECKING:
    from .._report.canvas import Column
    from .._types import Document

OFF_PATH_OPACITY = 0.45
THINNEST_SHARE = 0.005


def draw_misses(document: Document, endings: list[str]) -> dict[str, bytes]:
    return render([partial(_draw, document)], endings)


def _draw(document: Document, column: Column) -> None:
    column.heading(printable(f"{document['scheme']['name']} on {document['workload']['name']}"))
    column.legend([(Patch(color=PATH[part]), name) for part, name in PATH_PARTS.items()])
    outline = Patch(facecolor="white", edgecolor=INK, linewidth=0.7)
    release = Line2D([], [], color=INK, linewidth=0.6, linestyle=":")
    column.legend([(outline, "on the critical path"), (release, "released to the core")])
    names = [step["name"] for miss in document["misses"] for step in steps_of(miss)]
    left = 1.15 * max((inches(name, SMALL_POINTS) for name in names), default=0) + 0.06
    for miss in document["misses"]:
        column.y += 0.04
        column.text(0, column.y, title_of(miss), va="top", weight="bold")
        words = fitted(breakdown_of(miss), column.width, SMALL_POINTS)
        column.text(0, column.y + LINE, words, va="top", size=SMALL_POINTS)
        column.y += 2 * LINE
        _draw_miss(column, miss, left)
    column.label("Time since the miss (ns)", left)


def _draw_miss(column: Column, miss: Document, left: float) -> None:
    steps, horizon = steps_of(miss), horizon_of(miss)
    height = marks.SMALL_ROW * (len(steps) + 0.4)
    axes = column.axes(left, column.y, column.width - left - 0.08, height)
    column.y += height + 0.18
    for y, step in enumerate(steps):
        start, served, end = spans_of(step, horizon)
        end = max(end, start + THINNEST_SHARE * horizon)
        opacity = 1 if step["is_critical"] else OFF_PATH_OPACITY
        colours = [to_rgba(PATH[part], opacity) for part in ("queueing", step["kind"])]
        spans, row = [(start, served - start), (served, end - served)], (y - 0.36, 0.72)
        axes.broken_barh(spans, row, facecolors=colours, linewidth=0)
        if step["is_critical"]:
            axes.broken_barh([(start, end - start)], row, facecolors="none", edgecolors=INK, lw=0.5)
        if step["end_ns"] is None:
            axes.plot(end, y, ">", color=colours[1], markersize=3)
    axes.axvline(miss["latency_ns"], color=INK, linewidth=0.6, linestyle=":")
    axes.set_yticks(range(len(steps)), [step["name"] for step in steps])
    for label, step in zip(axes.get_yticklabels(), steps, strict=True):
        label.set_fontweight("bold" if step["is_critical"] else "normal")
    axes.set(xlim=(0, 1.03 * horizon), ylim=(len(steps) - 0.3, -0.7))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    plain_ticks(axes.xaxis, 6)
