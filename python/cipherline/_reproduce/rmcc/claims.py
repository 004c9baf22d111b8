"""RMCC's claims. Gains are over `morphable`."""

from __future__ import annotations

from statistics import fmean
from typing import TYPE_CHECKING

from ..design import Form
from ..paper import Claim, Trait
from ..runs import values_of
from ..verdicts import (
    Figure,
    geometric_growth,
    mean,
    ordering,
    ordering_or_tie,
    rank_correlation,
    share,
    size,
)

if TYPE_CHECKING:
    from ..runs import Runs, Values

GROUPS = {4: "groups of 4", 8: "lifetime", 16: "groups of 16"}
BUDGETS = {"1%": "lifetime", "2%": "budget 2%", "8%": "budget 8%"}
RANDOMNESS_SEEDS = 8


def gain(runs: Runs, experiment: str = "main") -> Values:
    return runs.gain(experiment, "rmcc", "morphable")


def counter_misses(runs: Runs, experiment: str = "main") -> Values:
    return 100 - runs.statistic(experiment, "morphable", "counter_hit_rate")


def hits_on_miss(runs: Runs, experiment: str, level: int = 0) -> Values:
    return runs.statistic(experiment, "rmcc", f"memo_hit_rate_on_miss_by_level.{level}")


def table_hits(runs: Runs, experiment: str) -> Values:
    return runs.statistic(experiment, "rmcc", "memo_hit_rate_by_level.0")


def added_traffic(runs: Runs, experiment: str, baseline: str = "lifetime") -> Values:
    return 100 * (runs.traffic(experiment, "rmcc") / runs.traffic(baseline, "morphable") - 1)


def latency_saved(runs: Runs, experiment: str = "main") -> Values:
    before, after = (runs.of(experiment, s, "miss_latency_ns.mean") for s in ("morphable", "rmcc"))
    return before - after


def largest_counter(runs: Runs, scheme: str, experiment: str = "from zero") -> Values:
    return runs.of(experiment, scheme, "scheme.stats.largest_counter")


def coverage(runs: Runs) -> Values:
    """In millions of lines, at the paper's scale."""
    return runs.of("lifetime", "rmcc", "scheme.stats.memo_lines_per_value") * runs.shrink / 1e6


def speed_up(runs: Runs) -> list[Figure]:
    correlation = rank_correlation(gain(runs), counter_misses(runs))
    return [
        size("gain", 6, mean(gain(runs))),
        ordering("rank correlation with counter misses", correlation, ""),
    ]


def hits(runs: Runs) -> list[Figure]:
    return [
        share(f"L{level}", paper, mean(hits_on_miss(runs, "main", level)))
        for level, paper in enumerate([92, 87])
    ]


def latency(runs: Runs) -> list[Figure]:
    return [size("saved", 5.0, mean(latency_saved(runs)), "ns")]


def aes(runs: Runs) -> list[Figure]:
    return [size("gain", 11, mean(gain(runs, "22 ns")))]


def cache(runs: Runs) -> list[Figure]:
    return [
        size("256 KB", 5.4, mean(gain(runs, "256K"))),
        size("512 KB", 5.0, mean(gain(runs, "512K"))),
    ]


def budget(runs: Runs) -> list[Figure]:
    return [
        share("hits at 1%", 92, mean(table_hits(runs, "lifetime"))),
        share("hits at 8%", 96, mean(table_hits(runs, "budget 8%"))),
        size("traffic at 1%", 1.9, mean(added_traffic(runs, "lifetime"))),
        size("traffic at 8%", 4, mean(added_traffic(runs, "budget 8%"))),
    ]


def groups(runs: Runs) -> list[Figure]:
    hit = {values: table_hits(runs, name) for values, name in GROUPS.items()}
    moved = {values: added_traffic(runs, name) for values, name in GROUPS.items()}
    return [
        *(ordering(f"hits, 8 less {other}", mean(hit[8] - hit[other])) for other in (4, 16)),
        *(
            ordering(f"traffic, {other} less 16", mean(moved[other] - moved[16]))
            for other in (4, 8)
        ),
    ]


