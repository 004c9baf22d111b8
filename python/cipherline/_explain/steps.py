"""What every view of a miss says about it."""

from __future__ import annotations

from .._rows import DRAM_PARTS, PATH_PARTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document


def title_of(miss: Document) -> str:
    pick = f" ({miss['pick']})" if str(miss["pick"]).isalpha() else ""
    kind = ", a late prefetch" * miss["is_late_prefetch"]
    return f"miss {miss['number']:,}{pick}{kind}: {miss['latency_ns']:,.1f} ns"


def breakdown_of(miss: Document) -> str:
    path = miss["critical_path_ns"]
    return ", ".join(f"{name} {path[part]:,.1f}" for part, name in PATH_PARTS.items() if path[part])


def horizon_of(miss: Document) -> float:
    """The last moment of which anything is known, in ns from the miss's issue."""
    known = (step["end_ns"] or step["start_ns"] + step["queued_ns"] for step in miss["steps"])
    return float(max([miss["latency_ns"], *known])) or 1.0


def spans_of(step: Document, horizon: float) -> list[tuple[str, float, float]]:
    """A step's parts, each with its start and end: what it waited for, and last its own work.

    A fetch's waits are totals, shown in their usual order. One that outlasted the rest is cut off.
    """
    end = horizon if step["end_ns"] is None else step["end_ns"]
    waits = {"queue": step["queued_ns"]}
    if step["dram_ns"]:
        waits = {part: step["dram_ns"][part] for part in DRAM_PARTS[:-1]}
    spans, start = [], step["start_ns"]
    for part, length in waits.items():
        if length:
            spans.append((part, start, start := min(start + length, end)))
    return [*spans, (step["kind"], start, end)]


def slowest_fetch_of(miss: Document) -> str:
    """Where the longest critical fetch spent its time, if a bank served any."""
    fetches = [step for step in miss["steps"] if step["is_critical"] and step["dram_ns"]]
    if not fetches:
        return ""
    step = max(fetches, key=lambda step: step["end_ns"] - step["start_ns"])
    parts = ", ".join(f"{part} {step['dram_ns'][part]:,.1f}" for part in DRAM_PARTS)
    return f"{step['name']}: {parts}"


def hexadecimal(address: int | str | None) -> str:
    return f"{address:#x}" if isinstance(address, int) else address or ""
