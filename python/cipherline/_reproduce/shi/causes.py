"""Reasons why Shi's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause
from .claims import hits

SHORT_HISTORY = Cause(
    "Our history is too short for most numbers to leave their roots",
    "From aged numbers",
    {"counters.start": "aged"},
    about="prediction",
)
WIDE = Cause(
    "Our programs roam more memory than the cache's numbers cover",
    "With sixteen times the cache",
    {"sequence.cache_size": "2MiB"},
    about="number cache",
)
MISSES = Cause(
    "All our programs are as bound by memory as the paper's worst five",
    "With a core that needs 2 ns for each instruction",
    {"core.frequency": "500MHz", "core.width": 1},
)
FULL_BUS = Cause(
    "Prediction still fetches each number, over a bus that is full",
    "With a bus five times as fast",
    {"dram.bus_clock": "1GHz"},
)
STREAMS = Cause(
    "A cache of numbers spares a stream most fetches, and prediction spares it none",
    "Without programs that hit a 128 KB cache on over half of their reads",
    keep=lambda runs: hits(runs, "1M, 128KiB", "ctr-cached") <= 50,
    about="lead",
)
NOTHING_LEFT = Cause(
    "After our short history, plain prediction leaves the refinements few misses to win",
    "With one guess in place of six",
    {"sequence.depth": 0},
    about="gain",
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
    "shi-ipc": [FULL_BUS, replace(MISSES, about="gain"), STREAMS],
    "shi-two-level": [REWRITTEN],
    "shi-context": [REWRITTEN, NOTHING_LEFT],
}
