//! A core's TLB. A hit on a walk still under way waits for it.

use cipherline_base::{Ready, Result, SetAssociative, saved};

/// Above every page number. It tells the key of a huge page from that of a small one.
const HUGE: u64 = 1 << 60;

/// Small and huge pages share its entries.
pub(super) struct Tlb {
    entries: SetAssociative<Translation>,
    /// Pages in a huge one, as a power of two, if there are any.
    huge_shift: Option<u32>,
}

saved!(Tlb { entries; skip huge_shift });

#[derive(Clone, Copy, Default)]
struct Translation {
    /// A frame's number less its page's, which is the same all over a huge page.
    distance: u64,
    walked: Ready,
}

saved!(Translation { distance, walked });

impl Tlb {
    pub fn new(entries: usize, ways: usize, huge_shift: Option<u32>) -> Result<Self> {
        Ok(Self { entries: SetAssociative::new(entries, ways)?, huge_shift })
    }

    /// The frame of `page`, and when its walk ends.
    #[inline(always)]
    pub fn find(&mut self, page: u64) -> Option<(u64, Ready)> {
        let way = match self.entries.touch_again(page) {
            Some(way) => way,
            None => self.entries.touch(page >> self.huge_shift? | HUGE)?,
        };
        let Translation { distance, walked } = self.entries[way];
        Some((page.wrapping_add(distance), walked))
    }

    /// The page is `size_shift` powers of two larger than a small one.
    #[inline(always)]
    pub fn insert(&mut self, page: u64, frame: u64, size_shift: u32, walked: Ready) {
        let key = match size_shift {
            0 => page,
            shift => page >> shift | HUGE,
        };
        self.entries.insert(key, Translation { distance: frame.wrapping_sub(page), walked });
    }
}
