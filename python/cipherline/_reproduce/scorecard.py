"""The scorecard and the comparison in words: as cells for the terminal, and as Markdown."""

from __future__ import annotations

from collections import Counter
from statistics import fmean
from typing import TYPE_CHECKING

from .comparison.figure import by_guarantee
from .design import MIB
from .verdicts import AGREES, UNRESOLVED, VERDICTS, number

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from .._types import Document

INDICATIVE = "Only indicative: the quick form has shrunk machines, one seed and no real programs."
BOUNDS = {
    "share-over": "over ",
    "size-under": "under ",
    "ordering": "above ",
    "ordering-or-tie": "at least ",
}
BESIDE = ("morphable", "vault")
SOUND = "withstands every attack and takes no room in the last level"


def markdown(document: Document) -> str:
    parts = ["# Scorecard", INDICATIVE if document["indicative"] else ""]
    if document["claims"]:
        parts.append(claims_markdown(document, "##"))
    if document["papers"]:
        parts += ["## The workloads' character", characters_markdown(document)]
    if document["comparison"]:
        parts += ["## All schemes on one machine", comparison_markdown(document["comparison"])]
    return "\n\n".join(filter(None, parts)) + "\n"


def claims_markdown(document: Document, heading: str) -> str:
    parts = [_table(tally(document["claims"]))]
    for paper in document["papers"]:
        claims = [claim for claim in document["claims"] if claim["paper"] == paper["name"]]
        parts += [f"{heading} {paper['name']}", conditions(paper)]
        parts += [_table(claim_rows(claims, "`{}`", "**{}**")), "\n".join(causes(claims, "`{}`"))]
    return "\n\n".join(filter(None, parts))


def characters_markdown(document: Document) -> str:
    return "\n\n".join(_table(trait_rows(paper)) for paper in document["papers"])


def comparison_markdown(comparison: Document) -> str:
    parts = [choice(comparison, "`{}`"), _table(held_out_rows(comparison, "`{}`"))]
    return "\n\n".join([*parts, _table(scheme_rows(comparison, "`{}`"))])


def tally(claims: list[Document]) -> Iterator[Sequence[object]]:
    yield ("claims", "count", *VERDICTS)
    for kind, is_added in [("the papers' main ones", False), ("further ones, marked +", True)]:
        if counts := Counter(it["verdict"] for it in claims if it["is_added"] == is_added):
            yield (kind, counts.total(), *(counts[verdict] for verdict in VERDICTS))


def claim_rows(claims: list[Document], code: str = "{}", bold: str = "{}") -> Iterator[list[str]]:
    """A row for each claim, then one for each of its figures. A mark shows one that is off."""
    yield ["claim", "paper", "ours"]
    for claim in claims:
        name = code.format(claim["id"]) + " +" * claim["is_added"]
        yield [f"{name}: {claim['claim']}", "", bold.format(claim["verdict"])]
        for figure in claim["figures"]:
            unit = f" ({figure['unit']})" if figure["unit"] else ""
            yield [f"· {figure['name']}{unit}", _paper(figure), _ours(figure)]


def causes(claims: list[Document], code: str = "{}") -> Iterator[str]:
    for claim in claims:
        if claim["cause"]:
            yield f"- {code.format(claim['id'])}: {claim['cause']}"
    left = [
        code.format(claim["id"]) + " in part" * bool(claim["cause"])
        for claim in claims
        if claim["unexplained"]
    ]
    if left:
        yield f"- Unexplained: {', '.join(left)}."


def trait_rows(paper: Document) -> Iterator[list[str]]:
    names = [*dict.fromkeys(name for trait in paper["traits"] for name in trait["ours"])]
    yield [paper["name"], "paper", "our mean", *names]
    for trait in paper["traits"]:
        ours = trait["ours"]
        cells = (number(ours[name]) if name in ours else "" for name in names)
        yield [
            trait["name"],
            trait["paper"],
            number(fmean(ours.values()) if ours else None),
            *cells,
        ]


def choice(comparison: Document, code: str = "{}") -> str:
    words = [
        f"{code.format(row['scheme'])} is faster, but falls to {', '.join(row['falls_to'])}."
        for row in comparison["rejected"]
    ]
    if comparison["chosen"] is None:
        return f"No scheme {SOUND}."
    half = ", ".join(map(code.format, comparison["workloads"]["choose"]))
    chosen = f"On {half}, the fastest scheme that {SOUND} is"
    return " ".join([f"{chosen} {code.format(comparison['chosen'])}.", *words])


def held_out_rows(comparison: Document, code: str = "{}") -> Iterator[list[str]]:
    """The chosen scheme and its rivals, on the workloads that had no part in the choice."""
    workloads = comparison["workloads"]["report"]
    yield ["slowdown, %", *workloads, "their mean"]
    rows = {row["scheme"]: row for row in comparison["schemes"]}
    deferred = [name for name, row in rows.items() if row["guarantee"].count(",") == 3]
    for name in dict.fromkeys(filter(None, [comparison["chosen"], *BESIDE, *deferred])):
        slowdown = rows[name]["slowdown"]
        figures = [*map(slowdown["by_workload"].get, workloads), slowdown["report"]]
        yield [code.format(name), *(f"{figure:.1f}" for figure in figures)]


def scheme_rows(comparison: Document, code: str = "{}") -> Iterator[list[str]]:
    slowdowns, stores = ["slowdown, %", "in huge pages"], ["on chip, KiB", "in LLC, MiB"]
    yield ["guarantee", "scheme", *slowdowns, *stores, "in DRAM, %", "weaknesses"]
    for guarantee, rows in by_guarantee(comparison).items():
        for row in rows:
            cell = f"{row['slowdown']['all']:.1f}"
            if other := row["slowdown_without_checks"]:
                cell += f" ({other['all']:.1f})"
            storage = [
                f"{row['on_chip_bytes'] / 1024:.0f}",
                f"{row['llc_bytes'] / MIB:.1f}" if row["llc_bytes"] else "",
                f"{100 * row['dram_overhead']:.1f}",
            ]
            first = guarantee if row is rows[0] else ""
            weaknesses = ", ".join([*row["broken"], *row["warnings"]])
            huge = f"{row['slowdown_in_huge_pages']['all']:.1f}"
            yield [first, code.format(row["scheme"]), cell, huge, *storage, weaknesses]


def conditions(paper: Document) -> str:
    scale = "At full size" if paper["shrink"] == 1 else f"At 1/{paper['shrink']} of full size"
    seeds = f"{len(paper['seeds'])} seeds" if paper["seeds"][1:] else "one seed"
    return (
        f"{scale}, with {seeds}. Of {paper['runs']:,} runs,"
        f" {paper['runs_under_a_million_misses']:,} have under a million misses, and"
        f" {paper['runs_not_steady']:,} are plainly not steady."
    )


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
    return words + {AGREES: "", UNRESOLVED: " ?"}.get(figure["verdict"], " ✗")


def _spread(value: float, ends: Sequence[float] | None) -> str:
    return number(value) + (f" ({number(ends[0])} to {number(ends[1])})" if ends else "")


def _table(rows: Iterable[Sequence[object]]) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)
