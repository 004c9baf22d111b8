//! Counters under an integrity tree, which alone make a replay fail.

use cipherline_base::settings::Section;

use super::source::{Kind, Source};
use super::under_tree::{Ablations, UnderTree};
use crate::Part;

pub const PART: Part<Source> = Part {
    name: "tree",
    settings: Ablations::DECLARATIONS,
    build: |blueprint| Ok(Source(Kind::Tree(Box::new(UnderTree::new(blueprint)?)))),
};
