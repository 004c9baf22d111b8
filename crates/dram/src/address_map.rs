//! From an address to its channel, bank and row.

use cipherline_base::{Address, Interleaving};

use crate::device::{BURST_BYTES, Spec};
use crate::{AddressMap, DramSettings};

/// A bank of a channel: three bits of rank, three of bank group and two of bank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct BankId(pub u8);

impl BankId {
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

    /// Its number within its group.
    #[inline]
    pub fn in_group(self) -> usize {
        self.index() % 4
    }

    /// Which word of a set of banks has this one. A word holds a pair of ranks.
    #[inline]
    pub fn word(self) -> usize {
        self.index() >> 6
    }

    #[inline]
    pub fn bit(self) -> u64 {
        1 << (self.0 & 63)
    }

    /// The bits of this bank's whole rank.
    #[inline]
    pub fn rank_bits(self) -> u64 {
        u64::from(u32::MAX) << (self.0 & 32)
    }

    /// The bits of the bank with this one's number in each group of its rank.
    #[inline]
    pub fn same_bank_bits(self) -> u64 {
        0x1111_1111 << (self.0 & 35)
    }

    /// The banks in one word of a set.
    #[inline]
    pub fn each(word: usize, mut bits: u64) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let bank =
                (bits != 0).then(|| Self((word << 6) as u8 | bits.trailing_zeros() as u8))?;
            bits &= bits - 1;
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
    channels: Interleaving,
    ranks: Radix,
    columns: Bits,
    groups: Bits,
    banks: Bits,
}

impl Mapper {
    pub fn new(settings: &DramSettings, spec: &Spec) -> Self {
        Self {
            map: settings.address_map,
            channels: settings.interleaving(),
            ranks: Radix::new(settings.ranks as u64),
            columns: Bits::new(spec.bursts_per_row),
            groups: Bits::new(spec.bank_groups),
            banks: Bits::new(spec.banks_per_group),
        }
    }

    #[inline]
    pub fn channel_of(&self, address: Address) -> usize {
        self.channels.split(address).0
    }

    pub fn ranks(&self) -> usize {
        self.ranks.values as usize
    }

    /// The rank's number among those of all channels.
    pub fn rank_of(&self, address: Address) -> usize {
        let Location { channel, bank, .. } = self.locate(address);
        channel * self.ranks() + bank.rank()
    }

    /// How many a rank has.
    pub fn banks(&self) -> usize {
        let last = |bits: &Bits| bits.take(&mut { u64::MAX }) as usize;
        (last(&self.groups) + 1) * (last(&self.banks) + 1)
    }

    /// The bank's number in its rank.
    pub fn bank_of(&self, address: Address) -> usize {
        let position = self.locate(address).bank.index() % 32;
        (position >> 2) * (self.banks.take(&mut { u64::MAX }) as usize + 1) + position % 4
    }

    #[inline]
    pub fn locate(&self, address: Address) -> Location {
        let (channel, within) = self.channels.split(address);
        let mut number = within.0 / u64::from(BURST_BYTES);
        let rest = &mut number;
        let column = self.columns.take(rest);
        let (rank, group, bank) = match self.map {
            AddressMap::Plain => {
                (self.ranks.take(rest), self.groups.take(rest), self.banks.take(rest))
            }
            AddressMap::Xor => {
                let (group, rank, bank) =
                    (self.groups.take(rest), self.ranks.take(rest), self.banks.take(rest));
                // The column's lowest bit, then the row's digits, pair with those three.
                let mixer = &mut (*rest << 1 | column & 1);
                let (group, turn) = (group ^ self.groups.take(mixer), self.ranks.take(mixer));
                // XOR would leave the range of three, five, six or seven ranks.
                let rank = match self.ranks.bits {
                    Some(_) => rank ^ turn,
                    None => (rank + turn) % self.ranks.values,
                };
                (rank, group, bank ^ self.banks.take(mixer))
            }
        };
        let bank = BankId::new(rank as usize, (group << 2 | bank) as u32);
        Location { channel, bank, row: number, column }
    }
}

/// A field of an address with a power of two of values.
#[derive(Debug, Clone, Copy)]
struct Bits {
    count: u32,
    mask: u64,
}

impl Bits {
    fn new(values: u64) -> Self {
        Self { count: values.ilog2(), mask: values - 1 }
    }

    /// Removes the field from the low end of `number`.
    #[inline]
    fn take(&self, number: &mut u64) -> u64 {
        std::mem::replace(number, *number >> self.count) & self.mask
    }
}

/// A field of an address with any number of values.
#[derive(Debug, Clone, Copy)]
struct Radix {
    values: u64,
    bits: Option<Bits>,
}

impl Radix {
    fn new(values: u64) -> Self {
        Self { values, bits: values.is_power_of_two().then(|| Bits::new(values)) }
    }

    #[inline]
    fn take(&self, number: &mut u64) -> u64 {
        match &self.bits {
            Some(bits) => bits.take(number),
            None => std::mem::replace(number, *number / self.values) % self.values,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use cipherline_base::Size;

    use super::*;
    use crate::Device;

    fn mapper(device: &str, channels: usize, ranks: usize, address_map: AddressMap) -> Mapper {
        let settings = DramSettings { channels, ranks, address_map, ..DramSettings::default() };
        Mapper::new(&settings, &Device::named(device).unwrap().spec().unwrap())
    }

    /// Addresses all over the 64 bits.
    fn scattered() -> impl Iterator<Item = u64> {
        (0..1000u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    #[test]
    fn the_plain_map_is_row_bank_group_rank_column() {
        let mapper = mapper("ddr4-3200", 1, 2, AddressMap::Plain);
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
            let mapper = mapper("ddr4-3200", 1, ranks, AddressMap::Xor);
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
        for device in ["ddr4-3200", "ddr5-4800"] {
            let spec = Device::named(device).unwrap().spec().unwrap();
            for (channels, ranks) in
                (1..=8).flat_map(|n| [(n, n), (n, 9 - n)]).chain([(12, 3), (24, 2), (32, 1)])
            {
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
