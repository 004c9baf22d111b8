"""The scorecard and the comparison in words: as cells for the terminal, and as Markdown."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from .comparison.figure import by_guarantee
from .verdicts import AGREES, VERDICTS, number

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from .._types import Document

INDICATIVE = "Only indicative: the quick form shrinks far, and traces no real programs."
BOUNDS = {
    "share-over": "over ",
    "size-under": "under ",
    "ordering": "above ",
    "ordering-or-tie": "at least ",
}
BESIDE = ("morphable", "vault")


def markdown(document: Document) -> str:
    parts = ["# Scorecard", INDICATIVE if document["indicative"] else ""]
    if document["claims"]:
        parts.append(papers_markdown(document, "##"))
    if document["comparison"]:
        parts += ["## All schemes on one machine", comparison_markdown(document["comparison"])]
    return "\n\n".join(filter(None, parts)) + "\n"


def papers_markdown(document: Document, heading: str) -> str:
    parts = [_table(tally(document["claims"]))]
    for paper in document["papers"]:
        claims = [claim for claim in document["claims"] if claim["paper"] == paper["name"]]
        parts += [f"{heading} {paper['name']}", _workloads(paper), _table(trait_rows(paper))]
        parts += [_table(claim_rows(claims, "`{}`", "**{}**")), "\n".join(causes(claims, "`{}`"))]
    return "\n\n".join(filter(None, parts))


def comparison_markdown(comparison: Document) -> str:
    parts = [choice(comparison, "`{}`"), _table(held_out_rows(comparison, "`{}`"))]
    return "\n\n".join([*parts, _table(scheme_rows(comparison, "`{}`"))])


def tally(claims: list[Document]) -> Iterator[Sequence[object]]:
    yield ("workloads", "claims", *VERDICTS)
    for kind, findings in [("built-in", claims), ("traced", [c["traced"] for c in claims])]:
        if counts := Counter(finding["verdict"] for finding in findings if finding):
            yield (kind, counts.total(), *(counts[verdict] for verdict in VERDICTS))


def claim_rows(claims: list[Document], code: str = "{}", bold: str = "{}") -> Iterator[list[str]]:
    """A row for each claim, then one for each of its figures. A cross marks one that is off."""
    kinds = 2 if any(claim["traced"] for claim in claims) else 1
    yield ["claim", "paper", *["built-in", "traced"][:kinds]]
    for claim in claims:
        findings = [claim, claim["traced"]][:kinds]
        verdicts = (bold.format(finding["verdict"]) if finding else "" for finding in findings)
        yield [f"{code.format(claim['id'])}: {claim['claim']}", "", *verdicts]
        for place, figure in enumerate(claim["figures"]):
            ours = (_ours(finding["figures"][place]) if finding else "" for finding in findings)
            unit = f" ({figure['unit']})" if figure["unit"] else ""
            yield [f"· {figure['name']}{unit}", _paper(figure), *ours]


def causes(claims: list[Document], code: str = "{}") -> Iterator[str]:
    for claim in claims:
        for kind, finding in [("", claim), (", traced", claim["traced"])]:
            if finding and finding["cause"]:
                yield f"- {code.format(claim['id'])}{kind}: {finding['cause']}"


def trait_rows(paper: Document) -> Iterator[list[str]]:
    kinds = [kind for kind in ("built_in", "traced") if any(t[kind] for t in paper["traits"])]
    yield ["mean and range", "paper", *(kind.replace("_", "-") for kind in kinds)]
    for trait in paper["traits"]:
        ours = (trait[kind] for kind in kinds)
        cells = (_spread(o["mean"], (o["least"], o["most"])) if o else "" for o in ours)
        yield [trait["name"], trait["paper"], *cells]


def choice(comparison: Document, code: str = "{}") -> str:
    words = [
        f"{code.format(row['scheme'])} is faster, but falls to {', '.join(row['falls_to'])}."
        for row in comparison["rejected"]
    ]
    if comparison["chosen"] is None:
        return "No scheme withstands every attack."
    half = ", ".join(map(code.format, comparison["workloads"]["choose"]))
    chosen = f"On {half}, the fastest scheme that withstands every attack is"
    return " ".join([f"{chosen} {code.format(comparison['chosen'])}.", *words])


def held_out_rows(comparison: Document, code: str = "{}") -> Iterator[list[str]]:
    """The chosen scheme and its rivals, on the workloads that had no part in the choice."""
    workloads, has_traced = (
        comparison["workloads"]["report"],
        bool(comparison["workloads"]["traced"]),
    )
    yield ["slowdown, %", *workloads, "their mean", *["traced"] * has_traced]
    rows = {row["scheme"]: row for row in comparison["schemes"]}
    deferred = [name for name, row in rows.items() if row["guarantee"].count(",") == 3]
    for name in dict.fromkeys(filter(None, [comparison["chosen"], *BESIDE, *deferred])):
        slowdown = rows[name]["slowdown"]
        figures = [*map(slowdown["by_workload"].get, workloads), slowdown["report"]]
        figures += [slowdown["traced"]] * has_traced
        yield [code.format(name), *(f"{figure:.1f}" for figure in figures)]


def scheme_rows(comparison: Document, code: str = "{}") -> Iterator[list[str]]:
    groups = ["all", *["traced"] * bool(comparison["workloads"]["traced"])]
    slowdowns = ["slowdown, %", "traced"][: len(groups)]
    yield ["guarantee", "scheme", *slowdowns, "on chip, KiB", "in DRAM, %", "weaknesses"]
    for guarantee, rows in by_guarantee(comparison).items():
        for row in rows:
            cells = [f"{row['slowdown'][group]:.1f}" for group in groups]
            if other := row["slowdown_without_checks"] or row["slowdown_from_fresh"]:
                cells = [f"{c} ({other[g]:.1f})" for c, g in zip(cells, groups, strict=True)]
            storage = [f"{row['on_chip_bytes'] / 1024:.0f}", f"{100 * row['dram_overhead']:.1f}"]
            first = guarantee if row is rows[0] else ""
            weaknesses = ", ".join([*row["broken"], *row["warnings"]])
            yield [first, code.format(row["scheme"]), *cells, *storage, weaknesses]


def _workloads(paper: Document) -> str:
    words = ["At full size." if paper["shrink"] == 1 else f"At 1/{paper['shrink']} of full size."]
    for kind, is_traced in [("Built-in", False), ("Traced", True)]:
        names = (w["program"] for w in paper["workloads"] if (w["mib"] is None) == is_traced)
        if listed := ", ".join(f"`{name}`" for name in dict.fromkeys(names)):
            words.append(f"{kind}: {listed}.")
    return " ".join(words)


def _paper(figure: Document) -> str:
    value = figure["paper"]
    if isinstance(value, list):
        return f"{value[0]:g} to {value[1]:g}"
    return f"{BOUNDS.get(figure['rule'], '')}{value:.5g}"


def _ours(figure: Document) -> str:
    if figure["ours"] is None:
        return "none ✗"
    exact = f"{round(figure['ours'], 2) + 0:g}"
    words = exact if figure["rule"] == "exact" else _spread(figure["ours"], figure["interval"])
    return words if figure["verdict"] == AGREES else f"{words} ✗"


def _spread(value: float, ends: Sequence[float] | None) -> str:
    return number(value) + (f" ({number(ends[0])} to {number(ends[1])})" if ends else "")


def _table(rows: Iterable[Sequence[object]]) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
