//! Enters each released read among the misses, if an instruction waited for it.

use cipherline_base::{Picos, Timeline};
use cipherline_engine::{Path, PathStep};

use super::MemorySystem;
use crate::timed::link::LinkPlace;
use crate::timed::misses::DramParts;
use crate::timed::transaction::Transaction;
use crate::timed::{Action, Miss};

impl MemorySystem<'_> {
    /// A late prefetch counts from its own issue. Counting only the access's wait would add short
    /// samples for a slower scheme, and so lower its mean.
    #[inline(always)]
    pub(in crate::timed) fn record(&mut self, read: &Transaction, cores: &Timeline<Action>) {
        let is_miss = !read.request.is_prefetch
            || (self.misses.awaited_prefetches.remove(&read.request.line.0))
                .is_some_and(|asked| cores.time_of(asked) == Some(self.now));
        if is_miss {
            self.misses.record(self.now - read.issued);
        }
        if let Some(halvings) = read.probe {
            let path = self.engine.take_path().expect("a probed read leaves its path");
            if is_miss {
                self.record_path(read, path, halvings);
            }
        }
    }

    #[cold]
    fn record_path(&mut self, read: &Transaction, path: Path, halvings: u8) {
        let Transaction { request, core, issued, .. } = *read;
        let [to_engine, to_dram] =
            [LinkPlace::EngineAtDevice, LinkPlace::EngineAtHost].map(|place| {
                self.link_at(place)
                    .map_or([Picos::ZERO; 2], |link| [link.down.latency, link.up.latency])
            });
        let miss = Miss {
            number: self.misses.count(),
            core,
            line: request.line,
            is_prefetch: request.is_prefetch,
            issued,
            latency: self.now - issued,
            path,
            in_dram: Vec::new(),
        };
        let mut miss = miss.with_ends(to_engine);
        let parts = |step| self.parts_of(step, to_dram[0] + to_dram[1]);
        miss.in_dram = miss.path.steps.iter().map(parts).collect();
        self.misses.record_path(miss, halvings);
    }

    fn parts_of(&self, step: &PathStep, round_trip: Picos) -> Option<DramParts> {
        let (service, end) = (self.dram.service_of(step.address?)?, step.end?);
        let (refresh, bank, transfer) =
            (service.refresh, service.bank, service.transfer + round_trip);
        let queue = Picos(end.0.saturating_sub((step.start + refresh + bank + transfer).0));
        (step.start <= service.arrival && service.end <= end).then_some(DramParts {
            refresh,
            queue,
            bank,
            transfer,
        })
    }
}
