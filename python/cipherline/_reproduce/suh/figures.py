"""Suh's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas

from ..plots import Plot, bars
from .claims import RUN_TIME, SIZES, added_traffic, checked_loss
from .experiments import INTEGRITY, PERIODS

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs

KEPT = "IPC, relative to no protection"


def plots(runs: Runs) -> Iterator[Plot]:
    yield bars(8, "no protection", "IPC", {cache: runs.of(cache, "none", "ipc") for cache in SIZES})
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
    for suite, periods in PERIODS.items():
        kept = {period: 1 - checked_loss(runs, suite, period).mean() / 100 for period in periods}
        curves[f"lhash, {suite}"] = kept
        curves[f"chtree, {suite}"] = dict.fromkeys(periods, 1 / runs.time(suite, "chtree").mean())
    table = pandas.DataFrame(curves).sort_index().rename_axis("Accesses between checks")
    return Plot("figure-11", "Figure 11: check periods, by footprint", KEPT, table, "curves")
