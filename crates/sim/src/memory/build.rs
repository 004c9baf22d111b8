//! From settings to the tiers and their controllers.

use std::rc::Rc;

use cipherline_base::settings::Settings;
use cipherline_base::{Progress, Result, Size, bad_input};
use cipherline_dram::{DramSettings, Memory};
use cipherline_engine::{Catalog, Engine, MemoryShape, Mode};

use super::cxl_scheme::{note_shared, own_scheme};
use super::router::{Router, STRIPE};
use super::settings::{ControllerSettings, Cxl, LinkPlace};
use super::{Controller, Controllers, Tier};
use crate::miss_curve;
use crate::settings::{LlcSettings, RunSettings};
use crate::timed::Link;

/// A share of memory is rounded up to this, which any page and any scheme's region divides.
const SHARE_GRANULE: Size = Size(2 << 20);

/// What every engine of a machine is built for.
pub(crate) struct Purpose<'a> {
    pub catalog: &'a Catalog,
    pub settings: &'a Settings,
    pub line_size: Size,
    /// The largest page that a program can get.
    pub page_size: Size,
    pub spaces: usize,
    pub has_workload: bool,
    pub progress: &'a Progress,
}

impl Controllers {
    pub fn new(purpose: &Purpose) -> Result<Self> {
        let Purpose { catalog, settings, line_size, page_size, .. } = *purpose;
        let (mut dram, cxl) = (settings.section::<DramSettings>(), Cxl::of(settings)?);
        let controllers = settings.section::<ControllerSettings>().controllers;
        if !dram.channels.is_multiple_of(controllers) {
            return Err(bad_input!(
                "dram.controllers: {controllers} cannot share out dram.channels, which is {}",
                dram.channels
            ));
        }
        dram.channels /= controllers;
        let share = cxl.as_ref().map_or(0.0, |cxl| cxl.share);
        let counts = [
            if share < 1.0 { controllers } else { 0 },
            cxl.as_ref().map_or(0, |cxl| cxl.hardware.devices.0.unwrap_or(controllers)),
        ];
        let router = Router::new(counts, share, line_size, page_size);
        let capacities = router.capacities(dram.capacity);
        if counts.iter().zip(capacities).any(|(&count, size)| count > 0 && size.0 == 0) {
            return Err(bad_input!(
                "cxl.share: {share} of {} leaves a tier without a page",
                dram.capacity
            ));
        }
        let mut made = Self { all: Vec::new(), tiers: Vec::new(), router };
        let each = |tier: usize| match counts.iter().sum::<usize>() {
            1 => capacities[tier],
            _ => {
                let stripes = capacities[tier].0.div_ceil(counts[tier] as u64 * STRIPE.0);
                Size((stripes * STRIPE.0).next_multiple_of(SHARE_GRANULE.0))
            }
        };
        if counts[0] > 0 {
            let dram = DramSettings { capacity: each(0), ..dram.clone() };
            made.add(purpose, settings, (counts[0], &dram), None)?;
            made.end_tier("local", capacities[0], None);
        }
        if let Some(cxl) = &cxl {
            let dram = DramSettings {
                capacity: each(1),
                channels: cxl.hardware.channels.0.unwrap_or(dram.channels),
                device: cxl.hardware.device.0.clone().unwrap_or(dram.device),
                ..dram
            };
            let own = own_scheme(catalog, settings, &cxl.protection.cxl)?;
            let of_engine = own.as_ref().map_or(settings, |own| &own.1);
            made.add(purpose, of_engine, (counts[1], &dram), Some(cxl))?;
            own.iter().for_each(|own| note_shared(settings, &own.1));
            made.end_tier("cxl", capacities[1], own.map(|own| own.0));
        }
        Ok(made)
    }

    fn add(
        &mut self,
        purpose: &Purpose,
        of_engine: &Settings,
        (count, dram): (usize, &DramSettings),
        cxl: Option<&Cxl>,
    ) -> Result<()> {
        let (run, line_size) = (purpose.settings.section::<RunSettings>(), purpose.line_size);
        for _ in 0..count {
            // Each engine has keys of its own, and ages in its own way.
            let seed = run.seed ^ (self.all.len() as u64).rotate_right(8);
            let lines = dram.capacity.0 / line_size.0;
            let mut blueprint = purpose.catalog.blueprint_of(of_engine.clone(), lines, seed);
            let memory = Memory::new(dram)?;
            (blueprint.progress, blueprint.memory) =
                (purpose.progress.clone(), shape_of(&memory, dram, cxl));
            blueprint.memory.llc_latency = purpose.settings.peek::<LlcSettings>().latency;
            (blueprint.line_bytes, blueprint.spaces) = (line_size.0 as usize, purpose.spaces);
            blueprint.has_workload = purpose.has_workload;
            let mut engine = Engine::new(&blueprint, Mode { timed: false, exact: false })?;
            miss_curve::attach(&mut engine, &blueprint, &run.miss_curve)?;
            let dram = Memory::with_longer_writes(dram, engine.profile().extra_write_beats)?;
            let link = cxl.map(|cxl| Box::new(Link::new(cxl, line_size.0 as usize)));
            self.all.push(Controller { engine, dram, link, seed });
        }
        Ok(())
    }

    fn end_tier(&mut self, name: &'static str, capacity: Size, own_scheme: Option<String>) {
        let first = self.tiers.last().map_or(0, |tier| tier.controllers.end);
        self.tiers.push(Tier { name, controllers: first..self.all.len(), capacity, own_scheme });
    }
}

fn shape_of(memory: &Memory, settings: &DramSettings, cxl: Option<&Cxl>) -> MemoryShape {
    let (ranks, rank_of) = memory.ranks();
    let mut shape = MemoryShape::default();
    (shape.peak_bytes_per_second, shape.burst) = (memory.peak_bytes_per_second(), memory.burst());
    (shape.channels, shape.interleave) = (memory.channels(), settings.interleave);
    (shape.latency, shape.granule) = (memory.unloaded_latency(), memory.granule());
    (shape.ranks, shape.hashes_channels) = (ranks, settings.interleaving().is_hashed());
    if let Some(Cxl { hardware: link, place: LinkPlace::EngineAtHost, .. }) = cxl {
        shape.latency += link.down_latency + link.up_latency;
        let both_ways = (link.down_gb_per_s + link.up_gb_per_s) * 1e9;
        shape.peak_bytes_per_second = shape.peak_bytes_per_second.min(both_ways);
    }
    let (banks, bank_of) = memory.banks();
    shape.banks = banks;
    shape.bank_of = Rc::new(move |line| bank_of(line.address()));
    shape.rank_of = Rc::new(move |line| rank_of(line.address()));
    shape
}
