//! CHTree (section 3.1): a hash tree over the data, whose nodes are lines of the
//! last-level cache. Where the host has no such cache, they use the metadata cache.
//!
//! A hash of zero marks a child that is still all zeros. The hashes cover plaintext and lie in
//! memory, so they show when a line gets contents that it had before.

use cipherline_base::{Archive, Saved, SetAssociative, Size, bad_input, saved};
use rustc_hash::FxHashMap;

use super::keyed_hash::KeyedHash;
use crate::blocks::trees::settings::{NodeSettings, TreeKind};
use crate::kernel::metadata_cache::CacheSettings;
use crate::{
    AddressSpace, Blueprint, Bytes, Cx, Fault, Held, Integrity, Line, Pages, Part, Profile,
    Release, Request, Stats, Store, Subject, Threat, Traffic, TreeLevel, Value, Verified, Work,
    share, stats_of,
};

pub const PART: Part<Box<dyn Integrity>> = Part { name: "hash-tree", settings: &[], build };

struct HashTree {
    hash: KeyedHash,
    hash_bytes: usize,
    /// Children of a node, as a power of two.
    arity_shift: u32,
    /// The first metadata address of each level of nodes. Above the last is the root hash.
    bases: Vec<u64>,
    roots: Vec<Held>,
    on_chip: FxHashMap<Line, Entry>,
    own_cache: SetAssociative<()>,
    /// Nodes that the current request pushed out of the own cache.
    displaced: Vec<Line>,
    lookups: u64,
    fetches: u64,
}

saved!(HashTree {
    roots, on_chip, own_cache, displaced;
    skip hash, hash_bytes, arity_shift, bases, lookups, fetches
});

/// A data line, at height 0, or a node.
#[derive(Clone, Copy, Default)]
struct Chunk {
    space: AddressSpace,
    height: usize,
    index: u64,
}

saved!(Chunk { space, height, index });

#[derive(Default)]
struct Entry {
    chunk: Chunk,
    contents: Held,
    checked: Verified,
    is_dirty: bool,
}

saved!(Entry { chunk, contents, checked, is_dirty });

fn build(blueprint: &Blueprint) -> cipherline_base::Result<Box<dyn Integrity>> {
    let (nodes, cache): (NodeSettings, CacheSettings) = (blueprint.section(), blueprint.section());
    if nodes.tree == TreeKind::Counters && !blueprint.settings.is("scheme.versions", "tree") {
        return Err(bad_input!(
            "scheme.tree = counters would have no effect: data has only hashes above it"
        ));
    }
    let (hash_bytes, line_bytes) = (nodes.hash_bytes().unwrap_or(16), blueprint.line_bytes);
    let own_cache = SetAssociative::new((cache.size.0 as usize).div_ceil(line_bytes), cache.ways);
    Ok(Box::new(HashTree {
        hash: KeyedHash::new(blueprint),
        hash_bytes,
        arity_shift: (line_bytes / hash_bytes).ilog2(),
        bases: Vec::new(),
        roots: vec![Held::default(); 1 << u8::BITS],
        on_chip: FxHashMap::default(),
        own_cache: own_cache.map_err(|error| error.at("metadata_cache.size"))?,
        displaced: Vec::new(),
        lookups: 0,
        fetches: 0,
    }))
}

fn level_sizes(lines: u64, arity: usize) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(lines), move |&below| {
        (below > 1).then(|| below.div_ceil(arity as u64))
    })
    .skip(1)
}

impl Integrity for HashTree {
    fn reserve(&mut self, pages: &mut Pages) {
        let sizes = level_sizes(pages.addressable_lines(), 1 << self.arity_shift);
        self.bases = sizes.map(|nodes| pages.reserve(nodes * pages.line_bytes as u64)).collect();
    }

    fn checkpoint(&mut self, archive: &mut Archive) {
        self.exchange(archive);
    }

    fn read(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        is_tracked: bool,
    ) -> Result<Release, Fault> {
        let Release { plain, checked: below } = store.read(cx, subject, Traffic::Data)?;
        let (chunk, pages) = (Chunk::of(&store.pages, subject), &mut store.pages);
        let checked = self.verify(cx, pages, chunk, pages.line_of(subject), plain, is_tracked)?;
        self.settle(cx, pages)?;
        Ok(Release { plain, checked: cx.both(checked, below) })
    }

