//! What Valgrind's lackey prints with `--trace-mem=yes`: `I|L|S|M address,size`.

use super::accesses::{A_SIZE, LARGEST_ACCESS, Program};
use crate::trace::{Fault, Fields, Format, LineFormat, Reading};
use crate::{Description, Kind, Pacing, Record};

pub const FORMAT: Format = Format {
    name: "lackey",
    about: "Valgrind lackey's trace: I|L|S|M hex_address,size",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: Lackey::CODEC,
};

const OPERATIONS: &[(&str, &[Kind])] =
    &[("I", &[]), ("L", &[Kind::Load]), ("S", &[Kind::Store]), ("M", &[Kind::Load, Kind::Store])];
/// What stands before the process's number in Valgrind's own messages.
const MESSAGES: [&str; 3] = ["==", "--", "**"];

#[derive(Default)]
struct Lackey(Program);

impl LineFormat for Lackey {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        let is_message = MESSAGES.iter().any(|start| fields.skip(start));
        if is_message && !fields.at_digit() {
            return Err(fields.fault_in(b"", "a process's number, as in Valgrind's messages"));
        }
        // A superblock is no access.
        if is_message || fields.skip("SB ") {
            fields.ignore_line();
            return Ok(());
        }
        let kinds = fields.word(OPERATIONS, "I, L, S or M")?;
        let address = fields.hex_address("a hex address")?;
        fields.mark(",", "a comma and a size")?;
        let size = fields.decimal_up_to(LARGEST_ACCESS, A_SIZE)?;
        if kinds.is_empty() {
            self.0.fetch(address, records);
        }
        kinds.iter().for_each(|&kind| self.0.access(kind, address, size, records));
        Ok(())
    }

    fn finish(&mut self, records: &mut Vec<Record>) {
        self.0.finish(records);
    }

    fn after_trial(self, _: &Reading, description: &mut Description) -> Self {
        Self(self.0.after_trial(description))
    }
}
