"""No files of a crate depend on one another in a circle."""

from pathlib import Path

import pytest
from rust_imports import circles, describe, file_graph

CRATES = Path(__file__).parent.parent / "crates"
CRATES_OF_SEVERAL_FILES = sorted(
    crate.name for crate in CRATES.iterdir() if len(list(crate.glob("src/**/*.rs"))) > 1
)


@pytest.mark.parametrize("crate", CRATES_OF_SEVERAL_FILES)
def test_a_crate_has_no_circle(crate):
    graph = file_graph(CRATES / crate)
    assert any(graph.values())
    assert not circles(graph), describe(graph)


def made_up_graph(folder, child):
    """A crate in which `parent/mod.rs` uses `parent/child.rs`, whose text ends with `child`."""
    files = {
        "lib.rs": "mod parent; pub use parent::{Whole as Exported, child::*};",
        "parent/mod.rs": "pub mod child; pub struct Whole; const ALL: u8 = child::PART;",
        "parent/child.rs": f"pub const PART: u8 = 1;\n{child}",
    }
    (folder / "src/parent").mkdir(parents=True)
    for name, text in files.items():
        (folder / "src" / name).write_text(text)
    return file_graph(folder)


@pytest.mark.parametrize(
    "child",
    [
        "use super::Whole;",
        "use crate::{parent::{self, Whole as Other}};",
        "use crate::Exported;",
        "use super::*; fn make() { Whole::new(); }",
        "use crate::parent as up; fn take(_: &up::Whole) {}",
        "fn take<'a>(_: &'a crate::parent::Whole, _: [u8; '\"' as usize]) {}",
        "mod inner { type Same = super::super::Whole; }",
        "struct Pair { #[cfg(test)] log: u8, whole: super::Whole }",
    ],
)
def test_a_circle_is_found(tmp_path, child):
    graph = made_up_graph(tmp_path, child)
    assert describe(graph).splitlines() == [
        "a circle of 2 files:",
        "  parent/child.rs -> parent/mod.rs: Whole",
        "  parent/mod.rs -> parent/child.rs: PART",
    ]


@pytest.mark.parametrize(
    "child",
    [
        "pub use super::Whole;",
        "use super::*;",
        "use crate::PART as SAME;",
        "/// See [`super::Whole`].\n/* super::Whole */",
        'const TEXT: [&str; 2] = ["\\" super::Whole", r#"" super::Whole"#];',
        "#[cfg(test)] mod tests { use crate::Exported; }",
        "#[cfg(test)] fn pair<A, B>() -> super::Whole {}",
    ],
)
def test_what_uses_nothing_is_no_edge(tmp_path, child):
    edges = {"lib.rs": {}, "parent/mod.rs": {"parent/child.rs": {"PART"}}, "parent/child.rs": {}}
    assert made_up_graph(tmp_path, child) == edges
