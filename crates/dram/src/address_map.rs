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

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use cipherline_base::Size;

    use super::*;
    use crate::Device;

    fn mapper(device: Device, channels: usize, ranks: usize, address_map: AddressMap) -> Mapper {
        let settings = DramSettings { channels, ranks, address_map, ..DramSettings::default() };
        Mapper::new(&settings, &device.spec().unwrap())
    }

    /// Addresses all over the 64 bits.
    fn scattered() -> impl Iterator<Item = u64> {
        (0..1000u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    #[test]
    fn the_plain_map_is_row_bank_group_rank_column() {
        let mapper = mapper(Device::Ddr4_3200, 1, 2, AddressMap::Plain);
        for address in scattered() {
            let (rank, group, bank) = (address >> 13 & 1, address >> 14 & 3, address >> 16 & 3);
            let bank = BankId((rank * 32 + group * 4 + bank) as u8);
            let expected =
                Location { channel: 0, bank, row: address >> 18, column: address >> 6 & 127 };
            assert_eq!(mapper.locate(Address(address)), expected);
        }
    }

    #[test]
    fn the_xor_map_pairs_bits_as_intel_does() {
        for (ranks, distance) in [(1, 3), (8, 6)] {
            let mapper = mapper(Device::Ddr4_3200, 1, ranks, AddressMap::Xor);
            for address in scattered() {
                let mixed = (address ^ address >> distance) >> 14;
                let group = (mixed & 1) << 1 | (address >> 6 ^ address >> 13) & 1;
                let (rank, bank) = ((mixed >> 1) % ranks as u64, mixed >> (distance - 2) & 3);
                let at = mapper.locate(Address(address));
                assert_eq!(at.bank, BankId((rank * 32 + group * 4 + bank) as u8));
                assert_eq!(at.row, address >> (14 + distance));
            }
        }
    }

    #[test]
    fn channels_take_turns_under_both_maps() {
        for (&address_map, channels) in
            AddressMap::ALL.iter().flat_map(|map| (1..=8).map(move |n| (map, n)))
        {
            for interleave in [64, 256, 4096].map(Size) {
                let settings =
                    DramSettings { channels, address_map, interleave, ..DramSettings::default() };
                let mapper = Mapper::new(&settings, &settings.device.spec().unwrap());
                for address in scattered() {
                    let expected = (address / interleave.0 % channels as u64) as usize;
                    assert_eq!(mapper.channel_of(Address(address)), expected);
                    assert_eq!(mapper.locate(Address(address)).channel, expected);
                }
            }
        }
    }

    #[test]
    fn every_geometry_fills_each_row_exactly_once() {
        for device in [Device::Ddr4_3200, Device::Ddr5_4800] {
            let spec = device.spec().unwrap();
            for (channels, ranks) in (1..=8).flat_map(|n| [(n, n), (n, 9 - n)]) {
                let places = (channels * ranks) as u64 * spec.bank_groups * 4 * spec.bursts_per_row;
                for (&map, row) in AddressMap::ALL.iter().zip([1 << 30, 0x1234_5677]) {
                    let mapper = mapper(device, channels, ranks, map);
                    let locate = |place| mapper.locate(Address((row * places + place) * 64));
                    let seen: HashSet<_> = (0..places).map(locate).collect();
                    assert_eq!(seen.len() as u64, places);
                    assert!(seen.iter().all(|at| {
                        at.row == row
                            && at.channel < channels
                            && at.bank.rank() < ranks
                            && (at.bank.group() as u64 % 8) < spec.bank_groups
                            && at.column < spec.bursts_per_row
                    }));
                }
            }
        }
    }
}
