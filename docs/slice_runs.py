"""The runs behind the README's figure and freshness.md: a search, and its winner beside others."""

import sys
from collections.abc import Iterable
from pathlib import Path

from generated import replace

import cipherline
from cipherline._guarantees import chip_bytes
from cipherline._study.findings import read_findings
from cipherline._study.summary import estimate, grouped
from cipherline._types import Document

SYSTEM, COPIES, BUDGET = "server-slice", 4, "128KiB"
CHOSEN_ON, REPORTED_ON = ["kv", "bfs"], ["events", "chase", "stream"]
CHOSEN = "chosen"
# Each with what it extends and changes.
VARIANTS = {
    "morphable-128KiB": ("morphable", 'metadata_cache.size = "128KiB"'),
    "chosen-llc": (f"{CHOSEN}.toml", "metadata_cache.in_llc = true"),
    "chosen-poisonivy": (f"{CHOSEN}.toml", 'engine.release = "poisonivy"'),
    "toleo-free-versions": (
        "toleo",
        "[toleo]\nlink_latency = 0\ndevice_latency = 0\ngb_per_s = 1e5",
    ),
}


def search(folder: Path) -> Document:
    """The fastest design that stops replay and repeats."""
    answer = cipherline.choose(
        CHOSEN_ON,
        "replay,repeats",
        on_chip=BUDGET,
        out=folder / "choice",
        system=SYSTEM,
        copies=COPIES,
        progress=True,
    )
    winner: Document = answer["front"][0]
    return winner


def slowest_first(
    groups: dict[str, tuple[str, list[str]]], rows: dict[str, Document]
) -> dict[str, list[str]]:
    """Each of the `groups` has a colour and names."""
    return {
        heading: sorted(names, key=lambda name: -rows[name]["mean"])
        for heading, (_, names) in groups.items()
    }


def measured(folder: Path, winner: Document, wanted: Iterable[str]) -> dict[str, Document]:
    chosen = Path(winner["scheme_file"]).read_text()
    files = {name: f'extends = "{base}"\n{changes}\n' for name, (base, changes) in VARIANTS.items()}
    for name, text in (files | {CHOSEN: chosen}).items():
        replace(folder / f"{name}.toml", text.encode())
    names = dict.fromkeys([*wanted, *VARIANTS])
    schemes = [folder / f"{name}.toml" if name in {CHOSEN, *files} else name for name in names]
    study = {
        "workloads": REPORTED_ON,
        "schemes": schemes,
        "system": SYSTEM,
        "settings": {"run.copies": COPIES},
    }
    cipherline.sweep(study, folder / "study", progress=True)
    by_scheme = grouped(read_findings(folder / "study/study.json").outcomes, lambda it: it.scheme)
    rows = {}
    for name in names:
        mean, results = (
            estimate(by_scheme[name]),
            [it.result for it in by_scheme[name] if it.result],
        )
        if mean is None:
            sys.exit(f"a run of {name} failed")
        rows[name] = {
            "mean": 100 * (mean.value - 1),
            "error": 100 * (mean.ci95 or 0),
            "each": [100 * (result["normalized_time"] - 1) for result in results],
            "claims": max(
                (it["scheme"] for it in results), key=lambda it: chip_bytes(it["storage"])
            ),
            "limits": sorted({result["limited_by"] for result in results}),
        }
    return rows
