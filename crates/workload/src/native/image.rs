//! The contents of a traced program's memory. What was never written is zero.

use rustc_hash::FxHashMap;

const PAGE: usize = 4096;
/// The spare bytes let a value anywhere in the page be moved as one word.
type Page = [u8; PAGE + 8];

#[derive(Default)]
pub struct Image(FxHashMap<u64, Box<Page>>);

impl Image {
    pub fn read(&self, mut address: u64, mut bytes: &mut [u8]) {
        while !bytes.is_empty() {
            let offset = address as usize % PAGE;
            let (part, rest) = bytes.split_at_mut(bytes.len().min(PAGE - offset));
            match self.0.get(&(address / PAGE as u64)) {
                Some(page) => part.copy_from_slice(&page[offset..][..part.len()]),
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

    /// The first eight bytes at most of an access within one line.
    #[inline(always)]
    pub fn load(&self, address: u64, size: u8) -> u64 {
        let page = self.0.get(&(address / PAGE as u64));
        let word = page.and_then(|page| page[address as usize % PAGE..].first_chunk());
        word.map_or(0, |&word| u64::from_le_bytes(word) & mask(size))
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, size: u8, value: u64) {
        if let Some(word) = self.bytes_from(address).first_chunk_mut() {
            *word = (u64::from_le_bytes(*word) & !mask(size) | value & mask(size)).to_le_bytes();
        }
    }

    #[inline(always)]
    fn bytes_from(&mut self, address: u64) -> &mut [u8] {
        let page = self.0.entry(address / PAGE as u64).or_insert_with(empty_page);
        &mut page[address as usize % PAGE..]
    }
}

#[cold]
fn empty_page() -> Box<Page> {
    Box::new([0; PAGE + 8])
}

#[inline(always)]
fn mask(size: u8) -> u64 {
    !u64::MAX.unbounded_shl(8 * u32::from(size))
}
