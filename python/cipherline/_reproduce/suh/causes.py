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
    "Some programs keep touching new pages, and a page that joins the log writes all its stamps",
    "Without programs that write over 1.5 stamps for each read at 1 MB",
    keep=lambda runs: (
        runs.of("1M", "lhash", "traffic.counter.writes")
        <= 1.5 * runs.of("1M", "lhash", "traffic.data.reads")
    ),
    about="LHash",
)
FIRST_TOUCHES = Cause(
    "In a large cache most of our misses are first touches, which cost LHash most",
    "After six times the warm-up",
    adapt=lambda workload: replace(workload, warmup=6 * workload.warmup),
    about="lead",
)
JUST_FITTING = Cause(
    "Like the paper's twolf and vpr, our programs reuse what 256 KB just holds; its mean also has"
    " programs that fit or stream",
    "With a cache of 4 MB",
    {"llc.size": "4MiB"},
)
FEW_STREAMS = Cause(
    "No program streams, so a beat of stamps often leaves the buffer before all are used",
    "With sixteen times the buffer",
    {"stamps.buffer_entries": 512},
    about="least",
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
OVERLAP = Cause(
    "Our cores overlap misses, and with them the cipher's latency",
    "With one miss in flight",
    {"core.miss_registers": 1},
    about="worst",
)

CAUSES = {
    "suh-runtime": [HEAVY, NEW_PAGES, FIRST_TOUCHES],
    "suh-pollution": [HEAVY, JUST_FITTING],
    "suh-bandwidth": [replace(NEW_PAGES, about="most"), UNSHARED_STAMPS, FEW_STREAMS],
    "suh-encryption": [METADATA_TLB, OVERLAP],
    "suh-both": [HEAVY, NEW_PAGES],
}
