"""Reasons why Shi's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause

ALL_PAGES = 1 << 18
FAST_BUS = {"dram.bus_clock": "1GHz"}

SHORT_HISTORY = Cause(
    "Our history is too short for most numbers to leave their roots",
    "From aged numbers",
    {"counters.start": "aged"},
    about="prediction",
)
WIDE = Cause(
    "Our programs roam more memory than the cache's numbers cover",
    "With four times the cache",
    {"sequence.cache_size": "512KiB"},
    about="number cache",
)
MISSES = Cause(
    "Our programs spend most of their time on misses",
    "With a core a tenth as fast",
    {"core.frequency": "100MHz"},
)
ROOTS_AND_BUS = Cause(
    "Prediction still fetches each number, and ours each page's root too, over a bus that is full",
    "With every root on the chip and a bus five times as fast",
    {"sequence.root_entries": ALL_PAGES} | FAST_BUS,
)
RANGE_TABLE = Cause(
    "Our range table forgets the pages that leave it, and the paper does not say where they go",
    "With 4,096 entries",
    {"sequence.range_entries": 4096},
)
REWRITTEN = Cause(
    "Lines that are rewritten at random keep resetting their roots",
    "Without programs that write back over half of what they read",
    keep=lambda runs: (
        runs.of("256K", "none", "traffic.data.writes")
        <= runs.of("256K", "none", "traffic.data.reads") / 2
    ),
    about="hits",
)

CAUSES = {
    "shi-rate": [SHORT_HISTORY, WIDE],
    "shi-oracle": [MISSES],
    "shi-ipc": [ROOTS_AND_BUS, replace(MISSES, about="gain, 1 MB")],
    "shi-two-level": [RANGE_TABLE],
    "shi-context": [REWRITTEN, RANGE_TABLE],
}
