"""All that can be chosen. It is built where a command or a function begins, and passed down."""

from __future__ import annotations

import functools
import json
import os
import sys

from .. import _native
from .._native import InputError, SimulationError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from .._types import Document, Name, Plugins
    from .loading import Plugin

GROUP = "cipherline.plugins"
_catalogs: dict[tuple[tuple[str, str], ...], _native.Catalog] = {}


class Registry:
    def __init__(self, plugins: list[Plugin]) -> None:
        self._plugins = plugins
        cores = [plugin for plugin in plugins if plugin.core]
        if len(cores) > 1:
            names = " and ".join(plugin.name for plugin in cores)
            raise InputError(f"{names}: only one plug-in can be in Rust; make one crate use both")
        self.core = cores[0].core if cores else _native
        self.sources = [(plugin.source, plugin.digest) for plugin in plugins]
        """What another process needs to load the same."""
        self.files = [file for plugin in plugins for file in plugin.files]
        self.has_python = any(plugin.parts for plugin in plugins)
        if (key := tuple(self.sources)) not in _catalogs:
            _catalogs[key] = self.core.Catalog(
                [(p._slot, p.name, p, it.settings(p)) for it in plugins for p in it.parts],
                [scheme for plugin in plugins for scheme in plugin.schemes()],
                [(plugin.name, plugin.digest) for plugin in plugins],
            )
        self.catalog = _catalogs[key]

    @functools.cached_property
    def defaults(self) -> Document:
        """Every setting, as it is declared."""
        declared: Document = json.loads(self.catalog.defaults())
        return declared

    def copies(self) -> dict[str, bytes]:
        """The plug-ins' files, each under its place in a results folder."""
        return {name: data for plugin in self._plugins for name, data in plugin.copies().items()}

    @classmethod
    def of(cls, plugins: Plugins | Registry) -> Registry:
        """What is built in, what installed packages add, and these files."""
        if isinstance(plugins, Registry):
            return plugins
        paths = (os.path.abspath(os.path.expanduser(path)) for path in several(plugins))
        loaded = _load([*_installed(*sys.path), *paths])
        # One that is installed may be named too.
        return cls([*{plugin.digest: plugin for plugin in loaded}.values()])

    @classmethod
    def named(cls, plugins: Plugins) -> list[Plugin]:
        """Only these files, or these modules of installed packages, and nothing else."""
        names = [os.path.expanduser(path) for path in several(plugins)]
        installed = _installed(*sys.path) if names else []
        return _load(name if name in installed else os.path.abspath(name) for name in names)

    @classmethod
    def again(cls, sources: list[tuple[str, str]]) -> Registry:
        """In another process, exactly the plug-ins that a run was planned with."""
        plugins = _load(source for source, _ in sources)
        for plugin, (_, digest) in zip(plugins, sources, strict=True):
            if plugin.digest != digest:
                raise SimulationError(f"{plugin.name} is not what it was when the runs began")
        return cls(plugins)

    def for_run(self, settings: Document) -> tuple[Registry, Document]:
        """Without the plug-ins that these resolved settings do not use, and their keys."""
        if not self._plugins:
            return self, settings
        used = [
            plugin
            for plugin in self._plugins
            if plugin.core or any(settings[part._slot] == part.name for part in plugin.parts)
        ]
        idle = (plugin for plugin in self._plugins if plugin not in used)
        keys = {own[0] for it in idle for part in it.parts for own in it.settings(part)}
        return Registry(used), {key: value for key, value in settings.items() if key not in keys}


def several(plugins: Plugins) -> Iterable[Name]:
    return [plugins] if isinstance(plugins, str | os.PathLike) else plugins or ()


def _load(sources: Iterable[str]) -> list[Plugin]:
    if not (wanted := [*dict.fromkeys(sources)]):
        return []
    from .loading import load

    return [*map(load, wanted)]


@functools.cache
def _installed(*folders: str) -> list[str]:
    # `importlib.metadata` would double the time of a short command, so it waits for a sign.
    if not any(
        GROUP.encode() in text for folder in folders for text in _entry_points_in(folder or ".")
    ):
        return []
    from importlib.metadata import entry_points

    return sorted(point.module for point in entry_points(group=GROUP))


def _entry_points_in(folder: str) -> Iterable[bytes]:
    for name in os.listdir(folder) if os.access(f"{folder}/.", os.R_OK) else ():
        path = f"{folder}/{name}/entry_points.txt"
        if name.endswith("-info") and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                yield file.read()
