"""Type aliases. Import them under TYPE_CHECKING only: `typing` would slow every start."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

Name: TypeAlias = str | PathLike[str]
Plugins: TypeAlias = Name | Iterable[Name] | None
Quantity: TypeAlias = int | float | str
Settings: TypeAlias = Mapping[str, Any]
Scheme: TypeAlias = Name | Settings
"""A name, a file, or what a file would hold."""
Document: TypeAlias = dict[str, Any]


class Job(Protocol):
    """Work under way, wherever it happens."""

    def wait(self, milliseconds: int) -> str | None:
        """Its document as JSON, if that comes in time. It raises the job's failure."""

    def stop(self) -> None: ...
