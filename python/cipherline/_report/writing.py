"""A report's files."""

from __future__ import annotations

import contextlib
import json
import textwrap
from functools import partial
from typing import TYPE_CHECKING

from .._output import csv_of, make_folder, write_atomically
from . import costs, curves, trade_offs
from .canvas import LINE, render
from .page import page_of
from .style import FAINT
from .view import printable

if TYPE_CHECKING:
    from pathlib import Path

    from .canvas import Chart, Column
    from .view import View

CHARTS = [
    costs.slowdown,
    trade_offs.pareto,
    trade_offs.guarantees,
    costs.traffic,
    costs.critical_path,
    costs.tail_latency,
    curves.sensitivity,
    curves.miss_curve,
    curves.convergence,
]
# The columns of a comparison's one figure.
OVERVIEW = [("slowdown",), ("traffic", "critical-path"), ("guarantees", "tail-latency")]
CONDITIONS_LETTERS = 58
FORMAT_VERSION = 1


def write_report(view: View, folder: Path) -> Path:
    figures = make_folder(folder / "figures")
    drawn = [(c, render([c.draw], ["pdf", "svg"]) | {"csv": csv_of(c.rows)}) for c in _charts(view)]
    files = {f"{c.name}.{end}": data for c, formats in drawn for end, data in formats.items()}
    for name, contents in files.items():
        write_atomically(figures / name, contents)
    _forget_earlier(figures, [*files])
    write_atomically(folder / "report.html", page_of(view, drawn).encode())
    return folder / "report.html"


def write_overview(view: View, folder: Path) -> Path:
    """The main charts on one sheet."""
    charts = {chart.name: chart for chart in _charts(view)}
    columns = [[charts[name] for name in names if name in charts] for names in OVERVIEW]
    columns = [stacked for stacked in columns if stacked] or [[]]
    about = view.name(view.workloads[0]) if len(view.workloads) == 1 else "mean"

    def draw(stacked: list[Chart], column: Column) -> None:
        column.y += 0.06
        for chart in stacked:
            is_whole = chart.name in ("slowdown", "guarantees")
            column.heading(chart.title if is_whole else f"{chart.title}: {about}", 8.5)
            chart.draw(column)
            column.y += 0.15
        if stacked is columns[0]:
            for line in textwrap.wrap(printable(view.conditions()), CONDITIONS_LETTERS):
                column.text(0, column.y, line, va="top", color=FAINT)
                column.y += LINE

    drawings = [partial(draw, stacked) for stacked in columns]
    for ending, image in render(drawings, ["png", "pdf"]).items():
        write_atomically(folder / f"comparison.{ending}", image)
    return folder / "comparison.png"


def _charts(view: View) -> list[Chart]:
    return [chart for make in CHARTS for chart in make(view)]


def _forget_earlier(figures: Path, names: list[str]) -> None:
    """Removes the figures of an earlier report that this one lacks, and no file of the user's."""
    index = figures / ".written.json"
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        stale = set(json.loads(index.read_bytes())["files"]) - set(names)
        for path in figures.iterdir():
            if path.name in stale:
                path.unlink()
    write_atomically(index, json.dumps({"format_version": FORMAT_VERSION, "files": names}).encode())
