//! Encryption layers. None detects tampering.

mod cbc;
mod guessing;
mod otp;
mod plain;
mod sequence;
mod xts;

use cipherline_base::Saved;

use super::Make;
use super::pages::{Page, Pages, Subject};
use super::stamps::Stamps;
use crate::{Ageing, Bytes, Cx, Part, Profile, Stats, Traffic, Value};

pub(super) const PARTS: &[Part<Make<dyn Encryption>>] =
    &[plain::PART, xts::PART, cbc::PART, otp::PART, sequence::PART];

pub(super) trait Encryption: Saved {
    /// Fills a page that has just joined with encrypted zeros.
    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page);

    /// Fetches and decrypts a line.
    fn read(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, traffic: Traffic)
    -> Value;

    /// Encrypts and stores a line.
    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value);

    /// Does a slice of the work for which it stalled the engine, if any is left.
    fn resume(&mut self, _cx: &mut Cx, _pages: &mut Pages) -> Option<Value> {
        None
    }

    /// What it keeps for each line, if anything.
    fn stamps(&self) -> Option<&Stamps> {
        None
    }

    fn flush(&mut self, _cx: &mut Cx) {}

    fn begin_noting(&mut self) {}

    fn age(
        &mut self,
        _cx: &mut Cx,
        _pages: &Pages,
        _ageing: &Ageing,
    ) -> cipherline_base::Result<()> {
        Ok(())
    }

    fn describe(&self, _pages: &Pages, _profile: &mut Profile) {}

    fn report(&self, _stats: &mut Stats) {}

    fn reset_stats(&mut self) {}
}

/// Stores each line's `sealed` zeros. Every scheme's system zeroes new pages, so none is charged.
fn zero_page(cx: &mut Cx, pages: &Pages, page: Page, sealed: impl Fn(Subject) -> Bytes) {
    let first = pages.data_of(Subject { page, offset: 0 });
    cx.initialise(first.address, pages.page_lines(), first.bytes, |offset| {
        sealed(Subject { page, offset })
    });
}

/// AES blocks in a line.
#[inline]
fn blocks(pages: &Pages) -> u32 {
    pages.line_bytes as u32 / 16
}
