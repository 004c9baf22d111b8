"""What each scheme costs at the reference point: traffic, latency and what limits it."""

from __future__ import annotations

import itertools
import math
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from .._rows import PATH_PARTS, TIERS, traffic_shares
from . import marks
from .canvas import SMALL_POINTS, Chart, brief, inches
from .style import FURTHER_TRAFFIC, INK, LIMITS, PATH, TIER_COLOURS, TRAFFIC, fill_of
from .view import FEWEST_EVENTS

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeAlias

    from .._types import Document
    from .canvas import Column
    from .view import Measure, Parts, View

    Panels: TypeAlias = dict[str, list[Parts | None]]

PERCENTILES = {"p50": ("median", "o"), "p99": ("99%", "D"), "p999": ("99.9%", "s")}
LIMIT_NAMES = {
    "dram": "DRAM bandwidth",
    "cipher": "cipher units",
    "overflow": "overflow queues",
    "verification": "verifications in flight",
    "link": "link bandwidth",
    "latency": "latency",
}


def traffic(view: View) -> Iterator[Chart]:
    def draw(column: Column, panels: Panels) -> None:
        kinds = {k: None for row in panels.values() for p in row if p for k in p if p[k]}
        further = itertools.cycle(FURTHER_TRAFFIC)
        order = [*(k for k in TRAFFIC if k in kinds), *(k for k in kinds if k not in TRAFFIC)]
        colours = {kind: TRAFFIC.get(kind) or next(further) for kind in order}
        label = "Memory traffic per byte of data"
        _draw_stacks(
            column, view, panels, colours, {"mac": "MAC"}, label, lambda _, total: f"{total:.2f}"
        )

    caption = "Bytes moved to and from DRAM for each byte of data, by kind."
    return _by_scheme(view, "traffic", "Memory traffic", caption, traffic_parts, draw, _accesses)


def critical_path(view: View) -> Iterator[Chart]:
    def measure(result: Document) -> Parts | None:
        path = result.get("critical_path_ns") or {}
        return {f"{part}_ns": path[part] for part in PATH} if path.get("misses") else None

    def draw(column: Column, panels: Panels) -> None:
        colours = {f"{part}_ns": colour for part, colour in PATH.items()}
        names = {f"{part}_ns": name for part, name in PATH_PARTS.items()}
        label = "Mean miss latency (ns)"
        _draw_stacks(column, view, panels, colours, names, label, lambda _, total: f"{total:.0f}")

    caption = (
        "DRAM is the fetch of the line itself. The other parts are what a miss waited for beyond"
        " that fetch, so work that it hides does not count."
    )
    return _by_scheme(view, "critical-path", "Miss latency", caption, measure, draw, _misses)


def tail_latency(view: View) -> Iterator[Chart]:
    time = "from a last-level miss to its release"
    return _tails(view, "miss_latency_ns", ("tail-latency", "Tail latency"), "misses", time)


def request_latency(view: View) -> Iterator[Chart]:
    time = "that a core takes to serve a request, without any wait for that core"
    names = "request-latency", "Request latency"
    return _tails(view, "request_latency_ns", names, "requests", time)


def tier_bandwidth(view: View) -> Iterator[Chart]:
    caption = "The bandwidth of each tier's DRAM, for data and metadata together."
    names = "tier-bandwidth", "Bandwidth by tier", "DRAM bandwidth (GB/s)"
    return _by_tier(view, names, caption, "gb_per_s", lambda it: it["dram"]["bandwidth_gb_per_s"])


def tier_capacity(view: View) -> Iterator[Chart]:
    def lost(tier: Document) -> float:
        return float(tier["scheme"]["storage"]["dram_bytes"] / 2**30)

    caption = "The DRAM that metadata takes in each tier. Bits in the ECC chips do not count."
    names = "capacity-lost", "Capacity lost", "DRAM for metadata (GiB)"
    return (chart for chart in _by_tier(view, names, caption, "gib", lost) if not chart.is_detail)


