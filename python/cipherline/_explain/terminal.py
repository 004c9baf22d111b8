"""Timelines as text. They read the same without colour."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rich.text import Text

from .._machine import machine_of
from .steps import breakdown_of, hexadecimal, horizon_of, slowest_fetch_of, spans_of, title_of

if TYPE_CHECKING:
    from .._types import Document

WIDTH, NARROWEST_BAR = 100, 20
COLOURS = {"dram": "blue", "metadata": "yellow", "cipher": "green", "queueing": "bright_black"}
CRITICAL, HIDDEN, RELEASE, UNFINISHED = "#", "=", "|", ">"
WAITS = {"queue": ".", "refresh": "r", "bank": "b"}
LEGEND = (
    f"* {CRITICAL} on the critical path   {HIDDEN} off it   "
    + "".join(f"{mark} {part}   " for part, mark in WAITS.items())
    + f"{RELEASE} released to the core"
)


def timelines(document: Document, width: int = WIDTH) -> Text:
    text = Text(
        f"{document['scheme']['name']} on {document['workload']['name']}, {machine_of(document)},"
        f" {document['settings']['engine.release']} release:"
        f" {document['miss_count']:,} misses\n"
    )
    for miss in document["misses"]:
        text.append(f"\n{title_of(miss)}", "bold")
        text.append(
            f", core {miss['core']}, address {hexadecimal(miss['address'])},"
            f" issued at {miss['issued_ns']:,.0f} ns\ncritical path: {breakdown_of(miss)}\n"
        )
        if fetch := slowest_fetch_of(miss):
            text.append(f"{fetch}\n")
        _append_steps(text, miss, width)
    return text.append(f"\n{LEGEND}")


def _append_steps(text: Text, miss: Document, width: int) -> None:
    horizon = horizon_of(miss)
    rows = [("  step", "start", "queued", "end")]
    for step in miss["steps"]:
        name = f"{'*' if step['is_critical'] else ' '} {step['name']}"
        queued = f"{step['queued_ns']:.1f}" if step["queued_ns"] else ""
        end = "later" if step["end_ns"] is None else f"{step['end_ns']:.1f}"
        rows.append((name, f"{step['start_ns']:.1f}", queued, end))
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), ""])
        for name, *figures in rows
    ]
    cells = max(width - len(lines[0]) - 2, NARROWEST_BAR)
    text.append(f"{lines[0]}0{f'{horizon:,.0f} ns':>{cells - 1}}\n", "dim")
    for line, step in zip(lines[1:], miss["steps"], strict=True):
        text.append(line, "bold" if step["is_critical"] else "")
        bar = _bar(step, cells, horizon, miss["latency_ns"])
        for mark in bar:
            text.append(mark, COLOURS[step["kind"]] if mark in (CRITICAL, HIDDEN) else "dim")
        text.append("\n")


def _bar(step: Document, cells: int, horizon: float, release: float) -> str:
    spans = [(p, a / horizon * cells, b / horizon * cells) for p, a, b in spans_of(step, horizon)]
    (_, start, _), (_, served, end) = spans[0], spans[-1]
    # However short, a step takes a cell.
    first = max(min(math.floor(start), cells - 1), 0)
    last = max(round(end), first + 1)
    latest = last if served >= end > start else last - 1
    bar = [*" " * first]
    for part, _, until in spans[:-1]:
        bar += WAITS[part] * (min(first + round(until - start), latest) - len(bar))
    bar += (CRITICAL if step["is_critical"] else HIDDEN) * (last - len(bar))
    bar += UNFINISHED * (step["end_ns"] is None) + " " * (cells + 1)
    if bar[at := round(release / horizon * cells)] == " ":
        bar[at] = RELEASE
    return "".join(bar).rstrip()
