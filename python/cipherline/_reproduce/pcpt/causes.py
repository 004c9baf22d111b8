"""Reasons why PCPT's claims may not agree."""

from ..diagnosis import Cause

COMPRESSIBLE = 80
LARGE_CACHE = {"metadata_cache.size": "4MiB"}

UPPER_LEVELS = Cause(
    "Shrinking the tree cache does not shorten paths, so reads miss it at several levels",
    "With eight times the cache, the paper's size in the full form",
    LARGE_CACHE,
)
INCOMPRESSIBLE = Cause(
    "Floating-point and random data do not compress",
    f"Among programs whose reads are {COMPRESSIBLE}% compressed, with eight times the tree cache",
    LARGE_CACHE,
    keep=lambda runs: runs.statistic("main", "cpt", "compressed_read_share") >= COMPRESSIBLE,
    about="CPT",
)
STREAMS = Cause(
    "Our learning kernels are streams, whose prefetches hide the tree's latency",
    "With no prefetcher",
    {"llc.prefetchers": "none"},
    keep=lambda runs: runs.misses("main").index.to_series().isin(runs.suite("ML")),
    about="ML",
)
NODES_ONLY = Cause(
    "An inaccurate prefetch that is cut down to its nodes is seldom of use either",
    "Without programs whose prefetches are under 50% accurate",
    keep=lambda runs: runs.of("main", "cpt", "prefetch.accuracy") >= 0.5,
)
SAME_SHARE = Cause(
    "The larger machine has the same tree cache and bandwidth for each core",
    "With the smaller one's tree cache",
    {"metadata_cache.size": "512KiB"},
)

CAUSES = {
    "pcpt-depth": [UPPER_LEVELS],
    "pcpt-leaves": [UPPER_LEVELS, INCOMPRESSIBLE],
    "pcpt-time": [STREAMS, UPPER_LEVELS],
    "pcpt-prefetch": [NODES_ONLY],
    "pcpt-energy": [UPPER_LEVELS],
    "pcpt-scale": [SAME_SHARE],
    "pcpt-others": [UPPER_LEVELS],
}
