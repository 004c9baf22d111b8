"""PCPT's claims. `synergy` is its secure baseline."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from ..paper import Claim, Trait
from ..runs import percent_of
from ..verdicts import Figure, exact, mean, ordering, share, share_over, size
from .experiments import STEPS

if TYPE_CHECKING:
    from ..._types import Document
    from ..runs import Runs, Values

NAMES = dict(zip(STEPS, ("baseline", "PT", "CPT", "PCPT"), strict=True))
OVERHEADS = {"SPEC": (95, 77, 50, 42), "GAP": (99, 85, 51, 44), "ML": (41, 29, 15, 15)}


def shallow_reads(runs: Runs, nodes: int, experiment: str = "main") -> Values:
    def shallow(result: Document) -> float | None:
        reads = result["scheme"]["stats"]["reads_by_nodes_fetched"]
        return percent_of(sum(reads[: nodes + 1]), sum(reads))

    return runs.of(experiment, "synergy", shallow)


def fetches(runs: Runs, scheme: str, levels: slice = slice(None), name: str = "main") -> Values:
    """Nodes fetched for each instruction."""
    return runs.of(
        name,
        scheme,
        lambda r: sum(r["scheme"]["stats"]["fetches_by_level"][levels]) / r["instructions"],
    )


def leaf_share(runs: Runs, experiment: str = "main") -> Values:
    leaves = fetches(runs, "synergy", slice(1), experiment)
    return 100 * leaves / fetches(runs, "synergy", name=experiment)


def fetches_saved(runs: Runs, experiment: str = "main") -> Values:
    return 100 * (1 - fetches(runs, "cpt", name=experiment) / fetches(runs, "pt", name=experiment))


def useless(runs: Runs, scheme: str) -> Values:
    return runs.percent("main", scheme, "prefetch.useless_share")


def relative(runs: Runs, scheme: str, key: str) -> Values:
    return runs.of("main", scheme, key) / runs.of("main", "none", key)


def collisions(runs: Runs) -> list[Figure]:
    def colliding(nodes: int, scheme: str) -> float:
        stats = runs.fixed[f"{nodes} nodes"][scheme]["scheme"]["stats"]
        collided = stats["channel_collisions_by_nodes_fetched"][nodes]
        return float(100 * collided / stats["reads_by_nodes_fetched"][nodes])

    return [
        exact("2 nodes", 100 * 5 / 8, colliding(2, "synergy"), 1),
        exact("3 nodes", 100 * 29 / 32, colliding(3, "synergy"), 1),
        exact("2 nodes, remapped", 0, colliding(2, "pt"), 6),
    ]


def depth(runs: Runs) -> list[Figure]:
    return [
        share_over(f"at most {nodes}", paper, mean(shallow_reads(runs, nodes)))
        for nodes, paper in [(2, 70), (3, 80)]
    ]


def leaves(runs: Runs) -> list[Figure]:
    return [
        share_over("L0's share", 56, mean(leaf_share(runs))),
        size("saved by CPT", 50, mean(fetches_saved(runs))),
    ]


def time(runs: Runs) -> list[Figure]:
    figures = []
    for suite, papers in OVERHEADS.items():
        ours = {scheme: runs.overhead("main", scheme)[runs.suite(suite)] for scheme in STEPS}
        paper = dict(zip(STEPS, papers, strict=True))
        figures += [size(f"{suite}, {NAMES[s]}", paper[s], mean(ours[s])) for s in STEPS]
        figures += [
            ordering(f"{suite}, {NAMES[after]}'s step", mean(ours[before] - ours[after]))
            for before, after in itertools.pairwise(STEPS)
            if paper[before] > paper[after]
        ]
    return figures


def prefetch(runs: Runs) -> list[Figure]:
    return [
        share("before", 40, mean(useless(runs, "cpt"))),
        share("after", 25, mean(useless(runs, "pcpt"))),
        ordering("fall", mean(useless(runs, "cpt") - useless(runs, "pcpt"))),
    ]


def energy(runs: Runs) -> list[Figure]:
    before, after = (100 * (relative(runs, s, "dram.energy_nj") - 1) for s in ("synergy", "pcpt"))
    return [
        size("baseline", 143, mean(before)),
        size("PCPT", 59, mean(after)),
        ordering("fall", mean(before - after)),
    ]


def scale(runs: Runs) -> list[Figure]:
    narrow, wide = (runs.gain(name, "pcpt", "synergy") for name in ("main", "8 channels"))
    figures = [ordering("gain, 4 less 8 channels", mean(narrow - wide))]
    for scheme in ("synergy", "pcpt"):
        rise = runs.overhead("64 cores", scheme) - runs.overhead("main", scheme)
        figures.append(ordering(f"{NAMES[scheme]}, 64 less 32 cores", mean(rise)))
    return figures


def others(runs: Runs) -> list[Figure]:
    vault, both = runs.overhead("main", "vault"), runs.overhead("main", "vault-pcpt")
    return [
        size("VAULT", 66, mean(vault)),
        size("VAULT with PCPT", 41, mean(both)),
        ordering("fall", mean(vault - both)),
        size("separate trees with PCPT", 30, mean(runs.overhead("main", "itesp-pcpt"))),
    ]


CLAIMS = [
    Claim("pcpt-collisions", "reads that collide on 4 channels", collisions, uses_workloads=False),
    Claim("pcpt-depth", "reads by nodes fetched", depth),
    Claim("pcpt-leaves", "node fetches", leaves),
    Claim("pcpt-time", "added time, step by step", time),
    Claim("pcpt-prefetch", "useless prefetch accesses", prefetch),
    Claim("pcpt-energy", "added memory energy", energy),
    Claim("pcpt-scale", "more channels, and more cores", scale),
    Claim("pcpt-others", "added time over other trees", others),
]

TRAITS = [
    Trait(
        "misses per 1,000 instructions", "high, medium and low", lambda runs: runs.misses("main")
    ),
    Trait("bandwidth in use, %", "not given", lambda runs: runs.utilisation("main")),
]
