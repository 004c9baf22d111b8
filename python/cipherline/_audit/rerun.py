"""Making stored runs again, from their settings alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _native
from .._host import memory_need
from .._native import InputError
from .._output import Sources
from .._output.folder import Folder
from .._output.kinds import STUDY
from .._plugins.loading import folder_of
from .._plugins.registry import Registry
from .._study.checkpoints import Checkpoints
from .._study.file import SEED
from .._study.identity import key_of
from .._study.plan import Run
from .._study.runner import fill
from .._study.store import Store
from .._variants import PLACEMENTS, TIMES, chosen, note_variant

if TYPE_CHECKING:
    from pathlib import Path

    from .._plugins.loading import Plugin
    from .._study.site import Site
    from .._types import Document
    from .traces import Traces


class Rerun:
    def __init__(self, home: Path, traces: Traces, plugins: list[Plugin]) -> None:
        self._home, self._traces, self._plugins = home, traces, plugins
        self.build = traces.fingerprint(_native.__file__)
        self._runs: dict[str, Run] = {}
        self._keys: dict[str, dict[str | None, str]] = {}

    def order(self, label: str, result: Document, workload: str) -> None:
        """Raises `InputError` if this release would refuse the run."""
        registry = Registry([self.plugin_for(needed) for needed in result.get("plugins", [])])
        runs = {}
        for variant in (None, *(it for it in result.get(TIMES, {}) if it in PLACEMENTS)):
            facts = chosen(result["settings"], registry, variant).plan(workload)
            [needs], settings = facts["workloads"], facts["settings"]
            if needs["is_stream"] or not all(map(self._traces.holds, needs["paths"])):
                raise InputError(f"{workload} would read a file that the results do not list")
            runs[variant] = Run(
                key=key_of(label, variant),
                label=label + f" ({variant})" * bool(variant),
                workload=workload,
                shared_settings=settings,
                seed=settings[SEED],
                traces={path: self._traces.fingerprint(path) for path in needs["paths"]},
                inputs=None,
                build=self.build,
                plugins=registry.sources,
                warmup_key=None,
                memory_bytes=memory_need(needs["data_bytes"]),
            )
        self._keys[label] = {variant: run.key for variant, run in runs.items()}
        self._runs |= {run.key: run for run in runs.values()}

    def plugin_for(self, needed: Document) -> Plugin:
        """One of the same name will do, since a library must be built again on another machine."""
        alike = [it for it in self._plugins if it.digest == needed["digest"]]
        if found := alike or [it for it in self._plugins if it.name == needed["name"]]:
            return found[0]
        copy = self._home / folder_of(needed["digest"])
        place = f"; the folder's copy is in {copy}" if copy.is_dir() else ""
        raise InputError(
            f"its runs need the plug-in {needed['name']}, which is code, and so is loaded only if"
            f" you name it with --plugin{place}"
        )

    def records(self, scratch: Path, site: Site, progress: bool) -> dict[str, Document]:
        """Each run's `result` or `error`, by its label."""
        store, folder = Store(scratch), Folder(scratch, STUDY, Sources(), force=False)
        with store.writing(folder):
            fill(store, folder, self._runs, site, Checkpoints(folder, None), progress)
        records = {}
        for label, keys in self._keys.items():
            found = {variant: store.get(key) for variant, key in keys.items()}
            records[label] = next((it for it in found.values() if "error" in it), found[None])
            for variant in PLACEMENTS.keys() & found.keys() if "result" in records[label] else ():
                note_variant(found[None]["result"], variant, found[variant]["result"])
        return records
