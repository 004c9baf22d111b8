//! A Counter-light line: ciphertext, a MAC, and parity with the mode and counter folded into it.

use super::counterless::Counterless;
use cipherline_base::Picos;

use super::faulty::Faulty;
use super::owners::HOST;
use super::settings::LightSettings;
use crate::blocks::macs::{MAC_WORD, PARITY_WORD, Tagger, chipkill, dot_product};
use crate::blocks::per_space::PerSpace;
use crate::blocks::trees::Shape;
use crate::{AddressSpace, Bytes, Cx, Keys, Line, Nonce, Value, Work};

pub(super) struct Format {
    pub tagger: Tagger,
    /// The metadata word of a counterless line: all ones.
    pub flag: u64,
    counterless: PerSpace<Counterless>,
    has_per_vm_pads: bool,
    pub faulty: Faulty,
    burst: Picos,
}

impl Format {
    pub fn new(
        keys: &Keys,
        mac_bits: u32,
        settings: &LightSettings,
        faulty: Faulty,
        burst: Picos,
    ) -> Self {
        let own = keys.clone();
        Self {
            tagger: Tagger::new(dot_product::keyed(keys), mac_bits, MAC_WORD, false),
            flag: (1 << settings.metadata_bits) - 1,
            counterless: PerSpace::new(move |space| {
                Counterless::new(&own, &format!("xts-{space}"), mac_bits)
            }),
            has_per_vm_pads: settings.per_vm_pads,
            faulty,
            burst,
        }
    }

    #[inline]
    pub fn counterless(&self, space: AddressSpace) -> &Counterless {
        self.counterless.of(space)
    }

    /// As published, counter mode has one key for all machines.
    #[inline]
    pub fn nonce(&self, nonce: Nonce, space: AddressSpace) -> Nonce {
        if self.has_per_vm_pads { Nonce { space, ..nonce } } else { nonce }
    }

    /// Adds the parity to a line that has its MAC.
    #[inline]
    pub fn fold(&self, cx: &mut Cx, line: Line, tagged: Value, metadata: u64) -> Value {
        let tagged = cx.conceal_word(line, metadata, tagged);
        cx.compute(Work::Wires, [tagged], |[tagged]| folded(tagged, metadata))
    }

    /// The metadata, from the first half of the burst alone.
    #[inline]
    pub fn decode(&self, cx: &mut Cx, stored: Value) -> Value {
        let half = cx.first_half(stored, self.burst);
        cx.compute(Work::Wires, [half], |[half]| Bytes::from_word(metadata_of(half)))
    }

    /// The metadata of an untouched line.
    #[inline]
    pub fn first_metadata(&self, shape: &Shape, line: Line) -> u64 {
        if self.faulty.has(line) {
            self.flag
        } else {
            shape.first_data_nonce(line).counter.min(self.flag)
        }
    }

    pub fn first_line(&self, shape: &Shape, line: Line) -> Bytes {
        let metadata = self.first_metadata(shape, line);
        if metadata == self.flag {
            return folded(&self.counterless(HOST).sealed_zeros(line), metadata);
        }
        let pad = shape.pad(self.nonce(Nonce::new(line, 0, metadata), HOST));
        folded(&self.tagger.sealed(&pad, &pad), metadata)
    }
}

/// What the parity holds beyond the XOR of the other chips.
#[inline]
pub(super) fn metadata_of(stored: &Bytes) -> u64 {
    chipkill::parity(stored) ^ stored.word(PARITY_WORD)
}

fn folded(tagged: &Bytes, metadata: u64) -> Bytes {
    tagged.with_word(PARITY_WORD, chipkill::parity(tagged) ^ metadata)
}
