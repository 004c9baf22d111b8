"""How results change: with each varied setting, with the cache's size, and as a run goes on."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

from .._machine import printable, written
from .._rows import size
from .._study.summary import MEAN
from . import marks
from .canvas import Chart, plain_ticks
from .costs import traffic_parts
from .marks import Curve
from .slowdown import against, slowdown_columns, slowdown_label

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from matplotlib.axes import Axes

    from .._types import Document
    from .canvas import Column
    from .view import Parts, View

MOST_PANELS, MOST_CURVES = 24, 6
# The drift that shades a cell fully.
LARGE_DRIFT_PERCENT = 25


def sensitivity(view: View) -> Iterator[Chart]:
    for key, values in view.values.items():
        if len(values) > 1:
            yield from _sensitivity(view, key, values)


def miss_curve(view: View) -> Iterator[Chart]:
    def measure(result: Document) -> Parts | None:
        curve = result.get("metadata_miss_curve") or {"size_bytes": [], "reads_per_data_access": []}
        points = zip(curve["size_bytes"], curve["reads_per_data_access"], strict=True)
        return {str(count): reads for count, reads in points if reads is not None}

    def rows_of(workload: str | None) -> list[Document]:
        means = {scheme: view.mean(measure, scheme, workload) or {} for scheme in view.protected}
        return [
            {"workload": workload or "mean", "scheme": scheme, "size_bytes": int(count), y: reads}
            for scheme, points in means.items()
            for count, reads in points.items()
            if any(points.values())
        ]

    y, labels = "reads_per_data_access", ("Metadata cache size", "Metadata reads per data access")
    sizes = sorted({row["size_bytes"] for w in view.workloads for row in rows_of(w)})
    axis = _Axis("size_bytes", sizes, [size(count).replace(" ", "") for count in sizes], y, labels)
    caption = "Metadata read from DRAM with a cache of each size, all from one pass."
    names = "miss-curve", "Metadata miss curve", caption
    yield from _with_workloads(view, *names, rows_of, axis, curves_meet=True)


def convergence(view: View) -> Iterator[Chart]:
    runs = [o for scheme in view.schemes for o in view.select(scheme, None)]
    runs = [o for o in runs if o.result and (o.result.get("epochs") or {}).get("instructions")]
    rows = [
        {"workload": o.workload, "scheme": o.scheme, "seed": o.seed, **epoch}
        for o in runs
        if o.result
        for epoch in _epochs(o.result["epochs"])
    ]
    y = "ipc" if any(row["ipc"] for row in rows) else "metadata_per_data_access"
    panels: dict[str, list[Curve]] = {}
    is_crowded = len(view.schemes) > MOST_CURVES
    for workload, scheme in itertools.product(view.workloads, view.schemes):
        mine = [row for row in rows if (row["workload"], row["scheme"]) == (workload, scheme)]
        mine = [row for row in mine if row["seed"] == mine[0]["seed"] and row[y] is not None]
        if mine:
            points = [row["instructions"] for row in mine], [row[y] for row in mine]
            worst = max(view.protected, key=lambda s: abs(_drift_of(view, s, workload) or 0))
            is_faint = is_crowded and scheme not in (view.schemes[0], worst)
            curve = Curve(scheme, view.looks[scheme], *points, is_faint=is_faint)
            panels.setdefault(view.name(workload), []).append(curve)
    if not panels:
        return

    def scale(axes: Axes, width: float) -> float:
        axes.set_xlim(left=0)
        plain_ticks(axes.xaxis, max(2, int(width / 0.45)))
        return 0.0

    def draw(column: Column) -> None:
        what = "IPC" if y == "ipc" else "Metadata accesses per data access"
        marks.curve_panels(
            column, panels, ("Instructions measured", f"{what} in each epoch"), scale, 2
        )

    caption = (
        "A curve that still climbs or falls at its end needs a longer warm-up or run, unless the"
        " program has phases. For a memory trace, the horizontal axis counts requests."
    )
    caption += " The baseline and the scheme that drifts most stand out." * is_crowded
    caption += " The first seed is drawn." * (len(view.seeds) > 1)
    yield Chart("convergence", "Convergence", caption, rows, draw)
    yield from _drift(view)


class _Axis:
    """Which columns of a chart's rows make its curves, and how they are named."""

    def __init__(
        self, x: str, values: Sequence[object], names: list[str], y: str, labels: tuple[str, str]
    ) -> None:
        self.x, self.values, self.names, self.y, self.labels = x, values, names, y, labels

    def curves(self, view: View, rows: list[Document]) -> list[Curve]:
        curves = []
        for scheme in dict.fromkeys(row["scheme"] for row in rows):
            mine = {row[self.x]: row for row in rows if row["scheme"] == scheme}
            points = [mine.get(value, {}) for value in self.values]
            y = [math.nan if point.get(self.y) is None else point[self.y] for point in points]
            errors = [point.get(f"{self.y}_ci95") or 0 for point in points]
            ends = [point.get(f"{self.y}_chained") for point in points]
            band = [own if end is None else end for own, end in zip(y, ends, strict=True)]
            curves.append(Curve(scheme, view.looks[scheme], range(len(y)), y, errors, band))
        return curves

    def panels(
        self, view: View, names: tuple[str, str, str], rows: dict[str, list[Document]]
    ) -> Chart:
        def draw(column: Column) -> None:
            curves = {title: self.curves(view, part) for title, part in rows.items()}
            marks.curve_panels(column, curves, self.labels, marks.categories(self.names, False))

        return Chart(*names, [row for part in rows.values() for row in part], draw, True)


