"""Attacks and faults, on the model inside this process."""

from __future__ import annotations

from ._catalog import list_of
from ._choices import BASELINE, choices, optional_text, scheme_of, text
from ._jobs.executor import outcome_of
from ._native import InputError
from ._notebook import IN_NOTEBOOK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ._plugins.registry import Registry
    from ._types import Document, Name, Plugins, Quantity, Scheme, Settings

# Integers, pointers, single and double precision.
ENTROPY_WORKLOADS = [
    f"{name}:size=16MiB" for name in ("bfs", "mincostflow", "events", "kmedian", "stencil")
]


def check(
    scheme: Scheme,
    *,
    settings: Settings | None = None,
    plugins: Plugins = None,
    seed: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Runs the conformance suite. Unless it `conforms`, some of its `cases` have a `violation`."""
    job = choices(scheme, settings=settings, plugins=plugins).campaign(seed).start_check()
    document: Document = outcome_of(job, scheme_of(scheme) if progress else None)
    return document


def attack(
    scheme: Scheme | None = None,
    *,
    trials: Quantity | None = None,
    settings: Settings | None = None,
    plugins: Plugins | Registry = None,
    seed: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Runs every attack on one scheme or, without one, on all. `schemes` has an entry for each.

    Of all schemes, those that refuse the `settings` are in `refused`, with the reason.
    """
    chosen = choices(BASELINE, settings=settings, plugins=plugins)
    listed = [] if scheme is not None else list_of("schemes", plugins=chosen.registry)
    names = [entry["name"] for entry in listed] or [scheme_of(scheme or "")]
    campaigns, refused = [], {}
    for name in names:
        job = chosen.of_scheme(name).campaign(seed).start_attack(optional_text(trials))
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
    plugins: Plugins = None,
    seed: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Tries each known weakness on the published scheme and on the hardened one."""
    campaign = choices(BASELINE, settings=settings, plugins=plugins).campaign(seed)
    job = campaign.start_weaknesses(optional_text(trials))
    document: Document = outcome_of(job, "weaknesses" if progress else None)
    return document


def faults(
    scheme: Scheme,
    *,
    trials: Quantity | None = None,
    workloads: Iterable[Name] | str | None = None,
    settings: Settings | None = None,
    plugins: Plugins = None,
    seed: int | None = None,
    progress: bool = IN_NOTEBOOK,
) -> Document:
    """Injects errors into data and metadata, and tests the scheme's pads for randomness.

    Counter-light's entropy test runs on the data of `workloads`: by default a few built-in
    programs for that scheme, and none for others.
    """
    from ._randomness import pad_randomness

    chosen = choices(scheme, settings=settings, plugins=plugins)
    campaign, label = chosen.campaign(seed), chosen.scheme if progress else None
    document: Document = outcome_of(campaign.start_faults(optional_text(trials)), label)
    if workloads is None:
        is_light = document["settings"]["scheme.encryption"] == "counter-light"
        workloads = ENTROPY_WORKLOADS if is_light else []
    document["entropy"] = []
    for workload in map(text, [workloads] if isinstance(workloads, str) else workloads):
        job = campaign.start_entropy_test(workload, document["seed"])
        document["entropy"].append({"workload": workload, **outcome_of(job, label)})
    document["randomness"] = pad_randomness(scheme, settings, document["seed"], plugins)
    return document
