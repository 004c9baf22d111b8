"""Morphable Counters beside its baselines."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..plots import Plot, bars
from .experiments import SCHEMES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs


def plots(runs: Runs) -> Iterator[Plot]:
    kept = {scheme: runs.time("main", "sc64") / runs.time("main", scheme) for scheme in SCHEMES}
    plot = bars(0, "", "Relative to split counters", kept)
    yield replace(plot, name="performance", title="Performance")
