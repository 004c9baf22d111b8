"""Reasons why RMCC's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause

OVERLAP = Cause(
    "Our programs overlap many misses, which hides the latency that RMCC saves",
    "With two misses in flight",
    {"core.miss_registers": 2},
)
CONVERGED = Cause(
    "Our ageing leaves nearly all counters within the table's 128 values, so no group that is"
    " still in use gets evicted",
    "With a quarter of the table",
    {"memo.entries": 32},
)
NONE_EVICTED = Cause(CONVERGED.reason, "With an eighth of the table", {"memo.entries": 16})
NONE_ASTRAY = Cause(
    "Our runs start with nearly every counter on a memoized value",
    "From counters that are all random",
    {"counters.start": "scattered"},
    # Nearly every read then misses the table, which is slow to simulate.
    lambda workload: replace(workload, window=workload.window / 8),
)
SKIPPING = Cause(
    "Morphable skips values when a base overflows, where RMCC lands on a memoized one",
    "Over monolithic counters, which skip none",
    {"scheme.counters": "monolithic"},
    # The largest counter comes from ageing, and a deep tree is slow to simulate.
    lambda workload: replace(workload, window=workload.window / 16),
)

CAUSES = {
    "rmcc-speedup": [OVERLAP],
    "rmcc-hits": [NONE_ASTRAY],
    "rmcc-latency": [OVERLAP],
    "rmcc-aes": [OVERLAP],
    "rmcc-cache": [OVERLAP],
    "rmcc-budget": [CONVERGED, NONE_ASTRAY],
    "rmcc-groups": [CONVERGED],
    "rmcc-evicted": [NONE_EVICTED],
    "rmcc-growth": [SKIPPING],
}
