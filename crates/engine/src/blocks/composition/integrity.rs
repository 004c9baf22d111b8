//! A layer that checks plaintext, above whatever stores it.

use cipherline_base::{Archive, Saved, Warning};

use super::Store;
use crate::kernel::blueprint::slot;
use crate::{Cx, Fault, Page, Pages, Profile, Release, Request, Stats, Subject, Value};

slot! {
    /// What verifies the plaintext of lines, above their cipher and any MAC.
    "scheme.integrity": Box<dyn Integrity> = "none", or "none"
}

/// It has every read and write first, and passes them on to the [`Store`].
pub trait Integrity {
    /// Sets aside the addresses of its metadata.
    fn reserve(&mut self, pages: &mut Pages);

    /// Takes in a page of zeros that has just joined.
    fn add_page(&mut self, _cx: &mut Cx, _store: &mut Store, _page: Page) {}

    /// `is_tracked` says whether the host's cache reports evictions and has room for metadata.
    fn read(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        is_tracked: bool,
    ) -> Result<Release, Fault>;

    /// Records a line and has it stored.
    fn write(
        &mut self,
        cx: &mut Cx,
        store: &mut Store,
        subject: Subject,
        plain: Value,
        is_tracked: bool,
    ) -> Result<(), Fault>;

    /// A clean line, or a node, has left the host's cache.
    fn evict(&mut self, cx: &mut Cx, store: &mut Store, request: Request) -> Result<(), Fault>;

    /// Writes back and empties its caches.
    fn flush(&mut self, cx: &mut Cx, store: &mut Store) -> Result<(), Fault>;

    /// Stalls the engine for a deferred check, if there is one to make.
    fn check(&mut self, _cx: &mut Cx, _is_final: bool) {}

    /// Does a slice of that check, if any is left.
    fn resume(&mut self, _cx: &mut Cx, _store: &mut Store) -> Result<Option<Value>, Fault> {
        Ok(None)
    }

    /// Adds its claims and its storage.
    fn describe(&self, pages: &Pages, profile: &mut Profile);

    /// Adds its figures.
    fn report(&self, _stats: &mut Stats) {}

    /// Starts a new measurement window.
    fn reset_stats(&mut self) {}

    /// What to be careful of in its results.
    fn warning(&self) -> Option<Warning> {
        None
    }

    /// Saves or loads its state. Without this, no checkpoints are made.
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }
}

impl Saved for dyn Integrity {
    fn exchange(&mut self, archive: &mut Archive) {
        self.checkpoint(archive);
    }
}
