//! The integrity tree: one walker for every counter format, link and update policy.
//!
//! State changes when a request arrives; only the timing waits. A node that is on the chip is
//! trusted, and whoever uses it waits for its arrival and its checks.

mod link;
mod lived;
mod paths;
mod places;
mod root_memory;
pub mod settings;
mod shape;
mod stats;
mod update;

use std::ops::Range;
use std::rc::Rc;

use cipherline_base::{Archive, Interleaving, Saved, Size, Warning};

use self::places::PlaceCache;
use self::settings::TreeSettings;
pub use self::settings::{RootMemory, Updates};
use self::shape::Link;
pub(crate) use self::shape::Shape;
use self::stats::TreeStats;
pub use self::update::{Reason, Sibling};
use crate::blocks::lived::{Diary, Use};
use crate::kernel::metadata_cache::{Entry, MetadataCache, Place};
use crate::{
    Blueprint, BootImage, Bytes, Counter, Cx, Fault, LINE_BYTES, Line, Node, NodeId, Nonce,
    PadSource, Profile, Request, Soon, Stats, Traffic, Value,
};

/// Verified counters for all of memory. A request begins with [`Tree::enter`], and ends with
/// [`Tree::settle`].
pub struct Tree {
    pub(crate) cache: MetadataCache,
    /// It masks the tags of nodes, and picks each counter's next value.
    pub pads: Box<dyn PadSource>,
    shape: Rc<Shape>,
    places: Option<PlaceCache>,
    /// Whose tree the current request is in.
    machine: usize,
    /// What its root is in, if not the chip.
    trusts: Option<&'static str>,
    /// Levels, from the leaves up, whose nodes are sealed on every write and not on eviction.
    eager_levels: usize,
    fetches_serially: bool,
    /// The leaves whose counters the latest overflow above them changed.
    relevelled_leaves: Option<Range<u64>>,
    /// Nodes that this request fetched, and whose counters the pad source wants raised.
    rewrites: Vec<NodeId>,
    channels: Interleaving,
    stats: TreeStats,
    diary: Diary,
}

impl Saved for Tree {
    fn exchange(&mut self, archive: &mut Archive) {
        self.cache.exchange(archive);
        self.pads.exchange(archive);
        self.places.iter_mut().for_each(|places| places.exchange(archive));
        self.shape.layout.checkpoint(archive);
        self.shape.start.checkpoint(archive);
        let mut leaves = self.relevelled_leaves.take().map(|leaves| (leaves.start, leaves.end));
        leaves.exchange(archive);
        self.relevelled_leaves = leaves.map(|(start, end)| start..end);
    }
}

/// A counter that has just been raised.
pub struct Raised {
    /// Its new value.
    pub counter: Counter,
    /// For [`Tree::siblings`].
    pub overflow: Option<Overflow>,
}

/// The other counters that had to change with it. Their children must be rewritten.
pub struct Overflow {
    node: NodeId,
    slots: Range<usize>,
    written_slot: usize,
    old: Node,
    new: Node,
}

impl Tree {
    /// The tree that the settings describe.
    pub fn new(blueprint: &Blueprint, pads: Box<dyn PadSource>) -> cipherline_base::Result<Self> {
        Self::ending_in(None, blueprint, pads)
    }

    /// The same with its root in a `memory` beside the chip.
    pub(crate) fn ending_in(
        memory: Option<RootMemory>,
        blueprint: &Blueprint,
        mut pads: Box<dyn PadSource>,
    ) -> cipherline_base::Result<Self> {
        let settings: TreeSettings = blueprint.section();
        let shape = Shape::new(blueprint, &settings, memory.as_ref(), pads.as_mut())?;
        let level = shape.levels.len() - 1;
        let root = |index| Entry {
            counters: shape.first_counters(NodeId { level, index }),
            ..Entry::default()
        };
        let roots = shape.levels[level].nodes * shape.partitioning.count as u64;
        let table = shape.place_table.clone().filter(|_| settings.place_cache.0 > 0);
        Ok(Self {
            places: table
                .map(|table| PlaceCache::new(table, settings.place_cache, shape.partitioning.count))
                .transpose()?,
            machine: 0,
            trusts: memory.map(|memory| memory.name),
            cache: MetadataCache::new(
                blueprint,
                shape.partitioning,
                (0..roots).map(root).collect(),
            )?,
            pads,
            eager_levels: blueprint.part::<Updates>()?.eager_levels.min(shape.untrusted_levels()),
            fetches_serially: settings.serial_fetches,
            relevelled_leaves: None,
            rewrites: Vec::new(),
            channels: blueprint.memory.interleaving(),
            stats: TreeStats::new(shape.levels.len()),
            diary: Diary::default(),
            shape: Rc::new(shape),
        })
    }

    /// Begins a request, and returns its line.
    #[inline]
    pub fn enter(&mut self, request: Request) -> Line {
        self.shape.layout.enter(request);
        self.cache.enter(request);
        self.stats.untracked += u64::from(!request.is_tracked);
        if self.shape.partitioning.count > 1 {
            self.machine = (self.position_of(request.line) / self.positions_in_a_tree()) as usize;
        }
        request.line
    }

