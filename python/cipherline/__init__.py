"""The open workbench for secure memory: what the `cipherline` command does, from Python."""

from ._audit import diff, verify
from ._campaigns import attack, check, faults, weaknesses
from ._choose import choose
from ._compare import compare
from ._explain import explain
from ._memory import SecureMemory
from ._native import VERSION as __version__
from ._native import InputError, IntegrityError, SimulationError
from ._new import new
from ._paper import figure, table
from ._plugins.parts import CounterFormat, PadPredictor, Replacement, setting
from ._program import Program
from ._report import report
from ._reproduce import reproduce
from ._result import Result
from ._run import run
from ._shown import list_of, show
from ._sweep import load, sweep
from ._traces import convert, inspect, trace
from ._vectors import vectors
from ._warnings import ResultWarning

# Not in `__all__`, where it would hide the built-in.
list = list_of

__all__ = [
    "CounterFormat",
    "InputError",
    "IntegrityError",
    "PadPredictor",
    "Program",
    "Replacement",
    "Result",
    "ResultWarning",
    "SecureMemory",
    "SimulationError",
    "__version__",
    "attack",
    "check",
    "choose",
    "compare",
    "convert",
    "diff",
    "explain",
    "faults",
    "figure",
    "inspect",
    "load",
    "new",
    "report",
    "reproduce",
    "run",
    "setting",
    "show",
    "sweep",
    "table",
    "trace",
    "vectors",
    "verify",
    "weaknesses",
]
