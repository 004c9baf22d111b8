"""Files that users keep. Each appears whole or not at all."""

from __future__ import annotations

import csv
import io
import json
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from .._native import InputError
from .._rows import row_of
from .files import OutputFile, Sources

if TYPE_CHECKING:
    from .._types import Document, Name


__all__ = ["OutputFile", "Sources", "csv_of", "make_folder", "write_atomically", "write_comparison"]


def make_folder(name: Name) -> Path:
    """The output folder, known to be writable before any time is spent on runs."""
    folder = Path(name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{folder}: cannot write into this folder: {cause}") from None
    return folder


def write_comparison(groups: list[list[Document]], folder: Path) -> Path:
    """Writes the results, the report and the figure, and returns the figure's path."""
    from .._report.view import View
    from .._report.writing import write_overview, write_report
    from .._study.folder import findings_of_comparison

    results = [result for group in groups for result in group]
    write_atomically(folder / "results.json", json.dumps(results, indent=2).encode() + b"\n")
    write_atomically(folder / "results.csv", csv_of([row_of(result) for result in results]))
    view = View(findings_of_comparison(results), {})
    write_report(view, folder)
    return write_overview(view, folder)


def write_atomically(path: Path, contents: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(contents)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def csv_of(rows: list[Document]) -> bytes:
    table = io.StringIO()
    writer = csv.DictWriter(table, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return table.getvalue().encode()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
