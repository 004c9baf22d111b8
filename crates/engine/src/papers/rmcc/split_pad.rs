//! RMCC's pad: an address-only and a counter-only AES result, combined.
//!
//! The address side encrypts word address ‖ 0^64 and the counter side 0^64 ‖ counter. Pads and
//! masks have separate keys on both sides. Blocks are big-endian numbers where arithmetic applies.

use aes::hazmat::cipher_round;
use cipherline_base::choice;

use crate::blocks::pads::computed::CounterPads;
use crate::blocks::per_space::PerSpace;
use crate::kernel::crypto::carryless_middle;
use crate::{Aes, Block, Bytes, Keys, Nonce, PadFunction};

choice! {
    pub(super) enum Combiner {
        /// RMCC's: bits 64 to 191 of the carry-less product. It is linear, and so broken.
        Product = "product",
        /// Our unanalysed stand-in for Counter-light's shifter and S-boxes.
        Rounds = "rounds",
        /// AES of the XOR, under a third key. It is sound, and as slow as no memoization.
        Aes = "aes",
    }
}

const ROUNDS: usize = 4;

/// In these values, blocks 0 to 3 are for the pad and block 4 is for the mask.
pub(super) struct SplitPads {
    pub combiner: Combiner,
    /// Counters of this level and higher have ordinary pads.
    pub levels: usize,
    pub ordinary: CounterPads,
    /// The pad's and the mask's key of each address space.
    address: PerSpace<[Aes; 2]>,
    counter: [Aes; 2],
    outer: Aes,
    round_keys: [u128; ROUNDS + 2],
}

impl SplitPads {
    pub fn new(keys: &Keys, combiner: Combiner, levels: usize) -> Self {
        let round_key = |round| {
            u128::from_be_bytes(blocks(&Bytes::new(&keys.bytes(&format!("round-{round}"))))[0])
        };
        let own = keys.clone();
        Self {
            combiner,
            levels,
            ordinary: CounterPads::new(keys),
            address: PerSpace::new(move |space| {
                ["pad", "mask"].map(|purpose| own.aes(&format!("address-{purpose}-{space}")))
            }),
            counter: [keys.aes("counter-pad"), keys.aes("counter-mask")],
            outer: keys.aes("combiner"),
            round_keys: std::array::from_fn(round_key),
        }
    }

    pub fn address_half(&self, nonce: Nonce) -> Bytes {
        let [pad, mask] = self.address.of(nonce.space);
        let mut half =
            [0, 16, 32, 48, 0].map(|offset| Aes::block(nonce.line.address().0 + offset, 0));
        pad.encrypt(&mut half[..4]);
        mask.encrypt(&mut half[4..]);
        Bytes::new(half.as_flattened())
    }

    pub fn counter_half(&self, counter: u64) -> Bytes {
        let [pad, mask] = self.counter.each_ref().map(|aes| aes.of(Aes::block(0, counter)));
        Bytes::new([pad, pad, pad, pad, mask].as_flattened())
    }

    pub fn combine(&self, address: &Bytes, counter: &Bytes) -> Bytes {
        let combined: [Block; 5] = std::array::from_fn(|block| {
            let [a, c] = [address, counter].map(|half| u128::from_be_bytes(blocks(half)[block]));
            match self.combiner {
                Combiner::Product => carryless_middle(a, c).to_be_bytes(),
                Combiner::Rounds => self.rounds(a, c),
                Combiner::Aes => self.outer.of((a ^ c).to_be_bytes()),
            }
        });
        Bytes::new(combined.as_flattened())
    }

    /// A barrel shift by the counter half, then AES rounds that it and secret keys steer. The last
    /// key keeps an observer from undoing the final S-boxes.
    fn rounds(&self, a: u128, c: u128) -> Block {
        let shifted = (a ^ self.round_keys[0]).rotate_left(c as u32 % 128) ^ c;
        let mut state = shifted.to_be_bytes().into();
        for key in &self.round_keys[1..=ROUNDS] {
            cipher_round(&mut state, &(key ^ c).to_be_bytes().into());
        }
        (u128::from_be_bytes(state.into()) ^ self.round_keys[ROUNDS + 1]).to_be_bytes()
    }
}

impl PadFunction for SplitPads {
    fn pad(&self, nonce: Nonce) -> Bytes {
        if nonce.level >= self.levels {
            return self.ordinary.pad(nonce);
        }
        self.combine(&self.address_half(nonce), &self.counter_half(nonce.counter))
    }
}

fn blocks(bytes: &Bytes) -> &[Block] {
    bytes.as_chunks().0
}
