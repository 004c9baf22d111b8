"""Study files, and mappings with the same keys."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _native
from .._choices import flatten, scheme_of, text
from .._native import InputError

if TYPE_CHECKING:
    from .._types import Document, Name, Settings

KEYS = (
    "format_version",
    "description",
    "plugins",
    "workloads",
    "schemes",
    "baseline",
    "system",
    "seeds",
    "settings",
    "vary",
)
SEED = "run.seed"


@dataclass(frozen=True)
class Study:
    """A study as it was written. Its names and values are checked when it is planned."""

    origin: str
    """What errors call it."""
    file: Path | None
    folder: Path
    """Where its relative paths start."""
    name: str
    description: str
    plugins: list[str]
    workloads: list[str]
    schemes: list[str]
    baseline: str | None
    system: str
    seeds: list[str]
    settings: dict[str, str]
    vary: dict[str, list[str]]


def read_study(source: Name | Settings) -> Study:
    """The paths in a file start from its folder, and those in a mapping from the current one."""
    if isinstance(source, Mapping):
        origin, path = "the study", Path.cwd() / "study"
    elif isinstance(source, str | os.PathLike):
        origin, path = text(source), Path(source).absolute()
    else:
        raise InputError(f"a study is a path or a mapping, not {type(source).__name__}")
    try:
        return _study(source if isinstance(source, Mapping) else _parse(path), origin, path)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    except ValueError:
        # Python converts no integer of over 4,300 digits, to text or from it.
        raise InputError(f"{origin}: it holds a number of thousands of digits") from None
    except RecursionError:
        raise InputError(f"{origin}: its tables or lists are nested too deeply") from None


def _parse(path: Path) -> Document:
    written = _native.text_of(os.fspath(path))
    try:
        return tomllib.loads(written)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        hint = f" ({_native.toml_hint(written, int(line[1]))})" if line else ""
        raise InputError(f"not valid TOML: {error}{hint}") from None


def _study(given: Settings, origin: str, path: Path) -> Study:
    table = _lowered(given.items())
    _native.require_known("study file", str(table.get("format_version", 1)))
    for key in table:
        if key not in KEYS:
            close = difflib.get_close_matches(key, KEYS, 1)
            hint = f'did you mean "{close[0]}"?' if close else "settings go under [settings]."
            raise InputError(f'unknown key "{key}"; {hint} The keys are {", ".join(KEYS)}')
    for key in ("workloads", "schemes"):
        if key not in table:
            raise InputError(f'"{key}" is missing; write it above any [table]')
    settings = {key: _one(key, value) for key, value in _leaves(table, "settings").items()}
    vary = {key: values_in(key, value) for key, value in _leaves(table, "vary").items()}
    if both := sorted(settings.keys() & vary.keys()):
        raise InputError(f"{both[0]} is in both [settings] and [vary]")
    if "seeds" in table and (SEED in settings or SEED in vary):
        raise InputError(f"give either seeds or {SEED}, not both")
    if isinstance(table.get("seeds"), Real):
        # One seed, or that many?
        raise InputError("seeds must be a list, such as [1, 2, 3]")
    return Study(
        origin=origin,
        file=path if path.is_file() else None,
        folder=path.parent,
        name=path.stem,
        description=_one("description", table.get("description", "")),
        plugins=values_in("plugins", table["plugins"]) if table.get("plugins", []) != [] else [],
        workloads=values_in("workloads", table["workloads"]),
        schemes=_schemes_in("schemes", table["schemes"], path.parent),
        baseline=_scheme("baseline", table["baseline"], path.parent)
        if "baseline" in table
        else None,
        system=_one("system", table.get("system", "default")),
        seeds=values_in("seeds", table["seeds"]) if "seeds" in table else vary.pop(SEED, []),
        settings=settings,
        vary=vary,
    )


def _schemes_in(key: str, value: object, folder: Path) -> list[str]:
    return [*dict.fromkeys(_scheme(key, item, folder) for item in _items(key, value))]


def _scheme(key: str, value: object, folder: Path) -> str:
    if not isinstance(value, Mapping):
        return _one(key, value)
    base = os.path.expanduser(_one("extends", value.get("extends", "")))
    return scheme_of({**value, "extends": folder / base} if "." in base else value)


def _leaves(table: Document, name: str) -> Document:
    inner = table.get(name, {})
    if not isinstance(inner, Mapping):
        raise InputError(f"{name} must be a table, as in [{name}]")
    leaves = _lowered(flatten(inner))
    if strays := [key for key in leaves if key in KEYS]:
        raise InputError(f'"{strays[0]}" is under [{name}]; write it above any [table]')
    return leaves


def _lowered(items: Iterable[tuple[object, object]]) -> Document:
    table: Document = {}
    for written, value in items:
        if (key := text(written).strip().lower()) in table:
            raise InputError(f"{key} is given twice")
        table[key] = value
    return table


def values_in(key: str, value: object) -> list[str]:
    return list(dict.fromkeys(_one(key, item) for item in _items(key, value)))


def _items(key: str, value: object) -> list[object]:
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
    items = list(value) if is_list and isinstance(value, Iterable) else [value]
    if not items:
        raise InputError(f"{key} is empty")
    return items


def _one(key: str, value: object) -> str:
    if not isinstance(value, str | Real | os.PathLike):
        hint = "; a list of values goes under [vary]" if "." in key else ""
        raise InputError(f"{key}: expected a name, number or quantity, got {value!r}{hint}")
    if "\0" in (written := text(value)):
        raise InputError(f"{key}: {written!r} holds a null character")
    return written.lower() if isinstance(value, bool) else written.strip()
