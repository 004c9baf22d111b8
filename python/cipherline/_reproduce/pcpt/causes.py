"""Reasons why PCPT's claims may not agree."""

from ..diagnosis import Cause

COMPRESSIBLE = 80
LARGE_CACHE = {"metadata_cache.size": "4MiB"}

UPPER_LEVELS = Cause(
    "Our heavier programs miss the tree cache at several levels on each read",
    "With eight times the cache",
    LARGE_CACHE,
    is_costly=True,
)
INCOMPRESSIBLE = Cause(
    "Floating-point and random data do not compress",
    f"Among programs whose reads are {COMPRESSIBLE}% compressed, with eight times the tree cache",
    LARGE_CACHE,
    keep=lambda runs: runs.statistic("main", "cpt", "compressed_read_share") >= COMPRESSIBLE,
    about="CPT",
    is_costly=True,
)
STREAMS = Cause(
    "Our learning kernels are streams, whose prefetches hide the tree's latency",
    "With no prefetcher",
    {"llc.prefetchers": "none"},
    keep=lambda runs: runs.misses("main").index.to_series().isin(runs.suite("ML")),
    about="ML",
    is_costly=True,
)
NODES_ONLY = Cause(
    "Our bus seldom passes 85%, so inaccurate prefetches are not dropped but fetch useless nodes",
    "Dropping them from 50%",
    {"tree_prefetch.high_utilisation": "50%"},
    is_costly=True,
)
SAME_SHARE = Cause(
    "The larger machine has the same tree cache and bandwidth for each core",
    "With the smaller one's tree cache",
    {"metadata_cache.size": "512KiB"},
    is_costly=True,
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
