//! PCPT's curtailed fetches (Guo et al. 2021, section III-B): a line that compresses carries an
//! encrypted copy of its own counter, so that a read need not fetch its leaf.
//!
//! As published, an old line replays together with its copy. `docs/schemes/pcpt.md` has that
//! weakness, its repair and our other departures.

mod copy;
mod table;

use std::rc::Rc;

use cipherline_base::settings::{Auto, Section};
use cipherline_base::{Archive, Picos, Saved, Size, Warning, bad_input, bdi, saved, section};
use serde_json::json;

use self::copy::Copies;
use self::table::{Status, Table};
use super::{Kept, SchemeSettings, TreeKind};
use crate::lines::{DataLines, Fetched};
use crate::trees::{Raised, Reason, Sibling, Tree};
use crate::{
    Ageing, Blueprint, BootImage, Bytes, Counter, Cx, Fault, Line, Node, Nonce, Part, Profile,
    Release, Request, Scheme, Soon, Stats, Threat, Traffic, Value, Verified, Weakness, Work, share,
    stats_of,
};

pub(super) const PART: Part<Box<dyn Scheme>> =
    Part { name: "curtailed", settings: CompressionSettings::DECLARATIONS, build };

section! {
    /// Curtailed fetches.
    pub struct CompressionSettings in "compression" {
        /// Time to compress or decompress a line: two cycles at 3.2 GHz.
        latency: Picos = "625ps", "0" ..= "100us";
        /// Capacity of the cache of compression bits.
        cache_size: Size = "64KiB", "64B" ..= "256MiB";
        /// Lines in each of its sets.
        cache_ways: usize = "8", "1" ..= "4194304";
        /// Whether copies are bound to their leaf's counter, so that a write makes its siblings'
        /// copies stale and replay is detected.
        fresh_copies: bool = "false";
        /// For a trace without contents, the share of lines to take as compressible.
        assumed_share: Auto<f64> = "auto", "0" ..= "1";
    }
}

struct Curtailed {
    settings: CompressionSettings,
    tree: Tree,
    lines: DataLines,
    table: Table,
    copies: Copies,
    data_lines: u64,
    counts: Counts,
}

saved!(Curtailed { tree, lines, table; skip settings, copies, data_lines, counts });

#[derive(Default)]
struct Counts {
    reads: u64,
    compressed_reads: u64,
    curtailed_reads: u64,
    stale_reads: u64,
    writes: u64,
    compressed_writes: u64,
    writes_missing_leaf: u64,
}

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Scheme>> {
    blueprint.require_64_byte_lines()?;
    let (scheme, settings): (SchemeSettings, CompressionSettings) =
        (blueprint.section(), blueprint.section());
    if scheme.tree != TreeKind::Counters || scheme.mac == Kept::Apart {
        return Err(bad_input!(
            "curtailed fetches need scheme.tree = counters, since a copy is encrypted under its leaf's counter, and scheme.mac = ecc, or the MAC would cost the fetch that they save"
        ));
    }
    let pads = blueprint.build(&blueprint.catalog.pad_sources, "scheme.pads", &scheme.pads)?;
    let mut tree = Tree::new(blueprint, pads)?;
    // A write re-encrypts the leaf and the copy together (section III-B), repaired or not.
    tree.update_leaves_eagerly();
    let lines = DataLines::new(blueprint, tree.shape().layout.end())?;
    Ok(Box::new(Curtailed {
        table: Table::new(&settings, lines.end(), tree.positions_in_a_tree())?,
        copies: Copies::new(&blueprint.keys, settings.fresh_copies),
        data_lines: blueprint.lines,
        counts: Counts::default(),
        settings,
        tree,
        lines,
    }))
}