def evicted(runs: Runs) -> list[Figure]:
    added = hits_on_miss(runs, "lifetime") - hits_on_miss(runs, "no recent values")
    return [size("added", 6, mean(added), "points")]


def growth(runs: Runs) -> list[Figure]:
    ratios = largest_counter(runs, "rmcc") / largest_counter(runs, "morphable")
    return [size("more", 24, geometric_growth(ratios))]


def joint(runs: Runs) -> list[Figure]:
    return [
        share(
            "accelerated", 92, mean(runs.statistic("main", "rmcc", "memo_joint_hit_rate_on_miss"))
        )
    ]


def covered(runs: Runs) -> list[Figure]:
    return [size("lines", 1.1, mean(coverage(runs)), "millions")]


def bandwidth(runs: Runs) -> list[Figure]:
    return [size("added", 4, mean(added_traffic(runs, "main", "main")))]


def middle_budget(runs: Runs) -> list[Figure]:
    low, middle, high = (table_hits(runs, name) for name in BUDGETS.values())
    return [
        ordering_or_tie("hits, 2% less 1%", mean(middle - low)),
        ordering_or_tie("hits, 8% less 2%", mean(high - middle)),
    ]


def system_max(runs: Runs) -> list[Figure]:
    ratios = largest_counter(runs, "rmcc", "no System Max") / largest_counter(runs, "rmcc")
    return [ordering_or_tie("largest counter, without over with", geometric_growth(ratios), "%")]


def randomness(runs: Runs) -> list[Figure]:
    from ..._randomness import pad_randomness

    def passes(scheme: str) -> Values:
        seeds = range(1, 1 + (1 if runs.form is Form.MINIATURE else RANDOMNESS_SEEDS))
        shares = {
            ("pads", seed): 100 * fmean(row["passed"] for row in pad_randomness(scheme, None, seed))
            for seed in seeds
        }
        return values_of(shares)

    # Morphable's pads are plain AES output, and set the mark.
    return [share("passed, beside AES", passes("morphable").mean(), mean(passes("rmcc")))]


CLAIMS = [
    Claim("rmcc-speedup", "faster than Morphable, most where counters miss most", speed_up),
    Claim("rmcc-hits", "counter misses that are memoized", hits),
    Claim("rmcc-latency", "latency of a miss", latency),
    Claim("rmcc-aes", "with a 22 ns AES", aes),
    Claim("rmcc-cache", "gain with larger counter caches", cache),
    Claim("rmcc-budget", "hits and added traffic by budget", budget),
    Claim("rmcc-groups", "groups of 8 hit most, and groups of 16 cost least", groups),
    Claim("rmcc-evicted", "hits from recent values of evicted groups", evicted),
    Claim("rmcc-growth", "growth of the largest counter", growth),
    Claim("rmcc-random", "NIST SP 800-22 tests of pads", randomness),
    Claim("rmcc-joint", "counter misses that both tables speed up", joint, is_added=True),
    Claim("rmcc-coverage", "lines that each memoized value covers", covered, is_added=True),
    Claim("rmcc-bandwidth", "bandwidth added to Morphable's", bandwidth, is_added=True),
    Claim(
        "rmcc-middle-budget", "a budget of 2% lies between the others", middle_budget, is_added=True
    ),
    Claim("rmcc-system-max", "the System Max rule holds counters down", system_max, is_added=True),
]

TRAITS = [
    Trait("reads per 1,000 instructions", "not given", lambda runs: runs.reads("main")),
    Trait("bandwidth in use, %", "22, in Counter-light", lambda runs: runs.utilisation("main")),
    Trait("Morphable's counter misses, %", "most for canneal, few for mcf", counter_misses),
]
TRAIT_RUNS = {"main": ["morphable"]}
