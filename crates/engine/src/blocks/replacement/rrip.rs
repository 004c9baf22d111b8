//! Static re-reference interval prediction (Jaleel et al., ISCA 2010), with priority to hits.
//!
//! Credit is the distance from the most remote prediction. Among equals the least recently used
//! line leaves, where the paper takes the first way.

use cipherline_base::settings::Section;
use cipherline_base::{Archive, section};

use crate::{Part, Replacement, Resident};

pub const PART: Part<Box<dyn Replacement>> = Part {
    name: "rrip",
    settings: Rrip::DECLARATIONS,
    build: |blueprint| Ok(Box::new(blueprint.section::<Rrip>())),
};

section! {
    struct Rrip in "rrip" {
        /// Bits of prediction for each line of the metadata cache.
        bits: u32 = "2", "1" ..= "16";
    }
}

impl Replacement for Rrip {
    fn credit(&mut self, line: &Resident) -> u32 {
        if line.hits == 0 { 1 } else { (1 << self.bits) - 1 }
    }

    fn checkpoint(&mut self, _: &mut Archive) {}
}
