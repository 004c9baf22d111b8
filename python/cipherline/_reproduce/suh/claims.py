"""Suh's claims. Its percentages are IPC lost, so 50% is twice the time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..._catalog import show
from ..paper import Claim, Trait
from ..verdicts import (
    Figure,
    certain,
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
from .experiments import PERIODS, checked

if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..runs import Runs, Values

RUN_TIME = ("256K", "4M", "256K, 128 B", "4M, 128 B")
SIZES = ("256K", "1M", "4M")


def losses(runs: Runs, scheme: str, caches: Iterable[str]) -> pandas.DataFrame:
    return pandas.DataFrame({cache: runs.loss(cache, scheme) for cache in caches})


def miss_rate(runs: Runs, cache: str, scheme: str = "none") -> Values:
    misses, accesses = (runs.of(cache, scheme, f"caches.llc.{n}") for n in ("misses", "accesses"))
    return 100 * misses / accesses


def added_traffic(runs: Runs, scheme: str, cache: str = "1M") -> Values:
    unprotected = runs.traffic(cache, "none")
    return 100 * (runs.traffic(cache, scheme) / unprotected.where(unprotected > 0) - 1)


def checked_loss(runs: Runs, suite: str, period: float) -> Values:
    return runs.loss(checked(suite, period), "lhash")


def lead(runs: Runs, suite: str, period: float) -> Values:
    """Of LHash with a check after so many accesses, over CHTree."""
    margin = runs.loss(suite, "chtree") - checked_loss(runs, suite, period)
    return margin.rename(lambda _: suite, level="workload")


def write_back_interval(runs: Runs) -> Values:
    """In cycles."""
    writes = runs.of("1M", "otp", "traffic.data.writes")
    return runs.of("1M", "otp", "cycles") / writes.where(writes > 0)


def space(_: Runs) -> list[Figure]:
    def overhead(scheme: str) -> float:
        return float(100 * show(scheme, system="suh-2003")["scheme"]["storage"]["dram_overhead"])

    return [
        exact("CHTree", 33, certain(overhead("chtree")), 0),
        exact("LHash", 6.25, certain(overhead("lhash")), 2),
    ]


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
        exact("LHash's rise at 256 KB", 0, mean(rise("256K", "lhash")), 1, "points"),
    ]


def bandwidth(runs: Runs) -> list[Figure]:
    added = added_traffic(runs, "lhash")
    return [size("least", 8.5, least(added)), size("most", 20, most(added))]


def period(runs: Runs) -> list[Figure]:
    small, large = (lead(runs, suite, 1e6).droplevel("workload") for suite in PERIODS)
    return [
        ordering("CHTree's lead at a thousand", mean(-lead(runs, "small", 1e3))),
        ordering("LHash's lead at a million, small footprint", mean(small)),
        ordering("LHash's lead at a billion, large footprint", mean(lead(runs, "large", 1e9))),
        ordering("that at a million, small less large", mean(small - large)),
    ]


def re_encryption(runs: Runs) -> list[Figure]:
    """The paper's mean is over programs, some of which hardly write."""
    cycles = write_back_interval(runs)
    return [size("mean", 4800, mean(cycles), "cycles"), size("least", 131, least(cycles), "cycles")]


def cache_doubling(runs: Runs) -> list[Figure]:
    small, large = (runs.of(cache, "none", "ipc") for cache in ("256K", "4M"))
    return [size("gain", 22, mean(100 * ((large / small) ** (1 / 4) - 1)))]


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
    Claim("suh-space", "memory that integrity takes", space),
    Claim("suh-runtime", "IPC lost to integrity, without checks", run_time),
    Claim("suh-pollution", "CHTree raises a small cache's data miss rate", pollution),
    Claim("suh-bandwidth", "traffic that LHash adds", bandwidth),
    Claim("suh-period", "LHash overtakes CHTree as checks grow rare", period),
    Claim("suh-encryption", "IPC lost to encryption", encryption),
    Claim("suh-both", "IPC lost to encryption and integrity", both),
    Claim(
        "suh-re-encryption",
        "time between write-backs, which sets that between new keys",
        re_encryption,
        is_added=True,
    ),
    Claim(
        "suh-baseline", "IPC gained by each doubling of the cache", cache_doubling, is_added=True
    ),
]

TRAITS = [
    Trait("miss rate at 256 KB, %", "29 (3 to 63)", lambda runs: miss_rate(runs, "256K")),
    Trait("miss rate at 4 MB, %", "13 (1 to 42)", lambda runs: miss_rate(runs, "4M")),
    Trait("bus use at 1 MB, %", "heavy in 3 of 9", lambda runs: runs.utilisation("1M")),
]
TRAIT_RUNS = {cache: ["none"] for cache in SIZES}
