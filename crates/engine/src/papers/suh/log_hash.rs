//! LHash (section 3.2): all that is written to memory and all that is read from it go
//! into two multiset hashes. A check reads whatever is not cached, after which they must be equal.
//!
//! Tampering is detected only at the next check. Until then the program runs on forged data, which
//! can steer its addresses and so leak secrets.

use std::collections::VecDeque;

use cipherline_base::settings::Section;
use cipherline_base::{Address, Archive, Count, Saved, Size, Warning, saved, section};

use super::keyed_hash::KeyedHash;
use crate::blocks::versions::word_key;
use crate::{
    AddressSpace, Blueprint, Bytes, Cx, Fault, Held, Integrity, Line, Page, Pages, Part, Profile,
    Release, Request, Span, Stamps, Stats, Store, Subject, Traffic, Value, Work, stats_of,
};

pub const PART: Part<Box<dyn Integrity>> =
    Part { name: "log-hash", settings: LogSettings::DECLARATIONS, build };

section! {
    struct LogSettings in "log_hash" {
        /// Reads and write-backs between two checks; 0 makes no periodic checks.
        check_period: u64 = "100M";
        /// Whether a run ends with a whole check, and not with its share of the next periodic one.
        check_at_end: bool = "false";
        /// Width of the timer. A check comes before it fills.
        timer_bits: u32 = "32", "2" ..= "32";
        /// The cache assumed in front where none reports its clean evictions, as with a filtered trace.
        assumed_cache: Size = "512KiB", "0B" ..= "4GiB";
    }
}

/// An entry of the page list: the address space and page number, then the frame.
const ENTRY_BYTES: usize = 16;
/// The page list belongs to no process.
const SYSTEM: AddressSpace = AddressSpace(u8::MAX);

struct LogHash {
    settings: LogSettings,
    hash: KeyedHash,
    stamps: Stamps,
    logs: Vec<Log>,
    pages: Vec<PageState>,
    list: u64,
    /// Untracked lines in the order of their reads. The oldest counts as evicted.
    assumed: VecDeque<Subject>,
    accesses: u64,
    checking: Option<Check>,
    counts: Counts,
}

/// A walk of the page list. One that stands for a share of a check stops short, or goes round.
#[derive(Clone, Copy, Default)]
struct Check {
    visited: usize,
    pages: usize,
    is_whole: bool,
}

saved!(Check { visited, pages, is_whole });

saved!(LogHash {
    stamps, logs, pages, list, assumed, accesses, checking;
    skip settings, hash, counts
});

/// One process's trusted state.
#[derive(Clone, Default)]
struct Log {
    timer: u64,
    /// The write hash minus the read hash, modulo 2^128.
    balance: Held,
    /// During a check, the write hash of the log that will follow.
    next: Held,
}

saved!(Log { timer, balance, next });

#[derive(Clone, Copy, Default)]
struct PageState {
    /// Which lines the cache holds.
    cached: u128,
    first_stamp: u64,
}

saved!(PageState { cached, first_stamp });

#[derive(Default)]
struct Counts {
    checks: u64,
    lines_checked: u64,
    clean_evictions: u64,
}

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Integrity>> {
    Ok(Box::new(LogHash {
        settings: blueprint.section(),
        hash: KeyedHash::new(blueprint),
        stamps: Stamps::short(blueprint)?,
        logs: Vec::new(),
        pages: Vec::new(),
        list: 0,
        assumed: VecDeque::new(),
        accesses: 0,
        checking: None,
        counts: Counts::default(),
    }))
}

