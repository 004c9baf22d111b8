"""From the rows of a frame, however it was filtered, sorted or joined, back to results."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas

from .._choices import BASELINE
from .._frames import varied_in
from .._native import InputError
from .._report.view import without_parameters
from .._study.file import SEED
from .._study.findings import Findings
from .._study.outcomes import Outcome
from .._study.plan import describe
from .._study.summary import grouped

if TYPE_CHECKING:
    from .._types import Document

NEEDED = ("workload", "scheme", f"settings.{SEED}", "scheme.name", "normalized_time")
WORDS = ("scheme.protects_against", "scheme.trusts", "warnings")


def findings_in(frame: pandas.DataFrame, order: list[str], baseline: str | None) -> Findings:
    if not isinstance(frame, pandas.DataFrame):
        cause = f"not a {type(frame).__name__}; `load` reads one from a folder"
        raise InputError(f"expected the DataFrame of `compare` or `sweep`, {cause}")
    if frame.empty:
        raise InputError("the frame has no rows")
    if lacking := [name for name in NEEDED if name not in frame]:
        raise InputError(f"the frame has no column {lacking[0]}; choose rows, and keep all columns")
    rows = [{str(key): _plain(it) for key, it in row.items()} for row in frame.to_dict("records")]
    given = varied_in(frame)
    outcomes = [_outcome(row, given) for row in rows]
    keys = [*given, *_unlike_settings(outcomes)]
    outcomes = _ordered(_distinct([_varying(outcome, keys) for outcome in outcomes]), order)
    reference = {}
    for key in keys:
        values, usual = [it.varied[key] for it in outcomes], frame.attrs.get("reference", {})
        reference[key] = usual[key] if usual.get(key) in values else values[0]
    own = {it.result.get("baseline") or BASELINE for it in outcomes if it.result} or {BASELINE}
    if baseline is None and len(own) > 1:
        raise InputError(f"its rows are relative to {' and '.join(sorted(own))}; give a baseline")
    return Findings("", "", outcomes, reference, baseline=own.pop()).against(baseline)


def _plain(value: Any) -> Any:
    """As JSON had it. Gaps turn whole numbers to floats, and files have lists as text."""
    if isinstance(value, str):
        try:
            return json.loads(value) if value.startswith("[") else value
        except ValueError:
            return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if pandas.api.types.is_scalar(value) and pandas.isna(value) else value


def _outcome(row: Document, varied: list[str]) -> Outcome:
    result = _result(row, varied) if row["scheme.name"] is not None else None
    seed = result["settings"][SEED] if result else row.get("seed", 0)
    names = str(row["workload"]), str(row["scheme"])
    return Outcome(*names, {key: row[key] for key in varied}, seed, result, row.get("error"))


def _result(row: Document, varied: list[str]) -> Document:
    result: Document = {"settings": {}}
    words = {key: str(row.get(key) or "").split() for key in WORDS}
    words["warnings"] = [{"code": code, "message": ""} for code in words["warnings"]]  # type: ignore[misc]
    for key, value in (row | words).items():
        if key.startswith("settings."):
            result["settings"] |= {} if value is None else {key.partition(".")[2]: value}
        elif key not in ("workload", "scheme", *varied):
            *outer, last = key.split(".")
            place = result
            for name in outer:
                if not isinstance(place.get(name), dict):
                    place[name] = {}
                place = place[name]
            if not isinstance(place.get(last), dict):
                place[last] = value
    if result.get("baseline") is None:
        result.pop("baseline", None)
    # Other rows may have whole sections, or entries in them, that this one lacks.
    for key in ("sampling", "epochs", "metadata_miss_curve", "request_latency_ns"):
        result[key] = None if _is_empty(result.get(key)) else result[key]
    for owner, key in ((result, "tiers"), (result, "simulated_ns_if"), (result["scheme"], "reach")):
        owner[key] = {name: it for name, it in (owner.get(key) or {}).items() if not _is_empty(it)}
    return result


def _is_empty(value: Any) -> bool:
    return all(map(_is_empty, value.values())) if isinstance(value, dict) else value is None


def _unlike_settings(outcomes: list[Outcome]) -> list[str]:
    """Those that tell apart the runs of frames that were joined."""
    keys: dict[str, None] = {}
    for twins in grouped(outcomes, _cell_of).values():
        first, *others = [it.result["settings"] for it in twins if it.result] or [{}]
        keys |= {key: None for it in others for key in it if it[key] != first.get(key)}
    return [*keys]


def _varying(outcome: Outcome, keys: list[str]) -> Outcome:
    values = (outcome.result["settings"] if outcome.result else {}) | outcome.varied
    return replace(outcome, varied={key: values.get(key) for key in keys})


def _ordered(outcomes: list[Outcome], order: list[str]) -> list[Outcome]:
    def rank(*names: str) -> int:
        return next((at for at, name in enumerate(order) if name in names), len(order))

    names = {name for it in outcomes for name in names_of(it)}
    if unknown := [name for name in order if name not in names]:
        raise InputError(f"order: {unknown[0]} is no scheme or workload of the frame")
    by_scheme = sorted(outcomes, key=lambda it: rank(it.scheme))
    workloads = {it.workload: None for it in outcomes}
    places = {name: (rank(name, without_parameters(name)), at) for at, name in enumerate(workloads)}
    return sorted(by_scheme, key=lambda it: places[it.workload])


def names_of(outcome: Outcome) -> tuple[str, ...]:
    return outcome.scheme, outcome.workload, without_parameters(outcome.workload)


def _distinct(outcomes: list[Outcome]) -> list[Outcome]:
    """Joined comparisons each have their `none`, of which one will do."""
    for first, *others in grouped(outcomes, _cell_of).values():
        times = {it.result and it.result["simulated_ns"] for it in (first, *others)}
        if len(times) > 1:
            run = describe(first.workload, first.scheme, first.varied, first.seed)
            raise InputError(f"the frame has unlike rows for {run}; rename or drop one")
    return [twins[0] for twins in grouped(outcomes, _cell_of).values()]


def _cell_of(outcome: Outcome) -> tuple[object, ...]:
    return outcome.workload, outcome.scheme, outcome.seed, *outcome.varied.values()
