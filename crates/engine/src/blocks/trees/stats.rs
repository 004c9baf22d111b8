//! What the tree counts.

use serde_json::json;

use crate::{Nonce, Stats};

pub(super) struct TreeStats {
    /// Nodes fetched for the cache, at all levels.
    pub fetches: u64,
    /// Requests from a host that takes in no lodgers.
    pub untracked: u64,
    lookups: Vec<u64>,
    llc_hits: Vec<u64>,
    hits: Vec<u64>,
    fetched: Vec<u64>,
    writes: Vec<u64>,
    overflows: Vec<u64>,
    reads_by_nodes_fetched: Vec<u64>,
    collisions_by_nodes_fetched: Vec<u64>,
    largest_counter: Option<u64>,
}

impl TreeStats {
    pub fn new(levels: usize) -> Self {
        Self {
            fetches: 0,
            untracked: 0,
            lookups: vec![0; levels - 1],
            llc_hits: vec![0; levels - 1],
            hits: vec![0; levels - 1],
            fetched: vec![0; levels - 1],
            writes: vec![0; levels - 1],
            overflows: vec![0; levels],
            reads_by_nodes_fetched: vec![0; levels],
            collisions_by_nodes_fetched: vec![0; levels],
            largest_counter: None,
        }
    }

    #[inline]
    pub fn count_lookup(&mut self, level: usize, hit: bool) {
        self.lookups[level] += 1;
        self.hits[level] += u64::from(hit);
    }

    #[inline]
    pub fn count_source(&mut self, level: usize, is_on_chip: bool, has_missed_cache: bool) {
        self.llc_hits[level] += u64::from(is_on_chip & has_missed_cache);
        self.fetched[level] += u64::from(!is_on_chip);
        self.fetches += u64::from(!is_on_chip);
    }

    #[inline]
    pub fn count_write(&mut self, level: usize) {
        self.writes[level] += 1;
    }

    #[inline]
    pub fn count_read(&mut self, nodes_fetched: usize, collides: bool) {
        self.reads_by_nodes_fetched[nodes_fetched] += 1;
        self.collisions_by_nodes_fetched[nodes_fetched] += u64::from(collides);
    }

    #[inline]
    pub fn count_raise(&mut self, nonce: Nonce, overflowed: bool) {
        self.overflows[nonce.level] += u64::from(overflowed);
        if nonce.level == 0 {
            self.largest_counter = self.largest_counter.max(Some(nonce.counter));
        }
    }

    pub fn report(&self, lodges: bool) -> Stats {
        let hit_rate = |(&lookups, &hits): (&u64, &u64)| crate::share(hits, lookups);
        let hit_rates: Vec<_> = self.lookups.iter().zip(&self.hits).map(hit_rate).collect();
        let mut stats = crate::stats_of(json!({
            "counter_hit_rate": hit_rates.first(),
            "hit_rate_by_level": hit_rates,
            "fetches_by_level": self.fetched,
            "writes_by_level": self.writes,
            "reads_by_nodes_fetched": self.reads_by_nodes_fetched,
            "channel_collisions": self.collisions_by_nodes_fetched.iter().sum::<u64>(),
            "channel_collisions_by_nodes_fetched": self.collisions_by_nodes_fetched,
            "overflows": self.overflows.iter().sum::<u64>(),
            "overflows_by_level": self.overflows,
            "largest_counter": self.largest_counter,
        }));
        stats.extend(lodges.then(|| ("llc_hits_by_level".into(), json!(self.llc_hits))));
        stats
    }
}
