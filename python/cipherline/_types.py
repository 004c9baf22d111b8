"""Type aliases. Import them under TYPE_CHECKING only: `typing` would slow every start."""

from collections.abc import Mapping
from os import PathLike
from typing import Any, TypeAlias

Name: TypeAlias = str | PathLike[str]
Quantity: TypeAlias = int | float | str
Settings: TypeAlias = Mapping[str, Any]
Document: TypeAlias = dict[str, Any]
