"""PCPT's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..plots import Plot, bars
from .claims import fetches, relative, useless
from .experiments import OTHERS, STEPS, SUITES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs, Values

TIME = "Time, relative to no protection"
HEAVIEST = 5


def plots(runs: Runs) -> Iterator[Plot]:
    yield _times(runs)
    latency = {scheme: relative(runs, scheme, "miss_latency_ns.mean") for scheme in STEPS[:2]}
    yield bars(10, "latency of a miss", "Relative to no protection", latency)
    ratios = {
        "node fetches": fetches(runs, "cpt") / fetches(runs, "pt"),
        "L0 misses of writes": runs.of("main", "cpt", "scheme.stats.write_leaf_miss_rate")
        / _write_misses(runs),
        "L1 hit rate": _parent_hits(runs, "cpt") / _parent_hits(runs, "pt"),
    }
    yield bars(11, "curtailed fetches", "CPT, relative to PT", ratios)
    wasted = {scheme: useless(runs, scheme) for scheme in ("cpt", "pcpt")}
    yield bars(12, "useless prefetch accesses", "Share of prefetch accesses (%)", wasted)
    for letter, title, key in [
        ("a", "memory energy", "dram.energy_nj"),
        ("b", "energy-delay product", "energy_delay_nj_s"),
    ]:
        energy = {scheme: relative(runs, scheme, key) for scheme in STEPS}
        yield bars(f"13{letter}", title, "Relative to no protection", energy)
    machines = {"32 cores, 4 ch.": "main", "32 cores, 8 ch.": "8 channels", "64 cores": "64 cores"}
    means = {
        scheme: {label: runs.time(name, scheme).mean() for label, name in machines.items()}
        for scheme in ("synergy", "pcpt")
    }
    yield Plot("figure-14", "Figure 14: other machines", TIME, pandas.DataFrame(means))
    for number, title, schemes in [(15, "VAULT", OTHERS[:2]), (16, "separate trees", OTHERS[2:])]:
        yield bars(number, title, TIME, {scheme: runs.time("main", scheme) for scheme in schemes})


def _times(runs: Runs) -> Plot:
    table = pandas.DataFrame({scheme: runs.time("main", scheme) for scheme in STEPS})
    groups = {f"{suite} mean": runs.suite(suite) for suite in SUITES}
    heaviest = runs.traffic("main", "none").nlargest(HEAVIEST).index
    groups[f"heaviest {len(heaviest)}"] = [*heaviest]
    for name, members in groups.items():
        table.loc[name] = table.loc[members].mean()
    return Plot("figure-09", "Figure 9: time, step by step", TIME, table)


def _parent_hits(runs: Runs, scheme: str) -> Values:
    return runs.statistic("main", scheme, "hit_rate_by_level.1")


def _write_misses(runs: Runs) -> Values:
    """Under PT, a leaf that no read fetched was fetched by a write."""
    leaves = runs.of("main", "pt", "scheme.stats.fetches_by_level.0")
    reads = runs.of("main", "pt", lambda r: sum(r["scheme"]["stats"]["reads_by_nodes_fetched"][1:]))
    writes = runs.of("main", "pt", "traffic.data.writes")
    return (leaves - reads) / writes.where(writes > 0)