impl Scheme for Curtailed {
    fn foresee(&self, cx: &Cx, request: Request, soon: Soon) {
        cx.foresee_word(request.line, soon);
        self.tree.foresee(cx, request.line, soon);
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        let line = self.tree.enter(request);
        let fetched =
            self.lines.fetch(cx, &mut self.tree.cache, Value::NOTHING, line, Traffic::Data);
        let status = self.status(cx, request);
        self.counts.reads += 1;
        self.counts.compressed_reads += u64::from(!status.is_raw);
        let release = if self.tree.has_leaf(line) {
            self.open_by_tree(cx, Value::NOTHING, fetched, status)?
        } else if status.is_raw || status.is_stale {
            self.counts.stale_reads += u64::from(!status.is_raw);
            self.open_by_tree(cx, status.known, fetched, status)?
        } else {
            self.counts.curtailed_reads += 1;
            let above = self.tree.counter_above(cx, status.known, line, true)?;
            // A failed chip may have spoilt the copy; the tree still has the counter.
            self.open_by_copy(cx, fetched, status, above)
                .or_else(|_| self.open_by_tree(cx, fetched.stored, fetched, status))?
        };
        self.tree.settle(cx)?;
        Ok(release)
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        let line = self.tree.enter(request);
        self.counts.writes += 1;
        self.counts.compressed_writes += u64::from(request.is_compressible);
        self.counts.writes_missing_leaf += u64::from(!self.tree.has_leaf(line));
        let Raised { counter, overflow } = self.tree.advance(cx, line, Reason::Write)?;
        let above = self.tree.counter_above(cx, Value::NOTHING, line, false)?;
        if self.settings.fresh_copies {
            self.table.mark_stale(cx, self.tree.positions_under_raised_leaves(line));
        }
        let plain = cx.after(plain, counter.checked);
        let packed = request.is_compressible.then(|| {
            cx.compute(Work::Logic(self.settings.latency), [plain], |[plain]| {
                copy::compressed(plain)
            })
        });
        self.store(cx, &counter, above, Traffic::Data, packed.unwrap_or(plain), packed.is_none());
        if let Some(overflow) = overflow {
            let siblings = self.tree.siblings(overflow, counter);
            cx.overflow(plain, siblings, |cx, sibling, turn| {
                self.reencrypt(cx, &sibling, above, turn)
            })?;
        }
        self.tree.settle(cx)
    }

    fn prefetch_nodes(&mut self, cx: &mut Cx, request: Request) -> Result<(), Fault> {
        let line = self.tree.enter(request);
        let status = self.status(cx, request);
        if status.is_raw || status.is_stale {
            self.tree.prefetch(cx, status.known, line, 0)?;
        } else if !self.tree.has_leaf(line) {
            self.tree.prefetch(cx, status.known, line, 1)?;
        }
        self.tree.settle(cx)
    }

    fn flush(&mut self, cx: &mut Cx) -> Result<(), Fault> {
        self.lines.flush(cx);
        self.table.flush(cx);
        self.tree.flush(cx)
    }

    fn begin_noting(&mut self) {
        self.tree.begin_noting();
    }

    fn age(&mut self, cx: &mut Cx, ageing: &Ageing) -> cipherline_base::Result<()> {
        self.tree.age(cx, ageing)
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        let (shape, data, copies) =
            (Rc::clone(self.tree.shape()), self.lines.image().clone(), self.copies.clone());
        Box::new(move |line| match shape.layout.node_in(line) {
            Some(node) => shape.first_line(node),
            None => data.line(line, |line| copies.first_line(&shape, line)),
        })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile {
            protects_against: Threat::ALL.to_vec(),
            needs_contents: true,
            aes_blocks_per_line: 1,
            ..Profile::default()
        };
        if !self.settings.fresh_copies {
            let why = "a compressed line's copy of its counter never goes stale, so an old line replays \
                       undetected; pcpt-hardened repairs it";
            profile.concede(Weakness::ReplayableCopies, &[Threat::Replay], why);
        }
        self.tree.describe(&mut profile);
        // Which copies are stale depends on all the writes so far.
        profile.ages |= self.settings.fresh_copies;
        // A line that fails under its copy is checked again under the tree's counter.
        self.lines.describe(2, &mut profile);
        self.table.describe(self.data_lines, &mut profile);
        profile
    }

    fn ecc_bits_taken(&self, line: Line) -> u32 {
        self.tree.shape().ecc_bits_taken(line).unwrap_or_else(|| self.lines.ecc_bits_taken(line))
    }

    fn root(&self) -> Vec<Node> {
        self.tree.root()
    }

    fn stats(&self) -> Stats {
        let Counts {
            reads,
            compressed_reads,
            curtailed_reads,
            stale_reads,
            writes,
            compressed_writes,
            writes_missing_leaf,
        } = self.counts;
        let mut stats = stats_of(json!({
            "compressed_read_share": share(compressed_reads, reads),
            "curtailed_read_share": share(curtailed_reads, reads),
            "stale_read_share": share(stale_reads, reads),
            "compressed_write_share": share(compressed_writes, writes),
            "write_leaf_miss_rate": share(writes_missing_leaf, writes),
            "compression_cache_hit_rate": self.table.hit_rate(),
        }));
        stats.extend(self.tree.stats());
        stats
    }

    fn reset_stats(&mut self) {
        self.counts = Counts::default();
        self.table.reset_stats();
        self.tree.reset_stats();
    }

    fn warnings(&self) -> Vec<Warning> {
        self.tree.warnings()
    }
}

impl Curtailed {
    /// The table starts out all compressed, as zeros are. A workload's memory starts with its own
    /// contents, which only the request knows.
    #[inline]
    fn status(&mut self, cx: &mut Cx, request: Request) -> Status {
        let located = self.tree.locate(cx, Value::NOTHING, request.line);
        let status = self.table.read(cx, located, self.tree.position_of(request.line));
        Status { is_raw: status.is_raw || !request.is_compressible, ..status }
    }

