"""What PCPT's paper did otherwise than our experiments."""

from ..diagnosis import Cause

SERIAL = Cause(
    "The paper's baseline fetches some nodes in turn, and ours all at once (II-E, V-A)",
    "tree.serial_fetches",
    True,
    ("synergy",),
)
# Enough for every line of the largest workload.
BITS_HIT = Cause(
    "The paper's cache of compression bits has a very high hit rate (III-B)",
    "compression.cache_size",
    "8MiB",
    ("cpt",),
    ", CPT",
)

CAUSES = {
    "pcpt-time": [SERIAL, BITS_HIT],
    "pcpt-top5": [SERIAL, BITS_HIT],
    "pcpt-latency": [SERIAL],
}
