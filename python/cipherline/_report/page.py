"""The report as one HTML file. It has no script and fetches nothing; all text is escaped."""

from __future__ import annotations

import base64
from html import escape
from importlib import resources
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from .._machine import written
from .._native import VERSION
from .._output.tables import csv_of
from .._rows import RATIOS
from .._study.plan import describe
from .._study.summary import summary_rows
from .placement import placement_note

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeAlias

    from .._types import Document
    from .canvas import Chart
    from .view import View

    Drawn: TypeAlias = tuple[Chart, dict[str, bytes]]

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
MEDIA = {"pdf": "application/pdf", "svg": "image/svg+xml", "png": "image/png", "csv": "text/csv"}
MOST_ROWS, MOST_NAMES = 400, 4
XLINK = "{http://www.w3.org/1999/xlink}href"


def page_of(view: View, drawn: list[Drawn]) -> str:
    findings = view.findings
    style = resources.files(__package__).joinpath("page.css").read_text()
    links = [
        f'<a href="#{escape(c.name)}">{escape(c.title)}</a>' for c, _ in drawn if not c.is_detail
    ]
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<link rel="icon" href="data:,">\n<title>{escape(findings.title)}: Cipherline</title>',
        f"<style>\n{style}</style>\n</head>\n<body>\n<header>\n<h1>{escape(findings.title)}</h1>",
        f"<p>{escape(findings.description)}</p>" if findings.description else "",
        "<dl>",
        *(f"<dt>{name}</dt><dd>{escape(words)}</dd>" for name, words in _facts(view) if words),
        "</dl>",
        *_missing(view),
        f"<nav>{' '.join(links)}</nav>\n</header>\n<main>",
        *(_figure(chart, files) for chart, files in drawn if not chart.is_detail),
        "</main>",
        *_details([entry for entry in drawn if entry[0].is_detail]),
        "<h2>Numbers, warnings and settings</h2>",
        *_appendix(view),
        f"<footer>Drawn by Cipherline {VERSION}.</footer>\n</body>\n</html>\n",
    ]
    return "\n".join(parts)


def _facts(view: View) -> Iterator[tuple[str, str]]:
    results = [o.result for o in view.findings.outcomes if o.result]
    yield "Runs", view.conditions()
    yield "Measured by", ", ".join({f"Cipherline {result['version']}": None for result in results})
    yield "Workloads", ", ".join(view.workloads)
    yield "Schemes", ", ".join(view.schemes)
    yield "Baseline", view.baseline
    yield "Page placement", placement_note(view)
    yield "Seeds", ", ".join(map(str, view.seeds))
    varied = (f"{key}: {', '.join(map(written, values))}" for key, values in view.values.items())
    yield "Varied", "; ".join(varied)
    at = ", ".join(f"{key} = {written(value)}" for key, value in view.reference.items())
    yield "Drawn at", at and f"{at}, unless a figure varies it"
    codes = dict.fromkeys(warning["code"] for result in results for warning in result["warnings"])
    yield "Warnings", ", ".join(codes) + " (explained at the end)" * bool(codes)


def _missing(view: View) -> Iterator[str]:
    outcomes = view.findings.outcomes
    if missing := [outcome for outcome in outcomes if not outcome.result]:
        rows = [
            {
                "run": describe(o.workload, o.scheme, o.varied, o.seed),
                "cause": o.error or "not run yet",
            }
            for o in missing
        ]
        yield (
            f'<details class="missing"><summary>{len(missing):,} of {len(outcomes):,} runs have no'
            " result. Means leave out a workload that has none at all, and are not given for a"
            f" scheme that lacks another.</summary>{_table(rows)}</details>"
        )


def _details(drawn: list[Drawn]) -> Iterator[str]:
    if drawn:
        yield '<h2>In detail</h2>\n<section class="figures">'
        yield from (_figure(chart, files) for chart, files in drawn)
        yield "</section>"


def _figure(chart: Chart, files: dict[str, bytes]) -> str:
    links = " ".join(_link(f"{chart.name}.{ending}", data) for ending, data in files.items())
    return (
        f'<figure id="{escape(chart.name)}">\n<h3>{escape(chart.title)}</h3>\n'
        f"{_inline(files['svg'], chart)}\n"
        f'<figcaption>{escape(chart.caption)} <span class="files">{links}</span></figcaption>\n'
        "</figure>"
    )


