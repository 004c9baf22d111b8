"""What there is, and what a scheme needs: answers that take no simulation."""

from __future__ import annotations

import json

from . import _native
from ._choices import choices, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._native import Choices
    from ._types import Document, Name, Settings


def list_of(kind: str) -> list[Document]:
    """The `schemes`, `systems`, `workloads`, `formats` or `settings`, with descriptions."""
    entries: list[Document] = json.loads(_native.listing(text(kind)))
    return entries


def show(
    scheme: Name = "none", *, system: Name = "default", settings: Settings | None = None
) -> Document:
    """A scheme's resolved settings, tree shape, storage and demand for AES on a system."""
    document: Document = json.loads(_native.show(choices(scheme, system, settings)))
    return document


def plan(chosen: Choices, workload: str) -> Document:
    """Refuses what a run would refuse before its first record, or says what the run will need."""
    facts: Document = json.loads(_native.plan(chosen, workload))
    return facts
