"""PCPT's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..plots import Plot, bars
from ..runs import by_workload
from .claims import (
    FETCHES,
    fetches,
    heaviest,
    part_of,
    relative,
    upper_hits,
    useless,
    write_leaf_misses,
)
from .experiments import OTHERS, STEPS, SUITES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs

TIME = "Time, relative to no protection"


def plots(runs: Runs) -> Iterator[Plot]:
    levels = {"L0": slice(1), "L1": slice(1, 2), "L2": slice(2, 3), "higher": slice(3, None)}
    shares = {name: part_of(runs, FETCHES, counted) for name, counted in levels.items()}
    yield bars(7, "node fetches by level", "Share (%)", shares, stack=True)
    yield _times(runs)
    latency = {scheme: relative(runs, scheme, "miss_latency_ns.mean") for scheme in STEPS[:2]}
    yield bars(10, "latency of a miss", "Relative to no protection", latency)
    ratios = {
        "node fetches": fetches(runs, "cpt") / fetches(runs, "pt"),
        "L0 misses of writes": write_leaf_misses(runs, "cpt") / write_leaf_misses(runs, "pt"),
        "hits from L1 up": upper_hits(runs, "cpt") / upper_hits(runs, "pt"),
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
    common = runs.suite("64 cores")
    means = {
        scheme: {
            label: runs.time(name, scheme).loc[common].mean() for label, name in machines.items()
        }
        for scheme in ("synergy", "pcpt")
    }
    yield Plot("figure-14", "Figure 14: other machines", TIME, pandas.DataFrame(means))
    times = {scheme: runs.time("other trees", scheme) for scheme in OTHERS}
    separate = {"itesp": runs.time("separate trees", "itesp"), OTHERS[-1]: times.pop(OTHERS[-1])}
    yield bars(15, "VAULT", TIME, times)
    yield bars(16, "separate trees", TIME, separate)


def _times(runs: Runs) -> Plot:
    table = pandas.DataFrame({scheme: by_workload(runs.time("main", scheme)) for scheme in STEPS})
    groups = {f"{suite} mean": runs.suite(suite) for suite in SUITES}
    groups["heaviest fifth"] = heaviest(runs)
    for name, members in groups.items():
        table.loc[name] = table.loc[members].mean()
    return Plot("figure-09", "Figure 9: time, step by step", TIME, table)
