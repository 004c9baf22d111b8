"""Shi's figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..plots import Plot, bars
from .claims import NAMES, REFINEMENTS, hit_kinds, hits, predictions
from .experiments import NUMBER_CACHES

if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..runs import Runs

HITS, KEPT = "Hits (%)", "IPC, relative to the oracle"


def plots(runs: Runs) -> Iterator[Plot]:
    yield bars(9, "prediction beside a cache of 32 KB", HITS, hit_kinds(runs), stack=True)
    counts = {name: predictions(runs, cache) for cache, name in NAMES.items()}
    yield bars(14, "predictions, by L2", "In 1,000 instructions", counts)
    for offset, (cache, name) in enumerate(NAMES.items()):
        caches = {f"{size} cache": (f"{cache}, {size}", "ctr-cached") for size in NUMBER_CACHES}
        caches["prediction"] = cache, "predict"
        predictors = {scheme: (cache, scheme) for scheme in ("predict", *REFINEMENTS.values())}
        oracle = runs.time(cache, "ctr-oracle")
        for numbers, title, series in [
            ((7, 10), "caches and prediction", caches),
            ((12, 15), "predictors", predictors),
        ]:
            rates = {label: hits(runs, *run) for label, run in series.items()}
            yield bars(numbers[0] + offset, f"{title}, {name} L2", HITS, rates)
            kept = {label: oracle / runs.time(*run) for label, run in series.items()}
            yield bars(numbers[1] + offset, f"{title}, {name} L2", KEPT, kept)
