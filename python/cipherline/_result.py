"""The result of one run."""

from __future__ import annotations

from ._notebook import Table, html_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._types import Document


class Keys(dict[str, "Any"]):
    """A part of a document, whose keys are attributes too."""

    def __getattr__(self, key: str) -> Any:
        if key not in self:
            raise AttributeError(f"there is no {key!r}, only {', '.join(self)}")
        return self[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


def keyed(value: Any) -> Any:
    if isinstance(value, dict):
        return Keys({key: keyed(inner) for key, inner in value.items()})
    return [*map(keyed, value)] if isinstance(value, list) else value


class Result:
    """The keys of `run --json`, as attributes or items: `result["ipc"]`, `result.traffic.data`."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def to_dict(self) -> Document:
        """A copy of the whole result, as `run --json` prints it."""
        from copy import deepcopy

        return deepcopy(self._document)

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key not in self._document:
            raise AttributeError(f"a result has no {key!r}")
        return keyed(self._document[key])

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._document]

    def __repr__(self) -> str:
        return f"<Result of {self.scheme['name']} on {self.workload['name']}: ipc={self.ipc}>"

    def _repr_html_(self) -> str:
        from ._summaries import tables_of_run

        tables = [*tables_of_run(self._document)]
        if warnings := self._document["warnings"]:
            tables.append(Table((it["code"], it["message"]) for it in warnings))
        return html_of(tables, self.settings.items())
