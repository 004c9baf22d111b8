"""Rows as a DataFrame in which each column has one type."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any

import pandas

from ._notebook import Table

if TYPE_CHECKING:
    from ._types import Document

QUANTITY = re.compile(r"(\d+(?:\.\d+)?)(?:([KMGT]?)i?B|([pnumkMG]?)(?:s|Hz))?")
FACTORS = {letter: 1024.0**power for power, letter in enumerate("KMGT", 1)}
PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9}
SHOWN = {
    "slowdown": "{:+.1%}",
    "ipc": "{:.3f}",
    "mpki": "{:.1f}",
    "miss_latency_ns.mean": "{:.1f}",
    "dram.utilisation": "{:.0%}",
    "limited_by": "{}",
    "warnings": "{}",
    "error": "{}",
}
MOST_SHOWN = 60


class Runs(pandas.DataFrame):
    """A notebook shows only its main columns. What is made from it is a plain DataFrame."""

    def _repr_html_(self) -> str:
        names = [it for it in ("workload", "scheme", *varied_in(self), "seed") if it in self]
        forms = {key: form for key, form in SHOWN.items() if key in self and _says(self[key])}
        rows = (
            [*(row[key] for key in names), *(_shown(row[key], it) for key, it in forms.items())]
            for _, row in self.head(MOST_SHOWN).iterrows()
        )
        numbers = range(len(names), len(names) + sum(form != "{}" for form in forms.values()))
        size = "{:,} runs, with {:,} columns in all".format(*self.shape)
        return f"{Table(rows, [*names, *forms], numbers).html()}<p>{size}</p>"


def frame_of(rows: list[Document]) -> pandas.DataFrame:
    names = dict.fromkeys(key for row in rows for key in row)
    columns = {}
    for name in names:
        is_setting = name.startswith("settings.") or f"settings.{name}" in names
        columns[name] = _column([row.get(name) for row in rows], is_setting, name == "error")
    return Runs(columns)


def varied_in(frame: pandas.DataFrame) -> list[str]:
    """The settings that a study varied, each of which has a column under its bare name."""
    names = [name for name in frame.columns if isinstance(name, str)]
    before = names[: names.index("seed")] if "seed" in names else []
    return [name for name in before if f"settings.{name}" in frame]


def _column(values: list[Any], is_setting: bool, is_text: bool) -> Any:
    kinds = {type(value) for value in values} - {type(None)}
    if not kinds:
        return pandas.array(values, dtype="string") if is_text else [math.nan] * len(values)
    if kinds == {bool} and None in values:
        return pandas.array(values, dtype="boolean")
    if str not in kinds:
        return values
    # A setting may be "auto" here and 4 there.
    words = [None if value is None else str(value) for value in values]
    amounts = {word: _amount(word) for word in {*words} if is_setting and word is not None}
    if any(amount < math.inf for amount in amounts.values()):
        order = sorted(amounts, key=lambda word: (amounts[word], word))
        return pandas.Categorical(words, order, ordered=True)
    return pandas.array(words, dtype="string") if is_text else words


def _amount(word: str) -> float:
    """Of a size, a time, a frequency or a number. Other words come after them all."""
    if not (found := QUANTITY.fullmatch(word)):
        return math.inf
    return float(found[1]) * FACTORS.get(found[2], 1) * PREFIXES.get(found[3], 1)


def _shown(value: Any, form: str) -> str:
    return "" if pandas.isna(value) else form.format(value)


def _says(column: pandas.Series[Any]) -> bool:
    return any(value != "" for value in column.dropna())
