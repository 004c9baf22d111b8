"""The open workbench for secure memory: what the `cipherline` command does, from Python."""

from ._catalog import list_of as list
from ._catalog import show
from ._compare import compare
from ._native import VERSION as __version__
from ._native import InputError, SimulationError
from ._program import Program
from ._result import Result
from ._run import run
from ._traces import convert, inspect, trace

__all__ = [
    "InputError",
    "Program",
    "Result",
    "SimulationError",
    "__version__",
    "compare",
    "convert",
    "inspect",
    "list",
    "run",
    "show",
    "trace",
]
