"""Request patterns that saturate one channel of 16 GiB."""

import random
from collections.abc import Iterator
from pathlib import Path

LINES = 1 << 28

# The line of a read and of a write.
FORMATS = {
    "dramsim3": ("{:#x} READ 0\n", "{:#x} WRITE 0\n"),
    "loadstore": ("LD {:#x}\n", "ST {:#x}\n"),
    "ramulator-dram": ("{:#x} R\n", "{:#x} W\n"),
}


def random_rw(count: int) -> Iterator[tuple[int, bool]]:
    generator = random.Random(1)
    return ((generator.randrange(LINES), index % 3 == 2) for index in range(count))


def stream_read(count: int) -> Iterator[tuple[int, bool]]:
    return ((index % LINES, False) for index in range(count))


PATTERNS = {"random_rw": random_rw, "stream_read": stream_read}


def write_pattern(name: str, count: int, folder: str, form: str = "dramsim3") -> Path:
    path = Path(folder) / f"{name}.{form}"
    with path.open("w") as trace:
        trace.writelines(FORMATS[form][w].format(64 * line) for line, w in PATTERNS[name](count))
    return path
