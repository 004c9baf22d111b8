//! Counter-mode encryption with a MAC on each line and a tree over the counters, as in SGX.
//!
//! The pad needs only the counter, so AES hides behind the fetch whenever the counter is cached.
//! It does not hide which lines are accessed, or when.

use std::rc::Rc;

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Saved, Warning, bad_input, saved, section};

use super::counter_fetch::CounterFetch;
use super::{Kept, SchemeSettings};
use crate::lines::DataLines;
use crate::trees::{Raised, Reason, Sibling, Tree};
use crate::{
    Ageing, Blueprint, BootImage, Counter, Cx, Fault, Line, Node, Part, Profile, Release, Request,
    Scheme, Soon, Stats, Threat, Traffic, Value,
};

pub(super) const PART: Part<Box<dyn Scheme>> =
    Part { name: "counter-mode", settings: Ablations::DECLARATIONS, build };

section! {
    struct Ablations in "counter_mode" {
        /// Charge only for fetching each read's own counter: the tree and the counters of writes are free.
        counter_fetch_only: bool = "false";
        /// Report how much later than its data each read's counter arrives.
        measure_arrivals: bool = "false";
    }
}

struct CounterMode {
    counter_fetch: Option<CounterFetch>,
    measures_arrivals: bool,
    tree: Tree,
    lines: DataLines,
}

saved!(CounterMode { tree, lines; each counter_fetch; skip measures_arrivals });

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Scheme>> {
    blueprint.require_64_byte_lines()?;
    let settings: SchemeSettings = blueprint.section();
    let pads = blueprint.build(&blueprint.catalog.pad_sources, "scheme.pads", &settings.pads)?;
    let tree = Tree::new(blueprint, pads)?;
    let lines = DataLines::new(blueprint, tree.shape().layout.end())?;
    let Ablations { counter_fetch_only, measure_arrivals } = blueprint.section();
    if counter_fetch_only && settings.mac == Kept::Apart {
        return Err(bad_input!(
            "counter_mode.counter_fetch_only needs scheme.mac = ecc, or MAC lines would be charged too"
        ));
    }
    let counter_fetch =
        counter_fetch_only.then(|| CounterFetch::new(&blueprint.section())).transpose()?;
    Ok(Box::new(CounterMode { counter_fetch, measures_arrivals: measure_arrivals, tree, lines }))
}

impl Scheme for CounterMode {
    fn foresee(&self, cx: &Cx, request: Request, soon: Soon) {
        self.tree.foresee(cx, request.line, soon);
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        self.tree.enter(request);
        let fetched =
            self.lines.fetch(cx, &mut self.tree.cache, Value::NOTHING, request.line, Traffic::Data);
        let mut counter = self.on_tree(cx, |this, cx| this.tree.counter(cx, request.line))?;
        if let Some(ablation) = &mut self.counter_fetch {
            let start = self.tree.cache.answer(cx, Value::NOTHING);
            ablation.charge(cx, self.tree.shape(), start, &mut counter);
        }
        if self.measures_arrivals {
            cx.measure_lateness(counter.arrived, fetched.stored);
        }
        let pad = self.tree.pads.pad(cx, &counter);
        let (stored, checked) = self.lines.check(cx, fetched, pad)?;
        let release =
            Release { plain: cx.xor(stored, pad), checked: cx.both(checked, counter.checked) };
        if self.tree.pads.observe(cx, &counter, true) {
            let trusted = cx.after(release.plain, release.checked);
            self.write_line(cx, request.line, Reason::Rewrite, trusted)?;
        }
        self.on_tree(cx, |this, cx| this.tree.settle(cx))?;
        Ok(release)
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        self.tree.enter(request);
        self.write_line(cx, request.line, Reason::Write, plain)?;
        self.on_tree(cx, |this, cx| this.tree.settle(cx))
    }

    fn prefetch_nodes(&mut self, cx: &mut Cx, request: Request) -> Result<(), Fault> {
        let line = self.tree.enter(request);
        self.on_tree(cx, |this, cx| {
            this.tree.prefetch(cx, Value::NOTHING, line, 0).and_then(|()| this.tree.settle(cx))
        })
    }