impl Integrity for LogHash {
    fn reserve(&mut self, pages: &mut Pages) {
        self.stamps.reserve(pages);
        let most = pages.addressable_lines() / pages.page_lines() as u64;
        self.list = pages.reserve(most * ENTRY_BYTES as u64);
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn add_page(&mut self, cx: &mut Cx, store: &mut Store, page: Page) {
        let (pages, space) = (&mut store.pages, usize::from(page.space.0));
        self.logs.resize(self.logs.len().max(space + 1), Log::default());
        let stamp = self.logs[space].timer;
        self.pages.push(PageState { cached: 0, first_stamp: stamp });
        let digest = cx.compute(self.hash.work(pages.page_lines()), [], |[]| {
            let of_zeros =
                |subject| self.hash.of(page.space, pages.address_of(subject), stamp, &Bytes::ZERO);
            Bytes::from_wide(pages.lines_of(page).map(of_zeros).fold(0, u128::wrapping_add))
        });
        accumulate(cx, &mut self.logs[space].balance, digest, u128::wrapping_add);
        self.stamps.store_page(cx, pages, page, stamp, digest);

        let (span, words) = (self.entry_of(pages, page.index), list_entry(page));
        let entry =
            cx.compute(Work::Wires, [], |[]| Bytes::from_word(words[0]).with_word(1, words[1]));
        let entry =
            (0..2).fold(entry, |entry, at| cx.conceal_word(list_key(span, at), words[at], entry));
        cx.store_span(span, Traffic::Other, entry);
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        is_tracked: bool,
    ) -> Result<Release, Fault> {
        // A line that is read again has left the cache, whether or not that was reported.
        let was_cached = self.evict_clean(cx, &mut store.pages, subject);
        let release = self.read_chunk(cx, store, subject, Traffic::Data)?;
        cx.keep(store.pages.line_of(subject), release.plain);
        self.pages[subject.page.index].cached |= 1 << subject.offset;
        if !is_tracked && !was_cached {
            self.assumed.push_back(subject);
            if (self.assumed.len() * store.pages.line_bytes) as u64 > self.settings.assumed_cache.0
                && let Some(oldest) = self.assumed.pop_front()
            {
                self.evict_clean(cx, &mut store.pages, oldest);
            }
        }
        self.count_access(cx, subject);
        Ok(release)
    }

    fn write(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        mut plain: Value,
        _: bool,
    ) -> Result<(), Fault> {
        if self.take_from_cache(cx, &store.pages, subject).is_none() {
            // What is overwritten must leave the log first.
            let old = self.read_chunk(cx, store, subject, Traffic::Other)?;
            plain = cx.after(plain, old.plain);
        }
        self.write_chunk(cx, &mut store.pages, subject, plain);
        store.write(cx, subject, plain)?;
        self.count_access(cx, subject);
        Ok(())
    }

    fn evict(&mut self, cx: &mut Cx, store: &mut Store, request: Request) -> Result<(), Fault> {
        if let Some(subject) = store.pages.find(request) {
            self.evict_clean(cx, &mut store.pages, subject);
        }
        Ok(())
    }

    fn flush(&mut self, cx: &mut Cx, store: &mut Store) -> Result<(), Fault> {
        for index in 0..self.pages.len() {
            while let cached @ 1.. = self.pages[index].cached {
                let subject = Subject {
                    page: store.pages.all[index],
                    offset: cached.trailing_zeros() as usize,
                };
                self.evict_clean(cx, &mut store.pages, subject);
            }
        }
        self.assumed.clear();
        self.stamps.flush(cx);
        Ok(())
    }

    fn check(&mut self, cx: &mut Cx, is_final: bool) {
        let LogSettings { check_period, check_at_end, .. } = self.settings;
        let (listed, accesses) = (self.pages.len(), std::mem::take(&mut self.accesses) as f64);
        let owed = if check_period == 0 { 0.0 } else { accesses / check_period as f64 };
        let rounds = match (is_final, check_at_end) {
            (false, _) => 1.0,
            (true, true) => owed.floor() + 1.0,
            (true, false) => owed,
        };
        let pages = (rounds * listed as f64).round() as usize;
        self.counts.checks += rounds as u64;
        if rounds >= 1.0 || pages > 0 {
            self.checking = Some(Check { visited: 0, pages, is_whole: rounds >= 1.0 });
            cx.stall();
        }
    }

    fn resume(&mut self, cx: &mut Cx, store: &mut Store) -> Result<Option<Value>, Fault> {
        let Some(check) = self.checking.take() else { return Ok(None) };
        if check.visited == check.pages {
            return check.is_whole.then(|| self.compare_logs(cx)).transpose();
        }
        self.checking = Some(Check { visited: check.visited + 1, ..check });
        let index = check.visited % self.pages.len();
        let (page, mut end) = self.listed_page(cx, &mut store.pages, index)?;
        let cached = self.pages[page.index].cached;
        for subject in
            store.pages.lines_of(page).filter(|subject| cached >> subject.offset & 1 == 0)
        {
            let plain = self.read_chunk(cx, store, subject, Traffic::Other)?.plain;
            let digest = self.digest(cx, &store.pages, subject, 0, [plain, Value::NOTHING]);
            end = accumulate(
                cx,
                &mut self.logs[usize::from(page.space.0)].next,
                digest,
                u128::wrapping_add,
            );
            self.stamps.write(cx, &mut store.pages, subject, 0, plain);
            self.counts.lines_checked += 1;
        }
        Ok(Some(end))
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        KeyedHash::describe(profile);
        profile.detects_at_check = true;
        profile.on_chip.push(("logs", Size(2 * 16 + 4)));
        self.stamps.describe("log_stamps", "log_stamp_buffer", pages, profile);
    }

    fn report(&self, stats: &mut Stats) {
        let Counts { checks, lines_checked, clean_evictions } = self.counts;
        stats.extend(stats_of(serde_json::json!({
            "checks": checks,
            "lines_checked": lines_checked,
            "clean_evictions": clean_evictions,
            "log_stamp_hit_rate": self.stamps.hit_rate(),
        })));
    }

    fn reset_stats(&mut self) {
        (self.counts, self.accesses) = (Counts::default(), 0);
        self.stamps.reset_stats();
    }

    fn warning(&self) -> Option<Warning> {
        let period = match self.settings.check_period {
            0 => "and none is made until its timer fills".to_owned(),
            period => format!("which comes every {} reads and write-backs", Count(period)),
        };
        Some(Warning {
            code: "deferred-check",
            message: format!("a log hash detects tampering only at its next check, {period}"),
        })
    }
}

impl LogHash {
    fn full_timer(&self) -> u64 {
        (1 << self.settings.timer_bits) - 1
    }