    fn write(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        plain: Value,
        is_tracked: bool,
    ) -> Result<(), Fault> {
        let chunk = Chunk::of(&store.pages, subject);
        let recorded = self.record(cx, &mut store.pages, chunk, plain, is_tracked)?;
        let plain = cx.after(plain, recorded);
        store.write(cx, subject, plain)?;
        self.settle(cx, &mut store.pages)
    }

    fn evict(&mut self, cx: &mut Cx, store: &mut Store, request: Request) -> Result<(), Fault> {
        self.write_back(cx, &mut store.pages, request.line, true)
    }

    fn flush(&mut self, cx: &mut Cx, store: &mut Store) -> Result<(), Fault> {
        // From the bottom up, so that each node is written once.
        for height in 1..=self.bases.len() {
            let mut lines: Vec<_> = self
                .on_chip
                .iter()
                .filter(|(_, entry)| entry.chunk.height == height)
                .map(|(&line, _)| line)
                .collect();
            lines.sort_unstable();
            lines
                .into_iter()
                .try_for_each(|line| self.write_back(cx, &mut store.pages, line, false))?;
        }
        self.displaced.clear();
        self.own_cache.drain().for_each(drop);
        Ok(())
    }

    fn describe(&self, pages: &Pages, profile: &mut Profile) {
        let arity = 1 << self.arity_shift;
        profile.forgo(Threat::Repeats);
        KeyedHash::describe(profile);
        // One bit of a hash is always set.
        profile.checks_with(8 * self.hash_bytes as u32 - 1, 1);
        // A tree of versions below it keeps the usual names, and the outline.
        let is_alone = profile.tree.is_empty();
        let [tree, root] = if is_alone { ["tree", "root"] } else { ["data_tree", "data_root"] };
        profile.dram.push((
            tree,
            Size(level_sizes(pages.stored_lines(), arity).sum::<u64>() * pages.line_bytes as u64),
        ));
        profile.on_chip.push((root, Size(self.hash_bytes as u64)));
        if !is_alone {
            return;
        }
        profile.tree.extend(level_sizes(pages.addressable_lines(), arity).map(|nodes| TreeLevel {
            nodes,
            arity,
            on_chip: false,
        }));
        profile.tree.push(TreeLevel { nodes: 1, arity: 1, on_chip: true });
    }

    fn report(&self, stats: &mut Stats) {
        stats.extend(stats_of(serde_json::json!({
            "node_hit_rate": share(self.lookups - self.fetches, self.lookups),
            "nodes_on_chip": self.on_chip.len(),
        })));
    }

    fn reset_stats(&mut self) {
        (self.lookups, self.fetches) = (0, 0);
    }
}

impl Chunk {
    fn of(pages: &Pages, subject: Subject) -> Self {
        Self { space: subject.page.space, height: 0, index: pages.number_of(subject) }
    }
}

impl HashTree {
    /// Checks the `contents` of a chunk, fetched from `line`, up to the first ancestor on the chip.
    fn verify(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        chunk: Chunk,
        line: Line,
        contents: Value,
        is_tracked: bool,
    ) -> Result<Verified, Fault> {
        let (parent, above) = match self.load_parent(cx, pages, chunk, is_tracked)? {
            Some(parent) => (&self.on_chip[&parent].contents, self.on_chip[&parent].checked),
            None => (&self.roots[usize::from(chunk.space.0)], Verified::UNCHECKED),
        };
        let (hashes, digest, slot) =
            (cx.recall(parent), self.digest(cx, chunk, contents), self.slot_of(chunk));
        let checked = cx.verify(
            line,
            Work::Wires,
            [contents, hashes, digest],
            |[contents, hashes, digest]| {
                let expected = &hashes[slot.clone()];
                if expected.iter().all(|&byte| byte == 0) {
                    *contents == Bytes::ZERO
                } else {
                    *expected == digest[..slot.len()]
                }
            },
        )?;
        Ok(cx.both(checked, above))
    }

