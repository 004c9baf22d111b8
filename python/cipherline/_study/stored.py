"""Stored documents, brought to this release's form and checked before anything trusts them."""

from __future__ import annotations

import functools
import json
from typing import TYPE_CHECKING, Any

from .. import _native
from .._catalog import show
from .._native import VERSION, InputError
from .._plugins.registry import Registry

if TYPE_CHECKING:
    from .._types import Document

NUMBER = int | float
FIGURE = NUMBER | None
# What tables and figures take for granted. `*` stands for every key, and a list for its items.
RESULT: Document = {
    "version": str,
    "system": str,
    "settings": {"run.seed": int, "run.mode": str, "*": str | NUMBER},
    "workload": {"name": str, "has_own_clock": bool, "members": [{"format": str}]},
    "warnings": [{"code": str, "message": str}],
    "instructions": int,
    "ipc": FIGURE,
    "simulated_ns": FIGURE,
    "cores": [{"ipc": FIGURE, "simulated_ns": FIGURE}],
    "miss_latency_ns": dict.fromkeys(("mean", "p50", "p99", "p999", "count"), FIGURE),
    "limited_by": str | None,
    "critical_path_ns": dict | None,
    "traffic": {"data": dict, "*": dict.fromkeys(("reads", "writes", "bytes"), int)},
    "scheme": {
        "name": str,
        "protects_against": [str],
        "detects_at_check": bool,
        "storage": dict.fromkeys(("dram_overhead", "ecc_bits_per_line", "on_chip_bytes"), NUMBER)
        | {"llc_bytes": FIGURE, "trusted_bytes": NUMBER},
    },
    "epochs": dict | None,
    "sampling": dict | None,
    "metadata_miss_curve": dict | list | None,
}


SOME_RESULTS: Document = {
    "inputs": {"workload": str, "files": [{"path": str, "digest": str, "bytes": int}]},
    "plugins": [{"name": str, "digest": str}],
    "simulated_ns_if": {"*": FIGURE},
    "host": dict,
}


def upgraded(format_name: str, document: object, shape: Document) -> Document:
    current: Document = json.loads(_native.upgraded(format_name, json.dumps(document)))
    _require(current, shape, format_name)
    return current


def result_from(stored: object) -> Document:
    """Its figures are those that were measured. Its guarantees are those that we know today."""
    result = upgraded("result", stored, RESULT)
    _require(result, {key: SOME_RESULTS[key] for key in SOME_RESULTS if key in result}, "result")
    # Reading runs no plug-in, so a result that used one keeps what that claimed.
    is_dated = result["version"] != VERSION and "plugins" not in result
    if is_dated or "trusts" not in result["scheme"]:
        result["scheme"] |= json.loads(_claims(json.dumps(result["settings"])))
    return result


@functools.lru_cache(256)
def _claims(settings: str) -> str:
    try:
        scheme = show(settings=json.loads(settings), plugins=Registry([]))["scheme"]
    except InputError:
        # Nothing can be claimed for settings that are now refused.
        scheme = show(plugins=Registry([]))["scheme"]
    return json.dumps({key: scheme[key] for key in scheme if key not in ("name", "storage")})


def _require(value: Any, shape: Any, place: str) -> None:
    if not isinstance(value, type(shape) if isinstance(shape, dict | list) else shape):
        raise InputError(f"damaged: {place} holds {json.dumps(value):.40}")
    if isinstance(shape, list):
        for item in value:
            _require(item, shape[0], place)
    elif isinstance(shape, dict):
        for wanted, inner in shape.items():
            for key in value if wanted == "*" else [wanted]:
                if key not in value:
                    raise InputError(f"damaged: {place} lacks {key}")
                _require(value[key], inner, f"{place}.{key}")
