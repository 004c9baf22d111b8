//! The contents of a traced program's memory. What was never written is zero.

use rustc_hash::FxHashMap;

use super::codes::LINE_BYTES;
use crate::trace::integer;

/// For each size, the bits of a value.
const MASKS: [u64; 9] =
    [0, !0 >> 56, !0 >> 48, !0 >> 40, !0 >> 32, !0 >> 24, !0 >> 16, !0 >> 8, !0];
const PAGE: usize = 4096;
const RECENT_PAGES: usize = 1024;
/// The spare bytes let a value anywhere in the page be moved as one word.
type Page = [u8; PAGE + 8];

pub struct Image {
    pages: Vec<Box<Page>>,
    /// For each page's number, where it is in `pages`.
    places: FxHashMap<u64, usize>,
    /// Entries of `places`, by the low bits of their numbers, to spare most accesses the hashing.
    recent: Box<[(u64, usize); RECENT_PAGES]>,
}

impl Default for Image {
    fn default() -> Self {
        let recent = Box::new([(u64::MAX, 0); RECENT_PAGES]);
        Self { pages: Vec::new(), places: FxHashMap::default(), recent }
    }
}

impl Image {
    pub fn read(&self, mut address: u64, mut bytes: &mut [u8]) {
        while !bytes.is_empty() {
            let offset = address as usize % PAGE;
            let (part, rest) = bytes.split_at_mut(bytes.len().min(PAGE - offset));
            match self.places.get(&(address / PAGE as u64)) {
                Some(&place) => part.copy_from_slice(&self.pages[place][offset..][..part.len()]),
                None => part.fill(0),
            }
            (address, bytes) = (address.wrapping_add(part.len() as u64), rest);
        }
    }

    /// Writes within one line.
    #[inline]
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes_from(address)[..bytes.len()].copy_from_slice(bytes);
    }

    /// The line that holds `address`.
    #[inline(always)]
    pub fn line(&mut self, address: u64) -> Option<&[u8; LINE_BYTES]> {
        self.bytes_from(address - address % LINE_BYTES as u64).first_chunk()
    }

    /// The first eight bytes at most of an access within one line.
    #[inline(always)]
    pub fn load(&mut self, address: u64, size: u8) -> u64 {
        integer(&self.bytes_from(address)[..8]) & MASKS[usize::from(size.min(8))]
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, size: u8, value: u64) {
        let (word, mask) = (&mut self.bytes_from(address)[..8], MASKS[usize::from(size.min(8))]);
        let merged = integer(word) & !mask | value & mask;
        word.copy_from_slice(&merged.to_le_bytes());
    }

    #[inline(always)]
    fn bytes_from(&mut self, address: u64) -> &mut [u8] {
        let number = address / PAGE as u64;
        let (recent, place) = self.recent[number as usize % RECENT_PAGES];
        let place = if recent == number { place } else { self.find(number) };
        &mut self.pages[place][address as usize % PAGE..]
    }

    #[inline(never)]
    fn find(&mut self, number: u64) -> usize {
        let place = *self.places.entry(number).or_insert(self.pages.len());
        if place == self.pages.len() {
            self.pages.push(Box::new([0; PAGE + 8]));
        }
        self.recent[number as usize % RECENT_PAGES] = (number, place);
        place
    }
}
