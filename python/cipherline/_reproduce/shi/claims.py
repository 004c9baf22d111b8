"""Shi's claims."""

from __future__ import annotations

import math
from statistics import fmean
from typing import TYPE_CHECKING

import pandas

from ..paper import Claim, Trait
from ..verdicts import (
    Estimate,
    Figure,
    least,
    mean,
    ordering,
    ordering_or_tie,
    share,
    size,
    summarised,
)

if TYPE_CHECKING:
    from ..runs import Runs, Values

NAMES = {"256K": "256 KB", "1M": "1 MB"}
REFINEMENTS = {"two-level": "predict-two-level", "context": "predict-context"}


def hits(runs: Runs, experiment: str, scheme: str) -> Values:
    return runs.statistic(experiment, scheme, "number_hit_rate")


def lead(runs: Runs, cache: str, number_cache: str) -> Values:
    """Of prediction over a cache of numbers, in percent of IPC."""
    cached = runs.time(f"{cache}, {number_cache}", "ctr-cached")
    return 100 * (cached / runs.time(cache, "predict") - 1)


def oracle_loss(runs: Runs, experiment: str, scheme: str = "ctr") -> Values:
    return 100 * (1 - runs.time(experiment, "ctr-oracle") / runs.time(experiment, scheme))


def best_third(gains: Values) -> Estimate:
    """The paper names four and six of its fourteen programs."""
    return summarised(gains, lambda part: fmean(sorted(part)[-math.ceil(len(part) / 3) :]))


def rate(runs: Runs) -> list[Figure]:
    cached = hits(runs, "1M, 128KiB", "ctr-cached")
    return [
        share("prediction, 256 KB", 82, mean(hits(runs, "256K", "predict"))),
        share("prediction, 1 MB", 80, mean(hits(runs, "1M", "predict"))),
        share("number cache, 1 MB", 57, mean(cached)),
        ordering("prediction's lead", mean(hits(runs, "1M", "predict") - cached)),
    ]


def oracle(runs: Runs) -> list[Figure]:
    return [size("IPC lost", 18, mean(oracle_loss(runs, "256K")))]


def ipc(runs: Runs) -> list[Figure]:
    def leads(number_cache: str) -> pandas.DataFrame:
        return pandas.DataFrame({cache: lead(runs, cache, number_cache) for cache in NAMES})

    return [
        size("gain, 256 KB", 18, mean(runs.gain("256K", "predict", "ctr"))),
        size("gain, 1 MB", 11, mean(runs.gain("1M", "predict", "ctr"))),
        ordering_or_tie("least lead over 128 KB", least(leads("128KiB")), "%"),
        ordering("mean lead over 512 KB", mean(leads("512KiB")), "%"),
    ]


def two_level(runs: Runs) -> list[Figure]:
    return [
        share(NAMES[cache], paper, mean(hits(runs, cache, "predict-two-level")))
        for cache, paper in [("256K", 96), ("1M", 95)]
    ]


def context(runs: Runs) -> list[Figure]:
    figures = [
        share(f"hits, {NAMES[c]}", 99, mean(hits(runs, c, "predict-context"))) for c in NAMES
    ]
    for cache, paper in [("256K", 7), ("1M", 4)]:
        for name, scheme in REFINEMENTS.items():
            gain = best_third(runs.gain(cache, scheme, "predict"))
            figures.append(size(f"{name} gain, best third, {NAMES[cache]}", paper, gain))
    return figures


def hit_kinds(runs: Runs) -> dict[str, Values]:
    """With prediction beside a cache of 32 KB, in percent of the reads."""
    kinds = ("prediction_only", "both", "cache_only", "neither")
    counts = {
        kind: runs.of("beside a cache", "predict", f"scheme.stats.hits.{kind}") for kind in kinds
    }
    reads = pandas.DataFrame(counts).sum(axis=1)
    return {kind.replace("_", " "): 100 * counts[kind] / reads for kind in kinds[:3]}


def predictions(runs: Runs, cache: str) -> Values:
    """For each 1,000 instructions."""
    return (
        1000
        * runs.of(cache, "predict", "traffic.data.reads")
        / runs.of(cache, "predict", "instructions")
    )


def breakdown(runs: Runs) -> list[Figure]:
    kinds = hit_kinds(runs)
    return [
        ordering(
            "prediction only, less cache only", mean(kinds["prediction only"] - kinds["cache only"])
        )
    ]


def fewer(runs: Runs) -> list[Figure]:
    fall = predictions(runs, "256K") - predictions(runs, "1M")
    return [ordering("256 KB less 1 MB", mean(fall), "in 1,000 instructions")]


def history(runs: Runs) -> list[Figure]:
    added = hits(runs, "an old root", "predict") - hits(runs, "256K", "predict")
    return [share("hits added", 0, mean(added), "points")]


CLAIMS = [
    Claim("shi-rate", "sequence numbers predicted, and cached", rate),
    Claim("shi-oracle", "with no help, against the oracle", oracle),
    Claim("shi-ipc", "IPC gained by prediction", ipc),
    Claim("shi-two-level", "hits of two-level prediction", two_level),
    Claim("shi-context", "hits of context prediction, and both refinements' gains", context),
    Claim(
        "shi-breakdown", "prediction finds what a cache of 32 KB misses", breakdown, is_added=True
    ),
    Claim("shi-predictions", "a larger cache needs fewer predictions", fewer, is_added=True),
    Claim("shi-history", "remembering an old root gains next to nothing", history, is_added=True),
]

TRAITS = [
    Trait("reads per 1,000 instructions", "high for SPEC2000", lambda runs: runs.reads("256K")),
    Trait("bus use, %", "not given", lambda runs: runs.utilisation("256K")),
]
TRAIT_RUNS = {"256K": ["none"]}
