//! An ablation: all that a read pays for is fetching its own counter.
//!
//! The real tree still runs, for free. This cache of arrivals alone decides what is fetched.

use cipherline_base::{Archive, Result, Saved, SetAssociative};

use crate::blocks::trees::Shape;
use crate::kernel::metadata_cache::{CacheSettings, sets_of};
use crate::{Counter, Cx, Moment, NodeId, Traffic, Value, Work};

pub(super) struct CounterFetch(SetAssociative<Moment>);

impl Saved for CounterFetch {
    fn exchange(&mut self, archive: &mut Archive) {
        self.0.exchange(archive);
    }
}

impl CounterFetch {
    pub fn new(settings: &CacheSettings) -> Result<Self> {
        sets_of("metadata_cache.size", settings.size, settings.ways).map(Self)
    }

    /// Makes a `counter` that came for free wait for its leaf, from `start` if that is not cached.
    pub fn charge(&mut self, cx: &mut Cx, shape: &Shape, start: Value, counter: &mut Counter) {
        let leaf = NodeId { level: 0, index: shape.layout.leaf_of(counter.nonce.line).0 };
        let found = self.0.touch(leaf.index);
        let way = found.unwrap_or_else(|| {
            let fetched = cx.fetch_after(start, shape.layout.line_of(leaf), Traffic::Counter);
            self.0.insert(leaf.index, fetched.moment()).0
        });
        (counter.arrived, counter.was_fetched) = (self.0[way], found.is_none());
        let decode = Work::Logic(shape.leaf_decode_latency());
        counter.known = cx.compute(decode, [counter.arrived.into(), start], |[known, _]| *known);
    }
}
