"""The result of one run."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._types import Document


class Result:
    """The keys of `run --json`, as attributes or items: `result.ipc`, `result["traffic"]`."""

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
        return self._document[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._document]

    def __repr__(self) -> str:
        return f"<Result of {self.scheme['name']} on {self.workload['name']}: ipc={self.ipc}>"
