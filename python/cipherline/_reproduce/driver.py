"""From the chosen parts to the scorecard: trace, run, judge, diagnose and draw."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from .._host import job_count
from .._native import VERSION
from .._output import Sources
from .._output.folder import Folder
from .._output.kinds import REPRODUCTION
from . import counter_light, pcpt, rmcc, shi, suh
from .comparison import experiments as comparison_experiments
from .comparison.figure import comparison_files
from .comparison.ranking import compare_all
from .design import SEED, Form
from .parts import COMPARISON
from .plots import files_of
from .real_programs import record_missing
from .runs import Runs, fulfil
from .scorecard import markdown
from .trial import Trial
from .verdicts import least, mean, most

if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from .._types import Document, Name, Quantity
    from .design import Design

FORMAT_VERSION = 1
PAPERS = [package.PAPER for package in (suh, shi, pcpt, rmcc, counter_light)]
TRACE_LENGTH = "60M"


def run_parts(
    parts: Collection[str],
    form: Form,
    out: Name,
    jobs: Quantity | None,
    force: bool,
    progress: bool,
) -> Document:
    job_count(jobs)
    folder = Folder(out, REPRODUCTION, Sources(), force=force)
    folder.require_writable(REPRODUCTION.document, "scorecard.md")
    traces, kinds = (
        folder.place("traces/*").parent,
        (False, True) if form is Form.FULL else (False,),
    )

    def runs_of(design: Design) -> list[Runs]:
        return [Runs(design, form, traces, traced=traced) for traced in kinds]

    papers = [[Trial(p, runs) for runs in runs_of(p.design)] for p in PAPERS if p.name in parts]
    trials = [trial for paper in papers for trial in paper]
    compared = runs_of(comparison_experiments.design()) if COMPARISON in parts else []
    every = [*(trial.runs for trial in trials), *compared]
    programs = {w.program for runs in every for w in runs.workloads if w.is_traced}
    record_missing(sorted(programs), traces, 1, TRACE_LENGTH, progress=progress)

    orders = [order for trial in trials for order in trial.orders()]
    orders += [order for runs in compared for order in runs.order()]
    fulfil(orders, folder, jobs, progress)
    fulfil((order for trial in trials for order in trial.judge()), folder, jobs, progress)
    found = {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "indicative": form is not Form.FULL,
        "seed": SEED,
        "claims": [claim for paper in papers for claim in _claims(*paper)],
        "papers": [_setting(paper) for paper in papers],
        "comparison": compare_all(*compared) if compared else None,
    }
    # As a reader of the file would see it, with lists for tuples.
    written = json.dumps(found, indent=2, allow_nan=False)
    document: Document = json.loads(written)
    pages = {REPRODUCTION.document: f"{written}\n", "scorecard.md": markdown(document)}
    folder.write({name: page.encode() for name, page in pages.items()})
    folder.write(_figures(trials, document))
    return document


def _claims(built_in: Trial, traced: Trial | None = None) -> Iterable[Document]:
    for claim in built_in.paper.claims:
        names = {"id": claim.id, "paper": built_in.paper.name, "claim": claim.text}
        yield names | (built_in.finding(claim) or {}) | {"traced": traced and traced.finding(claim)}


def _setting(trials: list[Trial]) -> Document:
    paper = trials[0].paper
    traits = []
    for trait in paper.traits:
        row: Document = {"name": trait.name, "paper": trait.paper, "built_in": None, "traced": None}
        for trial in trials:
            values = trait.measure(trial.runs).dropna()
            summaries = {"mean": mean, "least": least, "most": most}
            if len(values):
                ours = {name: summary(values).value for name, summary in summaries.items()}
                row["traced" if trial.runs.is_traced else "built_in"] = ours
        traits.append(row)
    return {
        "name": paper.name,
        "shrink": trials[0].runs.shrink,
        "workloads": [asdict(workload) for trial in trials for workload in trial.runs.workloads],
        "traits": traits,
    }


def _figures(trials: list[Trial], document: Document) -> dict[str, bytes]:
    drawn: dict[str, dict[str, bytes]] = {}
    for trial in trials:
        kind = "traced" if trial.runs.is_traced else "built-in"
        place = f"{trial.paper.name}/{'quick' if document['indicative'] else kind}"
        drawn |= {f"{place}/{plot.name}": files_of(plot) for plot in trial.paper.plots(trial.runs)}
    if document["comparison"]:
        name = "comparison-quick" if document["indicative"] else "comparison"
        drawn[name] = comparison_files(document["comparison"])
    return {f"figures/{s}.{end}": data for s, files in drawn.items() for end, data in files.items()}
