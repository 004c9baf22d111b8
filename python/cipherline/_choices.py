"""The user's choices, as the text that the Rust core validates."""

from __future__ import annotations

import json
import os

from ._native import InputError
from ._plugins.registry import Registry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._native import Campaign, Catalog, Changes, Simulation
    from ._types import Document, Name, Plugins, Scheme, Settings

BASELINE = "none"
ABOUT_A_FILE = ("extends", "description", "format_version")


class Draft(str):
    """The name of a scheme that was given as a mapping, with the text that its file would have."""

    toml: str

    def __eq__(self, other: object) -> bool:
        return str.__eq__(self, other) is True and self.toml == getattr(other, "toml", None)

    __hash__ = str.__hash__


class Choices:
    """A scheme and a system, by name or by path, with changed settings."""

    def __init__(self, scheme: str, system: str, changes: Changes, registry: Registry) -> None:
        self.scheme, self.system, self.changes, self.registry = scheme, system, changes, registry

    def of_scheme(self, scheme: str) -> Choices:
        return Choices(scheme, self.system, self.changes, self.registry)

    def changed(self, key: str, value: str) -> Choices:
        return Choices(self.scheme, self.system, [*self.changes, (key, value)], self.registry)

    def simulation(self) -> Simulation:
        core = self.registry.core
        made: Simulation = core.Simulation(self._catalog(), self.scheme, self.system, self.changes)
        return made

    def campaign(self, seed: object) -> Campaign:
        """The scheme on its own, without a machine."""
        chosen = self._catalog(), self.scheme, self.changes
        made: Campaign = self.registry.core.Campaign(*chosen, optional_text(seed))
        return made

    def plan(self, *workloads: str) -> Document:
        """Refuses what runs would refuse before their first record, or says what they will need."""
        facts: Document = json.loads(self.simulation().plan([*workloads]))
        facts["settings"] = self.registry.defaults | facts["departures"]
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

    def _catalog(self) -> Catalog:
        if isinstance(self.scheme, Draft):
            return self.registry.catalog.with_draft(self.scheme, self.scheme.toml)
        return self.registry.catalog


def choices(
    scheme: Scheme,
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
    return Choices(scheme_of(scheme), text(system), changes, Registry.of(plugins))


def scheme_of(given: Scheme) -> str:
    """A mapping is called by its `name`, or else by all that it holds."""
    if not hasattr(given, "items"):
        return given if isinstance(given, Draft) else text(given)
    values = dict(changes_of(given))  # type: ignore[arg-type]
    own = [f"{k}={os.path.basename(v)}" for k, v in values.items() if k not in ABOUT_A_FILE]
    base = os.path.basename(values.get("extends", "custom"))
    name = values.pop("name", None) or f"{base} ({', '.join(own)})"
    if name.strip().lower() == BASELINE:
        raise InputError(f"only unprotected memory is called {BASELINE}; give another name")
    draft = Draft(name.strip().removesuffix(" ()"))
    pairs = ([json.dumps(it, ensure_ascii=False) for it in pair] for pair in values.items())
    draft.toml = "".join(f"{key} = {value}\n" for key, value in pairs)
    return draft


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
