"""What there is, and what a scheme needs: answers that take no simulation."""

from __future__ import annotations

import json

from ._choices import choices, text
from ._plugins.registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._types import Document, Name, Plugins, Scheme, Settings


def list_of(kind: str, *, plugins: Plugins | Registry = None) -> list[Document]:
    entries: list[Document] = json.loads(Registry.of(plugins).catalog.listing(text(kind)))
    return entries


def show(
    scheme: Scheme = "none",
    *,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins | Registry = None,
) -> Document:
    document: Document = json.loads(choices(scheme, system, settings, plugins).simulation().show())
    return document
