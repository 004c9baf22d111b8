//! One-time pads from a global timer (Suh et al., section 4.3).
//!
//! Block `i` of a line is XORed with AES⁻¹ of a fixed 30-bit vector, the address, the 32-bit stamp
//! and `i`. When the timer is full, every line is re-encrypted under a new key with stamp 0.

use std::cell::RefCell;

use cipherline_base::settings::Section;
use cipherline_base::{saved, section};
use rustc_hash::FxHashMap;

use super::super::stamps::Stamps;
use super::guessing::{self, Guess, Latest};
use super::{Encryption, Make, Page, Pages, Subject, blocks, zero_page};
use crate::{
    Aes, Blueprint, Bytes, Cx, Keys, Part, Profile, Stats, Threat, Traffic, Value, Work, share,
    stats_of,
};

pub(super) const PART: Part<Make<dyn Encryption>> =
    Part { name: "otp", settings: OtpSettings::DECLARATIONS, build: |_| Ok(make) };

section! {
    struct OtpSettings in "otp" {
        /// Width of the timer that stamps each write.
        timer_bits: u32 = "32", "1" ..= "32";
        /// Whether each page has a timer of its own, so that a wrap re-encrypts only that page.
        per_page_timers: bool = "false";
        /// Stamps guessed for a read that misses the buffer: the latest one read, and those after it.
        guesses: u64 = "0", "0" ..= "64";
    }
}

struct Otp {
    settings: OtpSettings,
    stamps: Stamps,
    keys: Keys,
    vector: u32,
    /// The key of each address space and generation, made on first use.
    ciphers: RefCell<FxHashMap<(u8, u64), Aes>>,
    /// For each page; its timer counts only if timers are per page.
    pages: Vec<Timer>,
    processes: [Timer; 1 << u8::BITS],
    to_rekey: Vec<Page>,
    latest: Latest,
    guesses: Vec<Guess>,
    counts: Counts,
}

saved!(Otp {
    stamps, pages, processes, to_rekey, latest;
    skip settings, keys, vector, ciphers, guesses, counts
});

#[derive(Clone, Copy, Default)]
struct Timer {
    value: u64,
    /// How often the key has changed.
    generation: u64,
}

saved!(Timer { value, generation });

#[derive(Default)]
struct Counts {
    guessed: u64,
    guessed_right: u64,
    wraps: u64,
}

fn make(blueprint: &Blueprint, pages: &mut Pages) -> cipherline_base::Result<Box<dyn Encryption>> {
    Ok(Box::new(Otp {
        settings: blueprint.section(),
        stamps: Stamps::short(blueprint, pages)?,
        keys: blueprint.keys.clone(),
        vector: Bytes::new(&blueprint.keys.bytes("otp-vector")).word(0) as u32 >> 2,
        ciphers: RefCell::default(),
        pages: Vec::new(),
        processes: [Timer::default(); _],
        to_rekey: Vec::new(),
        latest: Latest::new(blueprint.memory.latency),
        guesses: Vec::new(),
        counts: Counts::default(),
    }))
}

impl Otp {
    fn pad(&self, pages: &Pages, subject: Subject, stamp: u64) -> Bytes {
        let mut pad = Bytes::ZERO;
        for (index, block) in (0u64..).zip(pad.first_blocks(pages.line_bytes)) {
            // Two bits count the blocks, so a 128-byte line is two halves with their own addresses.
            let address = u128::from(pages.address_of(subject) + index / 4 * 64);
            *block = (u128::from(self.vector) << 98
                | address << 34
                | u128::from((stamp << 2) | (index % 4)))
            .to_be_bytes();
        }
        let (space, generation) = (subject.page.space.0, self.pages[subject.page.index].generation);
        let mut ciphers = self.ciphers.borrow_mut();
        let cipher = ciphers
            .entry((space, generation))
            .or_insert_with(|| self.keys.aes(&format!("otp-{space}-{generation}")));
        cipher.decrypt(pad.first_blocks(pages.line_bytes));
        pad
    }

