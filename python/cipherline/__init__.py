"""The open workbench for secure memory: what the `cipherline` command does, from Python."""

from ._campaigns import attack, faults, weaknesses
from ._catalog import list_of as list
from ._catalog import show
from ._compare import compare
from ._explain import explain
from ._memory import SecureMemory
from ._native import VERSION as __version__
from ._native import InputError, IntegrityError, SimulationError
from ._program import Program
from ._report import report
from ._reproduce import reproduce
from ._result import Result
from ._run import run
from ._sweep import load, sweep
from ._traces import convert, inspect, trace
from ._vectors import vectors
from ._warnings import ResultWarning

__all__ = [
    "InputError",
    "IntegrityError",
    "Program",
    "Result",
    "ResultWarning",
    "SecureMemory",
    "SimulationError",
    "__version__",
    "attack",
    "compare",
    "convert",
    "explain",
    "faults",
    "inspect",
    "list",
    "load",
    "report",
    "reproduce",
    "run",
    "show",
    "sweep",
    "trace",
    "vectors",
    "weaknesses",
]