def _link(name: str, contents: bytes) -> str:
    ending = name.rpartition(".")[2]
    address = f"data:{MEDIA[ending]};base64,{base64.b64encode(contents).decode()}"
    return f'<a download="{escape(name)}" href="{address}">{ending.upper()}</a>'


def _inline(svg: bytes, chart: Chart) -> str:
    """The figure as part of a page, whose identifiers and style rules all figures share."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if (name := element.attrib.pop("id", None)) and element.tag != "g":
            element.set("id", f"{chart.name}-{name}")
        if target := element.attrib.pop(XLINK, None):
            element.set("href", target.replace("#", f"#{chart.name}-"))
        if clip := element.get("clip-path"):
            element.set("clip-path", clip.replace("#", f"#{chart.name}-"))
        element[:] = [c for c in element if not c.tag.endswith(("}metadata", "}style"))]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": chart.title}
    return ElementTree.tostring(root, encoding="unicode")


def _appendix(view: View) -> Iterator[str]:
    outcomes = view.findings.outcomes
    if any(outcome.normalized_time for outcome in outcomes):
        rows = summary_rows(outcomes)
        link = f'<p class="files">{_link("summary.csv", csv_of(rows))}</p>'
        yield _folded("Normalized time at every point", link + _table(rows))
    if limited := [*_limits(view)]:
        yield _folded("What limits each run", _table(limited))
    warned: dict[str, tuple[str, dict[str, None]]] = {}
    for outcome in outcomes:
        for warning in outcome.result["warnings"] if outcome.result else []:
            warned.setdefault(warning["code"], (warning["message"], {}))[1][outcome.scheme] = None
    if warned:
        rows = [
            {"warning": code, "schemes": _some(schemes), "the first of them says": message}
            for code, (message, schemes) in warned.items()
        ]
        yield _folded("Warnings", _table(rows), is_open=True)
    yield _folded("Settings", _table([*_settings(view)]))


def _limits(view: View) -> Iterator[Document]:
    for outcome in view.findings.outcomes:
        if outcome.result and outcome.result["limited_by"]:
            row = {"workload": outcome.workload, "scheme": outcome.scheme, **outcome.varied}
            yield row | {"seed": outcome.seed, "limited_by": outcome.result["limited_by"]}


def _settings(view: View) -> Iterator[Document]:
    """Each setting's commonest value, and the schemes that depart from it."""
    chosen = {s: result["settings"] for s in view.schemes if (result := view.any_result(s))}
    for key in next(iter(chosen.values()), {}):
        users: dict[str, list[str]] = {}
        for scheme, settings in chosen.items():
            users.setdefault(written(settings.get(key)), []).append(scheme)
        usual, *rest = sorted(users, key=lambda value: -len(users[value]))
        others = "; ".join(f"{value} for {', '.join(users[value])}" for value in rest)
        yield {"setting": key, "value": usual, "except": others}


def _folded(title: str, contents: str, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{title}</summary>{contents}</details>"


def _table(rows: list[Document]) -> str:
    def cell(key: str, value: object) -> str:
        if key.startswith(RATIOS) and isinstance(value, float):
            return f"<td>{value:.4f}</td>".replace(">0.0000", ">&lt;0.0001")
        return f"<td>{'' if value is None else escape(written(value))}</td>"

    head = "".join(f"<th>{escape(key)}</th>" for key in (rows[0] if rows else ()))
    body = "\n".join(
        f"<tr>{''.join(map(cell, row, row.values()))}</tr>" for row in rows[:MOST_ROWS]
    )
    rest = f"<p>And {len(rows) - MOST_ROWS:,} more rows.</p>" if len(rows) > MOST_ROWS else ""
    return f'<div class="table"><table><tr>{head}</tr>\n{body}</table></div>{rest}'


def _some(names: Iterable[str]) -> str:
    listed = [*names]
    more = len(listed) - MOST_NAMES
    return ", ".join(listed[:MOST_NAMES]) + (f" and {more} more" if more > 0 else "")
