"""A comparison's folder: its results, its report and its figure."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from .._output.folder import Folder
from .._output.kinds import COMPARISON, REPORT_FILES
from .._output.tables import csv_of
from .._rows import row_of, shareable

if TYPE_CHECKING:
    from pathlib import Path

    from .._output import Sources
    from .._types import Document, Name


class ComparisonFolder:
    def __init__(
        self, name: Name, sources: Sources, force: bool, plugins: dict[str, bytes]
    ) -> None:
        self._folder = Folder(name, COMPARISON, sources, force=force)
        self._folder.require_writable(*COMPARISON.globs, "report.html")
        self._folder.place("figures/*")
        self._folder.place("earlier/*")
        self.path, self._plugins = self._folder.path, plugins

    def write(self, results: list[Document]) -> Path | None:
        """Gives the folder to which the comparison before has gone, if there was one."""
        folder = self._folder
        tables = {
            COMPARISON.document: json.dumps(results, indent=2).encode() + b"\n",
            "results.csv": csv_of([shareable(row_of(result)) for result in results]),
        }
        with folder.locked():
            earlier = folder.copy_aside() if COMPARISON.is_in(folder.path) else None
            # The results go first, since they are what cannot be drawn again.
            folder.write(tables, outdating=[*COMPARISON.globs, *REPORT_FILES])
            folder.keep(self._plugins)
            folder.write(_drawings(results))
        return earlier


def _drawings(results: list[Document]) -> dict[str, bytes]:
    from .._study.findings import findings_of_comparison
    from .view import View
    from .writing import overview_files, report_files

    view = View(findings_of_comparison(results), {})
    return report_files(view) | overview_files(view)
