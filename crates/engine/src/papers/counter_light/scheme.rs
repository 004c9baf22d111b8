//! Each line carries its own mode and counter in its parity,
//! so reads touch no counter block; writes use the tree only while bandwidth is to spare.
//!
//! Like counterless encryption it does not detect replay of a whole line. As published, a line
//! replayed to another virtual machine also decrypts.

use std::rc::Rc;

use cipherline_base::settings::Section;
use cipherline_base::{Archive, Saved, Warning, bad_input, saved};
use serde_json::json;

use super::faulty::Faulty;
use super::format::{Format, metadata_of};
use super::modes::Modes;
use super::owners::Owners;
use super::settings::LightSettings;
use super::switch::Switch;
use crate::blocks::macs::settings::{Kept, MacSettings, PlaceSettings};
use crate::blocks::macs::{SIDEBAND_BITS, chipkill};
use crate::blocks::pads::Guesser;
use crate::{
    AddressSpace, Ageing, Blueprint, BootImage, Bytes, Counter, Cx, Fault, LINE_BYTES, Line, Node,
    Nonce, PadSource, Part, Profile, Raised, Reason, Release, Request, Scheme, Sibling, Soon,
    Stats, Threat, Traffic, Tree, Value, Verified, Work, share, stats_of,
};

pub const PART: Part<Box<dyn Scheme>> =
    Part { name: "counter-light", settings: LightSettings::DECLARATIONS, build };

pub(super) struct CounterLight {
    pub settings: LightSettings,
    pub tree: Tree,
    pub format: Rc<Format>,
    guesser: Option<Guesser>,
    switch: Switch,
    owners: Owners,
    modes: Modes,
    counts: Counts,
}

saved!(CounterLight { tree, switch, owners, modes; each guesser; skip settings, format, counts });

#[derive(Default)]
struct Counts {
    reads: u64,
    counterless_reads: u64,
    writes: u64,
    counterless_writes: u64,
    exhausted_writes: u64,
}

pub(super) struct Opened {
    pub plain: Value,
    pub checked: Verified,
    pub is_counterless: bool,
}

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Scheme>> {
    let (scheme, settings): (PlaceSettings, LightSettings) =
        (blueprint.section(), blueprint.section());
    if (scheme.mac, scheme.parity) != (Kept::InEcc, Kept::InEcc) {
        return Err(bad_input!(
            "Counter-light needs scheme.mac and scheme.parity in ecc: its counter travels in the parity"
        ));
    }
    if settings.per_vm_pads && !blueprint.settings.is("scheme.pads", "memoized") {
        return Err(bad_input!(
            "counter_light.per_vm_pads needs scheme.pads = memoized, whose address half it keys"
        ));
    }
    let faulty = Faulty::new(&settings, &blueprint.memory)?;
    let MacSettings { mac_bits } = blueprint.section();
    let format = Format::new(&blueprint.keys, mac_bits, &settings, faulty, blueprint.memory.burst);
    let mut pads: Box<dyn PadSource> = blueprint.part()?;
    pads.embed_counters(format.flag - 1);
    let peak =
        blueprint.memory.peak_bytes_per_second * settings.epoch.as_ns() / 1e9 / LINE_BYTES as f64;
    let threshold =
        if settings.switching { (settings.threshold * peak).round() as u64 } else { u64::MAX };
    Ok(Box::new(CounterLight {
        guesser: Guesser::chosen_in(blueprint, Some(pads.as_ref()))?,
        tree: Tree::new(blueprint, pads)?,
        format: Rc::new(format),
        switch: Switch::new(settings.epoch, threshold),
        settings,
        owners: Owners::default(),
        modes: Modes::default(),
        counts: Counts::default(),
    }))
}

