"""The tables that only some comparisons have: of a mix, of a server's requests, and of tiers."""

from __future__ import annotations

from .._choices import BASELINE
from .._rows import TIERS, size
from .._statistics import core_ratios
from .._summaries import figure
from .printing import print_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._types import Document


def print_breakdowns(results: list[Document]) -> None:
    """Of one workload, whose first result is that of `none`."""
    for columns in (_members, _requests, _tiers):
        rows = [columns(result, results[0]) for result in results]
        if all(rows):
            names = [result["scheme"]["name"] for result in results]
            cells = ([name, *row.values()] for name, row in zip(names, rows, strict=True))
            print_table(cells, ["scheme", *rows[0]], range(1, len(rows[0]) + 1))
            print()


def _members(result: Document, unprotected: Document) -> dict[str, str]:
    members, ratios = result["workload"]["members"], core_ratios(result, unprotected)
    if not ratios or (len(members) == 1 and result["settings"]["run.copies"] == 1):
        return {}
    columns = {}
    for at, member in enumerate(members if len(members) > 1 else []):
        worst = max((ratio - 1 for of, ratio in ratios if of == at), default=None)
        columns[f"{at + 1}: {member['name']}"] = figure(worst, "{:+.1%}")
    return columns | {
        f"worst core, against {BASELINE}": f"{result['worst_core_normalized_time'] - 1:+.1%}",
        "weighted speed-up": f"{result['weighted_speedup']:.3f}",
    }


def _requests(result: Document, _: Document) -> dict[str, str]:
    if not (latency := result.get("request_latency_ns")):
        return {}
    titles = {
        "mean": "request ns",
        "p50": "p50",
        "p99": "p99",
        "p999": "p99.9",
        "count": "requests",
    }
    return {title: figure(latency[key], "{:,.0f}") for key, title in titles.items()}


def _tiers(result: Document, _: Document) -> dict[str, str]:
    columns = {}
    for key, tier in (result.get("tiers") or {}).items():
        columns[f"{TIERS[key]} GB/s"] = figure(tier["dram"]["bandwidth_gb_per_s"], "{:.1f}")
        columns[f"{TIERS[key]} miss ns"] = figure(tier["mean_miss_latency_ns"], "{:.1f}")
    return columns and columns | {"capacity lost": size(result["scheme"]["storage"]["dram_bytes"])}
