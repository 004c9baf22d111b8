//! A node stays longer the higher it is in the tree, since a hit on it ends more walks.

use cipherline_base::settings::Section;
use cipherline_base::{Archive, section};

use crate::{Part, Replacement, Resident};

pub const PART: Part<Box<dyn Replacement>> = Part {
    name: "level-aware",
    settings: LevelAware::DECLARATIONS,
    build: |blueprint| Ok(Box::new(blueprint.section::<LevelAware>())),
};

section! {
    struct LevelAware in "level_aware" {
        /// Further turnovers of its set that an unused node outlasts, for each level above the leaves.
        bonus: u32 = "1", "0" ..= "65536";
    }
}

impl Replacement for LevelAware {
    fn credit(&mut self, line: &Resident) -> u32 {
        1 + self.bonus * line.level as u32
    }

    fn checkpoint(&mut self, _: &mut Archive) {}
}
