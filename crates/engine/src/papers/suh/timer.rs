//! A time stamp for each line, from a global timer (section 4.3).
//!
//! When the timer is full, a new generation begins and every line is re-encrypted with stamp 0. A
//! version is its page's generation ‖ the 32-bit stamp.

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Result, Saved, saved, section};

use crate::blocks::versions::Latest;
use crate::{
    Blueprint, Counter, Cx, Guess, Page, Pages, Part, Profile, Reason, Source, Stamps, Stats,
    Subject, Threat, Traffic, Value, Versions, share, stats_of,
};

pub const PART: Part<Source> = Part { name: "timer", settings: OtpSettings::DECLARATIONS, build };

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

struct Timers {
    settings: OtpSettings,
    stamps: Stamps,
    /// For each page; its timer counts only if timers are per page.
    pages: Vec<Timer>,
    processes: [Timer; 1 << u8::BITS],
    expired: Vec<Page>,
    latest: Latest,
    guesses: Vec<Guess>,
    counts: Counts,
}

saved!(Timers { stamps, pages, processes, expired, latest; skip settings, guesses, counts });

#[derive(Clone, Copy, Default)]
struct Timer {
    value: u64,
    generation: u64,
}

saved!(Timer { value, generation });

#[derive(Default)]
struct Counts {
    guessed: u64,
    guessed_right: u64,
    wraps: u64,
}

fn build(blueprint: &Blueprint) -> Result<Source> {
    Ok(Source::paged(Timers {
        settings: blueprint.section(),
        stamps: Stamps::short(blueprint)?,
        pages: Vec::new(),
        processes: [Timer::default(); _],
        expired: Vec::new(),
        latest: Latest::new(blueprint.memory.latency),
        guesses: Vec::new(),
        counts: Counts::default(),
    }))
}

impl Timers {
    fn tick(&mut self, cx: &mut Cx, pages: &Pages, page: Page) -> u64 {
        let is_per_page = self.settings.per_page_timers;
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
                self.expired.push(page);
            } else {
                timer.generation += 1;
                self.expired.extend(pages.all.iter().rev().filter(|it| it.space == page.space));
            }
            self.counts.wraps += 1;
            cx.stall();
        }
        stamp
    }
}

impl Versions for Timers {
    fn stamps(&self) -> &Stamps {
        &self.stamps
    }

    fn stamps_mut(&mut self) -> &mut Stamps {
        &mut self.stamps
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        let generation = self.processes[usize::from(page.space.0)].generation;
        self.pages.push(Timer { value: 0, generation });
        self.stamps.initialise(cx, pages, page, |_| 0);
    }

    fn first(&self, subject: Subject) -> u64 {
        self.pages[subject.page.index].generation << u32::BITS
    }

    fn read(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, why: Traffic) -> Counter {
        let (mut counter, first) =
            (self.stamps.read(cx, pages, subject, || 0), self.first(subject));
        let stamp = counter.nonce.counter;
        counter.nonce.counter |= first;
        self.guesses.clear();
        if self.settings.guesses > 0 && why == Traffic::Data {
            let (latest, learnt) = self.latest.get(cx.now());
            self.latest.set(cx.now(), stamp, counter.known);
            if counter.was_fetched {
                let stamps = latest..latest + self.settings.guesses;
                self.counts.guessed += 1;
                self.counts.guessed_right += u64::from(stamps.contains(&stamp));
                self.guesses.extend(stamps.map(|stamp| (first + stamp, learnt)));
            }
        }
        counter
    }

    fn guesses(&self) -> &[Guess] {
        &self.guesses
    }

    fn tries(&self) -> u32 {
        1 + self.settings.guesses as u32
    }

    /// Old stamps must not survive a wrap: the restarted timer would repeat them.
    fn raise(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, why: Reason) -> u64 {
        let stamp = match why {
            Reason::Write => self.tick(cx, pages, subject.page),
            Reason::Rewrite => {
                self.pages[subject.page.index].generation += u64::from(subject.offset == 0);
                0
            }
        };
        self.stamps.write(cx, pages, subject, stamp, Value::NOTHING);
        self.first(subject) | stamp
    }

    fn take_expired(&mut self) -> Option<Page> {
        self.expired.pop()
    }

    fn describe(&self, pages: &Pages, _: &[Threat], profile: &mut Profile) {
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
        self.counts = Counts::default();
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }
}
