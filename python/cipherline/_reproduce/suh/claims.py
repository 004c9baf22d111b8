"""Suh's claims. Its percentages are IPC lost, so 50% is twice the time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..._catalog import show
from ..paper import Claim, Trait
from ..verdicts import (
    Estimate,
    Figure,
    exact,
    least,
    mean,
    median,
    most,
    ordering,
    ordering_or_tie,
    share,
    size,
    size_under,
)

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..runs import Runs, Values

RUN_TIME = ("256K", "4M", "256K, 128 B", "4M, 128 B")
SIZES = ("256K", "1M", "4M")
FREQUENT = 1e3


def losses(runs: Runs, scheme: str, caches: Iterable[str]) -> pandas.DataFrame:
    return pandas.DataFrame({cache: runs.loss(cache, scheme) for cache in caches})


def miss_rate(runs: Runs, cache: str, scheme: str = "none") -> Values:
    misses, accesses = (runs.of(cache, scheme, f"caches.llc.{n}") for n in ("misses", "accesses"))
    return 100 * misses / accesses


def added_traffic(runs: Runs, scheme: str, cache: str = "1M") -> Values:
    unprotected = runs.traffic(cache, "none")
    return 100 * (runs.traffic(cache, scheme) / unprotected.where(unprotected > 0) - 1)


def footprints(runs: Runs) -> Values:
    """In bytes. A built-in program's is at the paper's scale."""
    results = runs.results("check", "lhash")
    sizes = {w.program: runs.footprint(w, results[w.program]) * runs.shrink for w in runs.workloads}
    return pandas.Series(sizes)


def check_cost(runs: Runs) -> Values:
    """Time relative to no protection, if the whole footprint were checked after every access."""
    touched = runs.of("check", "lhash", "workload.touched_bytes")
    check_ns = runs.of("check", "lhash", "final_check_ns") * footprints(runs) / touched
    accesses = sum(runs.of("256K", "lhash", f"traffic.data.{way}") for way in ("reads", "writes"))
    return check_ns * accesses / runs.of("256K", "none", "simulated_ns")


def checked_loss(runs: Runs, period: float) -> Values:
    return 100 * (1 - 1 / (runs.time("256K", "lhash") + check_cost(runs) / period))


def extremes(runs: Runs) -> tuple[str, str]:
    """The smallest and the largest workload. The paper's are twolf and swim."""
    named = {workload.stands_for: workload.program for workload in runs.workloads}
    sizes = footprints(runs)
    return named.get("twolf", str(sizes.idxmin())), named.get("swim", str(sizes.idxmax()))


def space(_: Runs) -> list[Figure]:
    def overhead(scheme: str) -> float:
        return float(100 * show(scheme, system="suh-2003")["scheme"]["storage"]["dram_overhead"])

    return [exact("CHTree", 33, overhead("chtree"), 0), exact("LHash", 6.25, overhead("lhash"), 2)]


def run_time(runs: Runs) -> list[Figure]:
    tree, log = losses(runs, "chtree", RUN_TIME), losses(runs, "lhash", RUN_TIME)
    return [
        size_under("LHash, median", 5, median(log)),
        size_under("LHash, worst", 15, most(log)),
        size("CHTree, median", (20, 30), median(tree)),
        size("CHTree, worst", 50, most(tree)),
        ordering_or_tie("LHash's least lead", least(tree - log)),
    ]


def pollution(runs: Runs) -> list[Figure]:
    def rise(cache: str, scheme: str) -> Values:
        return miss_rate(runs, cache, scheme) - miss_rate(runs, cache)

    # The paper's values are the means of its Table 2.
    return [
        share("CHTree's rise at 256 KB", 5.7, mean(rise("256K", "chtree")), "points"),
        share("CHTree's rise at 4 MB", 0.4, mean(rise("4M", "chtree")), "points"),
        ordering("256 KB above 4 MB", mean(rise("256K", "chtree") - rise("4M", "chtree"))),
        exact("LHash's rise at 256 KB", 0, mean(rise("256K", "lhash")).value, 1, "points"),
    ]


def bandwidth(runs: Runs) -> list[Figure]:
    added = added_traffic(runs, "lhash")
    return [size("least", 8.5, least(added)), size("most", 20, most(added))]


def period(runs: Runs) -> list[Figure]:
    small, large = extremes(runs)
    tree = runs.loss("256K", "chtree")
    even = check_cost(runs) / (runs.time("256K", "chtree") - runs.time("256K", "lhash"))

    def lead(workload: str, accesses: float) -> Estimate:
        return Estimate((tree - checked_loss(runs, accesses))[workload])

    frequent = (checked_loss(runs, FREQUENT) - tree)[[small, large]]
    return [
        ordering("CHTree's least lead at a thousand", least(frequent)),
        ordering("LHash's lead at a million, small footprint", lead(small, 1e6)),
        ordering("LHash's lead at a billion, large footprint", lead(large, 1e9)),
        ordering("break-even, large less small", Estimate(even[large] - even[small]), "accesses"),
    ]


def encryption(runs: Runs) -> list[Figure]:
    pads, direct = losses(runs, "otp", SIZES), losses(runs, "cbc", SIZES)
    return [
        size("pads", 8, mean(pads)),
        size("pads, worst", 18, most(pads)),
        size("direct", 13, mean(direct)),
        size("direct, worst", 25, most(direct)),
        ordering("pads' lead", mean(direct - pads)),
    ]


def both(runs: Runs) -> list[Figure]:
    old, new = losses(runs, "chtree-cbc", SIZES), losses(runs, "lhash-otp", SIZES)
    return [
        size("CHTree with CBC, median", 40, median(old)),
        size("CHTree with CBC, worst", 60, most(old)),
        size_under("LHash with pads, median", 15, median(new)),
        size("LHash with pads, worst", 23, most(new)),
        ordering("the lead of LHash with pads", mean(old - new)),
    ]


CLAIMS = [
    Claim("suh-space", "memory that integrity takes", space, uses_workloads=False),
    Claim("suh-runtime", "IPC lost to integrity, without checks", run_time),
    Claim("suh-pollution", "CHTree raises a small cache's data miss rate", pollution),
    Claim("suh-bandwidth", "traffic that LHash adds", bandwidth),
    Claim("suh-period", "LHash overtakes CHTree as checks grow rare", period),
    Claim("suh-encryption", "IPC lost to encryption", encryption),
    Claim("suh-both", "IPC lost to encryption and integrity", both),
]

TRAITS = [
    Trait("footprint, MiB", "2 to 192", lambda runs: footprints(runs) / 2**20),
    Trait("miss rate at 256 KB, %", "29 (3 to 63)", lambda runs: miss_rate(runs, "256K")),
    Trait("miss rate at 4 MB, %", "13 (1 to 42)", lambda runs: miss_rate(runs, "4M")),
    Trait("bus use at 1 MB, %", "heavy in 3 of 9", lambda runs: runs.utilisation("1M")),
]
