"""A report's charts as matplotlib figures."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.colors import is_color_like

from .._machine import written
from .._native import InputError
from .._report.canvas import COLUMN_INCHES, GUTTER, NARROWEST_INCHES, draw_into, our_style, sheet_of
from .._report.style import FAINT
from .._report.view import View
from .._report.writing import charts_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .._report.canvas import Chart, Column, Wording
    from .._study.findings import Findings
    from .._types import Settings

WIDEST_INCHES = 100
# These set a varied setting's values against one another.
SPANNING = ("placement", "pareto")


def drawn(
    findings: Findings,
    names: list[str],
    looks: tuple[Settings, Settings | None, Settings | None],
    wording: Wording,
    hosts: Any,
    width: float | None,
    font: str | None,
    has_notes: bool,
) -> Figure:
    for name, colour in (looks[2] or {}).items():
        if not is_color_like(colour):
            raise InputError(f"colors: {colour!r}, for {name}, is no colour that matplotlib knows")
    view = View(findings, *looks)
    try:
        charts = {chart.name: chart for chart in charts_of(view, has_notes)}
    except (LookupError, TypeError) as error:
        raise InputError(f"the frame lacks a figure ({error}); keep all its columns") from None
    names = [name if name in charts else name.replace("_", "-") for name in names]
    if lacking := [name for name in names or ["without a name"] if name not in charts]:
        raise InputError(f"this frame has no figure {lacking[0]}, only {', '.join(charts)}")
    drawings = [partial(_draw, charts[name], view) for name in names]
    with our_style(font):
        if hosts is None:
            figure: Figure = sheet_of(drawings, _column_inches(width, len(names)), wording)
            # Ticks are made when they are first drawn, in the style of that moment.
            figure.draw_without_rendering()
            return figure
        if len(hosts := np.ravel(hosts)) != len(names):
            raise InputError(f"ax: expected {len(names)}, one for each figure, got {len(hosts)}")
        for host, draw in zip(hosts, drawings, strict=True):
            draw_into(host, draw, wording)
    whole: Figure = hosts[0].figure.figure
    return whole


def _draw(chart: Chart, view: View, column: Column) -> None:
    """A figure stands alone, so it says which of a study's points it shows."""
    chart.draw(column)
    is_whole = chart.name.endswith("-by-setting")
    held = [
        f"{view.label(key)} = {written(value)}"
        for key, value in view.reference.items()
        if len(view.values[key]) > 1 and key not in chart.name and not is_whole
        if not (chart.name in SPANNING and (key in chart.rows[0] or key.startswith("paging.")))
    ]
    if held:
        column.paragraph(f"At {', '.join(held)}.", FAINT)


def _column_inches(width: float | None, count: int) -> float:
    if width is None:
        return COLUMN_INCHES
    if not NARROWEST_INCHES <= (each := (width + GUTTER) / count - GUTTER) <= WIDEST_INCHES:
        bounds = f"{NARROWEST_INCHES:g} to {WIDEST_INCHES} inches"
        raise InputError(f"width: {width} leaves each figure {each:.3g}, and it needs {bounds}")
    return each
