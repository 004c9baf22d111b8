//! Counter mode with a 64-bit sequence number for each line, which may be cached or predicted
//! (Shi et al., ISCA 2005). The pad of a 16-byte word is AES(its address ‖ the number).
//!
//! A page's roots, history and ranges lie in the trusted page table and come with its translation,
//! so they cause no transfers of their own.
//!
//! Nothing is verified: a right guess is no authentication, and a replayed number forces a pad to
//! be reused. The published reset rule reuses pads by itself; see `docs/schemes/prediction.md`.

mod first;
mod lived;
mod predictor;
mod ranges;

use cipherline_base::settings::Section;
use cipherline_base::{Result, Size, bad_input, choice, saved, section};

use self::first::{Origin, Samples};
use self::lived::PageAgeing;
use self::predictor::{Predictor, Roots};
use super::super::stamps::{Stamp, Stamps};
use super::guessing::{self, Guess, Latest};
use super::{Encryption, Make, Page, Pages, Subject, blocks, zero_page};
use crate::lived::{Diary, Use};
use crate::per_space::PerSpace;
use crate::{
    Aes, Ageing, Blueprint, Bytes, Cx, LINE_BYTES, Part, Profile, Stats, Threat, Traffic, Value,
    Weakness, Work, share, stats_of,
};

pub(super) const PART: Part<Make<dyn Encryption>> =
    Part { name: "sequence", settings: PredictSettings::DECLARATIONS, build: |_| Ok(make) };

choice! {
    enum Prediction {
        None = "none",
        Regular = "regular",
        TwoLevel = "two-level",
        Context = "context",
    }
}

section! {
    struct PredictSettings in "sequence" {
        /// Capacity of the cache of sequence numbers; 0 for none.
        cache_size: Size = "0B", "0B" ..= "256MiB";
        /// Lines in each of its sets.
        cache_ways: usize = "4", "1" ..= "65536";
        /// Whether every sequence number is known at once, at no cost.
        oracle: bool = "false";
        /// How sequence numbers are guessed.
        prediction: Prediction = "none";
        /// Guesses run from the root to the root plus this.
        depth: u64 = "5", "0" ..= "255";
        /// Context prediction also guesses this far on each side of the latest offset.
        swing: u64 = "3", "0" ..= "255";
        /// Reads that each page's history remembers.
        history_bits: u32 = "16", "1" ..= "64";
        /// Mispredictions among them that reset the page's root. More than there are means never.
        reset_threshold: u32 = "12", "1" ..= "65";
        /// Old roots that are guessed from too.
        root_history: usize = "0", "0" ..= "2";
        /// A number further than this above the root counts as being under an old root.
        max_distance: u64 = "1024", "0" ..= "1T";
        /// Whether roots and numbers only ever rise, so that no pad is reused.
        rising_roots: bool = "false";
        /// TLB entries that carry a root. It sets only the on-chip storage that is reported.
        root_entries: usize = "256", "1" ..= "1048576";
        /// Pages in the range table of two-level prediction.
        range_entries: usize = "64", "1" ..= "4096";
        /// Bits of range for each line in it.
        range_bits: u32 = "4", "1" ..= "8";
    }
}

struct Sequence {
    keys: PerSpace<Aes>,
    numbers: Stamps,
    predictor: Predictor,
    samples: Samples,
    pages: Vec<(Origin, Roots)>,
    latest: Latest,
    guesses: Vec<Guess>,
    counts: Counts,
    diary: Diary,
}

saved!(Sequence {
    numbers, predictor, samples, pages, latest;
    skip keys, guesses, counts, diary
});

#[derive(Default)]
struct Counts {
    /// Reads, by whether they were cached and whether they were predicted.
    reads: [[u64; 2]; 2],
    guesses: u64,
}

