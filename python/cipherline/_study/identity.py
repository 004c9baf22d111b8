"""What a result depends on, as digests: the build, the traces and the settings."""

from __future__ import annotations

import hashlib
import json
import os
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .._types import Document

KEY_DIGITS, SHOWN_DIGITS = 32, 12


def key_of(*parts: object) -> str:
    """A file name for whatever follows from these JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:KEY_DIGITS]


def stamp_of(status: os.stat_result) -> list[int]:
    """Any write changes it."""
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def fingerprint(path: str, known: Document | None = None) -> Document:
    """A file's `digest`, and its `stamp`. `known` can spare the reading."""
    with open(path, "rb") as file:
        stamp = stamp_of(os.fstat(file.fileno()))
        if known is not None and known["stamp"] == stamp:
            return known
        return {"stamp": stamp, "digest": hashlib.file_digest(file, "sha256").hexdigest()}


def inputs_of(
    workload: str, files_by_trace: Document, known: Callable[[str], Document]
) -> Document | None:
    """A workload's traces by name and content, each in a numbered folder in place of its own."""
    if not files_by_trace:
        return None
    places = {
        trace: f"{number}/{os.path.basename(os.path.abspath(trace))}"
        for number, trace in enumerate(files_by_trace)
    }
    files = [
        {
            "path": os.path.normpath(os.path.join(places[trace], os.path.relpath(path, trace))),
            "digest": known(path)["digest"],
            "bytes": known(path)["stamp"][0],
        }
        for trace, paths in files_by_trace.items()
        for path in paths
    ]
    longest_first = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    member = re.compile(rf"(^|\+)\s*?({longest_first})(?=\s*(\+|$))")
    return {"workload": member.sub(lambda it: it[1] + places[it[2]], workload), "files": files}


def note_origin(result: Document, inputs: Document | None, build: Document) -> None:
    """What a result that is kept needs, beside its settings, to be made again."""
    result["host"]["build"] = build["digest"]
    if inputs:
        result["inputs"] = inputs


def origin_of(results: list[Document]) -> Document:
    """The `builds`, and the names and digests of the `plugins` and `traces`, behind results."""
    builds = {(it["version"], it.get("host", {}).get("build")): None for it in results}
    plugins = (plugin for it in results for plugin in it.get("plugins", []))
    files = (file for it in results if "inputs" in it for file in it["inputs"]["files"])
    return {
        "builds": [f"Cipherline {v}" + f", build {short(b)}" * bool(b) for v, b in builds],
        "plugins": [*dict.fromkeys((it["name"], it["digest"]) for it in plugins)],
        "traces": [*dict.fromkeys((it["path"].partition("/")[2], it["digest"]) for it in files)],
    }


def short(digest: object) -> str:
    return str(digest)[:SHOWN_DIGITS]
