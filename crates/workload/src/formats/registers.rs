//! Which of a ChampSim trace's register numbers name the same register.

pub const STACK_POINTER: u8 = 6;
pub const FLAGS: u8 = 25;
pub const INSTRUCTION_POINTER: u8 = 26;

/// For each number, the whole register.
pub type Wholes = [u8; 256];

/// Pin numbers RDI, RSI, RBP, RSP, RBX, RDX, RCX and RAX from 3, and R8 to R15 from 11. These are
/// the wholes of its numbers from 27.
const PIN_PARTS: [&[u8]; 4] = [
    // AL, AH and AX, and the same of C, D and B.
    &[10, 10, 10, 9, 9, 9, 8, 8, 8, 7, 7, 7],
    // BP, SI, DI, SP, FLAGS and IP.
    &[5, 4, 3, 6, 25, 26],
    // EDI and DIL, the same of SI, BP and SP; EBX, EDX, ECX, EAX, EFLAGS and EIP.
    &[3, 3, 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 25, 26],
    // The byte, word and double word of R8 to R15.
    &[
        11, 11, 11, 12, 12, 12, 13, 13, 13, 14, 14, 14, 15, 15, 15, 16, 16, 16, 17, 17, 17, 18, 18,
        18,
    ],
];

pub fn wholes(are_pins: bool) -> Wholes {
    let mut wholes = std::array::from_fn(|number| number as u8);
    if are_pins {
        wholes[27..=82].copy_from_slice(&PIN_PARTS.concat());
    }
    wholes
}
