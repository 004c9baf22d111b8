"""Rows as CSV, in which users' text stays text."""

from __future__ import annotations

import csv
import io
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._types import Document


def csv_of(rows: list[Document]) -> bytes:
    table = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(table, columns)
    writer.writerow({column: _inert(column) for column in columns})
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in rows)
    return table.getvalue().encode()


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
