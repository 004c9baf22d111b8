"""Documents, tables and warnings on the terminal. Users' text is never read as markup."""

from __future__ import annotations

import json
import sys

from .._choices import BASELINE
from .._statistics import time_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from rich.console import JustifyMethod

    from .._notebook import Table
    from .._types import Document

# Piped output is for files and grep, so its rows are never wrapped.
UNLIMITED_WIDTH = 10_000


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_warnings(documents: Iterable[Document]) -> None:
    messages = (warning["message"] for document in documents for warning in document["warnings"])
    for message in dict.fromkeys(messages):
        print(f"warning: {message}", file=sys.stderr)


def print_table(
    rows: Iterable[Sequence[object]], header: Sequence[str] = (), numbers: range = range(0)
) -> None:
    """The columns in `numbers` align to the right."""
    from rich import table as rich_table
    from rich.console import Console
    from rich.text import Text

    cells = [[Text(str(cell)) for cell in row] for row in rows]
    table = rich_table.Table(box=None, show_header=bool(header), pad_edge=False)
    for column in range(len(cells[0]) if cells else len(header)):
        name = Text(header[column] if header else "")
        is_number = column in numbers
        side: JustifyMethod = "right" if is_number else "left"
        table.add_column(name, justify=side, overflow="fold", no_wrap=is_number)
    for row in cells:
        table.add_row(*row)
    console = Console(width=None if sys.stdout.isatty() else UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_tables(tables: Iterable[Table]) -> None:
    for number, table in enumerate(tables):
        print(end="\n" * bool(number))
        print_table(table.rows, table.header, table.numbers)


def print_claims(schemes: list[Document]) -> None:
    """What each scheme stores, trusts and stops. It goes with any table that ranks them."""
    from .._guarantees import reach_of, summary, trusted
    from .._rows import storage_cells

    rows = [
        {"scheme": it["name"], **cells}
        for it, cells in zip(schemes, storage_cells(schemes), strict=True)
    ]
    for row, it in zip(rows, schemes, strict=True):
        row |= {"trusts": trusted(it), "reach": reach_of(it), "protects against": summary(it)}
    print_table(([*row.values()] for row in rows), [*rows[0]], range(1, len(rows[0]) - 3))


def interval(row: Document) -> str:
    """The slowdown of a result or a summary, with its 95% interval and its range if it has them."""
    time, error, chained = (row[time_key(row) + ending] for ending in ("", "_ci95", "_chained"))
    if time is None:
        return "-"
    words = f"{time - 1:+.1%}"
    if error:
        words += f" ±{100 * error:.1f}".replace("±0.0", "±<0.1")
    return words if chained is None or chained == time == 1 else f"{words} to {chained - 1:+.1%}"


def slowdown_heading(row: Document) -> str:
    baseline = row.get("baseline", BASELINE)
    return "slowdown" if baseline == BASELINE else f"slowdown against {baseline}"


def print_range_note(rows: Iterable[Document]) -> None:
    if any(row["normalized_time_chained"] for row in rows):
        print("(for a trace without dependences: with all loads independent, to all chained)")
