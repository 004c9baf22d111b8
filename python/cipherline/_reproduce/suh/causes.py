"""Reasons why Suh's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause

HEAVY_MISSES = 50

HEAVY = Cause(
    "Our heaviest programs miss at random over far more memory than the cached nodes cover",
    f"Without those over {HEAVY_MISSES} misses per 1,000 instructions at 256 KB",
    keep=lambda runs: runs.misses("256K") <= HEAVY_MISSES,
    about="CHTree",
)
NEW_PAGES = Cause(
    "In our short windows pages are still joining the log, and each writes all its stamps",
    "Without programs that write over 1.5 stamps for each read at 1 MB",
    keep=lambda runs: (
        runs.of("1M", "lhash", "traffic.counter.writes")
        <= 1.5 * runs.of("1M", "lhash", "traffic.data.reads")
    ),
    about="LHash",
)
UNSHARED_STAMPS = Cause(
    "Random reads never share a beat of stamps, so each pays 8 B in and 8 B out",
    "Without programs whose stamp buffer hits under 1%",
    keep=lambda runs: runs.statistic("1M", "lhash", "log_stamp_hit_rate") >= 1,
)
METADATA_TLB = Cause(
    "We protect physical memory, so no stamp waits for a translation",
    "With virtual addresses and the paper's second TLB",
    {"protection.addresses": "virtual"},
    about="pads",
)

CAUSES = {
    "suh-runtime": [HEAVY, NEW_PAGES],
    "suh-pollution": [HEAVY],
    "suh-bandwidth": [replace(NEW_PAGES, about="most"), UNSHARED_STAMPS],
    "suh-encryption": [METADATA_TLB],
    "suh-both": [HEAVY, NEW_PAGES],
}