impl Scheme for CounterLight {
    fn foresee(&self, cx: &Cx, request: Request, soon: Soon) {
        cx.foresee_word(request.line, soon);
        self.owners.foresee(request.line, soon);
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn read(&mut self, cx: &mut Cx, request: Request) -> Result<Release, Fault> {
        self.switch.is_busy(cx.now(), cx.transfers());
        let (line, space) = (self.tree.enter(request), self.owners.keys_for(request));
        let stored = cx.fetch(line, Traffic::Data);
        let opened = match self.open(cx, Value::NOTHING, line, space, stored) {
            Ok((opened, counter)) => {
                // Only a counter that has passed the MAC may train the table.
                if let Some(counter) = &counter {
                    self.tree.pads.observe(cx, counter, false);
                    self.tree.note_read(line);
                }
                opened
            }
            Err(_) => {
                let counter = (!self.format.faulty.has(line))
                    .then(|| self.tree.counter_after(cx, stored, line));
                let opened = self.correct(cx, line, space, stored, counter.transpose()?)?;
                self.tree.settle(cx)?;
                opened
            }
        };
        self.counts.reads += 1;
        self.counts.counterless_reads += u64::from(opened.is_counterless);
        Ok(Release { plain: opened.plain, checked: opened.checked })
    }

    fn write(&mut self, cx: &mut Cx, request: Request, plain: Value) -> Result<(), Fault> {
        let (line, space) = (self.tree.enter(request), request.space);
        self.owners.note_write(request);
        self.counts.writes += 1;
        let is_counterless =
            self.switch.is_busy(cx.now(), cx.transfers()) || self.format.faulty.has(line);
        self.modes.note_write(line, is_counterless);
        if is_counterless {
            self.counts.counterless_writes += 1;
            self.store_counterless(cx, line, space, Traffic::Data, plain);
            return Ok(());
        }
        let Raised { counter, overflow } = self.tree.advance(cx, line, Reason::Write)?;
        let is_exhausted = counter.nonce.counter >= self.format.flag;
        self.counts.counterless_writes += u64::from(is_exhausted);
        self.counts.exhausted_writes += u64::from(is_exhausted);
        let plain = cx.after(plain, counter.checked);
        self.store(cx, counter, space, Traffic::Data, plain);
        if let Some(overflow) = overflow {
            let siblings = self.tree.siblings(overflow, counter);
            cx.overflow(plain, siblings, |cx, sibling, turn| self.rewrite(cx, &sibling, turn))?;
        }
        self.tree.settle(cx)
    }

    fn evict(&mut self, cx: &mut Cx, request: Request) -> Result<(), Fault> {
        self.tree.evict(cx, request)
    }

    fn flush(&mut self, cx: &mut Cx) -> Result<(), Fault> {
        self.tree.flush(cx)
    }

    fn begin_noting(&mut self) {
        self.tree.begin_noting();
        self.modes.begin_noting();
    }

    fn age(&mut self, cx: &mut Cx, ageing: &Ageing) -> cipherline_base::Result<()> {
        self.modes.age(ageing)?;
        self.tree.age(cx, ageing)
    }

    fn boot_image(&self) -> Box<dyn BootImage> {
        let (shape, format) = (Rc::clone(self.tree.shape()), Rc::clone(&self.format));
        self.tree.boot_image(move |line, _| {
            if shape.protects(line) { format.first_line(&shape, line) } else { Bytes::ZERO }
        })
    }

    fn profile(&self) -> Profile {
        let protects_against = vec![Threat::Snooping, Threat::Spoofing, Threat::Splicing];
        let mut profile = Profile {
            protects_against,
            has_keys_per_space: self.settings.per_vm_pads,
            follows_clock: self.settings.switching,
            sideband_bits: SIDEBAND_BITS,
            hashes: true,
            aes_blocks_per_line: 1 + 5 * self.guesser.as_ref().map_or(0, Guesser::width),
            ..Profile::default()
        };
        self.tree.describe(&mut profile);
        // The line as it claims to be, and then its repairs in both modes.
        profile.checks_with(self.format.tagger.bits(), 1 + 2 * chipkill::TRIALS);
        if !self.settings.per_vm_pads {
            let why = "counter mode has one key for all virtual machines, so a line replayed into another \
                       machine's page decrypts; counter-light-hardened repairs it";
            profile.concede("cross-vm-replay", &[], why);
        }
        profile
    }

    fn ecc_bits_taken(&self, line: Line) -> u32 {
        self.tree.shape().ecc_bits_taken(line).unwrap_or(SIDEBAND_BITS)
    }

    fn root(&self) -> Vec<Node> {
        self.tree.root()
    }

    fn stats(&self) -> Stats {
        let Counts { reads, counterless_reads, writes, counterless_writes, exhausted_writes } =
            self.counts;
        let mut stats = stats_of(json!({
            "counterless_read_share": share(counterless_reads, reads),
            "counterless_write_share": share(counterless_writes, writes),
            "exhausted_writes": exhausted_writes,
        }));
        stats.extend(self.tree.stats());
        self.guesser.iter().for_each(|guesser| guesser.report(&mut stats));
        stats
    }

    fn reset_stats(&mut self) {
        self.counts = Counts::default();
        self.guesser.iter_mut().for_each(Guesser::reset_stats);
        self.tree.reset_stats();
    }

    fn warnings(&self) -> Vec<Warning> {
        self.tree.warnings()
    }
}

impl CounterLight {
    /// Decrypts and checks a line that was asked for at `asked`, in the mode that it claims.
    #[inline]
    fn open(
        &mut self,
        cx: &mut Cx,
        asked: Value,
        line: Line,
        space: AddressSpace,
        stored: Value,
    ) -> Result<(Opened, Option<Counter>), Fault> {
        let (format, shape) = (&self.format, self.tree.shape());
        let decoded = format.decode(cx, stored);
        let first = || {
            if self.modes.began_counterless(line) {
                format.flag
            } else {
                format.first_metadata(shape, line)
            }
        };
        let metadata = cx.reveal_word(line, decoded, first);
        // The mode is unknown until the line arrives, so both modes' address work is done for each.
        let cipher = format.counterless(space);
        let tweak = cipher.tweak_after(cx, asked, line);
        let is_counterless = metadata >= format.flag;
        // Parity faults outside the metadata would otherwise go unnoticed.
        let is_whole = |stored: &Bytes| metadata_of(stored) == metadata.min(format.flag);
        let whole = cx.verify(line, Work::Wires, [stored], |[stored]| is_whole(stored))?;
        let (plain, checked, counter) = if is_counterless {
            if !format.faulty.has(line) {
                cx.compute(Work::Aes(5), [asked], |_| Bytes::ZERO);
            }
            (cipher.decrypt(cx, stored, tweak), cipher.check(cx, line, stored)?, None)
        } else {
            let counter = Counter::embedded(
                format.nonce(Nonce::new(line, 0, metadata), space),
                asked,
                decoded,
            );
            let pad = Guesser::pad(&mut self.guesser, cx, self.tree.pads.as_mut(), &counter);
            (cx.xor(stored, pad), format.tagger.check(cx, line, stored, None, pad)?, Some(counter))
        };
        Ok((Opened { plain, checked: cx.both(checked, whole), is_counterless }, counter))
    }