    #[inline]
    fn open_by_tree(
        &mut self,
        cx: &mut Cx,
        start: Value,
        fetched: Fetched,
        status: Status,
    ) -> Result<Release, Fault> {
        let counter = self.tree.counter_after(cx, start, fetched.line)?;
        self.open(cx, fetched, status, &counter)
    }

    /// The copy is used once and discarded. As with a leaf, its tweak takes no pass of its own.
    #[inline]
    fn open_by_copy(
        &mut self,
        cx: &mut Cx,
        fetched: Fetched,
        status: Status,
        above: Counter,
    ) -> Result<Release, Fault> {
        let (line, shape, copies) = (fetched.line, self.tree.shape(), &self.copies);
        let tweak = cx.compute(Work::Wires, [above.known], |_| {
            copies.tweak(shape, line, above.nonce.counter)
        });
        let opened = cx.compute(Work::Aes(1), [fetched.stored, tweak], |[stored, tweak]| {
            copies.open(stored, tweak)
        });
        let value = cx.reveal_word(line, opened, || shape.first_data_nonce(line).counter);
        let mut counter = Counter::embedded(Nonce::new(line, 0, value), Value::NOTHING, opened);
        counter.checked = above.checked;
        if self.settings.fresh_copies {
            let is_padded =
                cx.verify(line, Work::Wires, [opened], |[opened]| opened.word(1) == 0)?;
            counter.checked = cx.both(counter.checked, is_padded);
        }
        self.open(cx, fetched, status, &counter)
    }

    #[inline]
    fn open(
        &mut self,
        cx: &mut Cx,
        fetched: Fetched,
        status: Status,
        counter: &Counter,
    ) -> Result<Release, Fault> {
        let (decrypted, checked) = self.decrypt(cx, fetched, status, counter)?;
        self.tree.pads.observe(cx, counter, false);
        let latency = Work::Logic(self.settings.latency);
        let plain = if status.is_raw {
            decrypted
        } else {
            cx.compute(latency, [decrypted], |[packed]| Bytes::new(&bdi::decompress(packed)))
        };
        Ok(Release { plain, checked: cx.both(checked, counter.checked) })
    }

    /// Checks a line and takes off its pad. It stays compressed if it was.
    #[inline]
    fn decrypt(
        &mut self,
        cx: &mut Cx,
        fetched: Fetched,
        status: Status,
        counter: &Counter,
    ) -> Result<(Value, Verified), Fault> {
        let pad = self.pad(cx, counter, status.is_raw, status.known);
        let (stored, checked) = self.lines.check(cx, fetched, pad)?;
        Ok((cx.xor(stored, pad), checked))
    }

    #[inline]
    fn pad(&mut self, cx: &mut Cx, counter: &Counter, is_raw: bool, known: Value) -> Value {
        let pad = self.tree.pads.pad(cx, counter);
        cx.compute(
            Work::Wires,
            [pad, known],
            |[pad, _]| if is_raw { *pad } else { self.copies.marked(pad) },
        )
    }

    fn reencrypt(
        &mut self,
        cx: &mut Cx,
        sibling: &Sibling,
        above: Counter,
        turn: Value,
    ) -> Result<Value, Fault> {
        let [old, new] = sibling.counters_from(cx, turn);
        let fetched =
            self.lines.fetch(cx, &mut self.tree.cache, turn, sibling.line, Traffic::Overflow);
        let status = self.table.read(cx, turn, self.tree.position_of(sibling.line));
        let (contents, checked) = self.decrypt(cx, fetched, status, &old)?;
        let contents = cx.after(contents, checked);
        Ok(self.store(cx, &new, above, Traffic::Overflow, contents, status.is_raw))
    }

    /// Stores raw or compressed `contents`. A copy is encrypted under the leaf's counter, `above`.
    fn store(
        &mut self,
        cx: &mut Cx,
        counter: &Counter,
        above: Counter,
        traffic: Traffic,
        contents: Value,
        is_raw: bool,
    ) -> Value {
        let Nonce { line, counter: value, .. } = counter.nonce;
        let recorded = self.table.write(cx, self.tree.position_of(line), is_raw);
        let pad = self.pad(cx, counter, is_raw, recorded.into());
        let body = if is_raw {
            cx.xor(contents, pad)
        } else {
            let (shape, copies) = (self.tree.shape(), &self.copies);
            let tweak = cx.compute(Work::Wires, [above.known], |_| {
                copies.tweak(shape, line, above.nonce.counter)
            });
            let copy = cx.compute(Work::Aes(1), [tweak, counter.known], |[tweak, _]| {
                copies.seal(value, tweak)
            });
            let copy = cx.conceal_word(line, value, copy);
            cx.compute(Work::Xor, [contents, pad, copy], |[packed, pad, copy]| {
                copy::body(packed, pad, copy)
            })
        };
        self.lines.store(cx, &mut self.tree.cache, line, traffic, body, pad)
    }
}
