"""Counter-light's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..plots import Plot, bars
from .claims import KEYS, LIGHT, counterless_writes, energy_saved
from .experiments import PAIR, THRESHOLDS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs, Values

KEPT = "Performance, relative to no protection"
AGAINST_COUNTERLESS = "Relative to counterless"


def plots(runs: Runs) -> Iterator[Plot]:
    def kept(name: str) -> dict[str, Values]:
        return {scheme: 1 / runs.time(name, scheme) for scheme in PAIR}

    yield _lateness(runs)
    alone = {"rmcc": runs.loss("fetch only", "rmcc")}
    yield bars(9, "fetching each read's own counter", "Performance lost (%)", alone)
    both = {f"{s}, {keys}": (name, s) for keys, name in KEYS.items() for s in PAIR}
    yield bars(16, "performance", KEPT, {k: 1 / runs.time(*run) for k, run in both.items()})
    added = {
        label: runs.of(name, scheme, "miss_latency_ns.mean")
        - runs.of(name, "none", "miss_latency_ns.mean")
        for label, (name, scheme) in both.items()
    }
    yield bars(17, "latency added to a miss", "Mean (ns)", added)
    rates = {"25.6 GB/s": "main", "6.4 GB/s": "starved"}
    used = {f"{s}, {rate}": runs.utilisation(n, s) for rate, n in rates.items() for s in PAIR}
    yield bars(18, "bandwidth", "Share of the peak (%)", used)
    energy = {LIGHT: 1 - energy_saved(runs) / 100}
    yield bars(19, "DRAM energy per instruction", AGAINST_COUNTERLESS, energy)
    yield bars(20, "performance at 6.4 GB/s", KEPT, kept("starved"))
    writes = {limit: counterless_writes(runs, name) for limit, name in THRESHOLDS.items()}
    yield bars(21, "counterless write-backs by threshold", "Share at 6.4 GB/s (%)", writes)
    xts = runs.time("starved", "xts")
    speeds = {limit: xts / runs.time(name, LIGHT) for limit, name in THRESHOLDS.items()}
    yield bars(22, "performance by threshold, at 6.4 GB/s", AGAINST_COUNTERLESS, speeds)
    yield bars("23a", "regular workloads", KEPT, kept("regular"))
    yield bars("23b", "regular workloads at 6.4 GB/s", KEPT, kept("regular, starved"))


def _lateness(runs: Runs) -> Plot:
    stats = [result["scheme"]["stats"] for result in runs.results("arrivals", "rmcc").values()]
    edges = stats[0]["counter_lateness_edges_ns"]
    counts = pandas.DataFrame([each["counter_lateness_counts"] for each in stats]).T
    counts.index = pandas.Index([*(f"up to {edge} ns" for edge in edges), "later"])
    table = (100 * counts / counts.sum()).mean(axis=1).to_frame("rmcc")
    title = "Figure 8: a counter's arrival, less its data's"
    return Plot("figure-08", title, "Share of reads, mean of the workloads (%)", table)
