"""Attacks and faults, on the model inside this process."""

from __future__ import annotations

from . import _native
from ._catalog import list_of
from ._choices import optional_text, target, text
from ._jobs.executor import outcome_of
from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._types import Document, Name, Quantity, Settings

# Integers, pointers, single and double precision.
ENTROPY_WORKLOADS = [
    f"{name}:size=16MiB" for name in ("bfs", "mincostflow", "events", "kmedian", "stencil")
]


def attack(
    scheme: Name | None = None,
    *,
    trials: Quantity | None = None,
    settings: Settings | None = None,
    seed: int | None = None,
    progress: bool = False,
) -> Document:
    """Runs every attack on one scheme or, without one, on all. `schemes` has an entry for each.

    Of all schemes, those that refuse the `settings` are in `refused`, with the reason.
    """
    names = [entry["name"] for entry in list_of("schemes")] if scheme is None else [scheme]
    campaigns, refused = [], {}
    for name in names:
        job = _native.start_attack(target(name, settings, seed), optional_text(trials))
        try:
            campaigns.append(outcome_of(job, text(name) if progress else None))
        except InputError as error:
            refused[text(name)] = str(error)
    if not campaigns:
        reasons = [*refused.values()]
        raise InputError(max(reasons, key=reasons.count))
    return {
        **{key: campaigns[0][key] for key in ("format_version", "version", "seed", "trials")},
        "promises_hold": all(campaign["promises_hold"] for campaign in campaigns),
        "schemes": campaigns,
        "refused": refused,
    }


def weaknesses(
    *,
    trials: Quantity | None = None,
    settings: Settings | None = None,
    seed: int | None = None,
    progress: bool = False,
) -> Document:
    """Tries each known weakness on the published scheme and on the hardened one."""
    _, changes, chosen_seed = target("", settings, seed)
    job = _native.start_weaknesses(changes, chosen_seed, optional_text(trials))
    document: Document = outcome_of(job, "weaknesses" if progress else None)
    return document


def faults(
    scheme: Name,
    *,
    trials: Quantity | None = None,
    workloads: Iterable[Name] | str | None = None,
    settings: Settings | None = None,
    seed: int | None = None,
    progress: bool = False,
) -> Document:
    """Injects errors into data and metadata, and tests the scheme's pads for randomness.

    Counter-light's entropy test runs on the data of `workloads`: by default a few built-in
    programs for that family, and none for others.
    """
    from ._randomness import pad_randomness

    chosen, label = target(scheme, settings, seed), text(scheme) if progress else None
    document: Document = outcome_of(_native.start_faults(chosen, optional_text(trials)), label)
    if workloads is None:
        is_light = document["settings"]["scheme.family"].lower() == "counter-light"
        workloads = ENTROPY_WORKLOADS if is_light else []
    document["entropy"] = []
    for workload in map(text, [workloads] if isinstance(workloads, str) else workloads):
        job = _native.start_entropy_test(chosen, workload, document["seed"])
        document["entropy"].append({"workload": workload, **outcome_of(job, label)})
    document["randomness"] = pad_randomness(scheme, settings, document["seed"])
    return document
