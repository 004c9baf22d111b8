"""The papers' figures, redrawn at column width from tables with a row for each workload."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from pandas import DataFrame

from .._report.canvas import LINE, brief, plain_ticks, render
from .._report.marks import names_of
from .._report.style import FAINT, PRESETS, TRAFFIC, Look, looks_of
from .runs import by_workload

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from .._report.canvas import Column
    from .runs import Values

Kind: TypeAlias = Literal["bars", "stack", "curves"]

BAR, BETWEEN_ROWS = 0.055, 0.06
CURVES_HEIGHT, TICKS = 1.6, 0.2
SERIES_COLOURS = ["#56B4E9", "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7"]


@dataclass(frozen=True)
class Plot:
    name: str
    """Of its files."""
    title: str
    label: str
    table: DataFrame
    kind: Kind = "bars"
    """Curves have a row for each place on a logarithmic axis, named by the index."""


def bars(
    number: int | str, title: str, label: str, series: Mapping[str, Values], *, stack: bool = False
) -> Plot:
    """The paper's figure of that `number`, with a last row for the mean."""
    table = DataFrame({name: by_workload(values) for name, values in series.items()})
    table.loc["mean"] = table.mean()
    name = f"figure-{number:0>{2 if isinstance(number, int) else 3}}"
    return Plot(name, f"Figure {number}: {title}", label, table, "stack" if stack else "bars")


def files_of(plot: Plot) -> dict[str, bytes]:
    def draw(column: Column) -> None:
        column.heading(plot.title)
        (_curves if plot.kind == "curves" else _bars)(column, plot)

    return drawing_files(draw, plot.table)


def drawing_files(
    draw: Callable[[Column], None], table: DataFrame, **size: float
) -> dict[str, bytes]:
    """By their endings."""
    return render([draw], ["png", "pdf"], **size) | {"csv": table.to_csv().encode()}


def _colours(names: list[str]) -> list[str]:
    """Schemes and kinds of traffic keep the colours that they have in reports."""
    if set(names) <= TRAFFIC.keys():
        return [TRAFFIC[name] for name in names]
    presets = {"none", *(name for group in PRESETS.values() for name in group)}
    if not set(names) <= presets:
        return SERIES_COLOURS[: len(names)]
    looks = looks_of(names)
    return [looks[name].colour for name in names]


def _bars(column: Column, plot: Plot) -> None:
    series, is_stack = [*plot.table.columns], plot.kind == "stack"
    colours = _colours(series)
    if len(series) > 1:
        column.legend([(Patch(color=c), name) for c, name in zip(colours, series, strict=True)])
    names, left = names_of([*plot.table.index])
    thick = 1.5 * BAR if is_stack or len(series) == 1 else BAR * len(series)
    row = thick + BETWEEN_ROWS
    axes = column.axes(left, column.y, column.width - left - 0.08, row * len(names))
    places, ends = np.arange(len(names)) * row, np.zeros(len(names))
    for number, (name, colour) in enumerate(zip(series, colours, strict=True)):
        values = plot.table[name].fillna(0).to_numpy()
        if is_stack:
            axes.barh(places, values, thick, left=ends, color=colour)
            ends = ends + values
        else:
            each = thick / len(series)
            axes.barh(places + each * (number + 0.5) - thick / 2, values, each, color=colour)
    axes.set_yticks(places, names)
    axes.set_ylim(places[-1] + row / 2, -row / 2)
    axes.tick_params(axis="y", length=0)
    axes.axvline(0, color=FAINT, linewidth=0.5)
    axes.grid(axis="x")
    plain_ticks(axes.xaxis, 6)
    column.y += row * len(names) + TICKS
    column.label(plot.label, left)


def _curves(column: Column, plot: Plot) -> None:
    series = [*plot.table.columns]
    looks = [Look(colour, number) for number, colour in enumerate(_colours(series))]
    handles = [Line2D([], [], **look.line) for look in looks]
    column.legend([*zip(handles, series, strict=True)], handle_ems=2.6)
    column.text(0, column.y, plot.label, va="top")
    column.y += LINE
    axes = column.axes(0.3, column.y, column.width - 0.4, CURVES_HEIGHT)
    for name, look in zip(series, looks, strict=True):
        axes.plot(plot.table.index, plot.table[name], **look.line)
    axes.set_xscale("log")
    axes.set_xticks(plot.table.index, [*map(brief, plot.table.index)])
    axes.minorticks_off()
    axes.grid(axis="y")
    column.y += CURVES_HEIGHT + TICKS
    column.label(str(plot.table.index.name), 0.3)