    /// The number of the tree that the current request is in.
    #[inline]
    pub(crate) fn machine(&self) -> usize {
        self.machine
    }

    /// Whether the nodes that one machine's requests move are the same whatever another does.
    pub(crate) fn isolates(&self) -> bool {
        self.shape.place_table.is_some() && self.cache.isolates() && self.pads.special_levels() == 0
    }

    /// Lets the host fetch a line's leaf and that leaf's parent, which are the likeliest to miss.
    #[inline]
    pub(crate) fn foresee(&self, cx: &Cx, line: Line, soon: Soon) {
        if self.shape.levels.len() > 2 {
            let leaf = NodeId { level: 0, index: self.shape.layout.leaf_of(line).0 };
            for node in [leaf, self.shape.parent_of(leaf).0] {
                cx.foresee(self.shape.layout.line_of(node), soon);
            }
        }
    }

    /// Its own and those of its pad source.
    pub fn warnings(&self) -> Vec<Warning> {
        let message = "requests came from no last-level cache that takes in metadata, so metadata_cache.in_llc did nothing for them";
        let homeless = (self.cache.lodges() && self.stats.untracked > 0)
            .then(|| Warning { code: "no-host-cache", message: message.into() });
        self.pads.warnings().into_iter().chain(homeless).collect()
    }

    pub(crate) fn shape(&self) -> &Rc<Shape> {
        &self.shape
    }

    /// The counter of a data line that is being read.
    #[inline]
    pub fn counter(&mut self, cx: &mut Cx, line: Line) -> Result<Counter, Fault> {
        self.counter_after(cx, Value::NOTHING, line)
    }

    /// The same, but asked for only at `start`.
    #[inline]
    pub fn counter_after(
        &mut self,
        cx: &mut Cx,
        start: Value,
        line: Line,
    ) -> Result<Counter, Fault> {
        let (index, slot) = self.shape.layout.leaf_of(line);
        let start = self.look_up(cx, start, line);
        let fetches = self.stats.fetches;
        let counter = self.anchor(cx, start, NodeId { level: 0, index }, slot, line)?;
        self.count_read(line, NodeId { level: 0, index }, fetches);
        Ok(counter)
    }

    /// When it is known where in the tree a data line is, if that is asked at `start`.
    #[inline]
    pub fn locate(&mut self, cx: &mut Cx, start: Value, line: Line) -> Value {
        self.places.as_mut().map_or(start, |places| places.look_up(cx, start, line, self.machine))
    }

    /// Adds its storage, its outline and any weakness.
    pub fn describe(&self, profile: &mut Profile) {
        (profile.tree, profile.ages) = (self.shape.outline(), self.ages());
        let trees = self.shape.partitioning.count as u64;
        let size = |nodes: u64| Size(trees * nodes * LINE_BYTES as u64);
        let untrusted = self.shape.untrusted_levels();
        profile.tree.truncate(untrusted + 1);
        let (stored, root) = (&profile.tree[..untrusted], size(profile.tree[untrusted].nodes));
        let leaves = stored.first().map_or(0, |leaves| leaves.nodes);
        let above = stored.iter().skip(1).map(|level| level.nodes).sum();
        profile.dram.extend([("counter", size(leaves)), ("tree", size(above))]);
        self.cache.describe(profile);
        profile.trusts.extend(self.trusts);
        if self.trusts.is_some() { &mut profile.trusted } else { &mut profile.on_chip }
            .push(("root", root));
        self.places.iter().for_each(|places| places.describe(profile));
        self.shape.describe_links(profile);
        self.pads.describe(profile);
    }

    /// What untouched memory holds. `data` gives any other line, from the first nonce of a data line.
    pub fn boot_image(
        &self,
        data: impl Fn(Line, &dyn Fn(Line) -> Nonce) -> Bytes + 'static,
    ) -> Box<dyn BootImage> {
        let shape = Rc::clone(&self.shape);
        Box::new(move |line| match shape.layout.node_in(line) {
            Some(node) => shape.first_line(node),
            None => data(line, &|line| shape.first_data_nonce(line)),
        })
    }

    /// The root's nodes, unless they hold hashes.
    pub fn root(&self) -> Vec<Node> {
        let counted = self.shape.levels.last().filter(|root| root.format.is_some());
        let nodes = counted.map_or(0, |root| root.nodes as usize);
        (0..nodes).map(|index| self.cache[Place::Pinned(index)].counters).collect()
    }

    /// Its figures, and those of its pad source.
    pub fn stats(&self) -> Stats {
        let mut stats = self.stats.report(self.cache.lodges());
        self.pads.report(&mut stats);
        stats
    }

    /// Starts a new measurement window.
    pub fn reset_stats(&mut self) {
        self.stats = TreeStats::new(self.shape.levels.len());
        self.pads.reset_stats();
    }

    /// When the cache has said what it holds of a data line's path.
    #[inline]
    fn look_up(&mut self, cx: &mut Cx, start: Value, line: Line) -> Value {
        let located = self.locate(cx, start, line);
        self.cache.answer(cx, located)
    }

