"""The verdict on a results folder."""

from __future__ import annotations

import math
import random
import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from .._native import VERSION, InputError
from .._plugins.registry import Registry, several
from .._progress import Chore
from .._rows import some_of
from .._study.identity import origin_of, short
from .._study.site import Site
from .files import faults_in_files
from .held import Held, unlike_figures
from .rerun import Rerun
from .traces import Traces

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .._types import Document, Name, Plugins, Quantity

FORMAT_VERSION = 1
MOST_FIGURES_NAMED = 3


def verified(
    folder: Name,
    places: Name | Iterable[Name] | None,
    sample: tuple[Quantity | None, Quantity],
    plugins: Plugins,
    jobs: Quantity | None,
    progress: bool,
) -> Document:
    held, site = Held(folder), Site(jobs)
    if not (runs := held.runs()):
        raise InputError(f"{held.path}: no run has finished, so there is nothing to verify")
    picked, files = _picked([*runs], *sample), faults_in_files(held)
    unlike: dict[str, Document] = {}
    with tempfile.TemporaryDirectory() as scratch:
        traces = Traces([*several(places)], held.path, Path(scratch, "traces"))
        rerun = Rerun(held.path, traces, Registry.named(plugins))
        needed = {it["digest"]: it for label in picked for it in runs[label].get("plugins", [])}
        changed = [it["name"] for d, it in needed.items() if rerun.plugin_for(it).digest != d]
        with Chore("checking the traces and the settings", progress):
            workloads = {label: traces.workload_of(result) for label, result in runs.items()}
            for label in picked:
                try:
                    if workload := workloads[label]:
                        rerun.order(label, runs[label], workload)
                except InputError as error:
                    unlike[label] = {"message": f"it cannot be made again: {error}"}
        records = rerun.records(Path(scratch, "runs"), site, progress)
    for label, record in records.items():
        if "error" in record:
            unlike[label] = {"message": f"it now fails: {record['error']}"}
        elif figures := [*unlike_figures(runs[label], record["result"])]:
            unlike[label] = _difference(figures)
    differences = [
        *({"kind": "trace", "name": name, "message": it} for name, it in traces.faults.items()),
        *({"kind": "run", "name": label, **it} for label, it in unlike.items()),
        *({"kind": "file", "name": name, "message": it} for name, it in files.items()),
    ]
    return {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "agrees": not differences,
        "runs": len(runs),
        "made_again": [*records],
        "sample": None if sample[0] is None else {"runs": len(picked), "seed": sample[1]},
        "differences": differences,
        "notes": [*_notes(held, [*runs.values()], rerun.build["digest"], changed)],
    }


def _picked(labels: list[str], sample: Quantity | None, seed: Quantity) -> list[str]:
    if sample is None:
        return labels
    found = re.fullmatch(r"(\d{1,9})|(\d{1,3}(?:\.\d{1,9})?) ?%", str(sample).strip(), re.ASCII)
    count = found and int(found[1] or math.ceil(float(found[2]) * len(labels) / 100))
    if not count:
        raise InputError(f"sample: expected a number of runs, or a share as in 10%, got {sample}")
    drawn = {*random.Random(str(seed)).sample(labels, min(count, len(labels)))}
    return [label for label in labels if label in drawn]


def _difference(figures: list[tuple[str, object, object]]) -> Document:
    named = [f"{key} is {old} and comes out as {new}" for key, old, new in figures]
    return {
        "message": some_of(named, MOST_FIGURES_NAMED, "; "),
        "figures": [{"key": key, "stored": old, "measured": new} for key, old, new in figures],
    }


def _notes(held: Held, results: list[Document], build: str, changed: list[str]) -> Iterator[str]:
    ours = f"Cipherline {VERSION}, build {short(build)}"
    if (theirs := origin_of(results)["builds"]) != [ours]:
        yield f"it was measured by {' and '.join(theirs)}, and this is {ours}"
    for name in changed:
        yield f"the plug-in {name} is not the one that it was measured with"
    if lacking := sum(not outcome.result for outcome in held.outcomes):
        yield f"{lacking:,} of its {len(held.outcomes):,} rows have no result to check"
    members = (it for r in results if "inputs" not in r for it in r["workload"]["members"])
    if any(member["format"] != "built-in" for member in members):
        yield "it was stored without digests, so its traces are known by name alone"