    /// An access raises the timer by one at most, so an honest stamp never has all bits set.
    #[inline]
    fn count_access(&mut self, cx: &mut Cx, subject: Subject) {
        self.accesses += u64::from(cx.counted.is_none());
        if self.accesses == self.settings.check_period && !cx.postpones_checks
            || self.logs[usize::from(subject.page.space.0)].timer >= self.full_timer() - 1
        {
            self.check(cx, false);
        }
    }

    #[inline]
    fn read_chunk(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        traffic: Traffic,
    ) -> Result<Release, Fault> {
        let release = store.read(cx, subject, traffic)?;
        let stamp = self
            .stamps
            .read(cx, &mut store.pages, subject, || self.pages[subject.page.index].first_stamp);
        let (stamp, known) = (stamp.nonce.counter, stamp.known);
        // With a full timer, a forged line could be read and written back under one stamp, and cancel.
        if stamp >= self.full_timer() {
            cx.verify(store.pages.line_of(subject), Work::Wires, [known], |_| false)?;
        }
        let digest = self.digest(cx, &store.pages, subject, stamp, [release.plain, known]);
        let log = &mut self.logs[usize::from(subject.page.space.0)];
        log.timer = log.timer.max(stamp + 1);
        accumulate(cx, &mut log.balance, digest, u128::wrapping_sub);
        Ok(release)
    }

    #[inline]
    fn write_chunk(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        let space = usize::from(subject.page.space.0);
        let stamp = self.logs[space].timer;
        let digest = self.digest(cx, pages, subject, stamp, [plain, Value::NOTHING]);
        // The stamp waits for the log, so that a slow hash pushes back on the cache.
        let logged = accumulate(cx, &mut self.logs[space].balance, digest, u128::wrapping_add);
        self.stamps.write(cx, pages, subject, stamp, logged);
    }

