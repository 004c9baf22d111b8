"""Reasons why Counter-light's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause
from .claims import LIGHT, counterless_writes

CACHED = "At footprints that keep to the paper's bandwidth, the counters of most writes are cached"

COUNTER_MISSES = Cause(
    "Our programs miss the counter cache on many reads",
    "With four times the cache",
    {"metadata_cache.size": "512KiB"},
)
COSTLY_WRITES = Cause(
    "Scattered writes miss the counter cache, and their traffic delays reads",
    "Among programs whose writes mostly hit it",
    keep=lambda runs: runs.statistic("main", LIGHT, "counter_hit_rate") >= 50,
)
LARGE_CACHE = Cause(
    COSTLY_WRITES.reason, "With 32 times the cache", {"metadata_cache.size": "2MiB"}
)
CACHED_COUNTERS = Cause(
    CACHED,
    "Among programs whose writes mostly miss",
    keep=lambda runs: runs.statistic("main", LIGHT, "counter_hit_rate") < 50,
    about="without switching",
)
SMALL_CACHE = Cause(
    CACHED, "With a sixteenth of the counter cache", {"metadata_cache.size": "4KiB"}
)
HUNGRY = Cause(
    "Our programs ask for more bandwidth than the paper's",
    "On a core that is one instruction wide",
    {"core.width": 1},
)
BUSY = Cause(
    "Some programs pass the threshold even at 25.6 GB/s",
    "Without those whose writes are then over 10% counterless",
    keep=lambda runs: ~(counterless_writes(runs, "main") > 10),
    about="25.6",
)
STEADY = Cause(
    "Our loops use bandwidth steadily, so a program stays on one side of a threshold",
    "With epochs a hundredth as long, which vary more",
    {"counter_light.epoch": "1us"},
)
STREAMING = Cause(
    "A stream of reads and writes leaves no bandwidth to spare",
    "Without programs that use over 40% of it",
    keep=lambda runs: runs.utilisation("regular") <= 40,
)
PREFETCHED = Cause(
    "Prefetches hide nearly all misses of our regular programs",
    "With no prefetchers",
    {"l1.prefetchers": "none", "l2.prefetchers": "none"},
)

CAUSES = {
    "cl-performance": [COSTLY_WRITES, LARGE_CACHE],
    "cl-latency": [COSTLY_WRITES],
    "cl-late": [COUNTER_MISSES],
    "cl-bandwidth": [HUNGRY, replace(SMALL_CACHE, about="Counter-light")],
    "cl-starved": [CACHED_COUNTERS],
    "cl-threshold": [BUSY, STEADY, replace(SMALL_CACHE, about="80%")],
    "cl-energy": [COSTLY_WRITES],
    "cl-regular": [STREAMING, PREFETCHED],
}
