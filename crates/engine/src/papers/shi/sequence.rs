//! A 64-bit sequence number for each line, which may be cached or predicted.
//!
//! A page's roots, history and ranges lie in the trusted page table and come with its translation,
//! so they cause no transfers of their own.
//!
//! Nothing is verified: a right guess is no authentication, and a replayed number forces a pad to
//! be reused. The published reset rule reuses pads by itself; see `docs/schemes/prediction.md`.

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Result, Saved, Size, bad_input, saved};

use super::first::{Origin, Samples};
use super::lived::PageAgeing;
use super::predictor::{Predictor, Roots};
use super::settings::{PredictSettings, Prediction};
use crate::blocks::lived::{Diary, Unit, Use};
use crate::blocks::pages::PAGE_BYTES;
use crate::blocks::versions::Latest;
use crate::{
    Ageing, Blueprint, Bytes, Counter, Cx, Guess, LINE_BYTES, Page, Pages, Part, Profile, Reason,
    Source, Stamps, Stats, Subject, Threat, Traffic, Value, Versions, share, stats_of,
};

pub const PART: Part<Source> =
    Part { name: "sequence", settings: PredictSettings::DECLARATIONS, build };

struct Sequence {
    page_lines: usize,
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
    skip page_lines, guesses, counts, diary
});

#[derive(Default)]
struct Counts {
    /// Reads, by whether they were cached and whether they were predicted.
    reads: [[u64; 2]; 2],
    guesses: u64,
}

fn build(blueprint: &Blueprint) -> Result<Source> {
    let (settings, page_lines): (PredictSettings, _) =
        (blueprint.section(), PAGE_BYTES as usize / blueprint.line_bytes);
    if settings.oracle && (settings.prediction != Prediction::None || settings.cache_size.0 > 0) {
        return Err(bad_input!(
            "sequence.oracle knows every number, so it takes no cache and no prediction"
        ));
    }
    let entry_bytes = if settings.cache_size.0 > 0 {
        blueprint.line_bytes.min(LINE_BYTES)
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
        8,
        entry_bytes,
        settings.cache_size.0 as usize / entry_bytes,
        settings.cache_ways,
    );
    let mut predictor =
        Predictor::new(settings, Bytes::new(&blueprint.keys.bytes("roots")).word(0))?;
    Ok(Source::paged(Sequence {
        page_lines,
        numbers: numbers.map_err(|error| error.at("sequence.cache_size"))?,
        samples: Samples::new(blueprint, &mut predictor, page_lines)?,
        predictor,
        pages: Vec::new(),
        latest: Latest::new(blueprint.memory.latency),
        guesses: Vec::new(),
        counts: Counts::default(),
        diary: Diary::default(),
    }))
}

impl Sequence {
    /// Leaves in `self.guesses` what to try for a read, and learns from its real `number`.
    #[inline]
    fn predict(&mut self, cx: &Cx, subject: Subject, number: Counter) {
        let (page, offset) = (subject.page.index, subject.offset);
        self.diary.note(0, page as u64, offset, Use::Read);
        let roots = &mut self.pages[page].1;
        self.predictor.guess(page, roots, offset, self.latest.get(cx.now()), &mut self.guesses);
        let is_right = self.guesses.iter().any(|guess| guess.0 == number.nonce.counter);
        self.counts.reads[usize::from(!number.was_fetched)][usize::from(is_right)] += 1;
        if self.guesses.is_empty() {
            return;
        }
        if let Some(distance) =
            self.predictor.learn(page, roots, offset, number.nonce.counter, is_right)
        {
            self.latest.set(cx.now(), distance, number.known);
        }
        if !number.was_fetched {
            self.guesses.clear();
        }
        self.counts.guesses += self.guesses.len() as u64;
    }
}

impl Versions for Sequence {
    fn stamps(&self) -> &Stamps {
        &self.numbers
    }

    fn stamps_mut(&mut self) -> &mut Stamps {
        &mut self.numbers
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page) {
        let (origin, roots) = self.samples.draw(self.predictor.random_root());
        self.pages.push((origin, roots));
        let numbers = (0..pages.page_lines()).map(|offset| self.samples.number(origin, offset));
        self.predictor.add_page(page.index, &roots, numbers);
        self.numbers.initialise(cx, pages, page, |offset| self.samples.number(origin, offset));
    }