    fn flush(&mut self, cx: &mut Cx) -> Result<(), Fault> {
        self.lines.flush(cx);
        self.on_tree(cx, |this, cx| this.tree.flush(cx))
    }

    fn begin_noting(&mut self) {
        self.tree.begin_noting();
    }

    fn age(&mut self, cx: &mut Cx, ageing: &Ageing) -> cipherline_base::Result<()> {
        self.tree.age(cx, ageing)
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        let (shape, data) = (Rc::clone(self.tree.shape()), self.lines.image().clone());
        Box::new(move |line| match shape.layout.node_in(line) {
            Some(node) => shape.first_line(node),
            None => data.line(line, |line| [shape.first_pad(line); 2]),
        })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile { protects_against: Threat::ALL.to_vec(), ..Profile::default() };
        self.tree.describe(&mut profile);
        self.lines.describe(1, &mut profile);
        profile
    }

    fn ecc_bits_taken(&self, line: Line) -> u32 {
        self.tree.shape().ecc_bits_taken(line).unwrap_or_else(|| self.lines.ecc_bits_taken(line))
    }

    fn root(&self) -> Vec<Node> {
        self.tree.root()
    }

    fn stats(&self) -> Stats {
        self.tree.stats()
    }

    fn reset_stats(&mut self) {
        self.tree.reset_stats();
    }

    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = self.tree.warnings();
        if self.counter_fetch.is_some() {
            let message = "only the fetch of each read's own counter is charged; no real design is this cheap";
            warnings.push(Warning { code: "ablation", message: message.to_owned() });
        }
        warnings
    }
}

impl CounterMode {
    /// Work on the tree, which the counter-fetch ablation gets for free.
    #[inline]
    fn on_tree<T>(&mut self, cx: &mut Cx, work: impl FnOnce(&mut Self, &mut Cx) -> T) -> T {
        if self.counter_fetch.is_some() { cx.for_free(|cx| work(self, cx)) } else { work(self, cx) }
    }

    fn write_line(
        &mut self,
        cx: &mut Cx,
        line: Line,
        reason: Reason,
        plain: Value,
    ) -> Result<(), Fault> {
        let traffic = match reason {
            Reason::Write => Traffic::Data,
            Reason::Rewrite => Traffic::Other,
        };
        let Raised { counter, overflow } =
            self.on_tree(cx, |this, cx| this.tree.advance(cx, line, reason))?;
        // A pad under a counter that was rolled back would give the plaintext away.
        let plain = cx.after(plain, counter.checked);
        self.encrypt_and_store(cx, &counter, traffic, plain);
        let Some(overflow) = overflow else { return Ok(()) };
        let siblings = self.tree.siblings(overflow, counter);
        self.on_tree(cx, |this, cx| {
            cx.overflow(plain, siblings, |cx, sibling, turn| this.reencrypt(cx, &sibling, turn))
        })
    }

    fn reencrypt(&mut self, cx: &mut Cx, sibling: &Sibling, turn: Value) -> Result<Value, Fault> {
        let [old, new] = sibling.counters_from(cx, turn);
        let fetched =
            self.lines.fetch(cx, &mut self.tree.cache, turn, sibling.line, Traffic::Overflow);
        let pad = self.tree.pads.pad(cx, &old);
        let (stored, checked) = self.lines.check(cx, fetched, pad)?;
        let plain = cx.xor(stored, pad);
        let plain = cx.after(plain, checked);
        Ok(self.encrypt_and_store(cx, &new, Traffic::Overflow, plain))
    }

    fn encrypt_and_store(
        &mut self,
        cx: &mut Cx,
        counter: &Counter,
        traffic: Traffic,
        plain: Value,
    ) -> Value {
        let pad = self.tree.pads.pad(cx, counter);
        let body = cx.xor(plain, pad);
        self.lines.store(cx, &mut self.tree.cache, counter.nonce.line, traffic, body, pad)
    }
}
