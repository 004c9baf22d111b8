"""What each scheme costs at the reference point: time, traffic and latency."""

from __future__ import annotations

import itertools
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from .._rows import PATH_PARTS, traffic_shares
from .._study.summary import MEAN, estimate
from . import marks
from .canvas import SMALL_POINTS, Chart, brief, fitted, inches, plain_ticks
from .style import FAINT, FURTHER_TRAFFIC, INK, PATH, TRAFFIC

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeAlias

    from .._study.summary import Estimate
    from .._types import Document
    from .canvas import Column
    from .view import Measure, Parts, View

    Panels: TypeAlias = dict[str, list[Parts | None]]

MOST_BARS = 36
# Keeps a whisker visible on a dark bar.
HALO = withStroke(linewidth=1.5, foreground="white")
SLOWDOWN = "Slowdown against no protection (%)"
PERCENTILES = {"p50": ("median", "o"), "p99": ("99%", "D"), "p999": ("99.9%", "s")}


def slowdown(view: View) -> Iterator[Chart]:
    workloads: list[str | None] = [*view.workloads, *[None] * (len(view.workloads) > 1)]
    found = {w: [estimate(view.select(s, w)) for s in view.protected] for w in workloads}
    if not any(any(estimates) for estimates in found.values()):
        return
    rows = [
        {"workload": workload or MEAN, "scheme": scheme, **slowdown_columns(one)}
        for workload, estimates in found.items()
        for scheme, one in zip(view.protected, estimates, strict=True)
    ]

    def draw(column: Column) -> None:
        named = {MEAN if w is None else view.name(w): e for w, e in found.items()}
        if len(rows) <= MOST_BARS or len(named) == 1:
            _draw_bars(column, view, named)
            return
        _draw_bars(column, view, {MEAN: found[None]})
        column.y += 0.08
        table = [[percent(found[w][n]) for w in view.workloads] for n in range(len(view.protected))]
        darkest = max(abs(value or 0) for row in table for value in row) or 1
        marks.shaded_table(
            column, view.protected, [*map(view.name, view.workloads)], table, darkest
        )
        column.label("Slowdown on each workload (%)", marks.names_of(view.protected)[1])

    caption = "Time against the same machine without protection."
    if any(row["slowdown_percent_ci95"] for row in rows):
        source = "seeds" if len(view.seeds) > 1 else "paired sampling periods"
        caption += f" Whiskers are 95% confidence intervals over {source}."
    yield Chart("slowdown", "Slowdown", caption, rows, draw)


def traffic(view: View) -> Iterator[Chart]:
    def draw(column: Column, panels: Panels) -> None:
        kinds = {k: None for row in panels.values() for p in row if p for k in p if p[k]}
        further = itertools.cycle(FURTHER_TRAFFIC)
        order = [*(k for k in TRAFFIC if k in kinds), *(k for k in kinds if k not in TRAFFIC)]
        colours = {kind: TRAFFIC.get(kind) or next(further) for kind in order}
        label = "Memory traffic per byte of data"
        _draw_stacks(column, view, panels, colours, {"mac": "MAC"}, label, "{:.2f}")

    caption = "Bytes moved to and from DRAM for each byte of data, by kind."
    return _by_scheme(view, "traffic", "Memory traffic", caption, traffic_parts, draw)


def critical_path(view: View) -> Iterator[Chart]:
    def measure(result: Document) -> Parts | None:
        path = result.get("critical_path_ns") or {}
        return {f"{part}_ns": path[part] for part in PATH} if path.get("misses") else None

    def draw(column: Column, panels: Panels) -> None:
        colours = {f"{part}_ns": colour for part, colour in PATH.items()}
        names = {f"{part}_ns": name for part, name in PATH_PARTS.items()}
        _draw_stacks(column, view, panels, colours, names, "Mean miss latency (ns)", "{:.0f}")

    caption = (
        "What a sample of misses waited for, along the chain of steps that decided when each was"
        " released. Work hidden behind that chain does not count."
    )
    return _by_scheme(view, "critical-path", "Miss latency", caption, measure, draw)


def tail_latency(view: View) -> Iterator[Chart]:
    def measure(result: Document) -> Parts | None:
        latency = result["miss_latency_ns"]
        return {f"{key}_ns": latency[key] for key in PERCENTILES} if latency["p50"] else None

    caption = "Percentiles of the time from a last-level miss to its release, on a log scale."
    draw = partial(_draw_tails, view)
    return _by_scheme(view, "tail-latency", "Tail latency", caption, measure, draw, "")


def traffic_parts(result: Document) -> Parts | None:
    return {kind: s for kind, s in traffic_shares(result).items() if s is not None} or None


def percent(found: Estimate | None) -> float | None:
    return None if found is None else 100 * (found.value - 1)


def slowdown_columns(found: Estimate | None) -> Document:
    error = None if found is None or found.ci95 is None else 100 * found.ci95
    return {"slowdown_percent": percent(found), "slowdown_percent_ci95": error}


