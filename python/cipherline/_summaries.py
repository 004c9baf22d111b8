"""A result or a scheme as a few tables, for the terminal and for notebooks."""

from __future__ import annotations

from ._course import course_of, state_of
from ._guarantees import details, threats
from ._machine import channels_of, machine_of
from ._notebook import Table
from ._rows import TIERS, size

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._types import Document


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)


def provenance(document: Document) -> str:
    """The format that was read, whether caches were applied, and what the records lack."""
    members = []
    for member in document["workload"]["members"]:
        caches = "caches applied" if member["caches_applied"] else "no caches applied"
        lacks = [f"no {what}" for what in member["lacks"]]
        members.append(", ".join([member["format"], caches, *lacks]))
    return "; ".join(dict.fromkeys(members))


def tables_of_run(result: Document) -> Iterator[Table]:
    settings, dram = result["settings"], result["dram"]
    assumed = ", from assumed currents" * dram["has_assumed_currents"]
    yield Table(
        [
            ("workload", f"{result['workload']['name']} ({provenance(result)})"),
            ("machine", f"{machine_of(result)}, {settings['run.mode']} mode"),
            ("scheme", f"{result['scheme']['name']}, {settings['engine.release']} release"),
            ("protects against", threats(result)),
            ("state", state_of([result])),
            ("course", course_of(result)),
            ("instructions", f"{result['instructions']:,}"),
            ("IPC", figure(result["ipc"], "{:.4f}")),
            ("simulated time", figure(result["simulated_ns"], "{:,.0f} ns")),
            ("limited by", result["limited_by"] or "-"),
            ("miss latency", _latencies(result["miss_latency_ns"], "misses")),
            *_breakdowns(result),
            ("memory", channels_of(dram)),
            ("DRAM bandwidth", figure(dram["bandwidth_gb_per_s"], "{:.2f} GB/s")),
            ("row hits", figure(dram["row_hit_rate"], "{:.1%}")),
            ("DRAM energy", figure(dram["energy_nj"], "{:,.0f} nJ" + assumed)),
        ]
    )
    rows = [
        (kind, f"{moved['reads']:,}", f"{moved['writes']:,}", size(moved["bytes"]))
        for kind, moved in result["traffic"].items()
    ]
    yield Table(rows, ("traffic", "reads", "writes", "bytes"), range(1, 4))
    if stats := result["scheme"]["stats"]:
        yield Table((name, _rounded(value)) for name, value in stats.items())


def _breakdowns(result: Document) -> Iterator[tuple[str, str]]:
    if requests := result["request_latency_ns"]:
        yield "request latency", _latencies(requests, "requests")
    if branches := result["branches"]:
        yield "mispredictions", figure(branches["mpki"], "{:.2f} in 1,000 instructions")
    for key, tier in (result["tiers"] or {}).items():
        bandwidth = figure(tier["dram"]["bandwidth_gb_per_s"], "{:.2f} GB/s")
        latency = figure(tier["mean_miss_latency_ns"], "{:.1f} ns")
        yield f"{TIERS[key]} tier", f"{tier['scheme']['name']}, {bandwidth}, mean miss {latency}"


def _latencies(latency: Document, of: str) -> str:
    figures = [f"{key} {figure(ns, '{:.1f} ns')}" for key, ns in latency.items() if key != "count"]
    return f"{', '.join(figures)}, of {latency['count']:,} {of}" if latency["count"] else "-"


def _rounded(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_rounded, value))
    if isinstance(value, dict):
        return ", ".join(f"{name} {_rounded(part)}" for name, part in value.items())
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)


def tables_of_scheme(document: Document) -> Iterator[Table]:
    yield _needs(document)
    if tree := document["scheme"]["tree"]:

        def place(number: int) -> str:
            is_root = number == len(tree) - 1
            return "chip" if tree[number]["on_chip"] else "trusted memory" if is_root else "DRAM"

        rows = [
            (number, f"{level['nodes']:,}", level["arity"], place(number))
            for number, level in enumerate(tree)
        ]
        yield Table(rows, ("tree level", "nodes", "arity", "kept in"), range(3))


def _needs(document: Document) -> Table:
    storage, cipher = document["scheme"]["storage"], document["cipher"]
    in_dram = f"{storage['dram_overhead']:.2%} of the data: {_parts(storage['dram_parts'])}"
    demand = (
        f"{cipher['aes_blocks_per_s_at_peak'] / 1e9:.2f} G blocks/s at"
        f" {cipher['peak_gb_per_s']:.1f} GB/s of data, which keeps"
        f" {cipher['aes_units_needed']} of {cipher['aes_units']} units busy"
    )
    return Table(
        [
            ("scheme", f"{document['scheme']['name']} on {document['system']}"),
            *details(document["scheme"]),
            ("memory", channels_of(document["dram"])),
            ("in DRAM", in_dram),
            ("in ECC bits", f"{storage['ecc_bits_per_line']} bits of each line"),
            ("on chip", _parts(storage["on_chip_parts"])),
            (
                "in the last level",
                "nothing" if storage["llc_bytes"] == 0 else "as much as a run shows",
            ),
            ("in trusted memory", _parts(storage["trusted_parts"])),
            ("AES latency", f"{cipher['aes_latency_ns']:g} ns"),
            ("AES demand", demand),
        ]
    )


def _parts(sizes: dict[str, int]) -> str:
    return ", ".join(f"{name} {size(count)}" for name, count in sizes.items()) or "nothing"