fn make(blueprint: &Blueprint, pages: &mut Pages) -> Result<Box<dyn Encryption>> {
    let (settings, keys): (PredictSettings, _) = (blueprint.section(), blueprint.keys.clone());
    if settings.oracle && (settings.prediction != Prediction::None || settings.cache_size.0 > 0) {
        return Err(bad_input!(
            "sequence.oracle knows every number, so it takes no cache and no prediction"
        ));
    }
    let entry_bytes = if settings.cache_size.0 > 0 {
        pages.line_bytes.min(LINE_BYTES)
    } else {
        blueprint.memory.granule
    };
    if !settings.cache_size.0.is_multiple_of(entry_bytes as u64) {
        return Err(bad_input!(
            "sequence.cache_size: {} is not a whole number of {entry_bytes} B lines",
            settings.cache_size
        ));
    }
    let numbers = Stamps::new(
        pages,
        8,
        entry_bytes,
        settings.cache_size.0 as usize / entry_bytes,
        settings.cache_ways,
    );
    let mut predictor = Predictor::new(settings, Bytes::new(&keys.bytes("roots")).word(0))?;
    Ok(Box::new(Sequence {
        keys: PerSpace::new(move |space| keys.aes(&format!("sequence-{space}"))),
        numbers: numbers.map_err(|error| error.at("sequence.cache_size"))?,
        samples: Samples::new(blueprint, &mut predictor, pages.page_lines())?,
        predictor,
        pages: Vec::new(),
        latest: Latest::new(blueprint.memory.latency),
        guesses: Vec::new(),
        counts: Counts::default(),
        diary: Diary::default(),
    }))
}

impl Sequence {
    fn pad(&self, pages: &Pages, subject: Subject, number: u64) -> Bytes {
        let mut pad = Bytes::ZERO;
        for (address, block) in
            (pages.address_of(subject)..).step_by(16).zip(pad.first_blocks(pages.line_bytes))
        {
            *block = Aes::block(address, number);
        }
        self.keys.of(subject.page.space).encrypt(pad.first_blocks(pages.line_bytes));
        pad
    }

    /// Leaves in `self.guesses` what to try for a read, and learns from its real `number`.
    #[inline]
    fn predict(&mut self, cx: &Cx, subject: Subject, number: Stamp) {
        let (page, offset) = (subject.page.index, subject.offset);
        self.diary.note(0, page as u64, offset, Use::Read);
        let roots = &mut self.pages[page].1;
        self.predictor.guess(page, roots, offset, self.latest.get(cx.now()), &mut self.guesses);
        let is_right = self.guesses.iter().any(|guess| guess.0 == number.value);
        self.counts.reads[usize::from(number.was_buffered)][usize::from(is_right)] += 1;
        if self.guesses.is_empty() {
            return;
        }
        if let Some(distance) = self.predictor.learn(page, roots, offset, number.value, is_right) {
            self.latest.set(cx.now(), distance, number.known);
        }
        if number.was_buffered {
            self.guesses.clear();
        }
        self.counts.guesses += self.guesses.len() as u64;
    }
}

impl Encryption for Sequence {
    fn stamps(&self) -> Option<&Stamps> {
        Some(&self.numbers)
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        let (origin, roots) = self.samples.draw(self.predictor.random_root());
        self.pages.push((origin, roots));
        let numbers = (0..pages.page_lines()).map(|offset| self.samples.number(origin, offset));
        self.predictor.add_page(page.index, &roots, numbers);
        self.numbers.initialise(cx, pages, page, |offset| self.samples.number(origin, offset));
        zero_page(cx, pages, page, |subject| {
            self.pad(pages, subject, self.samples.number(origin, subject.offset))
        });
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        subject: Subject,
        traffic: Traffic,
    ) -> Value {
        let first = || self.samples.number(self.pages[subject.page.index].0, subject.offset);
        let number = if self.predictor.settings.oracle {
            self.numbers.peek(cx, pages, subject, first)
        } else {
            self.numbers.read(cx, pages, subject, first)
        };
        let stored = cx.fetch_span(Value::NOTHING, pages.data_of(subject), traffic);
        self.guesses.clear();
        if traffic == Traffic::Data {
            self.predict(cx, subject, number);
        }
        let pad = guessing::pad(cx, blocks(pages), &self.guesses, number, || {
            self.pad(pages, subject, number.value)
        });
        cx.xor_all(stored, pad)
    }

