"""PCPT's claims. `synergy` is its secure baseline."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

from ..paper import Claim, Trait
from ..runs import by_workload, percent_of
from ..verdicts import Estimate, Figure, exact, mean, ordering, share, share_over, size
from .experiments import OTHERS, STEPS

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..._types import Document
    from ..runs import Runs, Values

NAMES = dict(zip(STEPS, ("baseline", "PT", "CPT", "PCPT"), strict=True))
OVERHEADS = {"SPEC": (95, 77, 50, 42), "GAP": (99, 85, 51, 44), "ML": (41, 29, 15, 15)}
READS, FETCHES = "reads_by_nodes_fetched", "fetches_by_level"


def part_of(runs: Runs, key: str, counted: slice) -> Values:
    """Of one of the baseline's histograms, in percent."""

    def of(result: Document) -> float | None:
        counts = result["scheme"]["stats"][key]
        return percent_of(sum(counts[counted]), sum(counts))

    return runs.of("main", "synergy", of)


def fetches(runs: Runs, scheme: str) -> Values:
    """Nodes fetched for each instruction."""
    leaves, above = (runs.of("main", scheme, f"traffic.{it}.reads") for it in ("counter", "tree"))
    return (leaves + above) / runs.of("main", scheme, "instructions")


def fetches_saved(runs: Runs) -> Values:
    return 100 * (1 - fetches(runs, "cpt") / fetches(runs, "pt"))


def useless(runs: Runs, scheme: str) -> Values:
    return runs.percent("main", scheme, "prefetch.useless_share")


def relative(runs: Runs, scheme: str, key: str) -> Values:
    return runs.of("main", scheme, key) / runs.of("main", "none", key)


def colliding(runs: Runs, nodes: int, scheme: str, channel_map: str = "plain") -> Estimate:
    def of(key: str) -> Values:
        return runs.of(f"{nodes} nodes, {channel_map}", scheme, f"scheme.stats.{key}.{nodes}")

    return mean(100 * of("channel_collisions_by_nodes_fetched") / of(READS))


def write_leaf_misses(runs: Runs, scheme: str) -> Values:
    """In percent of the writes. Without curtailing, a leaf that no read fetched is a write's."""
    if scheme == "cpt":
        return runs.statistic("main", scheme, "write_leaf_miss_rate")

    def of(result: Document) -> float | None:
        stats, traffic = result["scheme"]["stats"], result["traffic"]
        by_writes = 1 - sum(stats[READS][1:]) / stats[FETCHES][0]
        return percent_of(by_writes * traffic["counter"]["reads"], traffic["data"]["writes"])

    return runs.of("main", scheme, of)


def upper_hits(runs: Runs, scheme: str) -> Values:
    """Of L1 and all higher levels together, in percent."""

    def of(result: Document) -> float | None:
        stats = result["scheme"]["stats"]
        levels = [*zip(stats[FETCHES], stats["hit_rate_by_level"], strict=True)][1:]
        # A level is looked up once for each fetch below it, so one that always hits still counts.
        lookups = [missed / (1 - rate) if missed and rate < 1 else None for missed, rate in levels]
        below = stats[FETCHES]
        total = sum(below[at] if count is None else count for at, count in enumerate(lookups))
        return percent_of(total - sum(missed for missed, _ in levels), total)

    return runs.of("main", scheme, of)


def heaviest(runs: Runs) -> list[str]:
    """The paper's Top5 is the fifth of its programs that use memory most."""
    traffic = by_workload(runs.traffic("main", "none"))
    return [*traffic.nlargest(math.ceil(len(traffic) / 5)).index]


def collisions(runs: Runs) -> list[Figure]:
    return [
        exact("2 nodes", 100 * 5 / 8, colliding(runs, 2, "synergy"), 1),
        exact("3 nodes", 100 * 29 / 32, colliding(runs, 3, "synergy"), 1),
        exact("2 nodes, remapped", 0, colliding(runs, 2, "pt"), 6),
    ]


def hashed(runs: Runs) -> list[Figure]:
    return [
        ordering("2 nodes", colliding(runs, 2, "synergy", "xor"), "%"),
        exact("2 nodes, remapped", 0, colliding(runs, 2, "pt", "xor"), 6),
    ]


def depth(runs: Runs) -> list[Figure]:
    return [
        share_over(f"at most {nodes}", paper, mean(part_of(runs, READS, slice(nodes + 1))))
        for nodes, paper in [(2, 70), (3, 80)]
    ]


def leaves(runs: Runs) -> list[Figure]:
    return [
        share_over("L0's share", 56, mean(part_of(runs, FETCHES, slice(1)))),
        size("saved by CPT", 50, mean(fetches_saved(runs))),
    ]


