//! What a source of versions is.

use cipherline_base::{Archive, Result, Saved};

use super::{Stamps, UnderTree};
use crate::kernel::blueprint::slot;
use crate::kernel::metadata_cache::MetadataCache;
use crate::{
    Ageing, Counter, Cx, Guess, Page, Pages, Profile, Reason, Stats, Subject, Threat, Traffic,
};

slot! {
    /// Where a line's version comes from. With auto, the source that its cipher was published with.
    "scheme.versions": Source = "auto", or "auto", "none"
}

/// Where a composition gets its versions.
pub struct Source(pub(crate) Kind);

pub(crate) enum Kind {
    Tree(Box<UnderTree>),
    Paged(Box<dyn Versions>),
    None,
}

impl Source {
    /// Versions that nothing verifies, kept for each page that a program touches.
    pub fn paged(versions: impl Versions + 'static) -> Self {
        Self(Kind::Paged(Box::new(versions)))
    }
}

impl Kind {
    #[inline]
    pub fn tree(&self) -> Option<&UnderTree> {
        if let Self::Tree(under) = self { Some(under) } else { None }
    }

    #[inline]
    pub fn tree_mut(&mut self) -> Option<&mut UnderTree> {
        if let Self::Tree(under) = self { Some(under) } else { None }
    }

    #[inline]
    pub fn cache(&mut self) -> Option<&mut MetadataCache> {
        self.tree_mut().map(|under| &mut under.tree.cache)
    }
}

impl Saved for Kind {
    fn exchange(&mut self, archive: &mut Archive) {
        match self {
            Self::Tree(under) => under.exchange(archive),
            Self::Paged(versions) => versions.checkpoint(archive),
            Self::None => {}
        }
    }
}

/// A number for each line, in an array in untrusted memory. It is asked for before its line.
pub trait Versions {
    /// The array. The composition gives it its place, flushes it and resets its counts.
    fn stamps(&self) -> &Stamps;

    /// The same.
    fn stamps_mut(&mut self) -> &mut Stamps;

    /// Gives a page that has just joined its first versions.
    fn add_page(&mut self, cx: &mut Cx, pages: &mut Pages, page: Page);

    /// The version that a line of that page then has.
    fn first(&self, _subject: Subject) -> u64 {
        0
    }

    /// A line's version. The program's own reads are [`Traffic::Data`].
    fn read(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, why: Traffic) -> Counter;

    /// What that read guessed while it waited.
    fn guesses(&self) -> &[Guess] {
        &[]
    }

    /// The most pads that one read takes.
    fn tries(&self) -> u32 {
        1
    }

    /// Gives a line its next version, and returns that.
    fn raise(&mut self, cx: &mut Cx, pages: &mut Pages, subject: Subject, why: Reason) -> u64;

    /// After [`Cx::stall`], the next page whose lines must all be rewritten, in order.
    fn take_expired(&mut self) -> Option<Page> {
        None
    }

    /// As [`Scheme::begin_noting`](crate::Scheme::begin_noting).
    fn begin_noting(&mut self) {}

    /// As [`Scheme::age`](crate::Scheme::age).
    fn age(&mut self, _cx: &mut Cx, _ageing: &Ageing) -> Result<()> {
        Ok(())
    }

    /// Adds its storage and any weakness. A version that recurs lets the `exposed` threats through.
    fn describe(&self, pages: &Pages, exposed: &[Threat], profile: &mut Profile);

    /// Adds its figures.
    fn report(&self, _stats: &mut Stats) {}

    /// Starts a new measurement window.
    fn reset_stats(&mut self) {}

    /// Saves or loads its state. Without this, no checkpoints are made.
    fn checkpoint(&mut self, archive: &mut Archive) {
        archive.refuse();
    }
}
