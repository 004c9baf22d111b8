"""The default answer beside brute force: a small machine, looped from fresh counters."""

import random
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cipherline

from .harness import parser_for, positive, print_header, print_row

SCHEMES = "sc64,vault,morphable,rmcc,counter-light,predict"
MACHINE: dict[str, object] = {"core.dependences": "independent"}
MACHINE |= {"l1.size": "4KiB", "l2.size": 0, "llc.size": "64KiB", "metadata_cache.size": "4KiB"}
KINDS = ["counter", "tree", "overflow", "other"]
FIRST_LINE = 1 << 22
INSTRUCTIONS_TO_A_STORE = 8
STORES_TO_A_LINE = 8


def patterns(lines: int) -> dict[str, Callable[[int], int]]:
    """The line of each store."""
    draw = random.Random(1)
    scattered = draw.sample(range(lines), lines)
    return {
        "uniform": lambda _: draw.randrange(lines),
        "skewed": lambda _: scattered[int(lines * draw.random() ** 3)],
        "streaming": lambda number: number % lines,
    }


def main() -> None:
    parser = parser_for(__doc__, repeats=False)
    parser.add_argument("patterns", nargs="*", default=[*patterns(1)])
    parser.add_argument("--schemes", default=SCHEMES, metavar="A,B")
    parser.add_argument("--lines", type=positive, default=16384)
    parser.add_argument("--channels", type=positive, default=1)
    parser.add_argument("--writes", type=positive, default=400, help="to a line, twice over")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cipherline.ResultWarning)
    machine = MACHINE | {"dram.channels": options.channels}
    length = options.writes * options.lines * INSTRUCTIONS_TO_A_STORE
    by_force = machine | {"run.warmup": length, "run.instructions": length, "run.repeat": True}
    by_force |= {"counters.start": "fresh"}
    print_header("Writes", "Scheme", "Slowdown", *KINDS)
    for name in options.patterns:
        with tempfile.TemporaryDirectory() as folder:
            trace = _written(Path(folder, name), patterns(options.lines)[name], options.lines)
            default, forced = (
                cipherline.compare(trace, options.schemes, settings=settings).iloc[1:]
                for settings in (machine, by_force)
            )
        for (_, ours), (_, truth) in zip(default.iterrows(), forced.iterrows(), strict=True):
            pairs = zip(_figures(ours), _figures(truth), strict=True)
            print_row(name, f"`{ours['scheme']}`", *(" / ".join(pair) for pair in pairs))


def _written(path: Path, line_of: Callable[[int], int], lines: int) -> Path:
    """As Valgrind's Lackey would write it, and converted to a format that is quicker to read."""
    others = "I  00400000,4\n" * INSTRUCTIONS_TO_A_STORE
    with path.open("w") as trace:
        for number in range(STORES_TO_A_LINE * lines):
            trace.write(f"{others} M {64 * (FIRST_LINE + line_of(number)):08x},8\n")
    cipherline.convert(path, path.with_suffix(".clt"))
    return path.with_suffix(".clt")


def _figures(row: Any) -> list[str]:
    """Traffic is in bytes for each byte of data."""
    shares = (row[f"traffic.{kind}.bytes"] / row["traffic.data.bytes"] for kind in KINDS)
    return [f"{row['normalized_time'] - 1:.1%}", *(f"{share:.3g}" for share in shares)]


if __name__ == "__main__":
    main()
