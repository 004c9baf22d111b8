"""RMCC's claims. Gains are over `morphable`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..design import Form
from ..paper import Claim, Trait
from ..verdicts import (
    Estimate,
    Figure,
    geometric_growth,
    mean,
    ordering,
    rank_correlation,
    share,
    size,
)

if TYPE_CHECKING:
    from ..runs import Runs, Values

GROUPS = {4: "groups of 4", 8: "lifetime", 16: "groups of 16"}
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


def counter_growth(runs: Runs, experiment: str = "lifetime") -> Estimate:
    ours, theirs = (
        runs.of(experiment, scheme, "scheme.stats.largest_counter")
        for scheme in ("rmcc", "morphable")
    )
    return geometric_growth(ours / theirs)


def speed_up(runs: Runs) -> list[Figure]:
    correlation = Estimate(rank_correlation(gain(runs), counter_misses(runs)))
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
    return [size("more", 24, counter_growth(runs))]


def randomness(runs: Runs) -> list[Figure]:
    from ..._randomness import pad_randomness

    def passes(scheme: str) -> Values:
        seeds = range(1, 1 + (1 if runs.form is Form.MINIATURE else RANDOMNESS_SEEDS))
        rows = [row for seed in seeds for row in pad_randomness(scheme, None, seed)]
        return pandas.Series([100.0 * row["passed"] for row in rows])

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
    Claim("rmcc-random", "NIST SP 800-22 tests of pads", randomness, uses_workloads=False),
]

TRAITS = [
    Trait("misses per 1,000 instructions", "not given", lambda runs: runs.misses("main")),
    Trait("bandwidth in use, %", "22, in Counter-light", lambda runs: runs.utilisation("main")),
    Trait("Morphable's counter misses, %", "most for canneal, few for mcf", counter_misses),
]
