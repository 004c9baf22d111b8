"""A report's files."""

from __future__ import annotations

import textwrap
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from .._machine import placement_of, printable
from .._output.kinds import PAGE
from .._output.tables import csv_of
from . import costs, curves, placement, slowdown, trade_offs
from .canvas import LINE, render
from .page import page_of
from .style import FAINT

if TYPE_CHECKING:
    from .canvas import Chart, Column
    from .view import View

CHARTS = [
    slowdown.slowdown,
    costs.limits,
    placement.placement,
    trade_offs.pareto,
    trade_offs.guarantees,
    costs.traffic,
    costs.critical_path,
    costs.tail_latency,
    costs.request_latency,
    costs.tier_bandwidth,
    costs.tier_capacity,
    curves.sensitivity,
    curves.miss_curve,
    curves.convergence,
]
# The columns of a comparison's one figure.
OVERVIEW = [
    ("slowdown", "placement"),
    ("traffic", "critical-path", "limits"),
    ("guarantees", "tail-latency"),
]
RANKINGS = ("slowdown", "placement", "pareto", "guarantees", "sensitivity")
CONDITIONS_LETTERS = 58


def report_files(view: View) -> dict[str, bytes]:
    drawn = [
        (c, render([c.draw], ["pdf", "svg", "png"]) | {"csv": csv_of(c.rows)})
        for c in charts_of(view)
    ]
    files = {f"figures/{c.name}.{end}": data for c, forms in drawn for end, data in forms.items()}
    return files | {PAGE: page_of(view, drawn).encode()}


def overview_files(view: View) -> dict[str, bytes]:
    """The main charts on one sheet."""
    charts = {chart.name: chart for chart in charts_of(view)}
    columns = [[charts[name] for name in names if name in charts] for names in OVERVIEW]
    columns = [stacked for stacked in columns if stacked] or [[]]
    about = view.name(view.workloads[0]) if len(view.workloads) == 1 else "mean"
    conditions = view.conditions()
    if result := view.any_result(view.schemes[0]):
        conditions += f", {placement_of(result['settings'])}"

    def draw(stacked: list[Chart], column: Column) -> None:
        column.y += 0.06
        for chart in stacked:
            is_whole = chart.name in ("slowdown", "guarantees")
            column.heading(chart.title if is_whole else f"{chart.title}: {about}", 8.5)
            chart.draw(column)
            column.y += 0.15
        if stacked is columns[0]:
            for line in textwrap.wrap(printable(conditions), CONDITIONS_LETTERS):
                column.text(0, column.y, line, va="top", color=FAINT)
                column.y += LINE

    drawings = [partial(draw, stacked) for stacked in columns]
    return {f"comparison.{end}": image for end, image in render(drawings, ["png", "pdf"]).items()}


def charts_of(view: View, has_notes: bool = True) -> list[Chart]:
    """A figure that ranks schemes says itself what they trust, since it may be shown alone."""
    charts = [chart for make in CHARTS for chart in make(view)]
    provisos = view.provisos()
    usual = "only the processor, and each claim holds against an adversary who opens the module."
    note = " ".join([*provisos, f"{'Any other' if provisos else 'Each'} scheme trusts {usual}"])

    def draw(chart: Chart, column: Column) -> None:
        chart.draw(column)
        column.paragraph(note, FAINT)

    return [
        replace(it, draw=partial(draw, it)) if has_notes and it.name.startswith(RANKINGS) else it
        for it in charts
    ]
