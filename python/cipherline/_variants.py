"""The same runs again under other assumptions. A result keeps their times in `simulated_ns_if`."""

from __future__ import annotations

from ._choices import BASELINE, choices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._choices import Choices
    from ._plugins.registry import Registry
    from ._types import Document

TIMES = "simulated_ns_if"
CHAINED = "chained"
_SMALL = {"paging.page_size": "4KiB", "paging.placement": "linux", "paging.huge_share": 0}
PLACEMENTS: dict[str, Document] = {
    "huge_pages": _SMALL | {"paging.huge_share": 1},
    "linux_pages": _SMALL,
    "random_pages": _SMALL | {"paging.placement": "random"},
}
CHANGES: dict[str, Document] = {**PLACEMENTS, CHAINED: {"core.dependences": "chained"}}


def chosen(settings: Document, registry: Registry, variant: str | None = None) -> Choices:
    """The run with these resolved settings, or one of its variants."""
    registry, settings = registry.for_run(settings)
    return choices(BASELINE, "default", settings | (CHANGES[variant] if variant else {}), registry)


def needs_range(result: Document) -> bool:
    """Whether its time rests on dependences that the trace lacks and the user did not choose."""
    codes = {warning["code"] for warning in result["warnings"]}
    is_open = result["settings"]["core.dependences"] == "recorded"
    return is_open and "no-dependences" in codes and not result["workload"]["has_own_clock"]


def other_placements(settings: Document) -> list[str]:
    return [name for name, changes in PLACEMENTS.items() if settings | changes != settings]


def note_variant(result: Document, variant: str, other: Document) -> None:
    result.setdefault(TIMES, {})[variant] = other["simulated_ns"]


def time_ratio(result: Document, reference: Document, variant: str) -> float | None:
    time, unit = (it.get(TIMES, {}).get(variant) for it in (result, reference))
    return time / unit if time and unit else None
