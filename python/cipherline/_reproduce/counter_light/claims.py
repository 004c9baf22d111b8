"""Counter-light's claims. `xts` is its counterless encryption."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from ..._choices import choices
from ..._jobs.executor import outcome_of
from ..design import Form
from ..paper import Claim, Trait
from ..runs import values_of
from ..verdicts import (
    Figure,
    exact,
    least,
    mean,
    most,
    ordering,
    over_seeds,
    share,
    size,
    size_under,
)
from .experiments import THRESHOLDS

if TYPE_CHECKING:
    from ..runs import Runs, Values

LIGHT = "counter-light"
KEYS = {"AES-128": "main", "AES-256": "AES-256"}
MODES: dict[str, dict[str, object]] = {
    "counter mode": {"counter_light.switching": False},
    "counterless": {"counter_light.faulty_ranks": "0+1"},
}
FAULT_TRIALS = 1000


def gain(runs: Runs, experiment: str = "main") -> Values:
    return runs.gain(experiment, LIGHT, "xts")


def latency_saved(runs: Runs, experiment: str) -> Values:
    before, after = (runs.of(experiment, s, "miss_latency_ns.mean") for s in ("xts", LIGHT))
    return before - after


def counterless_writes(runs: Runs, experiment: str) -> Values:
    return runs.statistic(experiment, LIGHT, "counterless_write_share")


def starved_loss(runs: Runs, experiment: str, baseline: str = "starved") -> Values:
    """Performance lost against counterless encryption, in percent."""
    return 100 * (1 - runs.time(baseline, "xts") / runs.time(experiment, LIGHT))


def energy_saved(runs: Runs, experiment: str = "main") -> Values:
    before, after = (
        runs.of(experiment, scheme, lambda r: r["dram"]["energy_nj"] / r["instructions"])
        for scheme in ("xts", LIGHT)
    )
    return 100 * (1 - after / before)


def chase(runs: Runs) -> list[Figure]:
    ns = {name: runs.of("chase", name, "miss_latency_ns.mean") for name in ("none", "xts", LIGHT)}
    return [
        exact("counterless", 10, mean(ns["xts"] - ns["none"]), 1, "ns"),
        exact("Counter-light", 0.75, mean(ns[LIGHT] - ns["none"]), 2, "ns"),
    ]


def counterless(runs: Runs) -> list[Figure]:
    papers = zip(KEYS.items(), (9, 13), strict=True)
    return [size(keys, paper, mean(runs.loss(name, "xts"))) for (keys, name), paper in papers]


def performance(runs: Runs) -> list[Figure]:
    return [
        size("lost", 2, mean(runs.loss("main", LIGHT))),
        size("gain, AES-128", 8.6, mean(gain(runs))),
        size("gain, AES-256", 13.0, mean(gain(runs, "AES-256"))),
    ]


def latency(runs: Runs) -> list[Figure]:
    papers = zip(KEYS.items(), (7.2, 11.2), strict=True)
    return [size(keys, paper, mean(latency_saved(runs, n)), "ns") for (keys, n), paper in papers]


def late(runs: Runs) -> list[Figure]:
    return [
        share("late", 22, mean(runs.statistic("arrivals", "rmcc", "late_counter_share"))),
        size("lost to that fetch", 7, mean(runs.loss("fetch only", "rmcc"))),
    ]


def bandwidth(runs: Runs) -> list[Figure]:
    before, after = runs.utilisation("main"), runs.utilisation("main", LIGHT)
    return [
        share("no protection", 22, mean(before)),
        share("Counter-light", 36, mean(after)),
        ordering("rise", mean(after - before)),
    ]


def starved(runs: Runs) -> list[Figure]:
    return [
        size_under("worst", 1.4, most(starved_loss(runs, "starved"))),
        size("without switching", 20, mean(starved_loss(runs, "no switching"))),
    ]


def threshold(runs: Runs) -> list[Figure]:
    ours = {limit: counterless_writes(runs, name) for limit, name in THRESHOLDS.items()}
    papers = zip(ours, (100, 91, 70), strict=True)
    return [
        *(share(f"at {limit}", paper, mean(ours[limit])) for limit, paper in papers),
        *(
            ordering(f"{low} less {high}", mean(ours[low] - ours[high]))
            for low, high in itertools.pairwise(ours)
        ),
        share("at 25.6 GB/s", 3, mean(counterless_writes(runs, "main"))),
    ]


def energy(runs: Runs) -> list[Figure]:
    return [size("saved", 5.1, mean(energy_saved(runs)))]


def regular(runs: Runs) -> list[Figure]:
    light, xts = runs.loss("regular", LIGHT), runs.loss("regular", "xts")
    return [
        size("Counter-light", 0.5, mean(light)),
        size("counterless", 3.4, mean(xts)),
        ordering("Counter-light's lead", mean(xts - light)),
    ]


def chipkill(runs: Runs) -> list[Figure]:
    def corrected(settings: dict[str, object], seed: int) -> float:
        trials = 20 if runs.form is Form.MINIATURE else FAULT_TRIALS
        job = choices(LIGHT, settings=settings).campaign(seed).start_faults(str(trials))
        rows = {(row["site"], row["fault"]): row for row in outcome_of(job, None)["faults"]}
        return float(100 * rows["data", "chip"]["corrected"]["share"])

    return [
        exact(mode, 100, over_seeds(corrected(settings, seed) for seed in runs.seeds), 6)
        for mode, settings in MODES.items()
    ]


def entropy_tests(runs: Runs) -> dict[str, Values]:
    """For each irregular workload, the percent of lines on the right side of the limit."""
    tests = {}
    for workload, seed in itertools.product(runs.workloads, runs.seeds):
        if workload.suite == "main":
            argument = workload.argument(runs.shrink, runs.design.pace(runs.form), runs.traces)
            job = choices(LIGHT).campaign(seed).start_entropy_test(argument, seed)
            tests[workload.program, seed] = outcome_of(job, None)
    return {
        key: values_of({place: 100 * test[key]["share"] for place, test in tests.items()})
        for key in ("wrong_is_high", "right_is_low")
    }


def write_misses(runs: Runs) -> Values:
    """Only writes use its counter cache."""
    return 100 - runs.statistic("main", LIGHT, "counter_hit_rate")


def entropy(runs: Runs) -> list[Figure]:
    tests = entropy_tests(runs)
    return [
        share("wrong, at least 5.5, worst", 99.9, least(tests["wrong_is_high"])),
        share("right, under 5.5, worst", 100, least(tests["right_is_low"])),
    ]


CLAIMS = [
    Claim("cl-chase", "latency added to an unloaded miss", chase),
    Claim("cl-counterless", "performance lost to counterless encryption", counterless),
    Claim("cl-performance", "against no protection, and against counterless", performance),
    Claim("cl-latency", "latency saved on a miss", latency),
    Claim("cl-late", "under RMCC, counters that arrive after their data", late),
    Claim("cl-bandwidth", "bandwidth in use", bandwidth),
    Claim("cl-starved", "lost against counterless at 6.4 GB/s", starved),
    Claim("cl-threshold", "counterless write-backs by threshold, at 6.4 GB/s", threshold),
    Claim("cl-energy", "DRAM energy per instruction, against counterless", energy),
    Claim("cl-regular", "performance lost by regular workloads", regular),
    Claim("cl-chipkill", "single-chip errors corrected", chipkill),
    Claim("cl-entropy", "entropy of wrongly and rightly decrypted lines", entropy),
]

TRAITS = [
    Trait("reads per 1,000 instructions", "not given", lambda runs: runs.reads("main")),
    Trait("bandwidth in use, %", "22", lambda runs: runs.utilisation("main")),
    Trait("the same at 6.4 GB/s, %", "73", lambda runs: runs.utilisation("starved")),
    Trait("writes that miss the counter cache, %", "at least 98", write_misses),
]
TRAIT_RUNS = {"main": [LIGHT], "starved": ["none"]}
