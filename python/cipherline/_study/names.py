"""Where the files of a study are, and what its rows call them."""

from __future__ import annotations

import os
from collections import Counter
from typing import TYPE_CHECKING

from .._catalog import list_of
from .._choices import Draft, text
from .._native import InputError

if TYPE_CHECKING:
    from pathlib import Path

    from .._plugins.registry import Registry
    from .file import Study


def workload_names(study: Study) -> dict[str, str]:
    """By each workload with the whole paths of its traces."""
    mixes = [_members(given, study.folder) for given in study.workloads]
    members = {text("+".join(mix)): mix for mix in mixes}
    return _unambiguous({at: _tails(mix, 1) for at, mix in members.items()}, members)


def scheme_names(places: list[str], presets: set[str]) -> dict[str, str]:
    names = {}
    for place in places:
        stem = os.path.splitext(file := os.path.basename(place))[0]
        names[place] = file if stem.lower() in presets else stem
    names |= {place: str.__str__(place) for place in places if isinstance(place, Draft)}
    names = _unambiguous(names, {place: [place] for place in names})
    if (shared := Counter(names.values()).most_common(1)[0])[1] > 1:
        raise InputError(f"several schemes are called {shared[0]}; rename one")
    return names


def presets_of(kind: str, registry: Registry) -> set[str]:
    return {entry["name"] for entry in list_of(kind, plugins=registry)}


def locate(name: str, presets: set[str], folder: Path) -> str:
    """A preset's name, or a file's whole path."""
    if isinstance(name, Draft):
        return name
    if name.lower() in presets:
        return name.lower()
    path = os.path.join(folder, os.path.expanduser(name))
    return text(path) if "/" in name or "." in name or os.path.isfile(path) else name


def names_a_file(value: str) -> bool:
    return value.lower().endswith(".toml")


def placed(value: str, folder: Path) -> str:
    """A setting's value, with the whole path of a file that it names."""
    return text(folder / os.path.expanduser(value)) if names_a_file(value) else value


def _members(workload: str, folder: Path) -> list[str]:
    """The members of a mix, each trace by its whole path. A file's name may hold a plus sign."""
    parts, members = workload.split("+"), []
    while parts:
        names = ("+".join(parts[:end]).strip() for end in range(1, len(parts) + 1))
        paths = [os.path.join(folder, os.path.expanduser(name)) for name in names]
        found = [n for n, p in enumerate(paths, 1) if os.path.exists(p) and not os.path.isdir(p)]
        taken = max(found, default=1)
        is_trace = found or any(mark in parts[0].partition(":")[0] for mark in "/.")
        members.append(paths[taken - 1] if is_trace else parts[0].strip())
        parts = parts[taken:]
    return members


def _unambiguous(names: dict[str, str], paths: dict[str, list[str]]) -> dict[str, str]:
    """Files of one name get as few of their folders as tell them apart."""
    for depth in range(1, max(place.count("/") for place in names) + 2):
        taken = Counter(names.values())
        names = {at: n if taken[n] == 1 else _tails(paths[at], depth) for at, n in names.items()}
    return names


def _tails(paths: list[str], depth: int) -> str:
    return "+".join("/".join(path.split("/")[-depth:]) for path in paths)
