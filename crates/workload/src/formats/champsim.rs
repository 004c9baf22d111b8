//! ChampSim's binary traces: a record of 64 bytes, or CloudSuite's 96, for each instruction.

use std::ops::Range;

use cipherline_base::{Result, Warning, bad_input};

use super::accesses::Program;
use super::dependences::{Dependences, Producer};
use crate::trace::{Codec, Decoder, Fit, Format, HEAD, Input, integer};
use crate::{BATCH, Description, Kind, Pacing, Record};

pub const STANDARD: Format = Format {
    name: "champsim",
    about: "ChampSim's binary trace, with register dependences",
    pacing: Pacing::Instructions,
    filtered: false,
    physical: false,
    codec: Codec { fit: fit::<64>, open: open::<64> },
};

pub const CLOUDSUITE: Format = Format {
    name: "champsim-cloudsuite",
    about: "the same with CloudSuite's 96-byte records",
    codec: Codec { fit: fit::<96>, open: open::<96> },
    ..STANDARD
};

const STACK_POINTER: u8 = 6;
const FLAGS: u8 = 25;
const INSTRUCTION_POINTER: u8 = 26;
/// Sound records that show the format, even if damage follows.
const ENOUGH: usize = 16;

/// Where a record has its written and read registers, and its stored and loaded addresses.
const fn layout(size: usize) -> [Range<usize>; 4] {
    if size == 64 { [10..12, 12..16, 16..32, 32..64] } else { [10..14, 14..18, 24..56, 56..88] }
}

fn is_sound(record: &[u8]) -> bool {
    integer(&record[..8]) != 0 && record[8] <= 1 && record[9] <= 1
}

fn fit<const SIZE: usize>(input: &Input) -> Fit {
    // Both sizes must be tried on the same bytes.
    let head = &input.head()[..input.head().len().min(HEAD / 192 * 192)];
    let count = head.chunks_exact(SIZE).take_while(|record| is_sound(record)).count();
    let is_shown = count >= ENOUGH || count == head.len() / SIZE;
    Fit { sound: if is_shown { count * SIZE } else { 0 }, ..Fit::default() }
}

fn open<const SIZE: usize>(
    input: Input,
    description: &mut Description,
) -> Result<Box<dyn Decoder>> {
    description.has_dependences = true;
    let core = Core {
        program: Program::with_fetches(),
        dependences: Dependences::default(),
        registers: [0; 256],
        pc_bits: 0,
        address_bits: 0,
    };
    Ok(Box::new(ChampSim::<SIZE> { input, buffer: Vec::new(), count: 0, core }))
}

struct ChampSim<const SIZE: usize> {
    input: Input,
    buffer: Vec<u8>,
    count: u64,
    core: Core,
}

struct Core {
    program: Program,
    dependences: Dependences,
    registers: [Producer; 256],
    /// Every bit that was ever set.
    pc_bits: u64,
    address_bits: u64,
}

impl Core {
    #[inline(always)]
    fn execute<const SIZE: usize>(&mut self, record: &[u8], records: &mut Vec<Record>) {
        let [written, read, stores, loads] = layout(SIZE).map(|range| &record[range]);
        let pc = integer(&record[..8]);
        self.pc_bits |= pc;
        self.program.fetch(pc, records);
        // The trace does not say which registers form the address. In `add rax, [rbx]` the one that
        // is also written does not, or every sum over an array would look like a list walk.
        let is_arithmetic = written.contains(&FLAGS);
        let (mut value, mut source) = (0, 0);
        for register in read {
            let producer = self.registers[usize::from(*register)];
            value = value.max(producer);
            if *register != FLAGS && !(is_arithmetic && written.contains(register)) {
                source = source.max(producer);
            }
        }
        for (kind, slots) in [(Kind::Load, loads), (Kind::Store, stores)] {
            for address in slots.chunks_exact(8).map(integer).filter(|&address| address != 0) {
                self.address_bits |= address;
                self.program.access(kind, address, 1, records);
                let last = records.len() - 1;
                records[last].dependence = self.dependences.distance(source);
                if kind == Kind::Load {
                    value = value.max(self.dependences.load(address, source));
                } else {
                    self.dependences.store(address, value);
                }
            }
        }
        for &register in written {
            if !matches!(register, 0 | STACK_POINTER | INSTRUCTION_POINTER) {
                self.registers[usize::from(register)] = value;
            }
        }
    }
}

impl<const SIZE: usize> Decoder for ChampSim<SIZE> {
    fn decode(&mut self, _thread: usize, records: &mut Vec<Record>) -> Result<()> {
        while records.is_empty() {
            self.input.read_up_to(BATCH * SIZE, &mut self.buffer)?;
            if self.buffer.is_empty() {
                self.core.program.finish(records);
                break;
            }
            for record in self.buffer.chunks(SIZE) {
                if record.len() < SIZE || !is_sound(record) {
                    let state = if record.len() < SIZE { "cut short" } else { "damaged" };
                    return Err(bad_input!(
                        "{}: {state} after {} sound ChampSim records of {SIZE} bytes",
                        self.input.place,
                        self.count
                    ));
                }
                self.count += 1;
                self.core.execute::<SIZE>(record, records);
            }
        }
        Ok(())
    }

    fn warnings(&self) -> Vec<Warning> {
        let Core { pc_bits, address_bits, .. } = self.core;
        let are_cut = pc_bits >> 32 != 0 && address_bits != 0 && address_bits >> 32 == 0;
        Vec::from_iter(are_cut.then(|| Warning {
            code: "addresses-truncated",
            message: format!(
                "PCs have {} bits but data addresses at most 32: some versions of ChampSim's Pin \
                 tracer cut them, so distinct lines may alias",
                pc_bits.ilog2() + 1
            ),
        }))
    }
}