    /// Puts the hash of a chunk's new `contents` into its parent. Returns when that can be trusted.
    fn record(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        chunk: Chunk,
        contents: Value,
        is_tracked: bool,
    ) -> Result<Verified, Fault> {
        let parent = self.load_parent(cx, pages, chunk, is_tracked)?;
        let (digest, slot) = (self.digest(cx, chunk, contents), self.slot_of(chunk));
        let (held, checked) = match parent.and_then(|parent| self.on_chip.get_mut(&parent)) {
            Some(entry) => {
                entry.is_dirty = true;
                (&mut entry.contents, entry.checked)
            }
            None => (&mut self.roots[usize::from(chunk.space.0)], Verified::UNCHECKED),
        };
        let old = cx.recall(held);
        let new = cx.compute(Work::Wires, [old, digest], |[old, digest]| {
            let mut new = *old;
            new[slot.clone()].copy_from_slice(&digest[..slot.len()]);
            new
        });
        cx.hold(new, held);
        Ok(checked)
    }

    /// Brings a chunk's parent on chip and returns its line, unless the parent is the root.
    fn load_parent(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        child: Chunk,
        is_tracked: bool,
    ) -> Result<Option<Line>, Fault> {
        let Some(&base) = self.bases.get(child.height) else { return Ok(None) };
        let chunk =
            Chunk { height: child.height + 1, index: child.index >> self.arity_shift, ..child };
        let address = pages.locate(chunk.space, base + chunk.index * pages.line_bytes as u64);
        let line = Line(address.0 >> pages.line_bytes.trailing_zeros());
        self.lookups += 1;
        if !self.on_chip.contains_key(&line) {
            self.fetches += 1;
            let start = pages.translated(cx, address);
            let stored = cx.fetch_span(start, pages.span_of(line), Traffic::Tree);
            let checked = self.verify(cx, pages, chunk, line, stored, is_tracked)?;
            let mut entry = Entry { chunk, contents: Held::default(), checked, is_dirty: false };
            cx.hold(stored, &mut entry.contents);
            self.on_chip.insert(line, entry);
        }
        if is_tracked {
            cx.lodge(line);
        } else if self.own_cache.touch(line.0).is_none() {
            self.displaced
                .extend(self.own_cache.insert(line.0, ()).1.map(|(victim, ())| Line(victim)));
        }
        Ok(Some(line))
    }

    /// Takes a node off the chip. If it is dirty, its parent becomes so.
    fn write_back(
        &mut self,
        cx: &mut Cx,
        pages: &mut Pages,
        line: Line,
        is_tracked: bool,
    ) -> Result<(), Fault> {
        let Some(entry) = self.on_chip.remove(&line).filter(|entry| entry.is_dirty) else {
            return Ok(());
        };
        let contents = cx.recall(&entry.contents);
        let contents = cx.after(contents, entry.checked);
        let recorded = self.record(cx, pages, entry.chunk, contents, is_tracked)?;
        let contents = cx.after(contents, recorded);
        cx.store_span(pages.span_of(line), Traffic::Tree, contents);
        Ok(())
    }

    fn settle(&mut self, cx: &mut Cx, pages: &mut Pages) -> Result<(), Fault> {
        // The lowest first, so that a parent leaves after its children.
        let height = |tree: &Self, at: usize| {
            tree.on_chip.get(&tree.displaced[at]).map(|entry| entry.chunk.height)
        };
        while let Some(lowest) = (0..self.displaced.len()).min_by_key(|&at| height(self, at)) {
            let line = self.displaced.swap_remove(lowest);
            if self.own_cache.peek(line.0).is_none() {
                self.write_back(cx, pages, line, false)?;
            }
        }
        Ok(())
    }

    /// The chunk's height goes where a time stamp would. Bit 0 is set, since zero is taken.
    fn digest(&self, cx: &mut Cx, chunk: Chunk, contents: Value) -> Value {
        cx.compute(self.hash.work(1), [contents], |[contents]| {
            Bytes::from_wide(
                self.hash.of(chunk.space, chunk.index, chunk.height as u64, contents) | 1,
            )
        })
    }

    fn slot_of(&self, chunk: Chunk) -> std::ops::Range<usize> {
        let start = (chunk.index as usize & ((1 << self.arity_shift) - 1)) * self.hash_bytes;
        start..start + self.hash_bytes
    }
}