def steps(runs: Runs, name: str, workloads: list[str], papers: Sequence[int]) -> list[Figure]:
    ours = {scheme: runs.overhead("main", scheme).loc[workloads] for scheme in STEPS}
    paper = dict(zip(STEPS, papers, strict=True))
    return [size(f"{name}, {NAMES[it]}", paper[it], mean(ours[it])) for it in STEPS] + [
        ordering(f"{name}, {NAMES[after]}'s step", mean(ours[before] - ours[after]))
        for before, after in itertools.pairwise(STEPS)
        if paper[before] > paper[after]
    ]


def time(runs: Runs) -> list[Figure]:
    return [
        it
        for name, papers in OVERHEADS.items()
        for it in steps(runs, name, runs.suite(name), papers)
    ]


def top(runs: Runs) -> list[Figure]:
    return steps(runs, "Top5", heaviest(runs), (221, 174, 115, 101))


def latency(runs: Runs) -> list[Figure]:
    before, after = (100 * relative(runs, it, "miss_latency_ns.mean") for it in STEPS[:2])
    return [ordering("baseline less PT", mean(before - after))]


def caching(runs: Runs) -> list[Figure]:
    leaves = write_leaf_misses(runs, "cpt") - write_leaf_misses(runs, "pt")
    return [
        share("writes that miss their leaf, CPT less PT", 0, mean(leaves), "points"),
        ordering(
            "hits above the leaves, CPT less PT",
            mean(upper_hits(runs, "cpt") - upper_hits(runs, "pt")),
        ),
    ]


def prefetch(runs: Runs) -> list[Figure]:
    return [
        share("before", 40, mean(useless(runs, "cpt"))),
        share("after", 25, mean(useless(runs, "pcpt"))),
        ordering("fall", mean(useless(runs, "cpt") - useless(runs, "pcpt"))),
    ]


def fall(runs: Runs, key: str, papers: tuple[int, int]) -> list[Figure]:
    before, after = (100 * (relative(runs, s, key) - 1) for s in ("synergy", "pcpt"))
    return [
        size("baseline", papers[0], mean(before)),
        size("PCPT", papers[1], mean(after)),
        ordering("fall", mean(before - after)),
    ]


def energy(runs: Runs) -> list[Figure]:
    return fall(runs, "dram.energy_nj", (143, 59))


def energy_delay(runs: Runs) -> list[Figure]:
    return fall(runs, "energy_delay_nj_s", (321, 104))


def scale(runs: Runs) -> list[Figure]:
    narrow, wide = (runs.gain(name, "pcpt", "synergy") for name in ("main", "8 channels"))
    figures = [ordering("gain, 4 less 8 channels", mean(narrow - wide))]
    for scheme in ("synergy", "pcpt"):
        rise = runs.overhead("64 cores", scheme) - runs.overhead("main", scheme)
        figures.append(ordering(f"{NAMES[scheme]}, 64 less 32 cores", mean(rise)))
    return figures


def others(runs: Runs) -> list[Figure]:
    vault, both, separate = (runs.overhead("other trees", scheme) for scheme in OTHERS)
    return [
        size("VAULT", 66, mean(vault)),
        size("VAULT with PCPT", 41, mean(both)),
        ordering("fall", mean(vault - both)),
        size("separate trees with PCPT", 30, mean(separate)),
    ]


def prefetching_gain(runs: Runs) -> Values:
    ours, without = (runs.of(name, "none", "simulated_ns") for name in ("main", "no prefetcher"))
    return 100 * (1 - ours / without)


CLAIMS = [
    Claim("pcpt-collisions", "reads that collide on 4 channels", collisions),
    Claim("pcpt-depth", "reads by nodes fetched", depth),
    Claim("pcpt-leaves", "node fetches", leaves),
    Claim("pcpt-time", "added time, step by step", time),
    Claim("pcpt-prefetch", "useless prefetch accesses", prefetch),
    Claim("pcpt-energy", "added memory energy", energy),
    Claim("pcpt-scale", "more channels, and more cores", scale),
    Claim("pcpt-others", "added time over other trees", others),
    Claim("pcpt-hashed", "collisions under a hash of the channels", hashed, is_added=True),
    Claim("pcpt-top5", "added time of the heaviest programs", top, is_added=True),
    Claim("pcpt-latency", "parallel paths shorten a miss", latency, is_added=True),
    Claim("pcpt-caching", "what curtailing does to the tree's cache", caching, is_added=True),
    Claim("pcpt-energy-delay", "added energy-delay product", energy_delay, is_added=True),
]

TRAITS = [
    Trait("reads per 1,000 instructions", "high, medium and low", lambda runs: runs.reads("main")),
    Trait("bandwidth in use, %", "not given", lambda runs: runs.utilisation("main")),
    Trait("time that Best-Offset saves, %", "it is effective", prefetching_gain),
]
TRAIT_RUNS = {"main": ["none"], "no prefetcher": ["none"]}
