"""Type aliases. Import them under TYPE_CHECKING only: `typing` would slow every start."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, Protocol, TypeAlias

Name: TypeAlias = str | PathLike[str]
Quantity: TypeAlias = int | float | str
Settings: TypeAlias = Mapping[str, Any]
Document: TypeAlias = dict[str, Any]


class Work(Protocol):
    """What is needed of a `_native.Job` to wait for it."""

    def wait(self, milliseconds: int) -> str | None: ...
    def progress(self) -> tuple[str, float | None]: ...
    def overall(self) -> float: ...
    def stop(self) -> None: ...
