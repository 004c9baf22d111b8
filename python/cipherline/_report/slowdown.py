"""Time against the baseline, as bars with their intervals and ranges."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from .._choices import BASELINE
from .._machine import printable
from .._study.summary import MEAN
from . import marks
from .canvas import SMALL_POINTS, Chart, fitted, inches, plain_ticks
from .style import FAINT, INK

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeAlias

    from .._study.summary import Estimate
    from .._types import Document
    from .canvas import Column
    from .view import View

    Group: TypeAlias = dict[str, Estimate | None]
    """By scheme."""

MOST_BARS = 36
LONGEST_BASELINE_INCHES = 1.1
# Keeps a whisker visible on a dark bar.
HALO = withStroke(linewidth=1.5, foreground="white")
CHAINED: Document = {"marker": "D", "ms": 2.8, "mfc": "white", "mec": INK, "mew": 0.5, "ls": ""}


def slowdown(view: View) -> Iterator[Chart]:
    workloads: list[str | None] = [*view.workloads, *[None] * (len(view.workloads) > 1)]
    found = {w: {s: view.estimate(s, w) for s in view.rivals} for w in workloads}
    if not any(any(group.values()) for group in found.values()):
        return
    rows = [
        {"workload": workload or MEAN, "scheme": scheme, **slowdown_columns(view, one)}
        for workload, group in found.items()
        for scheme, one in group.items()
    ]
    has_ranges = any(row["slowdown_percent_chained"] is not None for row in rows)

    def draw(column: Column) -> None:
        named = {MEAN if w is None else view.name(w): group for w, group in found.items()}
        if len(rows) <= MOST_BARS or len(named) == 1:
            draw_bars(column, view, named)
            return
        draw_bars(column, view, {MEAN: named.pop(MEAN)})
        column.y += 0.08
        draw_table(column, view, named, "Slowdown on each workload (%)")
        if has_ranges:
            column.y += 0.08
            draw_table(column, view, named, "The same with all loads chained (%)", is_chained=True)

    caption = f"Time against the same machine with {against(view)}."
    if any(row["slowdown_percent_ci95"] for row in rows):
        source = "seeds" if len(view.seeds) > 1 else "paired sampling periods"
        caption += f" Whiskers are 95% confidence intervals over {source}."
    if has_ranges:
        caption += (
            " A trace without dependences has a range: the bar has all loads independent, and the"
            " diamond all chained."
        )
    yield Chart("slowdown", "Slowdown", caption, rows, draw)


def against(view: View) -> str:
    return "no protection" if view.baseline == BASELINE else printable(view.baseline)


def slowdown_label(view: View) -> str:
    return f"Slowdown against {fitted(against(view), LONGEST_BASELINE_INCHES)} (%)"


def slowdown_columns(view: View, found: Estimate | None) -> Document:
    return {
        "baseline": view.baseline,
        "slowdown_percent": _percent(found.value if found else None),
        "slowdown_percent_ci95": 100 * found.ci95 if found and found.ci95 else None,
        "slowdown_percent_chained": _percent(found.chained if found else None),
    }


def draw_table(
    column: Column, view: View, groups: dict[str, Group], label: str, is_chained: bool = False
) -> None:
    """A column for each group."""
    key = "slowdown_percent" + "_chained" * is_chained
    table = [[slowdown_columns(view, g[s])[key] for g in groups.values()] for s in view.rivals]
    darkest = max(abs(value or 0) for row in table for value in row) or 1
    marks.shaded_table(column, view.rivals, [*groups], table, darkest)
    column.label(label, marks.names_of(view.rivals)[1])


def draw_bars(column: Column, view: View, groups: dict[str, Group]) -> None:
    """A group of bars under each heading, on one scale."""
    if any(found and found.chained for group in groups.values() for found in group.values()):
        column.legend([(Line2D([], [], **CHAINED), "with all loads chained")])
    short, left = marks.names_of(view.rivals)
    names, pitch = dict(zip(view.rivals, short, strict=True)), len(short) + 1.4
    width, height = column.width - left - 0.06, marks.ROW * pitch * len(groups)
    axes = column.axes(left, column.y, width, height)
    ticks, reach, widest = {}, [0.0], 0.0
    for number, (heading, group) in enumerate(groups.items()):
        weight = "bold" if heading == MEAN else "normal"
        y = column.y + marks.ROW * (number * pitch + 1.05)
        column.text(left + 0.04, y, fitted(heading, width - 0.04), weight=weight)
        for row, (scheme, found) in enumerate(group.items()):
            y = number * pitch + 1.8 + row
            ticks[y] = names[scheme]
            _, value, error, chained = slowdown_columns(view, found).values()
            ends, words = [0.0], "no result"
            if value is not None:
                axes.barh(y, value, 0.75, color=view.looks[scheme].colour)
                ends += [value - (error or 0), value + (error or 0)]
                words = f"{round(value, 1) + 0:.1f}"
            if error:
                axes.hlines(y, value - error, value + error, INK, lw=0.6, path_effects=[HALO])
            if chained is not None:
                axes.hlines(y, value, chained, INK, ":", lw=0.6, path_effects=[HALO])
                axes.plot(chained, y, **CHAINED)
                ends.append(chained)
                words += f" to {round(chained, 1) + 0:.1f}"
            marks.note(axes, max(ends), y, words, weight)
            reach, widest = reach + ends, max(widest, inches(words, SMALL_POINTS))
    axes.set_yticks([*ticks], [*ticks.values()])
    axes.set_ylim(pitch * len(groups), 0)
    note, span = 1.15 * widest + 0.06, (max(reach) - min(reach)) or 1
    low = min(reach) - 0.03 * span * (min(reach) < 0)
    axes.set_xlim(low, max(reach) + note / (width - note) * span)
    axes.tick_params(axis="y", length=0)
    if min(reach) < 0:
        # It passes behind no heading.
        tops = [number * pitch + 1.2 for number in range(len(groups))]
        axes.vlines([0] * len(tops), tops, [top + pitch - 1.2 for top in tops], FAINT, lw=0.5)
    plain_ticks(axes.xaxis, 6)
    column.y += height + 0.18
    column.label(slowdown_label(view), left)


def _percent(time: float | None) -> float | None:
    return None if time is None else 100 * (time - 1)