def _by_scheme(
    view: View,
    name: str,
    title: str,
    caption: str,
    measure: Measure,
    draw: Callable[[Column, Panels], None],
    scales: str = "Each panel has its own scale.",
) -> Iterator[Chart]:
    """The mean over the workloads, and then each of several."""

    def chart(workloads: list[str | None], caption: str, is_detail: bool) -> Iterator[Chart]:
        found = {w: [view.mean(measure, s, w) for s in view.schemes] for w in workloads}
        rows = [
            {"workload": workload or "mean", "scheme": scheme, **parts}
            for workload, row in found.items()
            for scheme, parts in zip(view.schemes, row, strict=True)
            if parts
        ]
        panels = {view.name(w) if w and is_detail else "": row for w, row in found.items()}
        names = (f"{name}-by-workload", f"{title} by workload") if is_detail else (name, title)
        if rows:
            yield Chart(*names, caption, rows, lambda column: draw(column, panels), is_detail)

    if len(view.workloads) == 1:
        yield from chart([*view.workloads], caption, False)
    else:
        yield from chart([None], f"{caption} The arithmetic mean over the workloads.", False)
        yield from chart([*view.workloads], f"{caption} {scales}", True)


def _draw_bars(column: Column, view: View, groups: dict[str, list[Estimate | None]]) -> None:
    """A group of bars under each heading, on one scale."""
    names, left = marks.names_of(view.protected)
    pitch = len(names) + 1.4
    height = marks.ROW * pitch * len(groups)
    axes = column.axes(left, column.y, column.width - left - 0.06, height)
    places, reach = [], [0.0]
    for number, (heading, estimates) in enumerate(groups.items()):
        weight = "bold" if heading == MEAN else "normal"
        y = column.y + marks.ROW * (number * pitch + 1.05)
        words = fitted(heading, column.width - left - 0.1)
        column.text(left + 0.04, y, words, weight=weight)
        for row, (scheme, found) in enumerate(zip(view.protected, estimates, strict=True)):
            places.append(y := number * pitch + 1.8 + row)
            value, error = slowdown_columns(found).values()
            if value is not None:
                axes.barh(y, value, 0.75, color=view.looks[scheme].colour)
                reach += [value - (error or 0), value + (error or 0)]
            if error:
                axes.hlines(y, value - error, value + error, INK, lw=0.6, path_effects=[HALO])
            words = "no result" if value is None else f"{round(value, 1) + 0:.1f}"
            marks.note(axes, max((value or 0) + (error or 0), 0), y, words, weight)
    axes.set_yticks(places, names * len(groups))
    axes.set_ylim(pitch * len(groups), 0)
    axes.set_xlim(min(reach), max(reach) + 0.17 * ((max(reach) - min(reach)) or 1))
    axes.tick_params(axis="y", length=0)
    if min(reach) < 0:
        axes.axvline(0, color=FAINT, linewidth=0.5)
    plain_ticks(axes.xaxis, 6)
    column.y += height + 0.18
    column.label(SLOWDOWN, left)


def _draw_stacks(
    column: Column,
    view: View,
    panels: Panels,
    colours: dict[str, str],
    names: dict[str, str],
    label: str,
    form: str,
) -> None:
    column.legend([(Patch(color=c), names.get(part, part)) for part, c in colours.items()])
    grid, left = marks.rows(column, [*panels], view.schemes)
    for axes, row in zip(grid, panels.values(), strict=True):
        longest = max((sum(parts.values()) for parts in row if parts), default=0) or 1
        for y, parts in enumerate(row):
            widths = [(parts or {}).get(part, 0) for part in colours]
            spans = [*zip(itertools.accumulate(widths, initial=0), widths, strict=False)]
            axes.broken_barh(spans, (y - 0.38, 0.76), facecolors=[*colours.values()], linewidth=0)
            if len(grid) == 1:
                marks.note(axes, sum(widths), y, form.format(sum(widths)) if parts else "no result")
        spare = inches(form.format(longest), SMALL_POINTS) / 2 + 0.03 if len(grid) == 1 else 0
        axes.set_xlim(0, longest * (1.02 + spare))
    column.label(label, left)


def _draw_tails(view: View, column: Column, panels: Panels) -> None:
    shapes = {
        key: {"marker": shape, "mew": 0.6, "ls": ""} for key, (_, shape) in PERCENTILES.items()
    }
    fills = {"p50": "white", "p99": "#999999", "p999": INK}
    size = 3.6 if len(panels) == 1 else 2.6
    styles: Document = {k: {**shapes[k], "mfc": fills[k], "mec": INK, "ms": size} for k in shapes}
    column.legend([(Line2D([], [], **styles[k]), name) for k, (name, _) in PERCENTILES.items()])
    grid, left = marks.rows(column, [*panels], view.schemes)
    values = [v for row in panels.values() for parts in row if parts for v in parts.values()]
    low, high = min(values) / 1.25, max(values) * 1.25
    decades = (high / low > 12) + (high / low > 300) + (len(grid) > 1) + (len(grid) > 4)
    steps = [
        (1, 1.5, 2, 3, 5, 7) if high / low > 2 else [*range(1, 10)],
        (1, 2, 5),
        (1, 3),
        (1,),
        (1,),
    ]
    for axes, row in zip(grid, panels.values(), strict=True):
        known = {y: parts for y, parts in enumerate(row) if parts}
        ends = [[parts[key] for parts in known.values()] for key in ("p50_ns", "p999_ns")]
        colours = [view.looks[view.schemes[y]].colour for y in known]
        axes.hlines([*known], ends[0], ends[1], colors=colours, linewidth=size * 0.7)
        for key, style in styles.items():
            axes.plot([parts[f"{key}_ns"] for parts in known.values()], [*known], **style)
        axes.set_xscale("log")
        axes.set_xlim(low, high)
        axes.xaxis.set_major_locator(LogLocator(subs=steps[decades], numticks=12))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: brief(value)))
    column.label("Miss latency (ns)", left)
