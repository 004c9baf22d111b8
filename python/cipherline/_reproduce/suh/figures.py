"""Suh's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..plots import Plot, bars
from .claims import RUN_TIME, SIZES, added_traffic, checked_loss, extremes
from .experiments import INTEGRITY

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs

KEPT = "IPC, relative to no protection"
PERIODS = [10.0**power for power in range(3, 10)]


def plots(runs: Runs) -> Iterator[Plot]:
    for letter, cache in zip("abcd", RUN_TIME, strict=True):
        kept = {scheme: 1 / runs.time(cache, scheme) for scheme in INTEGRITY}
        yield bars(f"9{letter}", f"integrity, L2 of {cache}", KEPT, kept)
    added = {scheme: added_traffic(runs, scheme) for scheme in INTEGRITY}
    yield bars(10, "traffic, L2 of 1M", "Added traffic (%)", added)
    yield _periods(runs)
    pairs = {12: ("cbc", "otp"), 13: ("chtree-cbc", "lhash-otp")}
    for (number, schemes), title in zip(pairs.items(), ("encryption", "both"), strict=True):
        for letter, cache in zip("abc", SIZES, strict=True):
            kept = {scheme: 1 / runs.time(cache, scheme) for scheme in schemes}
            yield bars(f"{number}{letter}", f"{title}, L2 of {cache}", KEPT, kept)


def _periods(runs: Runs) -> Plot:
    curves = {}
    for workload in extremes(runs):
        losses = [checked_loss(runs, period)[workload] for period in PERIODS]
        curves[f"lhash, {workload}"] = [1 - loss / 100 for loss in losses]
        curves[f"chtree, {workload}"] = [1 / runs.time("256K", "chtree")[workload]] * len(PERIODS)
    table = pandas.DataFrame(curves, pandas.Index(PERIODS, name="Accesses between checks"))
    return Plot("figure-11", "Figure 11: check periods, from one check", KEPT, table, "curves")
