"""What `page.html.jinja` shows. The page has no script, fetches nothing and escapes all text."""

from __future__ import annotations

import base64
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import jinja2
from markupsafe import Markup

from .._machine import written
from .._native import VERSION
from .._output.tables import csv_of
from .._rows import RATIOS, some_of
from .._study.identity import origin_of, short
from .._study.plan import describe
from .._study.summary import summary_rows
from .placement import placement_note

if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeAlias

    from .._types import Document
    from .canvas import Chart
    from .view import View

    Drawn: TypeAlias = tuple[Chart, dict[str, bytes]]

MEDIA = {"pdf": "application/pdf", "svg": "image/svg+xml", "png": "image/png", "csv": "text/csv"}
MOST_NAMES = 4
XLINK = "{http://www.w3.org/1999/xlink}href"


def page_of(view: View, drawn: list[Drawn]) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("cipherline._report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters.update(address=_address, cell=_cell, csv=csv_of, inline=_inline)
    outcomes = view.findings.outcomes
    results = [outcome.result for outcome in outcomes if outcome.result]
    return pages.get_template("page.html.jinja").render(
        findings=view.findings,
        facts=_facts(view),
        missing=[*_missing(view)],
        main=[entry for entry in drawn if not entry[0].is_detail],
        details=[entry for entry in drawn if entry[0].is_detail],
        summary=any(outcome.normalized_time for outcome in outcomes) and summary_rows(outcomes),
        limits=[*_limits(view)],
        warnings=[*_warnings(view)],
        settings=[*_settings(view)],
        traces=[{"trace": name, "SHA-256": it} for name, it in origin_of(results)["traces"]],
        version=VERSION,
    )


def _facts(view: View) -> Iterator[tuple[str, str]]:
    results = [o.result for o in view.findings.outcomes if o.result]
    yield "Runs", view.conditions()
    origin = origin_of(results)
    yield "Measured by", "; ".join(origin["builds"])
    yield "Plug-ins", ", ".join(f"{name} ({short(it)})" for name, it in origin["plugins"])
    yield "Traces", some_of((f"{name} ({short(it)})" for name, it in origin["traces"]), MOST_NAMES)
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


def _missing(view: View) -> Iterator[Document]:
    for it in view.findings.outcomes:
        if not it.result:
            run = describe(it.workload, it.scheme, it.varied, it.seed)
            yield {"run": run, "cause": it.error or "not run yet"}


def _address(contents: bytes, name: str) -> str:
    return f"data:{MEDIA[name.rpartition('.')[2]]};base64,{base64.b64encode(contents).decode()}"


def _inline(svg: bytes, chart: Chart) -> Markup:
    """The figure as part of a page, whose identifiers and style rules all figures share."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if (name := element.attrib.pop("id", None)) and element.tag != "g":
            element.set("id", f"{chart.name}-{name}")
        if target := element.attrib.pop(XLINK, None):
            element.set("href", target.replace("#", f"#{chart.name}-"))
        for key, value in element.items():
            element.set(key, value.replace("url(#", f"url(#{chart.name}-"))
        element[:] = [c for c in element if not c.tag.endswith(("}metadata", "}style"))]
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": chart.title}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _warnings(view: View) -> Iterator[Document]:
    warned: dict[str, tuple[str, dict[str, None]]] = {}
    for outcome in view.findings.outcomes:
        for warning in outcome.result["warnings"] if outcome.result else []:
            warned.setdefault(warning["code"], (warning["message"], {}))[1][outcome.scheme] = None
    for code, (message, schemes) in warned.items():
        yield {
            "warning": code,
            "schemes": some_of(schemes, MOST_NAMES),
            "the first of them says": message,
        }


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


def _cell(value: object, key: str) -> str:
    if key.startswith(RATIOS) and isinstance(value, float):
        return "<0.0001" if (figure := f"{value:.4f}") == "0.0000" else figure
    return "" if value is None else written(value)