    fn first(&self, subject: Subject) -> u64 {
        self.samples.number(self.pages[subject.page.index].0, subject.offset)
    }

    fn read(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, why: Traffic) -> Counter {
        let first = || self.samples.number(self.pages[subject.page.index].0, subject.offset);
        let number = if self.predictor.settings.oracle {
            self.numbers.peek(cx, pages, subject, first)
        } else {
            self.numbers.read(cx, pages, subject, first)
        };
        self.guesses.clear();
        if why == Traffic::Data {
            self.predict(cx, subject, number);
        }
        number
    }

    fn guesses(&self) -> &[Guess] {
        &self.guesses
    }

    fn tries(&self) -> u32 {
        let PredictSettings { prediction, depth, swing, root_history, .. } =
            self.predictor.settings;
        let from_roots = (depth + 1) * (1 + root_history as u64);
        match prediction {
            Prediction::None => 1,
            Prediction::Context => (from_roots + 2 * swing + 1) as u32,
            Prediction::Regular | Prediction::TwoLevel => from_roots as u32,
        }
    }

    fn raise(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, _: Reason) -> u64 {
        let (page, offset) = (subject.page.index, subject.offset);
        self.diary.note(0, page as u64, offset, Use::Write);
        // The old number came with the line and has been in the cache beside it.
        let old = self.numbers.peek(cx, pages, subject, || self.first(subject)).nonce.counter;
        let number = self.predictor.next(page, &mut self.pages[page].1, offset, old);
        if self.predictor.settings.oracle {
            cx.for_free(|cx| self.numbers.write(cx, pages, subject, number, Value::NOTHING));
        } else {
            self.numbers.write(cx, pages, subject, number, Value::NOTHING);
        }
        number
    }

    fn begin_noting(&mut self) {
        self.diary.open();
    }

    fn age(&mut self, cx: &mut Cx, ageing: &Ageing) -> Result<()> {
        let census = self.diary.close(&[self.page_lines], |_| true, ageing)?;
        let mut lived = vec![None; self.pages.len()];
        let shares_register = self.predictor.settings.prediction == Prediction::Context;
        let mut part = PageAgeing::new(&mut self.predictor, self.page_lines);
        let keep = |page: &Unit, state| lived[page.index as usize] = Some(self.samples.add(state));
        if shares_register {
            // It lives on pages that are written in step, so none may begin late.
            census.sample(0..1).age(&mut part, 0.0, keep)?;
        } else {
            census.age_apart(0..1, &mut part, keep)?;
        }
        self.predictor.forget();
        for (page, sample) in lived.into_iter().enumerate() {
            let random = self.predictor.random_root();
            let (origin, roots) = sample
                .map_or_else(|| self.samples.draw(random), |it| self.samples.shifted(it, random));
            self.pages[page] = (origin, roots);
            let numbers = (0..self.page_lines).map(|offset| self.samples.number(origin, offset));
            self.predictor.add_page(page, &roots, numbers);
        }
        cx.forget_words();
        Ok(())
    }

    fn describe(&self, pages: &Pages, exposed: &[Threat], profile: &mut Profile) {
        let PredictSettings {
            prediction,
            root_history,
            root_entries,
            max_distance,
            rising_roots,
            ..
        } = self.predictor.settings;
        let predicts = prediction != Prediction::None;
        (profile.trusts_stored_counters, profile.ages) = (true, predicts);
        if predicts && !rising_roots {
            let why = "the published reset rule sets a line that is far from its root back to that root, so a \
                       line written often enough reuses pads; predict-hardened repairs it";
            // From the root to one past the greatest distance, and back.
            profile.recurs_after(max_distance + 2, "pad-reuse", exposed, why);
        }
        profile.isolates = !self.numbers.is_buffered();
        self.numbers.describe("sequence_numbers", "number_cache", pages, profile);
        let roots = Size((root_entries * (8 + 2 + 8 * root_history)) as u64);
        let ranges =
            self.predictor.ranges.iter().map(|it| ("range_table", it.size(self.page_lines)));
        profile.on_chip.extend(predicts.then_some(("roots", roots)).into_iter().chain(ranges));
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
