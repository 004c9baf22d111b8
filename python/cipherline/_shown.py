"""`show` and `list`, whose answers a notebook displays as tables."""

from __future__ import annotations

from . import _catalog
from ._notebook import Table, html_of
from ._result import Keys, keyed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._types import Document, Name, Plugins, Scheme, Settings


class Shown(Keys):
    def _repr_html_(self) -> str:
        from ._summaries import tables_of_scheme

        return html_of(tables_of_scheme(self), self["settings"].items())


class Listing(list["Document"]):
    def _repr_html_(self) -> str:
        first = self[0] if self else {}
        columns = [key for key, value in first.items() if isinstance(value, str | int | float)]
        return Table(([entry.get(key, "") for key in columns] for entry in self), columns).html()


def show(
    scheme: Scheme = "none",
    *,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins = None,
) -> Document:
    """A scheme's resolved settings, tree shape, storage and demand for AES on a system."""
    return Shown(keyed(_catalog.show(scheme, system=system, settings=settings, plugins=plugins)))


def list_of(kind: str, *, plugins: Plugins = None) -> list[Document]:
    """The `schemes`, `systems`, `workloads`, `formats` or `settings`, with descriptions."""
    return Listing(_catalog.list_of(kind, plugins=plugins))
