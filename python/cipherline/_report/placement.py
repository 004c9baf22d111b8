"""How far the ranking of the schemes depends on where pages lie."""

from __future__ import annotations

import itertools
from dataclasses import replace
from statistics import geometric_mean
from typing import TYPE_CHECKING

from .._machine import placement_of, written
from .._study.summary import MEAN, Estimate
from .._variants import PLACEMENTS, time_ratio
from .canvas import Chart
from .costs import traffic_parts
from .slowdown import MOST_BARS, against, draw_bars, draw_table, slowdown_columns, slowdown_label

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .canvas import Column
    from .slowdown import Group
    from .view import View

MOST_NAMED = 6
# Two times that differ by less, or by less than their intervals, are a tie.
TIE = 0.005


def placement(view: View) -> Iterator[Chart]:
    if not (groups := _groups(view)):
        return
    workload = view.workloads[0] if len(view.workloads) == 1 else MEAN
    ranked = {
        heading: dict(sorted(group.items(), key=lambda it: it[1].value if it[1] else float("inf")))
        for heading, group in groups.items()
    }
    rows = [
        {"workload": workload, "scheme": scheme, "placement": heading, "rank": found and rank}
        | slowdown_columns(view, found)
        for heading, group in ranked.items()
        for rank, (scheme, found) in enumerate(group.items(), 1)
    ]

    def draw(column: Column) -> None:
        if len(rows) <= MOST_BARS:
            draw_bars(column, view, ranked)
        else:
            draw_table(column, view, groups, slowdown_label(view))

    caption = f"Each placement is against {against(view)} with the same placement."
    caption += " The fastest scheme comes first." * (len(rows) <= MOST_BARS)
    caption += f" The {MEAN} over the workloads." * (workload == MEAN)
    caption += f" {_reversals(view, groups)}"
    yield Chart("placement", "Ranking by page placement", caption, rows, draw)


def placement_note(view: View) -> str:
    """What the page says of placement, whether or not several were run."""
    if groups := _groups(view):
        return f"{'; '.join(groups)}. {_reversals(view, groups)}"
    results = (outcome.result for outcome in view.findings.outcomes if outcome.result)
    words = "; ".join(dict.fromkeys(placement_of(result["settings"]) for result in results)) + "."
    traffic = {scheme: view.mean(traffic_parts, scheme, None) for scheme in view.protected}
    shares = {s: parts["tree"] / sum(parts.values()) for s, parts in traffic.items() if parts}
    exposed = [s for s in sorted(shares, key=lambda s: -shares[s]) if shares[s] >= 0.005]
    if exposed:
        listed = ", ".join(f"{shares[s]:.0%} for {s}" for s in exposed[:MOST_NAMED])
        words += (
            " Placement decides how many tree nodes pages share, so the ranking is least certain"
            f" where nodes make much of the traffic: {listed}."
        )
    if view.findings.keys:
        return f"{words} To measure its effect, put paging.huge_share = [0, 1] under [vary]."
    return f"{words} To measure its effect, run the same compare with --vary-placement."


def _groups(view: View) -> dict[str, Group]:
    """The schemes under each placement, if there are several."""
    keys = [key for key, values in view.values.items() if key.startswith("paging.") and values[1:]]
    groups: dict[str, Group] = {}
    for values in itertools.product(*(view.values[key] for key in keys)):
        at = dict(zip(keys, values, strict=True))
        if result := view.any_result(view.baseline, at):
            settings = result["settings"]
            heading = placement_of(settings)
            if "paging.run_length" in keys and settings["paging.placement"] == "linux":
                heading += f", {written(settings['paging.run_length'])} to a run"
            found = {scheme: view.estimate(scheme, None, at) for scheme in view.rivals}
            groups[heading] = {s: it and replace(it, chained=None) for s, it in found.items()}
    for variant, changes in PLACEMENTS.items():
        if any((group := {s: _variant(view, s, variant) for s in view.rivals}).values()):
            groups[placement_of(changes)] = group
    groups = {heading: group for heading, group in groups.items() if any(group.values())}
    return groups if len(groups) > 1 else {}


def _variant(view: View, scheme: str, variant: str) -> Estimate | None:
    pairs = zip(view.select(scheme, None), view.select(view.baseline, None), strict=False)
    ratios = [
        time_ratio(own.result, other.result, variant)
        for own, other in pairs
        if own.result and other.result and own.normalized_time
    ]
    known = [ratio for ratio in ratios if ratio]
    return Estimate(geometric_mean(known), None, 1, None) if known and all(ratios) else None


def _reversals(view: View, groups: dict[str, Group]) -> str:
    """The baseline takes part, since a scheme may pass it."""
    level = Estimate(1, None, 1, None)
    rankings = [{**group, view.baseline: level} for group in groups.values()]

    def ever_beats(scheme: str, other: str) -> bool:
        pairs = ((ranking[scheme], ranking[other]) for ranking in rankings)
        return any(
            b.value - a.value > max(TIE, (a.ci95 or 0) + (b.ci95 or 0)) for a, b in pairs if a and b
        )

    pairs = itertools.combinations(rankings[0], 2)
    swaps = [f"{a} and {b}" for a, b in pairs if ever_beats(a, b) and ever_beats(b, a)]
    if not swaps:
        return "No two schemes change places, ties apart."
    more = len(swaps) - MOST_NAMED
    listed = "; ".join(swaps[:MOST_NAMED]) + f"; and {more} more pairs" * (more > 0)
    return f"These change places: {listed}."
