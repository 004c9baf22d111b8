"""What each command leaves in its folder, and how such a folder is known by its contents."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path

HEAD_BYTES = 256
DOCUMENT = rb'\s*\{\s*"format_version":\s*\d+,\s*"version":'
TABLE, ANY = rb"workload,scheme,", rb""
NEXT = "next.json"
"""A study that will replace the one in its folder once it is whole."""
PAGE = "report.html"
PLUGIN_FILES = f"plugins/{'[0-9a-f]' * 12}/**/*"
REPORT_FILES = (PAGE, "figures/*")


@dataclass(frozen=True, eq=False)
class Kind:
    noun: str
    document: str
    """The file that makes a folder one of this kind."""
    start: bytes
    """A pattern for how that file begins."""
    companions: dict[str, bytes] = field(default_factory=dict)
    """The same for the files beside it, by glob."""

    @property
    def globs(self) -> tuple[str, ...]:
        return self.document, *self.companions

    def is_in(self, folder: Path) -> bool:
        return _begins(folder / self.document, self.start)


STUDY = Kind(
    "a study",
    "study.json",
    DOCUMENT,
    {NEXT: DOCUMENT, "results.csv": TABLE, "summary.csv": TABLE, "results.parquet": b"PAR1"},
)
REPRODUCTION = Kind(
    "a reproduction",
    "scorecard.json",
    DOCUMENT,
    {"scorecard.md": ANY, "figures/comparison*.*": ANY, "figures/*-20??/*/*.*": ANY},
)
COMPARISON = Kind(
    "a comparison",
    "results.json",
    rb"\s*\[" + DOCUMENT,
    {"results.csv": TABLE, "comparison.png": ANY, "comparison.pdf": ANY},
)
VECTORS = Kind(
    "test vectors",
    "vectors.json",
    DOCUMENT,
    {
        name if "." in name else f"{name}.hex": b"// Cipherline vectors"
        for names in (
            ("keys", "operations", "initial", "final", "root", "initial_root"),
            ("stored", "tampering", "alarms", "vectors.svh"),
        )
        for name in names
    },
)
EXPLANATION = Kind(
    "an explanation",
    "explain.json",
    DOCUMENT,
    {f"explain.{ending}": ANY for ending in ("perfetto.json", "png", "pdf", "svg")},
)
CHOICE = Kind(
    "a choice",
    "choice.json",
    DOCUMENT,
    {
        "front.csv": b"scheme,",
        "front.png": ANY,
        "front.pdf": ANY,
        "schemes/*-[0-9]*.toml": b"description",
    },
)
REPORT = Kind("a report", PAGE, rb"(?s)<!DOCTYPE html>.*img-src data:\">\n<meta name=\"viewport\"")
# A report stands beside the others, so it comes last.
KINDS = (STUDY, REPRODUCTION, COMPARISON, VECTORS, EXPLANATION, CHOICE, REPORT)


def kind_of(folder: Path) -> Kind | None:
    return next((kind for kind in KINDS if kind.is_in(folder)), None)


def recognised(folder: Path, kind: Kind) -> Iterator[str]:
    """Our files in a folder that has no ledger, as one copied without its hidden files."""
    if kind.is_in(folder):
        for glob, start in {kind.document: kind.start, **kind.companions}.items():
            found = (path for path in folder.glob(glob) if _begins(path, start))
            yield from (str(path.relative_to(folder)) for path in found)
    if REPORT.is_in(folder):
        offered = re.findall(r'<a download="([\w.-]+)"', (folder / PAGE).read_text("latin-1"))
        yield from (PAGE, *(f"figures/{name}" for name in offered))


def _begins(path: Path, start: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return re.match(start, file.read(HEAD_BYTES)) is not None
