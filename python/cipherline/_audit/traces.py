"""Finding the traces that a folder knows by name and digest."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from .._native import InputError
from .._study.identity import fingerprint, short
from .._study.summary import grouped

if TYPE_CHECKING:
    from .._types import Document, Name

PLACE = re.compile(r"\d+(/(?!\.\.?(/|$))[^/\0]+)+")


class Traces:
    """It gives each workload its traces under their stored names, as links in a scratch folder."""

    def __init__(self, named: list[Name], home: Path, scratch: Path) -> None:
        self._scratch, self._named, self._home = scratch, [*map(Path, named)], home.absolute()
        for folder in self._named:
            if not folder.exists():
                raise InputError(f"--traces: {folder}: no such folder")
        self.fingerprint = functools.cache(fingerprint)
        self.faults: dict[str, str] = {}
        """What is wrong with each trace, by its name."""
        self._workloads: dict[str, str | None] = {}

    def workload_of(self, result: Document) -> str | None:
        """None if a trace is missing or has changed."""
        inputs = result.get("inputs") or _guessed_inputs(result["workload"])
        if (key := repr(inputs)) not in self._workloads:
            self._workloads[key] = self._linked(inputs, self._scratch / str(len(self._workloads)))
        return self._workloads[key]

    def holds(self, path: str) -> bool:
        return Path(path).is_relative_to(self._scratch)

    def _linked(self, inputs: Document, folder: Path) -> str | None:
        found = {file["path"]: self._find(file) for file in inputs["files"]}
        for place, path in found.items():
            if path is None:
                return None
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).symlink_to(path.absolute())
        return re.sub(r"(^|\+)(?=\d+/)", lambda it: f"{it[1]}{folder}/", inputs["workload"])

    def _find(self, file: Document) -> Path | None:
        if not PLACE.fullmatch(file["path"]):
            raise InputError(f"{self._home}: damaged: {file['path']!r} is no name of a trace")
        name = file["path"].partition("/")[2]
        namesakes = self._by_name.get(os.path.basename(name), [])
        if file["digest"] is None and namesakes:
            return namesakes[0]
        # It may have been renamed.
        for path in (*namesakes, *self._by_size.get(file["bytes"], [])):
            if self.fingerprint(str(path))["digest"] == file["digest"]:
                return path
        if namesakes:
            now = short(self.fingerprint(str(namesakes[0]))["digest"])
            self.faults[name] = f"{namesakes[0]} has the digest {now}, not {short(file['digest'])}"
        else:
            self.faults[name] = "it was not found; name the folder that has it with --traces"
        return None

    @functools.cached_property
    def _files(self) -> list[Path]:
        """Unless folders were named, the results' own, and a little of those around it."""
        places = [(it, "**/*") for it in self._named] or [
            (self._home, "**/*"),
            *((near, glob) for near in (self._home.parent, Path()) for glob in ("*", "*/*")),
        ]
        found = [*self._named, *(path for it, glob in places for path in sorted(it.glob(glob)))]
        return [path for path in found if os.path.isfile(path) and os.access(path, os.R_OK)]

    @functools.cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        return grouped(self._files, lambda path: path.name)

    @functools.cached_property
    def _by_size(self) -> dict[int, list[Path]]:
        return grouped(self._files, os.path.getsize)


def _guessed_inputs(workload: Document) -> Document:
    """For a built-in, and for a result that was stored without digests."""
    words, files = workload["name"], []
    traced = [it["name"] for it in workload["members"] if it["format"] != "built-in"]
    for number, name in enumerate(dict.fromkeys(traced)):
        place = f"{number}/{os.path.basename(name)}"
        words = "+".join(place if part == name else part for part in words.split("+"))
        files.append({"path": place, "digest": None, "bytes": None})
    return {"workload": words, "files": files}
