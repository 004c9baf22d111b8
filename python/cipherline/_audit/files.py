"""Whether a folder's tables and figures are still those of its runs."""

from __future__ import annotations

import csv
import io
import json
from typing import TYPE_CHECKING, Any

import pandas

from .._native import VERSION, InputError
from .._output.folder import digest_of, ledger_in
from .._output.kinds import NEXT
from .._output.tables import csv_of
from .._rows import RATIOS, row_of, shareable, some_of
from .._study.tables import files_of
from .held import are_alike

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

    from .._types import Document
    from .held import Held

MOST_CELLS_NAMED = 3
LONGEST_FIELD = 1 << 30


def faults_in_files(held: Held) -> dict[str, str]:
    """What is wrong with each, by its name."""
    faults = {name: f"{label} fails its checksum" for name, label in held.edited().items()}
    if held.document.name == NEXT:
        return faults
    results = [outcome.result for outcome in held.outcomes if outcome.result]
    if held.findings.keys:
        tables = files_of(held.outcomes)
    else:
        tables = {"results.csv": csv_of([shareable(row_of(result)) for result in results])}
        stored = [_ratios(result) for result in json.loads(held.document.read_bytes())]
        faults |= _fault(held.document.name, _unlike_cells(stored, [*map(_ratios, results)], True))
    is_ours = all(result["version"] == VERSION for result in results)
    for name, contents in tables.items():
        if (path := held.path / name).is_file():
            stored, due = _rows(path, path.read_bytes()), _rows(path, contents)
            faults |= _fault(name, _unlike_cells(stored, due, is_ours))
    for name, digests in (ledger_in(held.path) or {}).items():
        # Tables and lists of runs are judged by what they say, and not by their bytes.
        if name not in (*tables, held.document.name, NEXT) and ".." not in name.split("/"):
            digest = digest_of(held.path / name.lstrip("/"))
            if digest is not None and digest not in digests:
                faults[name] = "it has changed since it was written"
    return faults


def _fault(name: str, cells: Iterator[str]) -> dict[str, str]:
    words = some_of(cells, MOST_CELLS_NAMED, "; ")
    return {name: words} if words else {}


def _ratios(result: Document) -> Document:
    names = {"workload": result["workload"]["name"], "scheme": result["scheme"]["name"]}
    return names | {key: value for key, value in result.items() if key.startswith(RATIOS)}


def _rows(path: Path, contents: bytes) -> list[Document]:
    try:
        if path.suffix == ".parquet":
            rows: Any = pandas.read_parquet(io.BytesIO(contents)).astype(object).to_dict("records")
        else:
            csv.field_size_limit(LONGEST_FIELD)
            rows = csv.DictReader(io.StringIO(contents.decode("utf-8-sig"), newline=""))
        return [{key: _figure(value) for key, value in row.items() if key} for row in rows]
    except (ValueError, OSError, csv.Error) as error:
        raise InputError(f"{path}: damaged ({error})") from None


def _figure(value: Any) -> object:
    if pandas.isna(value) or value == "":
        return None
    try:
        return float(value)
    except ValueError:
        return value


def _unlike_cells(stored: list[Document], due: list[Document], is_ours: bool) -> Iterator[str]:
    """Another release may word its tables otherwise, so there only the numbers count."""
    if len(stored) != len(due):
        yield f"it has {len(stored):,} rows, and its runs give {len(due):,}"
    elif stored and not {"workload", "scheme"} <= stored[0].keys():
        yield "its heading has no workload and scheme, separated by commas"
    else:
        for number, (row, right) in enumerate(zip(stored, due, strict=True), 1):
            for key in filter(right.__contains__, row):
                counts = is_ours or (isinstance(row[key], float) and key != "format_version")
                if counts and not are_alike(row[key], right[key]):
                    run = f"row {number} ({right['scheme']} on {right['workload']})"
                    yield f"{key} in {run} is {row[key]}, and its runs give {right[key]}"
