"""Reasons why PCPT's claims may not agree."""

from ..diagnosis import Cause

COMPRESSIBLE = 80
LARGE_CACHE = {"metadata_cache.size": "4MiB"}

WIDE = Cause(
    "Our programs miss at random over far more memory than the tree cache covers",
    "With eight times the cache",
    LARGE_CACHE,
)
UNSHRUNK = Cause(
    "Traces keep their footprints while the machine shrinks",
    "With 64 times the caches of nodes and of compression bits",
    {"metadata_cache.size": "32MiB", "compression.cache_size": "16MiB"},
    only_traces=True,
)
INCOMPRESSIBLE = Cause(
    "Floating-point and random data do not compress",
    f"Among programs whose reads are {COMPRESSIBLE}% compressed, with eight times the tree cache",
    LARGE_CACHE,
    keep=lambda runs: runs.statistic("main", "cpt", "compressed_read_share") >= COMPRESSIBLE,
    about="CPT",
)
STREAMS = Cause(
    "Our learning kernels are streams, which nearly always find their nodes cached",
    "With an eighth of the tree cache",
    {"metadata_cache.size": "64KiB"},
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
    "pcpt-depth": [WIDE],
    "pcpt-leaves": [UNSHRUNK, WIDE, INCOMPRESSIBLE],
    "pcpt-time": [UNSHRUNK, WIDE, STREAMS],
    "pcpt-prefetch": [NODES_ONLY, WIDE],
    "pcpt-energy": [WIDE],
    "pcpt-scale": [SAME_SHARE],
    "pcpt-others": [WIDE],
}
