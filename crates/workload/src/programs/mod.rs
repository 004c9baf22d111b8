//! The built-in programs. A new one is a file here and a line in the list below.

use crate::runtime::Entry;

mod chase;
mod gups;
mod stream;

pub static PROGRAMS: &[Entry] =
    &[Entry::of::<chase::Chase>(), Entry::of::<stream::Stream>(), Entry::of::<gups::Gups>()];
