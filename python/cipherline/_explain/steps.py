"""What every view of a miss says about it."""

from __future__ import annotations

from .._rows import PATH_PARTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document


def title_of(miss: Document) -> str:
    pick = f" ({miss['pick']})" if str(miss["pick"]).isalpha() else ""
    return f"miss {miss['number']:,}{pick}: {miss['latency_ns']:,.1f} ns"


def breakdown_of(miss: Document) -> str:
    path = miss["critical_path_ns"]
    return ", ".join(f"{name} {path[part]:,.1f}" for part, name in PATH_PARTS.items() if path[part])


def steps_of(miss: Document) -> list[Document]:
    """In the order in which they became ready."""
    return sorted(miss["steps"], key=lambda step: step["start_ns"])


def horizon_of(miss: Document) -> float:
    """The last moment of which anything is known, in ns from the miss's issue."""
    known = (step["end_ns"] or step["start_ns"] + step["queued_ns"] for step in miss["steps"])
    return float(max([miss["latency_ns"], *known])) or 1.0


def spans_of(step: Document, horizon: float) -> tuple[float, float, float]:
    """When a step was ready, left its queue and ended. One that outlasted the rest is cut off."""
    end = horizon if step["end_ns"] is None else step["end_ns"]
    return step["start_ns"], min(step["start_ns"] + step["queued_ns"], end), end


def hexadecimal(address: int | str | None) -> str:
    return f"{address:#x}" if isinstance(address, int) else address or ""