    /// Logs a clean line's way out of the cache, if it was in.
    #[inline]
    fn evict_clean(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject) -> bool {
        let Some(plain) = self.take_from_cache(cx, pages, subject) else { return false };
        self.counts.clean_evictions += u64::from(cx.counted.is_none());
        self.write_chunk(cx, pages, subject, plain);
        true
    }

    #[inline]
    fn take_from_cache(&mut self, cx: &mut Cx, pages: &Pages, subject: Subject) -> Option<Value> {
        let (cached, bit) = (&mut self.pages[subject.page.index].cached, 1 << subject.offset);
        (std::mem::replace(cached, *cached & !bit) & bit != 0)
            .then(|| cx.take_kept(pages.line_of(subject)))
    }

    #[inline]
    fn digest(
        &self,
        cx: &mut Cx,
        pages: &Pages,
        subject: Subject,
        stamp: u64,
        inputs: [Value; 2],
    ) -> Value {
        cx.compute(self.hash.work(1), inputs, |[plain, _]| {
            Bytes::from_wide(self.hash.of(
                subject.page.space,
                pages.address_of(subject),
                stamp,
                plain,
            ))
        })
    }

    /// The page that the untrusted list names at `index`. Nothing checks the list: a page that is
    /// skipped or named twice unbalances the logs.
    fn listed_page(
        &self,
        cx: &mut Cx,
        pages: &mut Pages,
        index: usize,
    ) -> Result<(Page, Value), Fault> {
        let (span, honest) = (self.entry_of(pages, index), list_entry(pages.all[index]));
        let entry = cx.fetch_span(Value::NOTHING, span, Traffic::Other);
        let [name, frame] = [0, 1].map(|at| {
            let word = cx.compute(Work::Wires, [entry], |[entry]| Bytes::from_word(entry.word(at)));
            cx.reveal_word(list_key(span, at), word, || honest[at])
        });
        let (space, number) = (AddressSpace(name as u8), name >> 8);
        // Reading a page that never joined would unbalance them too, so it need not be read.
        let index = pages
            .index_of(space, number)
            .filter(|_| frame < pages.stored_lines() / pages.page_lines() as u64);
        let index = index.ok_or(Fault::Tampered(Line::containing(span.address)))?;
        Ok((Page { index, space, number, frame }, entry))
    }

    fn compare_logs(&mut self, cx: &mut Cx) -> Result<Value, Fault> {
        self.logs.iter_mut().try_fold(Value::NOTHING, |end, log| {
            let balance = cx.recall(&log.balance);
            let checked = cx
                .verify(Line(0), Work::Wires, [balance], |[balance]| balance.wide() == 0)
                .map_err(|_| Fault::CheckFailed)?;
            *log = Log { timer: 0, balance: std::mem::take(&mut log.next), next: Held::default() };
            Ok(cx.after(end, checked))
        })
    }

    fn entry_of(&self, pages: &mut Pages, index: usize) -> Span {
        Span {
            address: pages.locate(SYSTEM, self.list + (index * ENTRY_BYTES) as u64),
            bytes: ENTRY_BYTES,
        }
    }
}

fn list_entry(page: Page) -> [u64; 2] {
    [page.number << 8 | u64::from(page.space.0), page.frame]
}

fn list_key(entry: Span, word: usize) -> Line {
    word_key(Address(entry.address.0 + 8 * word as u64))
}

/// Adds a digest to a multiset hash, or takes it out.
#[inline]
fn accumulate(
    cx: &mut Cx,
    sum: &mut Held,
    digest: Value,
    combine: fn(u128, u128) -> u128,
) -> Value {
    let old = cx.recall(sum);
    let new = cx.compute(Work::Wires, [old, digest], |[old, digest]| {
        Bytes::from_wide(combine(old.wide(), digest.wide()))
    });
    cx.hold(new, sum);
    new
}
