"""Figures and tables for a paper, from the frame of a comparison or a study."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from .._types import Settings


def figure(
    frame: DataFrame,
    name: str | Sequence[str] = "slowdown",
    *,
    labels: Mapping[str, str] | None = None,
    order: Iterable[str] = (),
    colors: Mapping[str, str] | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    ax: Axes | Iterable[Axes] | None = None,
    width: float | None = None,
    font: str | None = None,
    at: Settings | None = None,
    baseline: str | None = None,
    notes: bool = True,
) -> Figure:
    """One of a report's figures by its `name`, or several side by side, from the rows of `frame`.

    `labels` renames schemes, workloads, varied settings and the parts of stacked bars, and
    `colors` colours schemes and parts. What `order` lists comes first. The figure is drawn into
    `ax`, or else is a new one, `width` inches wide: by default a paper's column for each name.
    `at` and `baseline` are those of `report`. `notes` says below a ranking what each scheme trusts.
    """
    from .figures import drawn
    from .rows import findings_in

    names = [name] if isinstance(name, str) else [*name]
    wording = {axis: words for axis, words in (("x", xlabel), ("y", ylabel)) if words is not None}
    findings = findings_in(frame, [*order], baseline)
    return drawn(findings, names, (at or {}, labels, colors), wording, ax, width, font, notes)


def table(
    frame: DataFrame,
    values: str | Sequence[str] = "slowdown",
    *,
    rows: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    labels: Mapping[str, str] | None = None,
    order: Iterable[str] = (),
    digits: int | None = None,
    baseline: str | None = None,
    caption: str | None = None,
    label: str | None = None,
) -> str:
    """A LaTeX table of the frame's columns called `values`, for the package `booktabs`.

    `rows` and `columns` name what it is laid out by: `scheme`, `workload` and varied settings.
    Seeds are averaged, and so are workloads that are in neither. `labels`, `order` and `baseline`
    are those of `figure`. With a `caption` or a `label` it is a float.
    """
    from .latex import Latex, floated
    from .rows import findings_in
    from .tables import Layout

    layout = Layout(findings_in(frame, [*order], baseline), frame, values, rows, columns)
    return Latex(floated(layout.tabular(labels or {}, digits), caption, label))