    /// What `slot` of `node` says about its child in `line`.
    #[inline]
    fn anchor(
        &mut self,
        cx: &mut Cx,
        start: Value,
        node: NodeId,
        slot: usize,
        line: Line,
    ) -> Result<Counter, Fault> {
        let fetches = self.stats.fetches;
        self.diary.note(node.level, node.index, slot, Use::Read);
        let place = self.load(cx, start, node)?;
        let counter = self.read_slot(cx, start, place, node.level, slot, line);
        Ok(Counter { was_fetched: self.stats.fetches > fetches, ..counter })
    }

    /// In a node of hashes, the counter's `known` carries the node and its value is the slot.
    #[inline]
    fn read_slot(
        &self,
        cx: &mut Cx,
        start: Value,
        place: Place,
        level: usize,
        slot: usize,
        line: Line,
    ) -> Counter {
        let (entry, shape) = (&self.cache[place], &self.shape.levels[level]);
        let value =
            shape.format.as_ref().map_or(slot as u64, |format| format.get(&entry.counters, slot));
        let contents = cx.recall(&entry.contents);
        let known = cx.delayed(contents, start, shape.decode_latency);
        Counter {
            nonce: Nonce::new(line, level, value),
            asked: start.moment(),
            arrived: contents.moment(),
            known,
            checked: entry.checked,
            was_fetched: false,
        }
    }

    /// Brings a node on chip. Its missing ancestors are fetched with it, from `start`.
    #[inline]
    fn load(&mut self, cx: &mut Cx, start: Value, node: NodeId) -> Result<Place, Fault> {
        self.bring(cx, start, node, false)
    }

    /// An early fetch is no look-up of its own: the request that it runs ahead of has the miss.
    #[inline]
    fn bring(
        &mut self,
        cx: &mut Cx,
        start: Value,
        node: NodeId,
        is_early: bool,
    ) -> Result<Place, Fault> {
        if node.level == self.shape.levels.len() - 1 {
            return Ok(Place::Pinned(node.index as usize));
        }
        let line = self.shape.layout.line_of(node);
        let found = self.cache.find(line);
        let held = found.map_or_else(|| self.cache.ask_last_level(cx, start, line), Ok);
        self.stats.count_source(node.level, held.is_ok(), found.is_none());
        if !is_early {
            let hit = held.is_ok_and(|place| !std::mem::take(&mut self.cache[place].is_early));
            self.stats.count_lookup(node.level, hit);
        }
        let place = match held {
            Ok(place) => place,
            Err(missed) => {
                let place = self.fetch(cx, [start, missed], node, line)?;
                self.cache[place].is_early = is_early;
                return Ok(place);
            }
        };
        if cx.prefetching.is_none()
            && let Some(prefetched) = self.cache[place].prefetched_for.take()
        {
            cx.prefetches.note_node_use(prefetched);
        }
        Ok(place)
    }

    /// Its ancestors are looked for from `start`, and it is known to have `missed` a little later.
    fn fetch(
        &mut self,
        cx: &mut Cx,
        [start, missed]: [Value; 2],
        node: NodeId,
        line: Line,
    ) -> Result<Place, Fault> {
        cx.foresee(line, Soon::Later);
        self.cache.foresee_insertion(line);
        if let Link::Trusted(channel) = self.shape.levels[node.level].link {
            return Ok(self.fetch_root(cx, missed, (node, line), channel));
        }
        let stored = cx.fetch_after(missed, line, traffic_of(node));
        let (parent, slot) = self.shape.parent_of(node);
        let waits = self.fetches_serially
            && parent.level < self.shape.levels.len() - 1
            && self.cache.peek(self.shape.layout.line_of(parent)).is_none();
        let start = if waits { stored.moment().into() } else { start };
        let anchor = self.anchor(cx, start, parent, slot, line)?;
        let Shape { levels, .. } = self.shape.as_ref();
        let (opened, checked) = self.shape.open(cx, self.pads.as_mut(), node, stored, &anchor)?;
        let mut entry = Entry {
            node: Some(node),
            prefetched_for: cx.prefetching.inspect(|&line| cx.prefetches.note_node(line)),
            checked: cx.both(checked, anchor.checked),
            ..Entry::default()
        };
        if let Some(format) = &levels[node.level].format {
            entry.counters =
                cx.reveal(line, opened, || self.shape.first_counters(node)).low_bits(format.bits());
            cx.hold(opened.moment().into(), &mut entry.contents);
        } else {
            cx.hold(opened, &mut entry.contents);
        }
        let is_tagged = matches!(levels[node.level].link, Link::Tag(_));
        if is_tagged && self.pads.observe(cx, &anchor, node.level >= self.eager_levels) {
            self.rewrites.push(node);
        }
        Ok(self.cache.insert(line, entry))
    }
}

#[inline]
fn traffic_of(node: NodeId) -> Traffic {
    if node.level == 0 { Traffic::Counter } else { Traffic::Tree }
}