    /// Gives a line in counter mode the counter that an overflow gave it, or else the tree could
    /// no longer help to correct it.
    fn rewrite(&mut self, cx: &mut Cx, sibling: &Sibling, turn: Value) -> Result<Value, Fault> {
        let (line, space) = (sibling.line, self.owners.of(sibling.line));
        if self.format.faulty.has(line) {
            return Ok(turn);
        }
        let [old, new] = sibling.counters_from(cx, turn);
        let stored = cx.fetch_after(turn, line, Traffic::Overflow);
        let opened = match self.open(cx, turn, line, space, stored) {
            Ok((opened, _)) => opened,
            Err(_) => self.correct(cx, line, space, stored, Some(old))?,
        };
        if opened.is_counterless {
            return Ok(stored);
        }
        let plain = cx.after(opened.plain, opened.checked);
        Ok(self.store(cx, new, space, Traffic::Overflow, plain))
    }

    fn store(
        &mut self,
        cx: &mut Cx,
        mut counter: Counter,
        space: AddressSpace,
        traffic: Traffic,
        plain: Value,
    ) -> Value {
        let Nonce { line, counter: metadata, .. } = counter.nonce;
        if metadata >= self.format.flag {
            let plain = cx.after(plain, counter.known);
            return self.store_counterless(cx, line, space, traffic, plain);
        }
        counter.nonce = self.format.nonce(counter.nonce, space);
        let pad = self.tree.pads.pad(cx, &counter);
        let body = cx.xor(plain, pad);
        let tagged = self.format.tagger.seal(cx, body, pad);
        let sealed = self.format.fold(cx, line, tagged, metadata);
        cx.store(line, traffic, sealed)
    }

    /// Leaves the line's counter in the tree as it is.
    fn store_counterless(
        &self,
        cx: &mut Cx,
        line: Line,
        space: AddressSpace,
        traffic: Traffic,
        plain: Value,
    ) -> Value {
        let tagged = self.format.counterless(space).seal(cx, line, plain);
        let sealed = self.format.fold(cx, line, tagged, self.format.flag);
        cx.store(line, traffic, sealed)
    }
}
