"""Results as flat rows, and the few figures that tables and plots derive from them."""

from __future__ import annotations

import json

from ._choices import flatten
from ._statistics import time_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Document

PRIVATE = ("host.paths", "host.command")
RATIOS = ("normalized_time", "baseline", "time_over_baseline", "weighted_speedup", "worst_core")
TIERS = {"local": "local", "cxl": "CXL"}
DRAM_PARTS = ("refresh", "queue", "bank", "transfer")
PATH_PARTS = {
    "dram": "DRAM",
    "metadata": "metadata wait",
    "cipher": "cipher",
    "queueing": "queueing",
}


def row_of(result: Document) -> Document:
    """A result under dotted keys, led by its names and the figures that are asked for most."""
    row = {"workload": result["workload"]["name"], "scheme": result["scheme"]["name"]}
    time = result.get(time_key(result))
    row["slowdown"] = None if time is None else time - 1
    row |= {"normalized_time": result.get("normalized_time"), "ipc": result["ipc"]}
    row["mpki"] = mpki_of(result)
    row |= {key: value for key, value in result.items() if key.startswith(RATIOS)}
    row.update(flatten(result))
    row["scheme.protects_against"] = " ".join(result["scheme"]["protects_against"])
    row["scheme.trusts"] = " ".join(result["scheme"]["trusts"])
    row["warnings"] = " ".join(warning["code"] for warning in result["warnings"])
    return {key: value for key, value in row.items() if key not in PRIVATE}


def mpki_of(result: Document) -> float | None:
    """Demand misses of the last level in 1,000 instructions. A filtered trace lists only those."""
    if not (result["instructions"] and any(core["instructions"] for core in result["cores"])):
        return None
    llc, reads = (result["caches"] or {}).get("llc"), sum(it["reads"] for it in result["cores"])
    misses = llc["misses"] if llc and llc["accesses"] else reads
    return float(1000 * misses / result["instructions"])


def shareable(row: Document) -> Document:
    """For a file, which should say nothing of the machine that made it. Lists become text."""
    kept = ((key, value) for key, value in row.items() if not key.startswith("host."))
    return {key: json.dumps(value) if isinstance(value, list) else value for key, value in kept}


def traffic_shares(result: Document) -> dict[str, float | None]:
    """Bytes of each kind for every byte of data. Page tables are data to a scheme."""
    moved = {kind: traffic["bytes"] for kind, traffic in result["traffic"].items()}
    data = moved["data"] = moved["data"] + moved.pop("page_table", 0)
    return {kind: count / data if data else None for kind, count in moved.items()}


def bytes_per_data_byte(result: Document) -> float:
    return sum(share or 0 for share in traffic_shares(result).values())


def storage_cells(schemes: list[Document]) -> list[dict[str, str]]:
    """All of each scheme's storage, by heading. Rarer kinds show only if any scheme has them."""
    stores = [scheme["storage"] for scheme in schemes]
    rare = {"in LLC": "llc_bytes", "trusted": "trusted_bytes"}
    rare = {heading: key for heading, key in rare.items() if any(it[key] != 0 for it in stores)}
    return [
        {
            "in DRAM": f"{it['dram_overhead']:.1%}",
            "ECC bits": str(it["ecc_bits_per_line"]),
            "on chip": size(it["on_chip_bytes"]),
            **{name: "?" if it[key] is None else size(it[key]) for name, key in rare.items()},
        }
        for it in stores
    ]


def size(count: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024:
            return f"{count:.4g} {unit}"
        count /= 1024
    return f"{count:.4g} TiB"


def some_of(names: Iterable[str], most: int, joint: str = ", ") -> str:
    listed = [*names]
    more = len(listed) - most
    return joint.join(listed[:most]) + f" and {more:,} more" * (more > 0)
