"""A study's outcomes as rows, as a frame and as files."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING

from .._frames import frame_of
from .._output.tables import csv_of
from .._rows import row_of, shareable
from .summary import summary_rows

if TYPE_CHECKING:
    from .._types import Document
    from .outcomes import Outcome


def files_of(outcomes: list[Outcome]) -> dict[str, bytes]:
    rows, parquet = [*map(shareable, rows_of(outcomes))], io.BytesIO()
    frame_of(rows).to_parquet(parquet, index=False)
    return {
        "results.csv": csv_of(rows),
        "summary.csv": csv_of(summary_rows(outcomes)),
        "results.parquet": parquet.getvalue(),
    }


def rows_of(outcomes: list[Outcome]) -> list[Document]:
    rows = []
    for outcome in outcomes:
        row = {"workload": outcome.workload, "scheme": outcome.scheme, **outcome.varied}
        row |= {"seed": outcome.seed, "status": outcome.status, "error": outcome.error}
        row |= dict.fromkeys(("slowdown", "normalized_time", "ipc", "mpki"))
        row |= dict.fromkeys(("normalized_time_ci95", "normalized_time_chained"))
        figures = row_of(outcome.result) if outcome.result else {}
        rows.append(row | figures | {"workload": outcome.workload, "scheme": outcome.scheme})
    return rows