def limits(view: View) -> Iterator[Chart]:
    def measure(result: Document) -> Parts | None:
        shares = result.get("limits") or {}
        return {f"{k}_percent": 100 * v for k, v in shares.items() if v is not None} or None

    def verdict(scheme: str, _: float) -> str:
        found = {o.result["limited_by"] for o in view.select(scheme, None) if o.result}
        return str(found.pop()) if len(found) == 1 else "varies"

    def draw(column: Column, panels: Panels) -> None:
        seen = {key for row in panels.values() for p in row if p for key in p if p[key] >= 0.5}
        colours = {f"{k}_percent": c for k, c in LIMITS.items() if f"{k}_percent" in seen}
        names = {f"{key}_percent": name for key, name in LIMIT_NAMES.items()}
        _draw_stacks(column, view, panels, colours, names, "Share of the time (%)", verdict, 100)

    caption = (
        "For how long each resource was saturated, with more work waiting than keeps it busy."
        " Latency is the rest of the time, when only the core and its misses' latency set the pace."
    )
    return _by_scheme(view, "limits", "Limited by", caption, measure, draw, None, "")


def traffic_parts(result: Document) -> Parts | None:
    return {kind: s for kind, s in traffic_shares(result).items() if s is not None} or None


def _misses(result: Document) -> int | None:
    count: int | None = result["miss_latency_ns"]["count"]
    return count


def _accesses(result: Document) -> int:
    return int(result["traffic"]["data"]["reads"] + result["traffic"]["data"]["writes"])


def _tails(view: View, key: str, names: tuple[str, str], events: str, time: str) -> Iterator[Chart]:
    def count(result: Document) -> int | None:
        return (result.get(key) or {}).get("count")

    def measure(result: Document) -> Parts | None:
        latency = result.get(key) or {}
        known = {f"{it}_ns": latency[it] for it in PERCENTILES if latency.get(it)}
        return known | {events: count(result) or 0} if known else None

    runs = [o.result for scheme in view.schemes for o in view.select(scheme, None) if o.result]
    counts = sorted(
        {f"{n:,}" for result in runs if (n := count(result))}, key=lambda n: (len(n), n)
    )
    caption = (
        f"Percentiles of the time {time}, on a log scale, from"
        f" {' to '.join(dict.fromkeys(counts[:1] + counts[-1:]))} {events} a run. One that its"
        " count cannot carry is left out."
    )
    draw = partial(_draw_tails, view, f"{key.partition('_')[0].title()} latency (ns)")
    return _by_scheme(view, *names, caption, measure, draw, count, "")


def _by_tier(
    view: View,
    names: tuple[str, str, str],
    caption: str,
    unit: str,
    figure: Callable[[Document], float | None],
) -> Iterator[Chart]:
    """`names` are those of the files, the figure and its axis."""

    def measure(result: Document) -> Parts | None:
        figures = {key: figure(tier) for key, tier in (result.get("tiers") or {}).items()}
        return {f"{key}_{unit}": it for key, it in figures.items() if it is not None} or None

    def draw(column: Column, panels: Panels) -> None:
        colours = {f"{key}_{unit}": colour for key, colour in TIER_COLOURS.items()}
        titles = {f"{key}_{unit}": title for key, title in TIERS.items()}
        _draw_stacks(column, view, panels, colours, titles, names[2], lambda _, it: f"{it:.3g}")

    return _by_scheme(view, *names[:2], caption, measure, draw, None)


