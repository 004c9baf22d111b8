"""The figure of a comparison: a row of panels for each workload, then storage and guarantees."""

from __future__ import annotations

import io
import warnings
from typing import TYPE_CHECKING

import matplotlib
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ._guarantees import COLOURS, THREATS, guarantee_of
from ._rows import slowdown, traffic_shares

if TYPE_CHECKING:
    from collections.abc import Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import SubFigure

    from ._types import Document

# Paul Tol's muted colours, apart from those of the guarantees.
TRAFFIC_COLOURS = ["#DDDDDD", "#332288", "#44AA99", "#DDCC77", "#882255", "#999933", "#AA4499"]
LONGEST_NAME = 28


def draw_comparison(groups: list[list[Document]], endings: list[str]) -> dict[str, bytes]:
    """The figure in each of the file formats."""
    # Users' names are text, not formulas, and may hold letters that the font lacks.
    style = matplotlib.rc_context({"font.size": 9, "text.parse_math": False, "pdf.fonttype": 42})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        row_height = 1.25 + 0.25 * len(groups[0])
        figure = Figure(figsize=(11.5, row_height * (len(groups) + 1)), layout="constrained")
        grid = figure.add_gridspec(len(groups) + 1, 1)
        for row, results in enumerate(groups):
            _draw_workload(figure.add_subfigure(grid[row]), results)
        _draw_schemes(figure.add_subfigure(grid[len(groups)]), groups[0])
        images = {ending: io.BytesIO() for ending in endings}
        for ending, image in images.items():
            figure.savefig(image, format=ending, dpi=150, bbox_inches="tight")
    return {ending: image.getvalue() for ending, image in images.items()}


def _draw_workload(row: SubFigure, results: list[Document]) -> None:
    first = results[0]
    title = f"{first['workload']['name']} on {first['system']}"
    title += f", {first['settings']['counters.start']} counters"
    if first["simulated_ns"] is None:
        _title(row, f"{title}, lifetime mode (no timing)")
        _draw_traffic(_panels(row, results, [1])[0], results)
        return
    _title(row, f"{title}, {first['settings']['engine.release']} release")
    time, latency, traffic = _panels(row, results, [1, 1, 1.15])
    percentages = [None if (s := slowdown(r)) is None else 100 * s for r in results]
    _bars(time, results, percentages, "{:.1f}%", "Slowdown against no protection (%)")
    latencies = [result["miss_latency_ns"]["mean"] for result in results]
    _bars(latency, results, latencies, "{:.1f}", "Mean miss latency (ns)")
    _draw_traffic(traffic, results)


def _draw_traffic(axes: Axes, results: list[Document]) -> None:
    shares = [traffic_shares(result) for result in results]
    ends = [0.0] * len(results)
    for kind, colour in zip(shares[0], TRAFFIC_COLOURS, strict=False):
        widths = [share[kind] or 0 for share in shares]
        if any(widths):
            axes.barh(range(len(results)), widths, 0.7, left=ends, color=colour, label=kind)
            ends = [end + width for end, width in zip(ends, widths, strict=True)]
    _label(axes, [end or None for end in ends], "{:.2f}", "Memory traffic per byte of data")
    if any(ends):
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=1)


def _draw_schemes(row: SubFigure, results: list[Document]) -> None:
    _title(row, "What each scheme stores and what it stops")
    storage, matrix = _panels(row, results, [1, 2])
    overheads = [100 * result["scheme"]["storage"]["dram_overhead"] for result in results]
    _bars(storage, results, overheads, "{:.1f}%", "Metadata in DRAM (% of data)")
    for y, result in enumerate(results):
        colour = COLOURS[guarantee_of(result)]
        for x, threat in enumerate(THREATS):
            if threat in result["scheme"]["protects_against"]:
                matrix.plot(x, y, "o", color=colour, markersize=9)
            else:
                matrix.plot(x, y, "x", color="#BBBBBB", markersize=5)
    labels = [f"{threat}\n({meaning})" for threat, meaning in THREATS.items()]
    matrix.set_xticks(range(len(THREATS)), labels, fontsize=7.5)
    matrix.set_xlim(-0.5, len(THREATS) - 0.5)
    matrix.tick_params(length=0)
    matrix.spines[:].set_visible(False)
    present = set(map(guarantee_of, results))
    handles = [Patch(color=c, label=name) for name, c in COLOURS.items() if name in present]
    matrix.legend(
        handles=handles, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=1
    )


def _title(row: SubFigure, title: str) -> None:
    row.suptitle(_shortened(title, 120), x=0.005, ha="left", fontweight="bold", fontsize=10.5)


def _panels(row: SubFigure, results: list[Document], widths: list[float]) -> list[Axes]:
    panels = list(row.subplots(1, len(widths), sharey=True, squeeze=False, width_ratios=widths)[0])
    names = [_shortened(result["scheme"]["name"], LONGEST_NAME) for result in results]
    panels[0].set_yticks(range(len(results)), names)
    panels[0].set_ylim(len(results) - 0.45, -0.55)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(axis="y", length=0)
    return panels


def _bars(
    axes: Axes, results: list[Document], values: Sequence[float | None], form: str, label: str
) -> None:
    colours = [COLOURS[guarantee_of(result)] for result in results]
    axes.barh(range(len(results)), [value or 0 for value in values], 0.7, color=colours)
    _label(axes, values, form, label)


def _label(axes: Axes, values: Sequence[float | None], form: str, label: str) -> None:
    for y, value in enumerate(values):
        words = "none" if value is None else form.format(value)
        place = (max(value or 0, 0), y)
        axes.annotate(words, place, (3, 0), textcoords="offset points", va="center", fontsize=8)
    known = [0, *(value for value in values if value is not None)]
    axes.set_xlim(1.05 * min(known), max(known) + 0.17 * ((max(known) - min(known)) or 1))
    axes.set_xlabel(label)


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
