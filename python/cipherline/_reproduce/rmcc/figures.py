"""RMCC's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..plots import Plot, bars
from ..runs import bytes_moved
from .claims import (
    BUDGETS,
    GROUPS,
    added_traffic,
    counter_misses,
    coverage,
    gain,
    hits_on_miss,
    table_hits,
)

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs, Values

EXPERIMENTS = {"sc64": "split", "morphable": "main", "rmcc": "main"}
GAIN, HITS, TRAFFIC = "Gain over Morphable (%)", "Hits (%)", "Traffic added to Morphable's (%)"


def plots(runs: Runs) -> Iterator[Plot]:
    misses = {"morphable": counter_misses(runs, "lifetime")}
    yield bars(3, "counter misses under Morphable", "Share of last-level misses (%)", misses)
    pages = {"4 KB pages": "small pages", "2 MB pages": "lifetime"}
    walks = {label: _walks(runs, name) for label, name in pages.items()}
    yield bars(4, "TLB misses", "For 100 last-level misses", walks)
    recent = {"without recent values": "no recent values", "with": "lifetime"}
    yield bars(
        10, "memoized counter misses", HITS, {k: hits_on_miss(runs, n) for k, n in recent.items()}
    )
    kinds = {kind: _utilisation(runs, kind) for kind in ("data", "counter", "tree", "overflow")}
    yield bars(12, "bandwidth under Morphable", "Share of the peak (%)", kinds, stack=True)
    kept = {scheme: 1 / runs.time(name, scheme) for scheme, name in EXPERIMENTS.items()}
    yield bars(13, "performance", "Relative to no protection", kept)
    everywhere = {"none": "main"} | EXPERIMENTS
    latency = {s: runs.of(name, s, "miss_latency_ns.mean") for s, name in everywhere.items()}
    yield bars(14, "latency of a miss", "Mean (ns)", latency)
    yield bars(15, "coverage of a memoized value", "Millions of lines", {"rmcc": coverage(runs)})
    yield bars(16, "bandwidth", TRAFFIC, {"rmcc": added_traffic(runs, "main", "main")})
    yield bars(17, "AES latency", GAIN, {"15 ns": gain(runs), "22 ns": gain(runs, "22 ns")})
    caches = {"128 KB": "main", "256 KB": "256K", "512 KB": "512K"}
    yield bars(18, "counter cache", GAIN, {size: gain(runs, n) for size, n in caches.items()})

    groups = {f"{values} values": name for values, name in GROUPS.items()}
    for number, title, series in [(19, "budget", BUDGETS), (21, "group size", groups)]:
        yield bars(number, title, HITS, {k: table_hits(runs, n) for k, n in series.items()})
        yield bars(
            number + 1, title, TRAFFIC, {k: added_traffic(runs, n) for k, n in series.items()}
        )


def _walks(runs: Runs, experiment: str) -> Values:
    walks = runs.of(experiment, "none", "caches.tlb_misses")
    misses = runs.of(experiment, "none", "caches.llc.misses")
    return 100 * walks / misses.where(misses > 0)


def _utilisation(runs: Runs, kind: str) -> Values:
    moved = runs.of("main", "morphable", f"traffic.{kind}.bytes")
    return runs.utilisation("main", "morphable") * moved / runs.of("main", "morphable", bytes_moved)
