//! An ordered set of small numbers.

/// Numbers in the order of their insertion. Every operation takes constant time.
#[derive(Debug, Clone)]
pub(super) struct Chain {
    /// A ring through the members and the anchor, which is last. Others link to themselves.
    links: Box<[Link]>,
    anchor: u16,
}

#[derive(Debug, Clone, Copy)]
struct Link {
    older: u16,
    newer: u16,
}

impl Chain {
    /// An empty set of numbers below `limit`.
    pub fn new(limit: u16) -> Self {
        Self {
            links: (0..=limit).map(|own| Link { older: own, newer: own }).collect(),
            anchor: limit,
        }
    }

    #[inline]
    pub fn oldest(&self) -> Option<u16> {
        Some(self.links[usize::from(self.anchor)].newer).filter(|&first| first != self.anchor)
    }

    /// Adds a number that is no member.
    #[inline]
    pub fn push(&mut self, number: u16) {
        let newer = self.anchor;
        let older = std::mem::replace(&mut self.link(newer).older, number);
        self.link(older).newer = number;
        *self.link(number) = Link { older, newer };
    }

    /// Removes a number if it is a member.
    #[inline]
    pub fn remove(&mut self, number: u16) {
        let alone = Link { older: number, newer: number };
        let Link { older, newer } = std::mem::replace(self.link(number), alone);
        self.link(older).newer = newer;
        self.link(newer).older = older;
    }

    #[inline]
    fn link(&mut self, number: u16) -> &mut Link {
        &mut self.links[usize::from(number)]
    }
}