def _by_scheme(
    view: View,
    name: str,
    title: str,
    caption: str,
    measure: Measure,
    draw: Callable[[Column, Panels], None],
    events: Callable[[Document], int | None] | None,
    scales: str = "Each panel has its own scale.",
) -> Iterator[Chart]:
    """The mean over the workloads, and then each of several. `events` counts what is measured."""
    thin = view.thin_workloads(events) if events else []

    def chart(workloads: list[str | None], caption: str, is_detail: bool) -> Iterator[Chart]:
        found = {
            w: [view.mean(measure, s, w, without=[] if w else thin) for s in view.schemes]
            for w in workloads
        }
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
        mean = "The arithmetic mean over the workloads"
        if thin:
            names = ", ".join(map(view.name, thin))
            mean += f", without those that have under {FEWEST_EVENTS:,} to count: {names}"
        yield from chart([None], f"{caption} {mean}.", False)
        yield from chart([*view.workloads], f"{caption} {scales}", True)


def _draw_stacks(
    column: Column,
    view: View,
    panels: Panels,
    colours: dict[str, str],
    names: dict[str, str],
    label: str,
    note: Callable[[str, float], str],
    whole: float | None = None,
) -> None:
    """A lone panel has a `note` for each scheme and its total. Shares of a `whole` end there."""
    words = {part: names.get(part, part) for part in colours}
    fills = {part: fill_of(view.colours.get(words[part], c), c) for part, c in colours.items()}
    entries = [(Patch(**fills[part]), view.label(words[part])) for part in colours]
    column.legend(entries, handle_ems=1.6)
    grid, left = marks.rows(column, [*panels], view.schemes)
    for axes, row in zip(grid, panels.values(), strict=True):
        longest = max((sum(parts.values()) for parts in row if parts), default=0) or 1
        ends, widest = [0.0] * len(row), 0.0
        for part, fill in fills.items():
            starts, ends = (
                ends,
                [end + (p or {}).get(part, 0) for end, p in zip(ends, row, strict=True)],
            )
            bars = [
                [(a, y - 0.38), (b, y - 0.38), (b, y + 0.38), (a, y + 0.38)]
                for y, (a, b) in enumerate(zip(starts, ends, strict=True))
                if b > a
            ]
            axes.add_collection(PolyCollection(bars, **fill), autolim=False)
        for y, (scheme, parts) in enumerate(zip(view.schemes, row, strict=True)):
            if len(grid) == 1:
                total = note(scheme, ends[y]) if parts else "no result"
                marks.note(axes, whole or ends[y], y, total)
                widest = max(widest, inches(total, SMALL_POINTS) + 0.05)
        axes.set_xlim(0, longest * (1.02 + widest / (column.width - left - 0.06 - widest)))
        if whole:
            axes.set_xticks([whole * part for part in (0, 0.5, 1)])
    column.label(label, left)


def _draw_tails(view: View, label: str, column: Column, panels: Panels) -> None:
    shapes = {
        key: {"marker": shape, "mew": 0.6, "ls": ""} for key, (_, shape) in PERCENTILES.items()
    }
    fills = {"p50": "white", "p99": "#999999", "p999": INK}
    size = 3.6 if len(panels) == 1 else 2.6
    styles: Document = {k: {**shapes[k], "mfc": fills[k], "mec": INK, "ms": size} for k in shapes}
    column.legend([(Line2D([], [], **styles[k]), name) for k, (name, _) in PERCENTILES.items()])
    grid, left = marks.rows(column, [*panels], view.schemes)
    values = [ns for row in panels.values() for parts in row if parts for ns in _times(parts)]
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
        ends = [[end(_times(parts)) for parts in known.values()] for end in (min, max)]
        colours = [view.looks[view.schemes[y]].colour for y in known]
        axes.hlines([*known], ends[0], ends[1], colors=colours, linewidth=size * 0.7)
        for key, style in styles.items():
            axes.plot(
                [parts.get(f"{key}_ns", math.nan) for parts in known.values()], [*known], **style
            )
        axes.set_xscale("log")
        axes.set_xlim(low, high)
        axes.xaxis.set_major_locator(LogLocator(subs=steps[decades], numticks=12))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: brief(value)))
    column.label(label, left)


def _times(parts: Parts) -> list[float]:
    return [value for key, value in parts.items() if key.endswith("_ns")]
