"""The kinds of plot that charts share: rows of schemes, shaded tables and labelled curves."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.lines import Line2D

from .._machine import printable
from .canvas import (
    LINE,
    SMALL_POINTS,
    distinct,
    fitted,
    inches,
    panels_across,
    plain_ticks,
)
from .style import FAINT, INK

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from matplotlib.axes import Axes

    from .canvas import Column
    from .style import Look

ROW, SMALL_ROW, LABEL_ROW = 0.135, 0.1, 0.1
WIDEST_NAME = 1.15
NARROWEST_CELL, WIDEST_CELL = 0.15, 0.45
TICKS_WIDTH = 0.3
HEADING_ROWS = 1.4


@dataclass(frozen=True)
class Curve:
    name: str
    look: Look
    x: Sequence[float]
    y: Sequence[float]
    """NaN where there is no figure."""
    error: Sequence[float] | None = None
    band: Sequence[float] | None = None
    """The other end of each point's range."""
    is_faint: bool = False
    """Whether it is only a background to others."""


def names_of(names: Sequence[str], points: float = SMALL_POINTS) -> tuple[list[str], float]:
    """The names as they are drawn, and the width that they need."""
    short = distinct([fitted(printable(name), WIDEST_NAME, points) for name in names])
    return short, max(inches(name, points) for name in short) + 0.06


