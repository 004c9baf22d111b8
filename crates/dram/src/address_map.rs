//! From an address to its channel, bank and row.

use cipherline_base::Address;

use crate::device::{BURST_BYTES, Spec};
use crate::{AddressMap, DramSettings};

/// A bank of a channel: three bits of rank, three of bank group and two of bank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct BankId(pub u8);

impl BankId {
    /// The bank at a position of a rank's mask.
    #[inline]
    pub fn new(rank: usize, position: u32) -> Self {
        Self((rank << 5) as u8 | position as u8)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }

    #[inline]
    pub fn rank(self) -> usize {
        self.index() >> 5
    }

    /// The bank group, numbered through all ranks.
    #[inline]
    pub fn group(self) -> usize {
        self.index() >> 2
    }

    /// This bank in a mask of its rank's banks.
    #[inline]
    pub fn bit(self) -> u32 {
        1 << (self.0 & 31)
    }

    /// The banks in a mask of one rank.
    #[inline]
    pub fn each(rank: usize, mut mask: u32) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let bank = (mask != 0).then(|| Self::new(rank, mask.trailing_zeros()))?;
            mask &= mask - 1;
            Some(bank)
        })
    }
}

/// Where a burst lies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub channel: usize,
    pub bank: BankId,
    /// Unbounded, so that addresses above the capacity alias nothing.
    pub row: u64,
    pub column: u64,
}

/// The address map for one geometry.
#[derive(Debug, Clone)]
pub(crate) struct Mapper {
    map: AddressMap,
    /// Bits of a burst's number that lie below the channel.
    stripe_bits: u32,
    channels: u64,
    ranks: u64,
    column_bits: u32,
    group_bits: u32,
}

impl Mapper {
    pub fn new(settings: &DramSettings, spec: &Spec) -> Self {
        Self {
            map: settings.address_map,
            stripe_bits: (settings.interleave.0 / u64::from(BURST_BYTES)).ilog2(),
            channels: settings.channels as u64,
            ranks: settings.ranks as u64,
            column_bits: spec.bursts_per_row.ilog2(),
            group_bits: spec.bank_groups.ilog2(),
        }
    }

    #[inline]
    pub fn channel_of(&self, address: Address) -> usize {
        Digits((address.0 / u64::from(BURST_BYTES)) >> self.stripe_bits).take(self.channels)
            as usize
    }

    #[inline]
    pub fn locate(&self, address: Address) -> Location {
        let mut rest = Digits(address.0 / u64::from(BURST_BYTES));
        let within_stripe = rest.take_bits(self.stripe_bits);
        let channel = rest.take(self.channels) as usize;
        let mut rest = Digits(rest.0 << self.stripe_bits | within_stripe);
        let column = rest.take_bits(self.column_bits);
        let (rank, group, bank) = match self.map {
            AddressMap::Plain => {
                (rest.take(self.ranks), rest.take_bits(self.group_bits), rest.take_bits(2))
            }
            AddressMap::Xor => {
                let (group, rank) = (rest.take_bits(self.group_bits), rest.take(self.ranks));
                let bank = rest.take_bits(2);
                let mut row = rest;
                let group = group ^ (row.take_bits(self.group_bits - 1) << 1 | column & 1);
                let turn = row.take(self.ranks);
                // XOR would leave the range of three, five, six or seven ranks.
                let rank = if self.ranks.is_power_of_two() {
                    rank ^ turn
                } else {
                    (rank + turn) % self.ranks
                };
                (rank, group, bank ^ row.take_bits(2))
            }
        };
        let bank = BankId::new(rank as usize, (group << 2 | bank) as u32);
        Location { channel, bank, row: rest.0, column }
    }
}

/// A number that is read from its low end, in mixed radix.
#[derive(Clone, Copy)]
struct Digits(u64);

impl Digits {
    #[inline]
    fn take_bits(&mut self, bits: u32) -> u64 {
        let digit = self.0 & ((1 << bits) - 1);
        self.0 >>= bits;
        digit
    }

    #[inline]
    fn take(&mut self, radix: u64) -> u64 {
        if radix & (radix - 1) == 0 {
            return self.take_bits(radix.trailing_zeros());
        }
        let digit = self.0 % radix;
        self.0 /= radix;
        digit
    }
}
