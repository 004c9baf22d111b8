"""The kinds of part that can be written in Python. The core calls the private methods."""

from __future__ import annotations

import io
import json
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, ClassVar, TypeVar

    Value = TypeVar("Value", bool, int, float, str)


class Resident:
    """A cached line, as `Replacement.victim` sees it. The latest use has the largest number."""

    __slots__ = ("credit", "hits", "is_dirty", "last_use", "level", "line")

    def __init__(self, fields: tuple[int, ...]) -> None:
        self.line, self.level, self.hits, self.is_dirty, self.credit, self.last_use = fields


# Loading anything else from a checkpoint could run code.
PLAIN_DATA = {
    "builtins": {"bool", "bytearray", "dict", "float", "frozenset", "int", "list", "range", "set"},
    "collections": {"Counter", "OrderedDict", "defaultdict", "deque"},
    "random": {"Random"},
}


class Declared:
    def __init__(self, default: object, about: str) -> None:
        if type(default) not in (bool, int, float, str):
            raise TypeError(f"a setting is a bool, an int, a float or a str, not {default!r}")
        self.default, self.about = default, " ".join(about.split())


def setting(default: Value, about: str) -> Value:
    """Makes the class attribute `key` of the part `name` the setting `name.key`."""
    declared: Any = Declared(default, about)
    return declared  # type: ignore[no-any-return]


class Part:
    """Each run makes an object of its own, and gives it its settings before `__init__`."""

    name: ClassVar[str]
    """What chooses it. A class without a name of its own is not registered."""
    extends: ClassVar[str | None] = None
    """With a scheme here, `name` is a scheme too: that one, with this part."""
    _slot: ClassVar[str]
    _place: ClassVar[tuple[str, int]]

    def __init_subclass__(cls) -> None:
        caller = sys._getframe(1)
        cls._place = caller.f_code.co_filename, caller.f_lineno

    @classmethod
    def _settings(cls) -> dict[str, Declared]:
        members = {key: getattr(cls, key) for key in dir(cls)}
        return {key: member for key, member in members.items() if isinstance(member, Declared)}

    @classmethod
    def _make(cls, values: str) -> Part:
        part = cls.__new__(cls)
        vars(part).update(zip(cls._settings(), json.loads(values), strict=True))
        cls.__init__(part)
        return part

    @classmethod
    def _blame(cls, error: BaseException, member: str) -> str:
        """An answer that the core refused has no traceback, and is blamed on its method."""
        member, (file, line) = member.replace("_victim", "victim"), cls._place
        code = getattr(getattr(cls, member, None), "__code__", None)
        if code is not None and code.co_filename != __file__:
            file, line = code.co_filename, code.co_firstlineno
        return f"{blame(error, file, line)} (in {cls.__name__}.{member})"

    def _saved(self) -> bytes:
        import pickle

        return pickle.dumps(vars(self))

    def _restore(self, state: bytes) -> None:
        import pickle

        class PlainData(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                if name not in PLAIN_DATA.get(module, ()):
                    raise pickle.UnpicklingError(name)
                return super().find_class(module, name)

        vars(self).update(PlainData(io.BytesIO(state)).load())


class Replacement(Part):
    """Which line leaves a full set of the metadata cache."""

    _slot = "metadata_cache.replacement"

    def credit(self, line: int, level: int, hits: int) -> int:
        """For a line that has just come in, with no hits, or has just been hit.

        The line with the least leaves, and the others of its set lose as much as it had. Among
        equals the least recently used leaves. Leaves and lines of MACs have level 0.
        """
        return 1

    victim: Callable[[list[Resident]], int] | None = None
    """A method that overrules credit: the position of the line that leaves a set."""

    def _victim(self, lines: list[tuple[int, ...]]) -> int:
        assert self.victim is not None
        return self.victim([*map(Resident, lines)])


class PadPredictor(Part):
    """Guesses a counter that has to be fetched, so that AES can begin."""

    _slot = "scheme.predictor"
    width = 1
    """The most guesses for one read."""

    def guess(self, line: int) -> Iterable[int]:
        """The likeliest first."""
        raise NotImplementedError("a pad predictor must define it")

    learn: Callable[[int, int], None] | None = None
    """A method that hears a line and its counter, once a read or a write has brought that."""


class CounterFormat(Part):
    """How the counters of `arity` lines are packed into the low `bits` of one integer.

    The node 0 holds zeros. Methods are pure, and take any integer of so many bits.
    """

    _slot = "scheme.counters"
    arity: int
    bits: int
    """At most 512. Up to 448 leave room for the node's tag."""
    decode_ps = 0
    """The time to extract one counter, in picoseconds."""

    def get(self, node: int, slot: int) -> int:
        """One counter."""
        raise NotImplementedError("a counter format must define it")

    def try_raise(self, node: int, slot: int, value: int) -> int | None:
        """The node with that counter at `value`, or None if another would have to change."""
        raise NotImplementedError("a counter format must define it")

    def group(self, node: int, slot: int) -> range:
        """The slots that change when this one overflows."""
        return range(self.arity)

    def relevel(self, node: int, slots: range, value: int) -> int | None:
        """The node with all of `slots` at `value` or above, or None if they are exhausted."""
        return None


def blame(error: BaseException, file: str, line: int) -> str:
    """One line that names the innermost place in `file`, or else its `line`."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"{os.path.basename(error.filename)}:{error.lineno}: SyntaxError: {error.msg}"
    frame = error.__traceback__
    while frame:
        line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == file else line
        frame = frame.tb_next
    words = " ".join(str(error).split())
    return f"{os.path.basename(file)}:{line}: {type(error).__name__}" + f": {words}" * bool(words)
