"""Reasons why RMCC's claims may not agree."""

from dataclasses import replace

from ..diagnosis import Cause

OVERLAP = Cause(
    "Our programs overlap many misses, which hides the latency that RMCC saves",
    "With two misses in flight",
    {"core.miss_registers": 2},
)
CONVERGED = Cause(
    "Our ageing leaves nearly every counter on a memoized value, and our runs are too short to"
    " move many off",
    "From counters that are all random",
    {"counters.start": "scattered"},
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
    "rmcc-hits": [CONVERGED],
    "rmcc-latency": [OVERLAP],
    "rmcc-aes": [OVERLAP],
    "rmcc-cache": [OVERLAP],
    "rmcc-budget": [CONVERGED],
    "rmcc-growth": [SKIPPING],
}
