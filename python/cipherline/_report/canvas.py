"""Columns of fixed width that grow downwards, laid out in inches.

Type has one size however much a figure holds, so that it can go into a paper unscaled.
"""

from __future__ import annotations

import contextlib
import functools
import io
import math
import re
import textwrap
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Affine2D, Bbox, BboxTransformFrom, ScaledTranslation

from .fonts import families
from .style import FAINT, INK, RULE

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from matplotlib.artist import Artist
    from matplotlib.axis import Axis
    from matplotlib.transforms import Transform

    from .._types import Document

    Drawing: TypeAlias = Callable[["Column"], None]
    Wording: TypeAlias = dict[str, str]
    """The user's own words for the `x` and the `y` axis."""

COLUMN_INCHES, NARROWEST_INCHES, NAMES_INCHES = 3.33, 2.0, 0.5
SCREEN_DPI = 144
MARGIN, GUTTER, LINE = 0.04, 0.35, 0.135
POINTS, SMALL_POINTS = 7.0, 6.0
STYLE: Any = {
    "font.size": POINTS,
    "xtick.labelsize": SMALL_POINTS,
    "ytick.labelsize": SMALL_POINTS,
    "text.color": INK,
    "axes.edgecolor": FAINT,
    "axes.linewidth": 0.5,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1.0,
    "lines.markersize": 3.5,
    **{f"{axis}tick.major.{key}": 2 for axis in "xy" for key in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.5 for axis in "xy"},
    # Users' names are text, not formulas.
    "text.parse_math": False,
}
SAVING: Any = {
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "cipherline",
    "hatch.linewidth": STYLE["hatch.linewidth"],
}
LEGEND: Document = {
    "loc": "upper left",
    "fontsize": SMALL_POINTS,
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0,
    "handletextpad": 0.4,
    "columnspacing": 1.0,
    "labelspacing": 0.4,
}
LONGEST_LABEL = 200
# A number with its sign and its unit, or any one character.
UNIT = r" ?(?:%|[kMG]Hz|[kKMGT]i?B?|[pnum]s|B)(?![a-z])"
PIECE = re.compile(rf"[-+]?\d+(?:(?:[.,]|e[-+]?)\d+)*(?:{UNIT})?|.", re.DOTALL)
UNDATED: Document = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    title: str
    caption: str
    rows: list[Document]
    draw: Drawing
    is_detail: bool = False
    """Whether it breaks down the chart before it."""