    fn write(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, plain: Value) {
        let (page, origin) = (subject.page.index, self.pages[subject.page.index].0);
        self.diary.note(0, page as u64, subject.offset, Use::Write);
        // The old number came with the line and has been in the cache beside it.
        let old =
            self.numbers.peek(cx, pages, subject, || self.samples.number(origin, subject.offset));
        let number = self.predictor.next(page, &mut self.pages[page].1, subject.offset, old.value);
        let pad = cx.compute(Work::Aes(blocks(pages)), [], |[]| self.pad(pages, subject, number));
        let sealed = cx.xor_all(plain, pad);
        if self.predictor.settings.oracle {
            cx.for_free(|cx| self.numbers.write(cx, pages, subject, number, Value::NOTHING));
        } else {
            self.numbers.write(cx, pages, subject, number, Value::NOTHING);
        }
        cx.store_span(pages.data_of(subject), Traffic::Data, sealed);
    }

    fn flush(&mut self, cx: &mut Cx) {
        self.numbers.flush(cx);
    }

    fn begin_noting(&mut self) {
        self.diary.open();
    }

    fn age(&mut self, cx: &mut Cx, pages: &Pages, ageing: &Ageing) -> Result<()> {
        let census = self.diary.close(&[pages.page_lines()], |_| true, ageing)?;
        let mut lived = vec![None; self.pages.len()];
        let mut part = PageAgeing::new(&mut self.predictor, pages.page_lines());
        census.age_apart(0..1, &mut part, |page, state| {
            lived[page.index as usize] = Some(self.samples.add(state))
        })?;
        self.predictor.forget();
        for (page, sample) in lived.into_iter().enumerate() {
            let random = self.predictor.random_root();
            let (origin, roots) = sample
                .map_or_else(|| self.samples.draw(random), |it| self.samples.shifted(it, random));
            self.pages[page] = (origin, roots);
            let numbers = (0..pages.page_lines()).map(|offset| self.samples.number(origin, offset));
            self.predictor.add_page(page, &roots, numbers);
        }
        cx.forget_words();
        Ok(())
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        let PredictSettings { prediction, depth, swing, root_history, root_entries, .. } =
            self.predictor.settings;
        let aims = [Threat::Snooping, Threat::Repeats];
        profile.protects_against.extend(aims);
        (profile.trusts_stored_counters, profile.ages) = (true, prediction != Prediction::None);
        if prediction != Prediction::None && !self.predictor.settings.rising_roots {
            // From the root to one past the greatest distance, and back.
            profile.bounds.writes_to_repeat = Some(self.predictor.settings.max_distance + 2);
            let why = "the published reset rule sets a line that is far from its root back to that root, so a \
                       line written often enough reuses pads; predict-hardened repairs it";
            profile.concede(Weakness::PadReuse, &aims, why);
        }
        self.numbers.describe("sequence_numbers", "number_cache", pages, profile);
        let mut pads = 1;
        if prediction != Prediction::None {
            pads = (depth + 1) * (1 + root_history as u64)
                + if prediction == Prediction::Context { 2 * swing + 1 } else { 0 };
            profile
                .on_chip
                .push(("roots", Size((root_entries * (8 + 2 + 8 * root_history)) as u64)));
        }
        profile.on_chip.extend(
            self.predictor
                .ranges
                .iter()
                .map(|ranges| ("range_table", ranges.size(pages.page_lines()))),
        );
        profile.aes_blocks_per_line = blocks(pages) * pads as u32;
    }

    fn report(&self, stats: &mut Stats) {
        let [[neither, predicted], [cached, both]] = self.counts.reads;
        let reads = neither + predicted + cached + both;
        stats.extend(stats_of(serde_json::json!({
            "number_hit_rate": share(reads - neither, reads),
            "prediction_rate": share(predicted + both, reads),
            "number_cache_hit_rate": share(cached + both, reads),
            "hits": { "cache_only": cached, "prediction_only": predicted, "both": both, "neither": neither },
            "guesses_per_read": share(self.counts.guesses, reads),
            "root_resets": self.predictor.resets,
        })));
        if let Some(ranges) = &self.predictor.ranges {
            stats
                .extend(stats_of(serde_json::json!({ "range_table_hit_rate": ranges.hit_rate() })));
        }
    }

    fn reset_stats(&mut self) {
        self.counts = Counts::default();
        self.predictor.reset_stats();
    }
}