def rows(column: Column, titles: Sequence[str], schemes: Sequence[str]) -> tuple[list[Axes], float]:
    """Panels with a row for each scheme, named at the left; and the width of the names."""
    names, left = names_of(schemes)
    row = ROW if len(titles) == 1 else SMALL_ROW
    panels = column.panels(titles, left, row * (len(names) + 0.2), gap=0.12)
    for number, axes in enumerate(panels):
        is_named = number % panels_across(len(panels)) == 0
        axes.set_yticks(range(len(names) * is_named), names * is_named)
        axes.set_ylim(len(names) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
        plain_ticks(axes.xaxis, 6 if len(panels) == 1 else 3)
    return panels, left


def grouped_rows(
    column: Column, groups: Mapping[str, Sequence[str]], margins: tuple[float, float], row: float
) -> tuple[Axes, dict[str, float]]:
    """One panel of named rows under headings, and the `y` of each, in rows from the top."""
    places: dict[str, float] = {}
    y = -0.6
    behind = {"facecolor": "white", "linewidth": 0, "pad": 0.5}
    for heading, names in groups.items():
        y += HEADING_ROWS
        column.text(0, column.y + row * y, heading, weight="bold", va="center", bbox=behind)
        places |= {name: y + number for number, name in enumerate(names, 1)}
        y += len(names)
    count = y + 0.7
    axes = column.axes(margins[0], column.y, column.width - sum(margins), row * count)
    axes.set_yticks([*places.values()], [*places])
    axes.set_ylim(count, 0)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    plain_ticks(axes.xaxis, 7)
    column.y += row * count + 0.18
    return axes, places


def note(axes: Axes, x: float, y: float, words: str, weight: str = "normal") -> None:
    """A figure at the end of a bar."""
    axes.annotate(
        words,
        (x, y),
        (2.5, 0),
        textcoords="offset points",
        va="center_baseline",
        size=SMALL_POINTS,
        weight=weight,
    )


def shaded_table(
    column: Column,
    schemes: Sequence[str],
    workloads: Sequence[str],
    values: Sequence[Sequence[float | None]],
    darkest: float,
) -> None:
    """A number for each scheme and workload, darker as it grows. Wide tables are folded."""
    names, left = names_of(schemes)
    heads, _ = names_of(workloads)
    figures = [["\N{EN DASH}" if v is None else _rounded(v) for v in row] for row in values]
    widest = max(inches(figure, SMALL_POINTS - 0.5) for row in figures for figure in row)
    room = column.width - left
    blocks = math.ceil(len(heads) / (room // max(NARROWEST_CELL, widest + 0.012)))
    across = math.ceil(len(heads) / blocks)
    cell = min(room / across, WIDEST_CELL)
    sizes = np.abs(np.array(values, dtype=float))
    shade = PowerNorm(0.6, 0, darkest, clip=True)
    for first in range(0, len(heads), across):
        block = heads[first : first + across]
        head_width = max(inches(head, SMALL_POINTS) for head in block)
        is_upright = head_width > cell - 0.03
        column.y += (head_width if is_upright else 0.09) + 0.05
        axes = column.axes(left, column.y, cell * len(block), ROW * len(names))
        column.y += ROW * len(names) + 0.06
        part = sizes[:, first : first + across]
        axes.pcolormesh(part, cmap="Blues", norm=shade, edgecolors="white", linewidth=0.4)
        for (y, x), size in np.ndenumerate(part):
            colour = "white" if size > 0.45 * darkest else INK
            style = {"ha": "center", "va": "center_baseline", "size": SMALL_POINTS - 0.5}
            axes.text(x + 0.5, y + 0.5, figures[y][first + x], style, color=colour)
        axes.set_xticks(np.arange(len(block)) + 0.5, block, rotation=90 * is_upright)
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.invert_yaxis()
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)


def labelled_curves(
    column: Column,
    curves: Sequence[Curve],
    labels: tuple[str, str],
    scale: Callable[[Axes, float], float],
) -> None:
    """One panel, with each curve named at its end. `scale` sets the horizontal axis."""
    names, right = names_of([curve.name for curve in curves])
    width = column.width - TICKS_WIDTH - right - 0.18
    height = max(1.6, 1.8 * LABEL_ROW * len(curves))
    column.vertical_label(labels[1])
    axes = column.axes(TICKS_WIDTH, column.y + LINE + 0.04, width, height)
    _plot(axes, curves, 3.5)
    plain_ticks(axes.yaxis, 6)
    column.y += LINE + height + 0.22 + scale(axes, width)
    ends = [_end(curve) for curve in curves]
    name_points(axes, [(n, *end) for n, end in zip(names, ends, strict=True) if end], height)
    column.label(labels[0], TICKS_WIDTH, right + 0.18)


def curve_panels(
    column: Column,
    panels: dict[str, list[Curve]],
    labels: tuple[str, str],
    scale: Callable[[Axes, float], float],
    marker_points: float = 2.5,
) -> None:
    """A panel of curves under each title, with one legend. Each has its own vertical scale."""
    looks = {c.name: c.look for curves in panels.values() for c in curves if not c.is_faint}
    handles = [Line2D([], [], **look.line) for look in looks.values()]
    column.legend([*zip(handles, names_of([*looks])[0], strict=True)], handle_ems=2.6)
    column.vertical_label(labels[1])
    column.y += LINE
    across = panels_across(len(panels))
    height = {1: max(1.5, 0.15 * len(looks)), 2: 1.05, 3: 0.95}[across]
    grid, below = column.panels([*panels], TICKS_WIDTH, height, TICKS_WIDTH), 0.0
    for axes, curves in zip(grid, panels.values(), strict=True):
        _plot(axes, curves, marker_points)
        plain_ticks(axes.yaxis, 4)
        below = scale(axes, column.width / across - TICKS_WIDTH)
    column.y += below
    column.label(labels[0])


def name_points(
    axes: Axes, points: Sequence[tuple[str, float, float]], height: float, bold: Sequence[str] = ()
) -> None:
    """Names in the right margin, moved apart where they would collide and led to their points."""
    low, high = axes.get_ylim()
    ordered = sorted(points, key=lambda point: point[2])
    places = _spread([(y - low) / (high - low) for _, _, y in ordered], LABEL_ROW / height)
    leader = {"arrowstyle": "-", "color": FAINT, "lw": 0.3, "relpos": (0, 0.5), "shrinkB": 3}
    for (name, x, y), place in zip(ordered, places, strict=True):
        axes.annotate(
            name,
            (x, y),
            (1.07, place),
            textcoords="axes fraction",
            va="center",
            size=SMALL_POINTS,
            weight="bold" if name in bold else "normal",
            arrowprops={**leader, "shrinkA": 1, "patchA": None},
            zorder=1,
        )


def categories(values: Sequence[str], is_alone: bool) -> Callable[[Axes, float], float]:
    """A scale with the values evenly spaced. It returns the room that slanted ones need."""

    def scale(axes: Axes, width: float) -> float:
        names = distinct([fitted(printable(value), 0.8, SMALL_POINTS) for value in values])
        widest = max(inches(name, SMALL_POINTS) for name in names)
        step = math.ceil((widest + 0.04) * len(names) / width)
        axes.set_xlim(-0.25, len(names) - 0.75)
        if step > 1 and is_alone:
            step = math.ceil(0.13 * len(names) / width)
            axes.set_xticks(
                range(0, len(names), step),
                names[::step],
                rotation=45,
                ha="right",
                rotation_mode="anchor",
            )
            return 0.7 * widest - 0.04
        # The ends may jut out of a small panel, so two values are always named.
        shown = range(0, len(names), max(min(step, len(names) - 1), 1))
        fit = [fitted(names[n], width * shown.step / len(names) + 0.1, SMALL_POINTS) for n in shown]
        axes.set_xticks(range(len(names)), [""] * len(names))
        axes.set_xticks(shown, fit)
        return 0.0

    return scale


def _plot(axes: Axes, curves: Sequence[Curve], marker_points: float) -> None:
    for curve in curves:
        if curve.is_faint:
            axes.plot(curve.x, curve.y, color="#D4D4D4", linewidth=0.5, zorder=1.5)
            continue
        every = math.ceil(len(curve.x) / 12) * (2 if len(curve.x) > 16 else 1)
        axes.plot(curve.x, curve.y, **curve.look.line, ms=marker_points, markevery=every or 1)
        if curve.band is not None and curve.band != curve.y:
            axes.fill_between(
                curve.x, curve.y, curve.band, color=curve.look.colour, alpha=0.18, lw=0
            )
        if curve.error is not None and any(curve.error):
            colour = curve.look.colour
            axes.errorbar(curve.x, curve.y, curve.error, fmt="none", ecolor=colour, elinewidth=0.6)
    axes.grid(axis="y")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, 0), max(high, 0) + 0.03 * abs(high))


def _end(curve: Curve) -> tuple[float, float] | None:
    known = [(x, y) for x, y in zip(curve.x, curve.y, strict=True) if not math.isnan(y)]
    return known[-1] if known else None


def _spread(places: list[float], gap: float) -> list[float]:
    """Rising places, `gap` apart within 0 to 1. Those that collide centre on their mean."""
    clusters: list[list[float]] = []

    def start(cluster: list[float]) -> float:
        span = gap * (len(cluster) - 1)
        return max(min(sum(cluster) / len(cluster) - span / 2, 1 - span - gap / 2), gap / 2)

    for place in places:
        clusters.append([place])
        while clusters[1:] and start(clusters[-2]) + gap * len(clusters[-2]) > start(clusters[-1]):
            clusters[-2:] = [clusters[-2] + clusters[-1]]
    return [start(cluster) + gap * n for cluster in clusters for n in range(len(cluster))]


def _rounded(value: float) -> str:
    return f"{round(value, 1) + 0:.1f}" if abs(value) < 9.95 else f"{value:.0f}"
