"""Each scheme's slowdown, and the fastest one that withstands every attack."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..._campaigns import attack, weaknesses
from ..._catalog import show
from ..._guarantees import THREATS, guarantee_of
from ..design import LINE_BYTES, MIB, SEEDS, Form
from ..runs import by_workload, values_of
from ..verdicts import geometric_growth
from .experiments import (
    CHECK_PERIOD,
    CHOOSE,
    HUGE,
    REPORT,
    SHIPPED,
    SMALL,
    SYSTEM,
    combinations,
    equal_cache,
    experiment_name,
    schemes,
)

if TYPE_CHECKING:
    from ..._types import Document
    from ..runs import Runs, Values

ATTACK_TRIALS = 1000
LOGGED_PAGE_BYTES = 4096


def compare_all(runs: Runs) -> Document:
    rows = [_row(name, scheme, runs) for name, scheme in schemes().items()]
    # Room in the last level is not an equal share of the chip, as under `choose --on-chip`.
    promising = [row for row in rows if row["promises_all_on_access"] and not row["llc_bytes"]]
    trials = 10 if runs.form is Form.MINIATURE else ATTACK_TRIALS
    chosen, rejected = None, []
    for row in sorted(promising, key=lambda row: row["slowdown"][CHOOSE]):
        if failures := attacks_that_succeed(schemes()[row["scheme"]], trials):
            rejected.append({"scheme": row["scheme"], "falls_to": failures})
        else:
            chosen = row["scheme"]
            break
    workloads = {half: runs.suite(half) for half in (CHOOSE, REPORT)}
    return {
        "shrink": runs.shrink,
        "workloads": workloads,
        "attack_trials": trials,
        "chosen": chosen,
        "rejected": rejected,
        "schemes": rows,
    }


def attacks_that_succeed(scheme: str, trials: int) -> list[str]:
    """Of the campaign and the six demonstrations. Late detection counts as success."""
    campaign = attack(scheme, trials=trials, seed=SEEDS[0])["schemes"][0]
    failed = [
        row["attack"]
        for row in campaign["attacks"]
        if row["attack"] != "isolation"
        and (row["verdict"] != "holds" or (row["detected_late"] and row["goal"] == "corrupt"))
    ]
    # With every setting given, each demonstration's own scheme becomes this one.
    shown = weaknesses(settings=campaign["settings"], seed=SEEDS[0])["weaknesses"]
    return failed + [row["weakness"] for row in shown if row["published"]["successes"]]


def _row(name: str, scheme: str, runs: Runs) -> Document:
    # Storage is given at full size.
    shown = show(scheme, system=SYSTEM, settings=equal_cache(scheme))
    facts = shown["scheme"]

    def slowdowns(period: float, pages: str = SMALL) -> Document:
        times = _times(runs, experiment_name(name, pages), name, period)
        groups = {half: times.loc[runs.suite(half)] for half in (CHOOSE, REPORT)} | {"all": times}
        means = {group: geometric_growth(values).value for group, values in groups.items()}
        return means | {"by_workload": by_workload(100 * (times - 1)).to_dict()}

    results = runs.results(experiment_name(name, SMALL), name).values()
    codes = dict.fromkeys(it["code"] for run in (shown, *results) for it in run["warnings"])
    is_deferred = facts["detects_at_check"]
    return {
        "scheme": name,
        "is_combination": name == SHIPPED or name in combinations(),
        "guarantee": guarantee_of(shown),
        "promises_all_on_access": {*facts["protects_against"]} == {*THREATS} and not is_deferred,
        "broken": [broken["weakness"] for broken in facts["broken"]],
        # Every scheme is given the log hash's settings.
        "warnings": [code for code in codes if code != "unused-setting"],
        "on_chip_bytes": facts["storage"]["on_chip_bytes"],
        "llc_bytes": runs.shrink * max(it["scheme"]["storage"]["llc_bytes"] for it in results),
        "dram_overhead": facts["storage"]["dram_overhead"],
        "slowdown": slowdowns(CHECK_PERIOD),
        "slowdown_without_checks": slowdowns(float("inf")) if is_deferred else None,
        "slowdown_in_huge_pages": slowdowns(CHECK_PERIOD, HUGE),
    }


def _times(runs: Runs, experiment: str, name: str, period: float) -> Values:
    """Relative to no protection. Periodic checks are computed from the one that ends the run."""
    times, baselines = {}, runs.results(experiment, "none")
    footprints = {it.program: (it.mib or 0) * MIB * it.copies for it in runs.workloads}
    for place, result in runs.results(experiment, name).items():
        check_ns, data = result["final_check_ns"], result["traffic"]["data"]
        checks = (data["reads"] + data["writes"]) * runs.shrink / period
        whole_ns = whole_check_ns(result, footprints[place[0]] / runs.shrink)
        spent = result["simulated_ns"] - check_ns + checks * whole_ns
        times[place] = spent / baselines[place]["simulated_ns"]
    return values_of(times)


def whole_check_ns(result: Document, footprint: float) -> float:
    """Of all the footprint that is not cached. A run's own check has only the pages it reached."""
    if not result["final_check_ns"]:
        return 0
    stats = result["scheme"]["stats"]
    unreached_lines = (footprint - stats["protected_pages"] * LOGGED_PAGE_BYTES) / LINE_BYTES
    return float(result["final_check_ns"] * (1 + max(unreached_lines, 0) / stats["lines_checked"]))
