"""What differs between two results folders: first the causes, then the figures."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._native import VERSION
from .._report.view import without_parameters
from .._study.identity import origin_of
from .._study.summary import grouped
from .held import unlike_figures

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterator

    from .._study.outcomes import Outcome
    from .._types import Document
    from .held import Held

    Pair = tuple[str, Document, Document]

FORMAT_VERSION = 1
SIDES = ("first", "second")


def differences(first: Held, second: Held) -> Document:
    pairs, alone = _paired(first, second)
    origins = [
        origin_of([it.result for it in held.outcomes if it.result]) for held in (first, second)
    ]
    builds = [{"Cipherline": "; ".join(it["builds"])} for it in origins]
    found = {
        "versions": [*_unlike(*builds), *_unlike(*(_by_name(it["plugins"]) for it in origins))],
        "inputs": [
            *_unlike(*(_by_name(it["traces"]) for it in origins)),
            *_gathered(pairs, lambda result: {"workload": result["workload"]["name"]}),
        ],
        "settings": _gathered(pairs, _settings_of),
        "runs": alone,
        "figures": [
            {"run": label, "figures": [_entry(*figure) for figure in figures]}
            for label, one, other in pairs
            if (figures := [*unlike_figures(one, other)])
        ],
    }
    head = {"format_version": FORMAT_VERSION, "version": VERSION}
    return head | {"differs": any(found.values()), "compared": len(pairs), **found}


def _paired(first: Held, second: Held) -> tuple[list[Pair], list[Document]]:
    """Runs that are the same in all but what may have been changed; and those that are left."""
    shared = [key for key in first.findings.reference if key in second.findings.reference]
    # A study whose values were changed has a run at each place in its list of them.
    places = {id(it): at for held in (first, second) for at, it in _numbered(held)}

    def values(it: Outcome) -> Hashable:
        return tuple(it.varied[key] for key in shared)

    def settings(it: Outcome) -> Hashable:
        keys = sorted({*first.findings.reference, *second.findings.reference})
        return tuple((it.result or {})["settings"].get(key) for key in keys)

    likenesses: list[Callable[[Outcome], Hashable]] = [
        lambda it: (it.scheme, it.workload, it.seed, settings(it)),
        lambda it: (it.scheme, it.workload, values(it)),
        lambda it: (it.scheme, it.workload, it.seed, places[id(it)]),
        lambda it: (it.scheme, without_parameters(it.workload), it.seed, values(it)),
        lambda it: (it.scheme, it.seed, values(it)),
    ]
    left = [[it for it in held.outcomes if it.result] for held in (first, second)]
    partners: dict[int, Outcome] = {}
    for likeness in likenesses:
        ours, theirs = (grouped(side, likeness) for side in left)
        for key in ours.keys() & theirs.keys():
            if len(ours[key]) == len(theirs[key]) == 1:
                partners[id(ours[key][0])] = theirs[key][0]
        taken = {*partners, *map(id, partners.values())}
        left = [[it for it in side if id(it) not in taken] for side in left]
    pairs = [
        (first.label(it), it.result or {}, partners[id(it)].result or {})
        for it in first.outcomes
        if id(it) in partners
    ]
    sides = zip(SIDES, (first, second), left, strict=True)
    return pairs, [{"run": held.label(it), "only_in": s} for s, held, own in sides for it in own]


def _numbered(held: Held) -> Iterator[tuple[int, Outcome]]:
    for group in grouped(held.outcomes, lambda it: (it.scheme, it.workload, it.seed)).values():
        yield from enumerate(group)


def _settings_of(result: Document) -> Document:
    named: Document = {"system": result["system"], "baseline": result.get("baseline", "none")}
    return {**named, **result["settings"]}


def _gathered(pairs: list[Pair], values_of: Callable[[Document], Document]) -> list[Document]:
    """Each change once, with the runs that it reaches."""
    changes: dict[tuple[Any, ...], list[str]] = {}
    for label, one, other in pairs:
        for change in _unlike(values_of(one), values_of(other)):
            changes.setdefault((*change.values(),), []).append(label)
    return [_entry(*change) | {"runs": labels} for change, labels in changes.items()]


def _unlike(one: Document, other: Document) -> Iterator[Document]:
    for key in one | other:
        if one.get(key) != other.get(key):
            yield _entry(key, one.get(key), other.get(key))


def _by_name(digests: list[tuple[str, str]]) -> Document:
    groups = grouped(sorted(digests), lambda it: it[0])
    return {name: " ".join(digest for _, digest in group) for name, group in groups.items()}


def _entry(name: str, first: object, second: object) -> Document:
    return {"name": name, "first": first, "second": second}
