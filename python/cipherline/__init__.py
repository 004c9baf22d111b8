"""The open workbench for secure memory: what the `cipherline` command does, from Python."""

from ._catalog import list_of as list
from ._catalog import show
from ._compare import compare
from ._native import VERSION as __version__
from ._native import InputError, SimulationError
from ._result import Result
from ._run import run

__all__ = [
    "InputError",
    "Result",
    "SimulationError",
    "__version__",
    "compare",
    "list",
    "run",
    "show",
]
