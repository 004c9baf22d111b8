"""The user's choices, as the text that the Rust core validates."""

from __future__ import annotations

import os

from ._native import InputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ._native import Choices, Target
    from ._types import Name, Settings

BASELINE = "none"


def choices(scheme: Name, system: Name, settings: Settings | None, **run: object) -> Choices:
    """`run` holds the options that are short for `run.*` settings; None leaves one alone."""
    if scheme is None:
        raise InputError('None is not a scheme: name one, or "none" for no protection')
    changes = [*flatten(settings or {})]
    for key, value in changes:
        # As text it would pass for the choice "none", and so remove a cipher or a check.
        if value is None:
            raise InputError(f"{key}: None is not a value; leave the setting out, or give one")
    changes += [(f"run.{name}", value) for name, value in run.items() if value is not None]
    return text(scheme), text(system), [(text(key), text(value)) for key, value in changes]


def target(scheme: Name, settings: Settings | None, seed: object) -> Target:
    """A scheme on its own, without a machine."""
    name, _, changes = choices(scheme, "", settings)
    return name, changes, optional_text(seed)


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
    _, system, changes = machine
    parts = [change for change in changes if change[0].strip().lower().startswith("scheme.")]
    if parts and not schemes:
        raise InputError(f"{parts[0][0]}: the baseline stays unprotected; name a scheme to change")
    baseline = BASELINE, system, [change for change in changes if change not in parts]
    return [baseline, *((scheme, system, changes) for scheme in schemes)]


def numbered(names: list[str]) -> list[str]:
    """Names that recur get a number."""
    counts = [names[:at].count(name) + 1 for at, name in enumerate(names)]
    return [name + f" ({count})" * (count > 1) for name, count in zip(names, counts, strict=True)]
