"""The machine that a result was run on, in words."""

from __future__ import annotations

from ._catalog import list_of, show
from ._choices import BASELINE
from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ._types import Document

MOST_CHANGES = 8
# Headings state these in their own words.
STATED_APART = ("run.", "sampling.", "scheme.", "engine.release", "counters.start")
PLACED = {"linux": "in Linux's runs", "random": "at random", "in-order": "in order"}


def machine_of(result: Document, varied: Collection[str] = ()) -> str:
    """Its system, and where its settings depart from today's preset of that name."""
    name, settings = result["system"], result["settings"]
    preset = name if name in {entry["name"] for entry in list_of("systems")} else "default"
    usual = _usual_settings(result["scheme"]["name"], preset)
    changes = [
        f"{key}={written(value)}"
        for key, value in settings.items()
        if usual.get(key, value) != value and not key.startswith(STATED_APART) and key not in varied
    ]
    more = len(changes) - MOST_CHANGES
    listed = ", ".join(changes[:MOST_CHANGES]) + f" and {more} more changes" * (more > 0)
    if not changes:
        return f"{name} system"
    return f"{name} system " + (f"with {listed}" if preset == name else f"({preset} with {listed})")


def placement_of(settings: Document) -> str:
    placement = settings["paging.placement"]
    huge = settings.get("paging.huge_share", 0) if placement == "linux" else 0
    if huge == 1:
        return "transparent huge pages"
    size = settings["paging.page_size"]
    if placement == "linux" and not size.endswith("KiB"):
        return f"{size} pages"
    words = f"{size} pages {PLACED.get(placement, 'at their addresses')}"
    return words + f", {100 * huge:g}% huge" * (huge > 0)


def channels_of(dram: Document) -> str:
    channels, dimms = dram["channels"], dram["dimm_channels"]
    if dimms is None:
        return "one bus"
    words = f"{dimms:g} DIMM channel{'s' * (dimms != 1)}"
    if channels == dimms:
        return words
    return f"{words}, as {channels} sub-channel{'s' * (channels != 1)}"


def written(value: object) -> str:
    """A setting's value as a user would write it."""
    if isinstance(value, float):
        return f"{value:.12g}"
    if isinstance(value, str) and value.endswith("}"):
        # A file's name, which its content follows.
        return value.rpartition(" {")[0] or value
    return str(value).lower() if isinstance(value, bool) else str(value)


def printable(words: str) -> str:
    """Control characters would steer a terminal, and make an SVG file invalid."""
    return "".join(letter if letter.isprintable() else " " for letter in words)


def _usual_settings(scheme: str, system: str) -> Document:
    try:
        # With a path's ending, a name could stand for a file that has changed since the run.
        shown = show(BASELINE if "." in scheme else scheme, system=system)
    except InputError:
        shown = show(BASELINE, system=system)
    settings: Document = shown["settings"]
    return settings
