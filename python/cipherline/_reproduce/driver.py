"""From the chosen parts to the scorecard: trace, run, judge, diagnose and draw."""

from __future__ import annotations

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._native import VERSION
from .._output import Sources
from .._output.folder import Folder
from .._output.kinds import REPRODUCTION
from .._study.site import Site
from . import counter_light, morphable, pcpt, rmcc, shi, suh
from .comparison import experiments as comparison_experiments
from .comparison.figure import comparison_files
from .comparison.ranking import compare_all
from .design import SEEDS, Form
from .parts import COMPARISON
from .plots import files_of
from .real_programs import record_missing
from .runs import Runs, by_workload, fulfil
from .scorecard import markdown
from .trial import Trial

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from .._types import Document, Name

FORMAT_VERSION = 2
PAPERS = [package.PAPER for package in (suh, shi, pcpt, rmcc, counter_light, morphable)]
TRACE_LENGTH = "160M"


def run_parts(
    parts: Collection[str],
    form: Form,
    out: Name,
    places: Document,
    characters_alone: bool,
    gap: Name | None,
    force: bool,
    progress: bool,
) -> Document:
    Site(places.get("jobs"), places.get("scheduler"), places.get("slurm"))
    folder = Folder(out, REPRODUCTION, Sources(), force=force)
    folder.require_writable(REPRODUCTION.document, "scorecard.md")
    traces, chosen = folder.place("traces/*").parent, [it for it in PAPERS if it.name in parts]
    if characters_alone:
        chosen = [
            replace(it, claims=[], design=replace(it.design, seeds=SEEDS[:1])) for it in chosen
        ]
    trials = [Trial(paper, Runs(paper.design, form, traces)) for paper in chosen]
    compared = None
    if COMPARISON in parts and not characters_alone:
        compared = Runs(comparison_experiments.design(), form, traces)
    programs = {w.program for trial in trials for w in trial.runs.workloads if w.is_traced}
    suite = None if gap is None else Path(gap).absolute()
    record_missing(sorted(programs), traces, 1, TRACE_LENGTH, suite, progress=progress)

    orders = [order for trial in trials for order in trial.orders()]
    fulfil([*orders, *(compared.order() if compared else [])], folder, places, progress)
    fulfil((order for trial in trials for order in trial.judge()), folder, places, progress)
    found = {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "indicative": form is not Form.FULL,
        "claims": [claim for trial in trials for claim in _claims(trial)],
        "papers": [*map(_setting, trials)],
        "comparison": compared and compare_all(compared),
    }
    # As a reader of the file would see it, with lists for tuples.
    written = json.dumps(found, indent=2, allow_nan=False)
    document: Document = json.loads(written)
    pages = {REPRODUCTION.document: f"{written}\n", "scorecard.md": markdown(document)}
    folder.write({name: page.encode() for name, page in pages.items()})
    folder.write(_figures([trial for trial in trials if trial.paper.claims], document))
    return document


def _claims(trial: Trial) -> Iterable[Document]:
    for claim in trial.paper.claims:
        names = {"id": claim.id, "paper": trial.paper.name, "claim": claim.text}
        yield names | {"is_added": claim.is_added} | trial.finding(claim)


def _setting(trial: Trial) -> Document:
    runs = trial.runs
    traits = [
        {
            "name": it.name,
            "paper": it.paper,
            "ours": by_workload(it.measure(runs)).dropna().to_dict(),
        }
        for it in trial.paper.traits
    ]
    results = [result for experiment, result in runs.measured() if experiment.is_scored]
    misses = [result["traffic"]["data"]["reads"] for result in results]
    return {
        "name": trial.paper.name,
        "shrink": runs.shrink,
        "seeds": runs.seeds,
        "workloads": [*map(asdict, runs.workloads)],
        "traits": traits,
        "runs": len(results),
        "runs_under_a_million_misses": sum(count < 1_000_000 for count in misses),
        "runs_not_steady": sum(not result["steady"]["reached"] for result in results),
    }


def _figures(trials: list[Trial], document: Document) -> dict[str, bytes]:
    drawn: dict[str, dict[str, bytes]] = {}
    for trial in trials:
        place = f"{trial.paper.name}/{'quick' if document['indicative'] else 'full'}"
        drawn |= {f"{place}/{plot.name}": files_of(plot) for plot in trial.paper.plots(trial.runs)}
    if document["comparison"]:
        name = "comparison-quick" if document["indicative"] else "comparison"
        drawn[name] = comparison_files(document["comparison"])
    return {f"figures/{s}.{end}": data for s, files in drawn.items() for end, data in files.items()}
