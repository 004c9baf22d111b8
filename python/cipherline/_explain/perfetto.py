"""Timelines in the JSON trace event format, which Perfetto and chrome://tracing open.

Each miss is a process. Its steps overlap without nesting, so each has a track of its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from .steps import hexadecimal, horizon_of, spans_of, title_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from .._types import Document

NS_PER_US = 1000
FORMAT_VERSION = 1


def trace_of(document: Document) -> Document:
    events: list[Document] = []
    first_track = 1
    for miss in document["misses"]:
        events += _events(miss, first_track)
        first_track += len(miss["steps"]) + 1
    about = {key: document[key]["name"] for key in ("workload", "scheme")}
    about |= {"format_version": FORMAT_VERSION, "version": document["version"]}
    return {"traceEvents": events, "displayTimeUnit": "ns", "otherData": about}


def _events(miss: Document, process: int) -> Iterator[Document]:
    def named(what: str, track: int, name: str) -> Document:
        return {
            "ph": "M",
            "name": f"{what}_name",
            "pid": process,
            "tid": track,
            "args": {"name": name},
        }

    def span(
        track: int, name: str, kind: str, start: float, end: float, args: Document
    ) -> Document:
        # Readers keep whole nanoseconds; rounding both ends keeps neighbours from overlapping.
        times = {"ts": round(start) / NS_PER_US, "dur": (round(end) - round(start)) / NS_PER_US}
        return {
            "ph": "X",
            "name": name,
            "cat": kind,
            "pid": process,
            "tid": track,
            **times,
            "args": args,
        }

    about = {key: miss[key] for key in ("core", "issued_ns", "latency_ns", "critical_path_ns")}
    yield named("process", process, title_of(miss))
    yield named("thread", process, "miss")
    yield span(
        process,
        "miss",
        "miss",
        0,
        miss["latency_ns"],
        about | {"address": hexadecimal(miss["address"])},
    )
    for track, step in enumerate(miss["steps"], process + 1):
        *waits, (_, _, end) = spans_of(step, horizon_of(miss))
        facts = step | {"address": hexadecimal(step["address"]) or None}
        yield named("thread", track, step["name"] + " (critical)" * step["is_critical"])
        yield span(track, step["name"], step["kind"], step["start_ns"], end, facts)
        for part, start, until in waits:
            if round(until) > round(start):
                name = "queueing" if part == "queue" else part
                yield span(track, name, "queueing", start, until, {"queued_ns": until - start})