    fn store(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        subject: Subject,
        stamp: u64,
        plain: Value,
        traffic: Traffic,
    ) -> Value {
        let pad = cx.compute(Work::Aes(blocks(pages)), [], |[]| self.pad(pages, subject, stamp));
        let sealed = cx.xor_all(plain, pad);
        self.stamps.write(cx, pages, subject, stamp, Value::NOTHING);
        cx.store_span(pages.data_of(subject), traffic, sealed)
    }
}

impl Encryption for Otp {
    fn stamps(&self) -> Option<&Stamps> {
        Some(&self.stamps)
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        self.pages.push(Timer {
            value: 0,
            generation: self.processes[usize::from(page.space.0)].generation,
        });
        self.stamps.initialise(cx, pages, page, |_| 0);
        zero_page(cx, pages, page, |subject| self.pad(pages, subject, 0));
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        mut subject: Subject,
        traffic: Traffic,
    ) -> Value {
        // A forged page list can name a page that never joined. Any key will do to fail its check.
        subject.page.index = subject.page.index.min(self.pages.len() - 1);
        let stamp = self.stamps.read(cx, pages, subject, || 0);
        let stored = cx.fetch_span(Value::NOTHING, pages.data_of(subject), traffic);
        self.guesses.clear();
        if self.settings.guesses > 0 && traffic == Traffic::Data {
            let (latest, learnt) = self.latest.get(cx.now());
            self.latest.set(cx.now(), stamp.value, stamp.known);
            if !stamp.was_buffered {
                self.guesses
                    .extend((0..self.settings.guesses).map(|ahead| (latest + ahead, learnt)));
                self.counts.guessed += 1;
                self.counts.guessed_right +=
                    u64::from(self.guesses.iter().any(|guess| guess.0 == stamp.value));
            }
        }
        let pad = guessing::pad(cx, blocks(pages), &self.guesses, stamp, || {
            self.pad(pages, subject, stamp.value)
        });
        cx.xor_all(stored, pad)
    }

    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        let (page, is_per_page) = (subject.page, self.settings.per_page_timers);
        let timer = if is_per_page {
            &mut self.pages[page.index]
        } else {
            &mut self.processes[usize::from(page.space.0)]
        };
        timer.value += 1;
        let stamp = timer.value;
        if stamp == (1 << self.settings.timer_bits) - 1 {
            timer.value = 0;
            if is_per_page {
                self.to_rekey.push(page);
            } else {
                timer.generation += 1;
                self.to_rekey
                    .extend(pages.all.iter().rev().filter(|other| other.space == page.space));
            }
            self.counts.wraps += 1;
            cx.stall();
        }
        self.store(cx, pages, subject, stamp, plain, Traffic::Data);
    }

    /// Old stamps must not survive: the restarted timer would repeat them under the new key.
    fn resume(&mut self, cx: &mut Cx, pages: &mut Pages) -> Option<Value> {
        let page = self.to_rekey.pop()?;
        let lines: Vec<_> = pages
            .lines_of(page)
            .map(|subject| (subject, self.read(cx, pages, subject, Traffic::Overflow)))
            .collect();
        self.pages[page.index].generation += 1;
        Some(lines.into_iter().fold(Value::NOTHING, |end, (subject, plain)| {
            let stored = self.store(cx, pages, subject, 0, plain, Traffic::Overflow);
            cx.after(end, stored)
        }))
    }

    fn flush(&mut self, cx: &mut Cx) {
        self.stamps.flush(cx);
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        profile.protects_against.extend([Threat::Snooping, Threat::Repeats]);
        profile.aes_blocks_per_line = blocks(pages) * (1 + self.settings.guesses as u32);
        self.stamps.describe("pad_stamps", "pad_stamp_buffer", pages, profile);
    }

    fn report(&self, stats: &mut Stats) {
        stats.extend(stats_of(serde_json::json!({
            "stamp_hit_rate": self.stamps.hit_rate(),
            "stamp_guess_rate": share(self.counts.guessed_right, self.counts.guessed),
            "timer_wraps": self.counts.wraps,
        })));
    }

    fn reset_stats(&mut self) {
        self.stamps.reset_stats();
        self.counts = Counts::default();
    }
}
