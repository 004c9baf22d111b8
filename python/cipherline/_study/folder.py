"""A sweep's folder: the list of its cells, and its results as tables."""

from __future__ import annotations

import io
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .._choices import BASELINE
from .._native import VERSION, InputError
from .._output import csv_of, write_atomically
from .._rows import row_of
from .outcomes import Outcome, outcomes_of
from .plan import Cell
from .store import Store
from .summary import summary_rows

if TYPE_CHECKING:
    from pandas import DataFrame

    from .._types import Document, Name
    from .plan import Plan

FORMAT_VERSION = 1
MANIFEST, COMPARISON = "study.json", "results.json"


@dataclass(frozen=True)
class Findings:
    """All that a report is made from."""

    title: str
    description: str
    outcomes: list[Outcome]
    reference: Document
    """The value of each varied setting at which figures are drawn unless they vary it."""


def write_manifest(plan: Plan, folder: Path) -> None:
    """It comes before the runs, so that an unfinished sweep can be read."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "name": plan.study.name,
        "description": plan.study.description,
        "reference": plan.reference,
        "cells": [asdict(cell) for cell in plan.cells],
    }
    write_atomically(folder / MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")


def write_tables(outcomes: list[Outcome], folder: Path) -> DataFrame:
    rows = rows_of(outcomes)
    write_atomically(folder / "results.csv", csv_of(rows))
    write_atomically(folder / "summary.csv", csv_of(summary_rows(outcomes)))
    frame, parquet = frame_of(rows), io.BytesIO()
    frame.to_parquet(parquet, index=False)
    write_atomically(folder / "results.parquet", parquet.getvalue())
    return frame


def read_folder(name: Name) -> Findings:
    """The sweep or the comparison in a folder; of both, the later."""
    folder = Path(name)
    present = [path for path in (folder / MANIFEST, folder / COMPARISON) if path.is_file()]
    if not present:
        cause = f"it has no {MANIFEST} or {COMPARISON}" if folder.is_dir() else "no such folder"
        raise InputError(f"{folder}: {cause}; name the --out of a sweep or a comparison")
    path = max(present, key=lambda path: path.stat().st_mtime_ns)
    try:
        document = json.loads(path.read_bytes())
        first = document if path.name == MANIFEST else document[0]
        if (version := first["format_version"]) != FORMAT_VERSION:
            known = f"this release reads {FORMAT_VERSION}"
            raise InputError(f"{path}: format_version {version} is unknown; {known}")
        if path.name == COMPARISON:
            findings = findings_of_comparison(document)
        else:
            outcomes = outcomes_of([Cell(**cell) for cell in document["cells"]], Store(folder))
            findings = Findings(
                document["name"], document["description"], outcomes, document["reference"]
            )
        rows_of(findings.outcomes)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: damaged, or not written by Cipherline ({error!r})") from None
    return findings


def findings_of_comparison(results: list[Document]) -> Findings:
    """Each workload's results start with the baseline's. Names that recur get a number."""
    outcomes, workloads, schemes = [], list[str](), list[str]()
    for result in results:
        if result["scheme"]["name"] == BASELINE:
            workload, schemes = _numbered(result["workload"]["name"], workloads), []
        scheme = _numbered(result["scheme"]["name"], schemes)
        outcomes.append(Outcome(workload, scheme, {}, result["settings"]["run.seed"], result))
    return Findings("Comparison", "", outcomes, {})


def rows_of(outcomes: list[Outcome]) -> list[Document]:
    rows = []
    for outcome in outcomes:
        row = {"workload": outcome.workload, "scheme": outcome.scheme, **outcome.varied}
        row |= {"seed": outcome.seed, "status": outcome.status, "error": outcome.error}
        row |= {"normalized_time": None, "normalized_time_ci95": None}
        figures = row_of(outcome.result) if outcome.result else {}
        rows.append(row | figures | {"workload": outcome.workload, "scheme": outcome.scheme})
    return rows


def frame_of(rows: list[Document]) -> DataFrame:
    import pandas

    frame = pandas.DataFrame(rows).astype({"error": "string"})
    for name in frame.columns[frame.dtypes == "object"]:
        if frame[name].isna().all():
            frame[name] = frame[name].astype(float)
        elif not all(isinstance(value, bool) for value in frame[name].dropna()):
            # A Parquet column has one type, and a setting may be "auto" here and 4 there.
            frame[name] = frame[name].astype("string")
    return frame


def _numbered(name: str, earlier: list[str]) -> str:
    earlier.append(name)
    return name if (count := earlier.count(name)) == 1 else f"{name} ({count})"