def _sensitivity(view: View, key: str, values: list[object]) -> Iterator[Chart]:
    is_timed = any(o.normalized_time for o in view.findings.outcomes)
    y = "slowdown_percent" if is_timed else "extra_traffic_per_data_byte"

    def figures(scheme: str, workload: str | None, at: Document) -> Document:
        if is_timed:
            return slowdown_columns(view, view.estimate(scheme, workload, at))
        parts = view.mean(traffic_parts, scheme, workload, at)
        return {y: parts and sum(parts.values()) - parts["data"]}

    def rows_of(workload: str | None, others: Document | None = None) -> list[Document]:
        name = workload or (MEAN if is_timed else "mean")
        points = [view.reference | (others or {}) | {key: value} for value in values]
        return [
            {"workload": name, "scheme": scheme, **at, **figures(scheme, workload, at)}
            for scheme in (view.rivals if is_timed else view.protected)
            for at in points
        ]

    labels = view.label(key), slowdown_label(view) if is_timed else "Extra traffic per byte of data"
    axis = _Axis(key, values, [*map(written, values)], y, labels)
    name, title = f"sensitivity-{key}", f"Sensitivity to {key}"
    caption = "Values are evenly spaced, in the study's order."
    caption += f" Each point is against {against(view)} with the same settings." * is_timed
    if any(o.result and o.result["normalized_time_chained"] for o in view.findings.outcomes):
        caption += " Where a trace has no dependences, a band reaches to all loads chained."
    yield from _with_workloads(view, name, title, caption, rows_of, axis)
    others = {other: v for other, v in view.values.items() if other != key and len(v) > 1}
    if others and math.prod(map(len, others.values())) <= MOST_PANELS:
        points = [dict(zip(others, p, strict=True)) for p in itertools.product(*others.values())]
        only = view.workloads[0] if len(view.workloads) == 1 else None
        rows = {printable(", ".join(map(written, p.values()))): rows_of(only, p) for p in points}
        by = " and ".join(others)
        yield axis.panels(view, (f"{name}-by-setting", f"{title}, by {by}", caption), rows)


def _with_workloads(
    view: View,
    name: str,
    title: str,
    caption: str,
    rows_of: Callable[[str | None], list[Document]],
    axis: _Axis,
    curves_meet: bool = False,
) -> Iterator[Chart]:
    """The mean over the workloads, and then each of several. Curves that meet need a legend."""
    is_alone = len(view.workloads) == 1
    rows = rows_of(view.workloads[0] if is_alone else None)

    def draw(column: Column) -> None:
        curves, scale = axis.curves(view, rows), marks.categories(axis.names, True)
        if curves_meet:
            marks.curve_panels(column, {"": curves}, axis.labels, scale, 3.5)
        else:
            marks.labelled_curves(column, curves, axis.labels, scale)

    if any(row[axis.y] is not None for row in rows):
        mean = "" if is_alone else f" The {rows[0]['workload']} over the workloads."
        yield Chart(name, title, caption + mean, rows, draw)
    parts = {} if is_alone else {view.name(w): rows_of(w) for w in view.workloads}
    if any(row[axis.y] is not None for part in parts.values() for row in part):
        yield axis.panels(view, (f"{name}-by-workload", f"{title}, by workload", caption), parts)


def _epochs(epochs: Document) -> Iterator[Document]:
    columns = [epochs[name] for name in ("ipc", "data_accesses", "metadata_accesses")]
    ends = itertools.accumulate(epochs["instructions"])
    for end, ipc, data, metadata in zip(ends, *columns, strict=True):
        share = metadata / data if data else None
        yield {"instructions": end, "ipc": ipc, "metadata_per_data_access": share}


def _drift_of(view: View, scheme: str, workload: str) -> float | None:
    """In percent; the largest over the seeds."""
    results = [o.result for o in view.select(scheme, workload) if o.result]
    drifts = [(result.get("epochs") or {}).get("drift") for result in results]
    return max((100 * drift for drift in drifts if drift is not None), key=abs, default=None)


def _drift(view: View) -> Iterator[Chart]:
    table = [[_drift_of(view, scheme, w) for w in view.workloads] for scheme in view.schemes]
    rows = [
        {"workload": workload, "scheme": scheme, "drift_percent": drift}
        for scheme, row in zip(view.schemes, table, strict=True)
        for workload, drift in zip(view.workloads, row, strict=True)
    ]

    def draw(column: Column) -> None:
        workloads = [*map(view.name, view.workloads)]
        marks.shaded_table(column, view.schemes, workloads, table, LARGE_DRIFT_PERCENT)
        column.text(0, column.y, "Cost of the last quarter against the third (%)", va="top")
        column.y += 0.12

    caption = (
        "How much the time per instruction, or in lifetime mode the traffic, still changed at the"
        " end. Dark cells have not settled."
    )
    caption += " The largest over the seeds." * (len(view.seeds) > 1)
    if any(row["drift_percent"] is not None for row in rows):
        yield Chart("drift", "Drift", caption, rows, draw)
