"""Reading a study or a comparison from its folder, whichever release wrote it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._choices import BASELINE, numbered, text
from .._native import InputError
from .._output.kinds import COMPARISON, STUDY
from .._statistics import normalize
from .identity import KEY_DIGITS
from .outcomes import Outcome, outcomes_of, relate_all
from .plan import Cell
from .store import Store
from .stored import NUMBER, RESULT, result_from, upgraded

if TYPE_CHECKING:
    from .._types import Document, Name

LACKING = "the comparison has no result of this run"
VALUES = {"*": str | NUMBER}
CELL: Document = dict.fromkeys(("workload", "scheme", "system", "key"), str)
CELL |= {"seed": int, "varied": VALUES, "unread": VALUES, "warnings": RESULT["warnings"]}
MANIFEST = {"version": str, "name": str, "description": str, "reference": VALUES, "cells": [CELL]}


@dataclass(frozen=True)
class Findings:
    """All that a report is made from."""

    title: str
    description: str
    outcomes: list[Outcome]
    reference: Document
    """The value of each varied setting at which figures are drawn unless they vary it."""
    keys: tuple[str, ...] = ()
    """Of the stored run behind each outcome, in a study."""
    baseline: str = BASELINE

    def against(self, baseline: object) -> Findings:
        """With every result related to that scheme's, if one is given."""
        if baseline is None:
            return self
        return replace(self, baseline=relate_all(self.outcomes, text(baseline)))


def document_in(name: Name) -> Path:
    """The file that lists a folder's results. It may itself be named."""
    if (folder := Path(name)).is_file():
        return folder
    names = STUDY.document, COMPARISON.document
    for path in (folder / each for each in names):
        if path.is_file():
            return path
    cause = f"it has no {' or '.join(names)}" if folder.is_dir() else "no such folder"
    raise InputError(f"{folder}: {cause}; name the --out of a sweep or a comparison")


def read_findings(path: Path, store: Store | None = None) -> Findings:
    try:
        document = json.loads(path.read_bytes())
        if isinstance(document, list):
            return findings_of_comparison([*map(result_from, document)])
        return _of_study(upgraded("study", document, MANIFEST), store or Store(path.parent))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged, or not written by Cipherline ({error})") from None


def findings_of_comparison(results: list[Document]) -> Findings:
    """Each workload's results start with that of `none`. Names that recur get a number."""
    if not results or results[0]["scheme"]["name"] != BASELINE:
        raise InputError(f"damaged: a comparison starts with the result of {BASELINE}")
    groups: list[list[Document]] = []
    for result in results:
        if result["scheme"]["name"] == BASELINE:
            groups.append([])
        groups[-1].append(result)
        normalize(result, groups[-1][0])
    workloads = numbered([group[0]["workload"]["name"] for group in groups])
    named = [dict(zip(numbered([r["scheme"]["name"] for r in g]), g, strict=True)) for g in groups]
    # A scheme that a workload lacks has an outcome there too, so that it gets no mean.
    schemes = dict.fromkeys(name for it in sorted(named, key=len, reverse=True) for name in it)
    outcomes = [
        Outcome(workload, name, {}, seed, found.get(name), None if name in found else LACKING)
        for workload, found in zip(workloads, named, strict=True)
        for seed in [found[BASELINE]["settings"]["run.seed"]]
        for name in schemes
    ]
    return Findings("Comparison", "", outcomes, {}).against(results[0].get("baseline"))


def _of_study(manifest: Document, store: Store) -> Findings:
    cells = [Cell(**{field: cell[field] for field in CELL}) for cell in manifest["cells"]]
    reference = manifest["reference"]
    # Both become names of files.
    for key in reference:
        if not re.fullmatch(r"\w+(\.\w+)+", key, re.ASCII):
            raise InputError(f"damaged: {key!r} is not the name of a setting")
    for cell in cells:
        if not re.fullmatch("[0-9a-f]" * KEY_DIGITS, cell.key) or [*cell.varied] != [*reference]:
            raise InputError(f"damaged: the entry for {cell.scheme} on {cell.workload}")
    outcomes, keys = outcomes_of(cells, store), tuple(cell.key for cell in cells)
    findings = Findings(manifest["name"], manifest["description"], outcomes, reference, keys)
    return findings.against(manifest.get("baseline"))
