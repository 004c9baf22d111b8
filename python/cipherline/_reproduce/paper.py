"""What a paper's package provides: a design, claims, causes and plots."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence

    from .._types import Document
    from .design import Design
    from .diagnosis import Cause
    from .plots import Plot
    from .runs import Runs, Values
    from .verdicts import Figure


@dataclass(frozen=True)
class Claim:
    id: str
    text: str
    measure: Callable[[Runs], list[Figure]]
    is_added: bool = False
    """Whether it is counted apart from the first 42."""


@dataclass(frozen=True)
class Trait:
    """Something that the paper says of its benchmarks, and the same of ours."""

    name: str
    paper: str
    measure: Callable[[Runs], Values]


@dataclass(frozen=True)
class Paper:
    name: str
    design: Design
    claims: Sequence[Claim]
    causes: Mapping[str, Sequence[Cause]]
    traits: Sequence[Trait]
    trait_runs: Mapping[str, Sequence[str]]
    """The schemes of each experiment that the traits need."""
    plots: Callable[[Runs], Iterable[Plot]]
    fixed_studies: Mapping[str, Document] = field(default_factory=dict)
