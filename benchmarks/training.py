"""Runs that show the compiler where the time goes, for `make wheel`. Each way through the
simulator has some."""

import random
import tempfile
import warnings
from pathlib import Path

import cipherline

from .patterns import PATTERNS, write_pattern

SMALL = {"llc.size": "1MiB", "l2.size": "128KiB", "metadata_cache.size": "16KiB"}
PROGRAMS = ["anneal", "bfs", "gups", "join", "kv", "mincostflow", "pagerank", "stencil", "stream"]


def main() -> None:
    warnings.simplefilter("ignore", cipherline.ResultWarning)
    schemes = [entry["name"] for entry in cipherline.list("schemes")]
    for turn, scheme in enumerate(schemes):
        # Lived counters take a rehearsal of the whole program, so theirs is small.
        is_lived = turn % 4 == 0
        workload = "gups:size=2MiB" if is_lived else f"{PROGRAMS[turn % len(PROGRAMS)]}:size=16MiB"
        settings = SMALL | {"counters.start": "lived" if is_lived else "fresh"}
        for mode in ("timed", "lifetime"):
            lengths = {"run.mode": mode, "run.warmup": "100K", "run.instructions": "200K"}
            cipherline.run(workload, scheme, settings=settings | lengths)
    for entry in cipherline.list("workloads"):
        cipherline.run(f"{entry['name']}:size=8MiB", settings=SMALL, instructions="300K")
    cipherline.run("kv:size=8MiB", "sc64", system="server-slice", copies=5, instructions="100K")
    # Most of a long run is skimmed.
    cipherline.run("bfs:size=48MiB,iterations=1", "sc64", settings=SMALL, copies=2, mode="lifetime")
    with tempfile.TemporaryDirectory() as folder:
        traces = [write_pattern(name, 200_000, folder) for name in PATTERNS]
        for trace in [*traces, _misses(Path(folder) / "misses")]:
            for system in ("ddr4-reference", "default"):
                cipherline.run(trace, system=system)


def _misses(path: Path) -> Path:
    """A filtered CPU trace, in short runs of neighbouring lines."""
    generator, line = random.Random(1), 0
    with path.open("w") as trace:
        for _ in range(100_000):
            line = line + 1 if generator.random() < 0.7 else generator.randrange(1 << 22)
            written = f" {64 * (line ^ 1 << 15)}" * (generator.random() < 0.5)
            trace.write(f"{int(generator.expovariate(0.01))} {64 * line}{written}\n")
    return path


if __name__ == "__main__":
    main()