class Column:
    """Places are in inches from its top left corner. `y` is where the next thing goes.

    Text is put down last, tied to the axes, so that it follows them if they are moved.
    """

    def __init__(self, make_axes: Callable[[], Axes], width: float, wording: Wording) -> None:
        self._make_axes, self.width, self._wording = make_axes, width - 2 * MARGIN, wording
        self.boxes: dict[Axes, Bbox] = {}
        """In inches, with heights rising towards the top, which is 0."""
        self._texts: list[tuple[float, float, str, Document]] = []
        self._labels: dict[str, list[tuple[float, float, str]]] = {"x": [], "y": []}
        self._legends: list[tuple[float, Document]] = []
        self.y = MARGIN

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        self.boxes[axes := self._make_axes()] = Bbox.from_bounds(x, -y - height, width, height)
        return axes

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        self._texts.append((x, y, words, style))

    def heading(self, words: str, points: float = POINTS) -> None:
        self.text(
            0,
            self.y,
            fitted(words, self.width / 1.15, points),
            va="top",
            weight="bold",
            size=points,
        )
        self.y += 0.024 * points

    def label(self, words: str, left: float = 0, right: float = 0) -> None:
        """What the horizontal axes above it show."""
        words = self._wording.get("x", words)
        room = max(self.width - inches(words), 0)
        middle = (min(left, room) + self.width - min(right, room)) / 2
        self._labels["x"].append((middle, self.y, words))
        self.y += LINE

    def vertical_label(self, words: str) -> None:
        """What the vertical axes below it show. The caller leaves a line for it."""
        self._labels["y"].append((0, self.y, self._wording.get("y", words)))

    def paragraph(self, words: str, colour: str = INK) -> None:
        """Small text, wrapped to the column."""
        letters = max(int(0.92 * len(words) * self.width / inches(words, SMALL_POINTS)), 1)
        for line in textwrap.wrap(words, letters):
            self.text(0, self.y, line, va="top", color=colour, size=SMALL_POINTS)
            self.y += 0.8 * LINE

    def legend(self, entries: Sequence[tuple[Artist, str]], handle_ems: float = 1.0) -> None:
        em = SMALL_POINTS / 72
        widths = [inches(name, SMALL_POINTS) + (handle_ems + 1.5) * em for _, name in entries]
        columns = len(entries)
        while columns > 1 and sum(map(max, np.array_split(widths, columns))) > self.width:
            columns -= 1
        handles, labels = zip(*entries, strict=True)
        form = {"handles": handles, "labels": labels, "ncols": columns, "handlelength": handle_ems}
        self._legends.append((self.y, form))
        self.y += math.ceil(len(entries) / columns) * 1.45 * em + 0.06

    def panels(self, titles: Sequence[str], left: float, height: float, gap: float) -> list[Axes]:
        """A grid of axes, each under its title, with room for ticks below."""
        across = panels_across(len(titles))
        width = (self.width - left - 0.06 - gap * (across - 1)) / across
        above = LINE if any(titles) else 0.02
        names = distinct([fitted(title, width + gap - 0.05, SMALL_POINTS) for title in titles])
        panels = []
        for number, title in enumerate(names):
            x = left + number % across * (width + gap)
            y = self.y + number // across * (above + height + 0.18) + above
            panels.append(self.axes(x, y, width, height))
            x = min(x, self.width - inches(title, SMALL_POINTS))
            self.text(x, y - 0.04, title, size=SMALL_POINTS)
        self.y += math.ceil(len(titles) / across) * (above + height + 0.18)
        return panels

    def settle(self, holder: Axes | Figure, frame: Bbox, transform: Transform) -> None:
        """Puts the text down. `transform` leads from shares of the `frame` to the page."""
        in_inches: Any = (holder if isinstance(holder, Figure) else holder.figure).dpi_scale_trans

        def at(x: float, y: float) -> Transform:
            near = np.clip((x, -y), frame.p0, frame.p1)
            share, beyond = (near - frame.p0) / frame.size, (x, -y) - near
            shift = ScaledTranslation(beyond[0], beyond[1], in_inches)
            return Affine2D().translate(*share) + transform + shift

        for x, y, words, style in self._texts:
            holder.text(0, 0, words, transform=at(x, y), **style)
        for y, form in self._legends:
            holder.legend(**form, **LEGEND, bbox_to_anchor=(0, 0), bbox_transform=at(0, y))
        own = holder if isinstance(holder, Axes) and holder in self.boxes else None
        for x, y, words in self._labels["x"]:
            if own:
                own.set_xlabel(words, x=(x - frame.x0) / frame.width, labelpad=2.5, size=POINTS)
            else:
                holder.text(0, 0, words, transform=at(x, y), ha="center", va="top")
        for x, y, words in self._labels["y"]:
            if own:
                own.set_ylabel(words, rotation=0, ha="left", va="top", size=POINTS)
                own.yaxis.set_label_coords(0, 0, at(x, y))
            else:
                holder.text(0, 0, words, transform=at(x, y), va="top")


