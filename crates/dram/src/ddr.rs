//! A set of DDR channels behind an address map.

use cipherline_base::Picos;

use crate::address_map::Mapper;
use crate::channel::Channel;
use crate::device::{BURST_BYTES, Spec};
use crate::energy::channel_energy_nj;
use crate::stats::{Activity, Ledger, mean};
use crate::{Access, DramSettings, Stats};

#[derive(Debug, Clone)]
pub(crate) struct Ddr {
    pub spec: Spec,
    pub mapper: Mapper,
    pub channels: Vec<Channel>,
    /// Each channel's next event, side by side for a quick search.
    events: Vec<Picos>,
    settings: DramSettings,
}

impl Ddr {
    pub fn new(settings: &DramSettings, spec: Spec) -> Self {
        Self {
            spec,
            mapper: Mapper::new(settings, &spec),
            channels: vec![Channel::new(settings, spec); settings.channels],
            events: vec![Picos::NEVER; settings.channels],
            settings: settings.clone(),
        }
    }

    #[inline]
    pub fn next_event(&self) -> Picos {
        self.events.iter().fold(Picos::NEVER, |earliest, &event| earliest.min(event))
    }

    #[inline]
    pub fn offer(&mut self, now: Picos, access: Access, ledger: &mut Ledger) -> bool {
        let location = self.mapper.locate(access.address);
        let channel = &mut self.channels[location.channel];
        let accepted = channel.offer(now, access, location, ledger);
        self.events[location.channel] = channel.next_event();
        accepted
    }

    #[inline]
    pub fn advance(&mut self, now: Picos, ledger: &mut Ledger) {
        for (channel, event) in self.channels.iter_mut().zip(&mut self.events) {
            if *event <= now {
                channel.serve(now, ledger);
                *event = channel.next_event();
            }
        }
    }

    pub fn stats(&mut self, end: Picos, ledger: &mut Ledger) -> Stats {
        let activities: Vec<_> =
            self.channels.iter_mut().map(|channel| channel.activity_until(end, ledger)).collect();
        let total = |count: fn(&Activity) -> u64| activities.iter().map(count).sum::<u64>();
        let energy = |activity| channel_energy_nj(&self.settings, &self.spec, activity, end);
        Stats {
            bytes: total(|each| each.bursts.iter().sum()) * u64::from(BURST_BYTES),
            forwarded_reads: total(|each| each.forwarded_reads),
            activates: total(|each| each.activates),
            refreshes: total(|each| each.refreshes),
            row_hit_rate: mean(total(|each| each.row_hits) as f64, total(|each| each.served)),
            energy_nj: activities.iter().map(energy).sum(),
            ..ledger.stats(self.spec.tck)
        }
    }
}
