"""Memory that a scheme really protects, and the adversary's side of it."""

from __future__ import annotations

import operator

from . import _native
from ._choices import choices, text
from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing_extensions import Buffer

    from ._types import Document, Plugins, Quantity, Scheme, Settings


class SecureMemory:
    """Bytes under a scheme's real ciphers, over untrusted memory that `dram` lays open.

    This is a reference model and not audited cryptography. Keys come from the operating system
    unless there is a `seed`. Detected tampering raises `IntegrityError` and locks the memory for
    good. An access out of range raises `InputError` and changes nothing.
    """

    def __init__(
        self,
        scheme: Scheme,
        size: Quantity = "1MiB",
        *,
        seed: int | None = None,
        settings: Settings | None = None,
        plugins: Plugins = None,
    ) -> None:
        self._memory = choices(scheme, "", settings, plugins).campaign(seed).memory(text(size))
        self.dram = Dram(self._memory)

    @property
    def size(self) -> int:
        """How many bytes it protects."""
        return self._memory.size()

    @property
    def locked(self) -> bool:
        return self._memory.is_locked()

    def read(self, address: int, length: int) -> bytes:
        return self._memory.read(_unsigned(address), _unsigned(length, "length"))

    def write(self, address: int, data: Buffer) -> None:
        self._memory.write(_unsigned(address), _bytes(data))

    def flush(self) -> None:
        """Writes back and empties every on-chip cache."""
        self._memory.flush()

    def check(self) -> None:
        """Runs deferred checks. Where a scheme has them, reads are unverified until this passes."""
        self._memory.check()

    def rekey(self) -> None:
        """Verifies every written line and stores it under new keys and fresh counters."""
        self._memory.rekey()


class Dram:
    """All that lies outside the chip. Each address is that of a line's first byte."""

    def __init__(self, memory: _native.Memory) -> None:
        self._memory = memory

    def read_line(self, address: int) -> bytes:
        """The 64 stored bytes of a data line."""
        return self._memory.read_line(_unsigned(address))

    def write_line(self, address: int, data: Buffer) -> None:
        self._memory.write_line(_unsigned(address), _bytes(data))

    def read_ecc(self, address: int) -> bytes:
        """The 16 bytes that the ECC chips hold for a data line."""
        return self._memory.read_ecc(_unsigned(address))

    def write_ecc(self, address: int, data: Buffer) -> None:
        self._memory.write_ecc(_unsigned(address), _bytes(data))

    def metadata_of(self, address: int) -> dict[str, list[int]]:
        """The addresses of a data line's metadata, by kind; tree nodes from the lowest up.

        It watches a read of that line between two flushes.
        """
        found: dict[str, list[int]] = {"counter": [], "tree": [], "mac": [], "other": []}
        for kind, place in self._memory.metadata_of(_unsigned(address)):
            found.setdefault(kind, []).append(place)
        return found

    def read_metadata(self, address: int) -> bytes:
        """A line of metadata followed by its ECC bits: 80 bytes."""
        return self._memory.read_metadata(_unsigned(address))

    def write_metadata(self, address: int, data: Buffer) -> None:
        self._memory.write_metadata(_unsigned(address), _bytes(data))

    def snapshot(self) -> Snapshot:
        """A copy of the data, the ECC bits and all metadata."""
        return Snapshot(self._memory)

    def restore(self, snapshot: Snapshot) -> None:
        """Puts everything back. On-chip state stays as it is."""
        if not isinstance(snapshot, Snapshot) or snapshot._memory is not self._memory:
            raise InputError("only a snapshot of this same memory can be restored")
        self._memory.restore(snapshot._number)

    def record_bus(self, on: bool = True) -> None:
        """Starts logging the bus, or stops and drops the log."""
        self._memory.record_bus(bool(on))

    def take_transfers(self) -> list[Document]:
        """What was logged since the last call: `address`, `kind`, `is_write`, `data`, `ecc`."""
        keys = ("address", "kind", "is_write", "data", "ecc")
        return [dict(zip(keys, moved, strict=True)) for moved in self._memory.take_transfers()]


class Snapshot:
    """Untrusted memory at one moment, for `Dram.restore`."""

    def __init__(self, memory: _native.Memory) -> None:
        self._memory, self._number = memory, memory.snapshot()

    def __del__(self) -> None:
        self._memory.forget(self._number)

    # It never changes, and a second owner would free it early.
    def __copy__(self) -> Snapshot:
        return self

    def __deepcopy__(self, _: object) -> Snapshot:
        return self


def _unsigned(value: int, name: str = "address") -> int:
    number = operator.index(value)
    if not 0 <= number < 2**64:
        raise InputError(f"the {name} {number} is out of range")
    return number


def _bytes(data: Buffer) -> bytes:
    """Unlike `bytes`, it refuses a number."""
    return data if isinstance(data, bytes) else memoryview(data).tobytes()