class Sheet(Figure):
    """A figure that is saved as publishers want it, and that a notebook shows without pyplot."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(SAVING), _without_complaints():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> tuple[bytes, Document]:
        self.savefig(image := io.BytesIO(), format="png", dpi=2 * SCREEN_DPI)
        return image.getvalue(), {"width": round(SCREEN_DPI * self.get_figwidth())}


def sheet_of(drawings: Sequence[Drawing], width: float, wording: Wording) -> Sheet:
    """Columns side by side. Call it within `our_style`."""
    figure = Sheet()
    columns = [Column(lambda: figure.add_axes((0, 0, 1, 1)), width, wording) for _ in drawings]
    for draw, column in zip(drawings, columns, strict=True):
        draw(column)
    size = len(columns) * (width + GUTTER) - GUTTER, max(c.y for c in columns) + MARGIN
    figure.set_size_inches(size)
    for number, column in enumerate(columns):
        page = Bbox.from_bounds(-MARGIN - number * (width + GUTTER), -size[1], *size)
        for axes, box in column.boxes.items():
            axes.set_position(box.transformed(BboxTransformFrom(page)))
        if len(column.boxes) == 1:
            [(axes, box)] = column.boxes.items()
            column.settle(axes, box, axes.transAxes)
        else:
            column.settle(figure, page, figure.transFigure)
    return figure


def draw_into(host: Axes, draw: Drawing, wording: Wording) -> None:
    """A chart with one plot uses the user's axes, and one with several fills their place."""
    width = max(host.bbox.width / host.figure.dpi + NAMES_INCHES, NARROWEST_INCHES)
    draw(trial := Column(Figure().add_subplot, width, wording))
    frame = Bbox.union([*trial.boxes.values()])
    places = (box.transformed(BboxTransformFrom(frame)).bounds for box in trial.boxes.values())
    if is_alone := len(trial.boxes) == 1:
        host.spines[["top", "right"]].set_visible(False)
        host.spines[:].set(linewidth=0.5, edgecolor=FAINT)
        host.set_axisbelow(True)
        ticks: Document = {"labelsize": SMALL_POINTS, "length": 2, "pad": 2, "width": 0.5}
        host.tick_params(**ticks, grid_color=RULE, grid_linewidth=0.5)
    else:
        host.set_axis_off()
    column = Column(lambda: host if is_alone else host.inset_axes(next(places)), width, wording)
    draw(column)
    column.settle(host, frame, host.transAxes)
    for label in (*host.get_xticklabels(), *host.get_yticklabels()):
        label.set(parse_math=False, family=matplotlib.rcParams["font.family"])


def render(
    drawings: Sequence[Drawing], endings: Iterable[str], width: float = COLUMN_INCHES
) -> dict[str, bytes]:
    """Columns side by side, in each of the file formats."""
    with our_style():
        figure = sheet_of(drawings, width, {})
        images = {ending: io.BytesIO() for ending in endings}
        for ending, image in images.items():
            figure.savefig(image, format=ending, dpi=200, metadata=UNDATED.get(ending))
    return {ending: image.getvalue() for ending, image in images.items()}


def panels_across(count: int) -> int:
    return 1 if count == 1 else 2 if count <= 4 else 3


def plain_ticks(axis: Axis, most: int) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: brief(value)))


def brief(value: float) -> str:
    """A number for a tick: 0.25, 1500, 20k, 3M."""
    for factor, least, suffix in ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e3, 1e4, "k")):
        if abs(value) >= least:
            return f"{value / factor:.4g}{suffix}"
    return f"{round(value, 9) + 0:.4g}"


@functools.lru_cache(4096)
def inches(words: str, points: float = POINTS) -> float:
    font = FontProperties(size=points)
    return float(text_to_path.get_text_width_height_descent(words, font, False)[0]) / 72


def fitted(words: str, width: float, points: float = POINTS) -> str:
    """Shortened in the middle, since names differ at either end. A number stays or goes whole."""
    pieces = PIECE.findall(words)
    short, kept = words, min(len(pieces), LONGEST_LABEL + 1)
    while kept and (len(short) > LONGEST_LABEL or inches(short, points) > width):
        kept -= 1
        short = "".join([*pieces[: kept - kept // 2], "…", *pieces[len(pieces) - kept // 2 :]])
    return short


def distinct(names: list[str]) -> list[str]:
    """Marks those that shortening has made alike, with letters, which pass for no value."""
    return [
        f"{name} ({_letters(names[:at].count(name))})" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _letters(number: int) -> str:
    rest, last = divmod(number, 26)
    return (_letters(rest - 1) if rest else "") + chr(ord("a") + last)


@contextlib.contextmanager
def our_style(font: str | None = None) -> Iterator[None]:
    """Whatever the user's own style is."""
    defaults = {k: v for k, v in matplotlib.rcParamsDefault.items() if k != "backend"}
    with matplotlib.rc_context(defaults | STYLE), _without_complaints():
        matplotlib.rcParams["font.family"] = [*filter(None, [font]), *families()]
        yield


@contextlib.contextmanager
def _without_complaints() -> Iterator[None]:
    """A name may hold letters that the font lacks."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        yield
