"""A sweep's folder. The study in it stays readable until the one that replaces it is whole."""

from __future__ import annotations

import contextlib
import json
from typing import TYPE_CHECKING

from .. import _native
from .._native import InputError
from .._output.kinds import NEXT, REPORT_FILES, STUDY
from .findings import read_findings
from .identity import key_of
from .store import name_of
from .tables import files_of

if TYPE_CHECKING:
    from pathlib import Path

    from .._output.folder import Folder
    from .outcomes import Outcome
    from .plan import Plan


class Succession:
    """From the study that a folder holds, if any, to the planned one."""

    def __init__(self, folder: Folder, plan: Plan) -> None:
        self._folder, self._manifest, self._plugins = folder, _manifest_of(plan), plan.plugins
        self._finished: dict[str, str] = {}
        """The key of each stored result, by its cell."""
        self._keys: tuple[str, ...] = ()
        self._displaces = False
        if (path := folder.path / STUDY.document).is_file():
            # What cannot be read may be a later release's, and is kept as it is.
            self._displaces = True
            self._keys = tuple(run.stem for run in folder.path.glob(name_of("*")))
            with contextlib.suppress(InputError):
                held = read_findings(path)
                cells = zip(held.outcomes, held.keys, strict=True)
                self._finished = {_cell_of(it): key for it, key in cells if it.result}
                self._keys = held.keys
                self._displaces = not plan.runs.keys() >= {*self._finished.values()}

    def begin(self) -> None:
        """The list of cells comes before the runs, so that an unfinished sweep can be read."""
        name = NEXT if self._displaces else STUDY.document
        self._folder.write({name: self._manifest}, outdating=[NEXT])
        self._folder.keep(self._plugins)

    def falls_short(self, outcomes: list[Outcome]) -> bool:
        """Whether it failed where the stored study has a result."""
        failed = (_cell_of(outcome) for outcome in outcomes if not outcome.result)
        return self._displaces and not self._finished.keys().isdisjoint(failed)

    def finish(self, outcomes: list[Outcome]) -> Path | None:
        """Gives the folder to which the study before has gone, if it had to."""
        files = files_of(outcomes) | {STUDY.document: self._manifest}
        with self._folder.locked():
            runs = [*map(name_of, self._keys)]
            kept = self._folder.copy_aside(runs) if self._displaces else None
            self._folder.write(files, outdating=[NEXT, *(REPORT_FILES if kept else ())])
        return kept


def _cell_of(outcome: Outcome) -> str:
    return key_of(outcome.workload, outcome.scheme, outcome.varied, outcome.seed)


def _manifest_of(plan: Plan) -> bytes:
    manifest = {
        "format_version": _native.version_of("study"),
        "version": _native.VERSION,
        "name": plan.study.name,
        "description": plan.study.description,
        "baseline": plan.baseline,
        "reference": plan.reference,
        "cells": [vars(cell) for cell in plan.cells],
    }
    return json.dumps(manifest, indent=1).encode() + b"\n"
