//! What the user is told when the engine faults.

use cipherline_base::{Error, bad_input};
use cipherline_engine::Fault;

/// Nobody tampers in a simulation, so a fault means that the counters are too short for the run.
pub(crate) fn refusal(fault: Fault) -> Error {
    match fault {
        Fault::Exhausted(_) => {
            bad_input!("{fault}: the scheme's counters are too narrow for this run")
        }
        _ => Error::Failed(fault.to_string()),
    }
}
