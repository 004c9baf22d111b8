//! The output of Pin's pinatrace example: `ip: R|W address [size [value]] [; TID: n]`.

use cipherline_base::Warning;

use super::accesses::{A_SIZE, LARGEST_ACCESS, Program, READ_OR_WRITE};
use crate::trace::{Fault, Fields, Format, LineFormat};
use crate::{Pacing, Record};

pub const FORMAT: Format = Format {
    name: "pinatrace",
    about: "Pin's pinatrace: hex_ip: R|W hex_address [size]",
    pacing: Pacing::Accesses,
    filtered: false,
    physical: false,
    codec: Pinatrace::CODEC,
};

#[derive(Default)]
struct Pinatrace {
    program: Program,
    thread: Option<u64>,
    has_threads: bool,
}

impl LineFormat for Pinatrace {
    #[inline]
    fn parse(&mut self, fields: &mut Fields, records: &mut Vec<Record>) -> Result<(), Fault> {
        self.program.locate(fields.hex_address("a hex instruction address")?);
        fields.mark(":", "a colon")?;
        let kind = fields.word(READ_OR_WRITE, "R or W")?;
        // How C prints a null pointer.
        let address = if fields.skip("(nil)") { 0 } else { fields.hex_address("a hex address")? };
        let mut size = 1;
        if !fields.at_end() && !fields.skip(";") {
            size = fields.number(false, A_SIZE)?;
            if size > LARGEST_ACCESS {
                return Err(fields.fault(A_SIZE));
            }
            if !fields.at_end() && !fields.skip(";") {
                if !fields.skip("(nil)") {
                    fields.hex_data()?;
                }
                fields.skip(";");
            }
        }
        if !fields.at_end() {
            fields.word(&[("TID", ())], "TID")?;
            fields.skip(":");
            let thread = fields.number(false, "a thread's number")?;
            self.has_threads |= *self.thread.get_or_insert(thread) != thread;
        }
        self.program.access(kind, address, size, records);
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        let message = "the trace's threads run on one core, in the file's order".to_owned();
        Vec::from_iter(self.has_threads.then_some(Warning { code: "threads-merged", message }))
    }
}
