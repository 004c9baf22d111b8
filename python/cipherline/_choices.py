"""The user's choices, as the text that the Rust core validates."""

from __future__ import annotations

import json
import os

from ._native import InputError
from ._plugins.registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._native import Campaign, Changes, Simulation
    from ._types import Document, Name, Plugins, Settings

BASELINE = "none"


class Choices:
    """A scheme and a system, by name or by path, with changed settings."""

    def __init__(self, scheme: str, system: str, changes: Changes, registry: Registry) -> None:
        self.scheme, self.system, self.changes, self.registry = scheme, system, changes, registry

    def of_scheme(self, scheme: str) -> Choices:
        return Choices(scheme, self.system, self.changes, self.registry)

    def changed(self, key: str, value: str) -> Choices:
        return Choices(self.scheme, self.system, [*self.changes, (key, value)], self.registry)

    def simulation(self) -> Simulation:
        core, catalog = self.registry.core, self.registry.catalog
        made: Simulation = core.Simulation(catalog, self.scheme, self.system, self.changes)
        return made

    def campaign(self, seed: object) -> Campaign:
        """The scheme on its own, without a machine."""
        core, catalog = self.registry.core, self.registry.catalog
        made: Campaign = core.Campaign(catalog, self.scheme, self.changes, optional_text(seed))
        return made

    def plan(self, workload: str | None = None) -> Document:
        """Refuses what a run would refuse before its first record, or says what it will need."""
        facts: Document = json.loads(self.simulation().plan(workload))
        return facts

    def files(self) -> list[str]:
        return [*self.simulation().files(), *self.registry.files]

    def without_idle_plugins(self) -> Choices:
        """So that a result has no trace of a plug-in that took no part in it."""
        if not self.registry.has_python:
            return self
        registry, _ = self.registry.for_run(self.plan()["settings"])
        lean = Choices(self.scheme, self.system, self.changes, registry)
        try:
            lean.plan()
        except InputError:
            # Its settings are named, which must give a warning and no error.
            return self
        return lean


def choices(
    scheme: Name,
    system: Name = "default",
    settings: Settings | None = None,
    plugins: Plugins | Registry = None,
    **run: object,
) -> Choices:
    """`run` holds the options that are short for `run.*` settings; None leaves one alone."""
    if scheme is None:
        raise InputError('None is not a scheme: name one, or "none" for no protection')
    options = {f"run.{name}": value for name, value in run.items() if value is not None}
    changes = changes_of(settings) + changes_of(options)
    return Choices(text(scheme), text(system), changes, Registry.of(plugins))


def changes_of(settings: Settings | None) -> Changes:
    changes = [*flatten(settings or {})]
    for key, value in changes:
        # As text it would pass for the choice "none", and so remove a cipher or a check.
        if value is None:
            raise InputError(f"{key}: None is not a value; leave the setting out, or give one")
    return [(text(key), text(value)) for key, value in changes]


def optional_text(value: object) -> str | None:
    return None if value is None else text(value)


def flatten(table: Settings, prefix: str = "") -> Iterator[tuple[str, object]]:
    """The leaves of nested tables, under dotted keys."""
    for key, value in table.items():
        if hasattr(value, "items"):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def text(value: object) -> str:
    if value is None:
        raise InputError("expected a name or a value, got None")
    written = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
    try:
        written.encode()
    except UnicodeEncodeError:
        raise InputError(f"{written!a} is not valid UTF-8; rename it") from None
    return written


def with_baseline(schemes: list[str], machine: Choices) -> list[Choices]:
    """The machine unprotected, whatever parts the schemes are given, and then under each."""
    changes = machine.changes
    parts = [change for change in changes if change[0].strip().lower().startswith("scheme.")]
    if parts and not schemes:
        raise InputError(f"{parts[0][0]}: the baseline stays unprotected; name a scheme to change")
    shared = [change for change in changes if change not in parts]
    baseline = Choices(BASELINE, machine.system, shared, machine.registry)
    return [baseline, *map(machine.of_scheme, schemes)]


def numbered(names: list[str]) -> list[str]:
    """Names that recur get a number."""
    counts = [names[:at].count(name) + 1 for at, name in enumerate(names)]
    return [name + f" ({count})" * (count > 1) for name, count in zip(names, counts, strict=True)]
