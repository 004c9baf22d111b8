//! Storage for a channel's requests, and lists through it that allocate nothing.

use std::hint::select_unpredictable;
use std::ops::{Index, IndexMut};

use cipherline_base::Picos;

use crate::Access;
use crate::address_map::BankId;

/// A request's place in the [`Pool`].
pub(super) type Slot = u16;

/// Ends a list. It is a real slot, so that reading or linking it needs no branch.
const END: Slot = 0;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Request {
    pub access: Access,
    pub arrival: Picos,
    /// Lower is older.
    pub sequence: u64,
    pub row: u64,
    pub bursts_left: u32,
    pub bank: BankId,
    pub opened_a_row: bool,
    pub next: Slot,
}

#[derive(Debug, Clone)]
pub(super) struct Pool {
    requests: Box<[Request]>,
    first_free: Slot,
}

impl Pool {
    /// A pool for one request fewer than `slots`.
    pub fn new(slots: Slot) -> Self {
        let free = |next| Request { next, ..Request::default() };
        Self { requests: (1..=slots).map(free).collect(), first_free: 1 }
    }

    #[inline]
    pub fn insert(&mut self, request: Request) -> Slot {
        let slot = self.first_free;
        self.first_free = self[slot].next;
        self[slot] = request;
        slot
    }

    #[inline]
    pub fn release(&mut self, slot: Slot) {
        self[slot].next = std::mem::replace(&mut self.first_free, slot);
    }
}

impl Index<Slot> for Pool {
    type Output = Request;

    #[inline]
    fn index(&self, slot: Slot) -> &Request {
        &self.requests[usize::from(slot)]
    }
}

impl IndexMut<Slot> for Pool {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Request {
        &mut self.requests[usize::from(slot)]
    }
}

/// Requests, oldest first. A request is in one list at most.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct List {
    head: Slot,
    tail: Slot,
}

impl List {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.head == END
    }

    /// The age of the first request; meaningless if there is none.
    #[inline]
    pub fn first_sequence(self, pool: &Pool) -> u64 {
        pool[self.head].sequence
    }

    #[inline]
    pub fn first(self) -> Option<Slot> {
        (self.head != END).then_some(self.head)
    }

    #[inline]
    pub fn push(&mut self, pool: &mut Pool, slot: Slot) {
        let is_empty = self.is_empty();
        pool[slot].next = END;
        pool[select_unpredictable(is_empty, END, self.tail)].next = slot;
        self.head = select_unpredictable(is_empty, slot, self.head);
        self.tail = slot;
    }

    #[inline]
    pub fn pop(&mut self, pool: &Pool) -> Option<Slot> {
        let slot = self.first()?;
        self.head = pool[slot].next;
        Some(slot)
    }

    #[inline]
    pub fn iter(mut self, pool: &Pool) -> impl Iterator<Item = &Request> {
        std::iter::from_fn(move || self.pop(pool).map(|slot| &pool[slot]))
    }

    /// Moves the requests for `row` to a list of their own.
    pub fn extract(&mut self, pool: &mut Pool, row: u64) -> Self {
        let (mut all, mut found) = (std::mem::take(self), Self::default());
        while let Some(slot) = all.pop(pool) {
            let list = if pool[slot].row == row { &mut found } else { &mut *self };
            list.push(pool, slot);
        }
        found
    }

    /// Takes in the requests of `other`, keeping the order of age.
    pub fn merge(&mut self, pool: &mut Pool, other: Self) {
        let mut lists = [std::mem::take(self), other];
        loop {
            let age = |list: List| list.first().map_or(u64::MAX, |slot| pool[slot].sequence);
            let older = usize::from(age(lists[1]) < age(lists[0]));
            let Some(slot) = lists[older].pop(pool) else { return };
            self.push(pool, slot);
        }
    }
}
