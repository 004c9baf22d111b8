//! A channel's waiting requests, sorted by bank and by whether they hit its open row.

use super::candidate::{Claim, Command, Priority};
use super::chain::Chain;
use super::requests::{List, Pool, Request, Slot};
use crate::access::{READ, WRITE};
use crate::address_map::{BankId, Location};
use crate::{Access, DramSettings};

const CLOSED: u64 = u64::MAX;
const WRITE_FILTER_BITS: u32 = 11;

/// Arrays of two are indexed by direction.
#[derive(Debug, Clone)]
pub(super) struct Queues {
    pub pool: Pool,
    banks: [Bank; 256],
    pub ranks: [RankMasks; 8],
    /// Requests in each queue. An opener has left its queue.
    pub queued: [usize; 2],
    /// Requests that have opened their row and wait for their column command.
    pub openers: [usize; 2],
    /// The claim of each bank's opener, or else of its oldest hit.
    pub column_claims: [[Claim; 256]; 2],
    /// The age of each bank's oldest miss.
    pub miss_sequences: [[u64; 256]; 2],
    by_age: [Chain; 2],
    /// Counts writes by a hash of their address, so that most accesses need not search for one.
    write_filter: [u16; 1 << WRITE_FILTER_BITS],
    row_hit_cap: u64,
    capped_banks: u32,
}

/// Sets of one rank's banks.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RankMasks {
    pub open: u32,
    pub capped: u32,
    pub openers: [u32; 2],
    pub hits: [u32; 2],
    pub misses: [u32; 2],
}

impl RankMasks {
    /// Banks whose row must stay open for its opener.
    #[inline]
    pub fn held(&self) -> u32 {
        self.openers[READ] | self.openers[WRITE]
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Bank {
    row: u64,
    bursts_served: u64,
    hits: [List; 2],
    misses: [List; 2],
    /// Meaningful while the rank's masks say that there is one.
    opener: Slot,
}

impl Queues {
    pub fn new(settings: &DramSettings) -> Self {
        let slots = (settings.read_queue + settings.write_queue + 32 * settings.ranks) as Slot;
        Self {
            pool: Pool::new(slots),
            banks: [Bank { row: CLOSED, ..Bank::default() }; 256],
            ranks: [RankMasks::default(); 8],
            queued: [0; 2],
            openers: [0; 2],
            column_claims: [[Claim::default(); 256]; 2],
            miss_sequences: [[0; 256]; 2],
            by_age: [Chain::new(slots), Chain::new(slots)],
            write_filter: [0; _],
            row_hit_cap: if settings.row_hit_cap == 0 {
                u64::MAX
            } else {
                settings.row_hit_cap.into()
            },
            capped_banks: 0,
        }
    }

    #[inline]
    pub fn waiting(&self, direction: usize) -> usize {
        self.queued[direction] + self.openers[direction]
    }

    /// Whether a waiting write that starts in the same burst holds every byte of `access`.
    #[inline]
    pub fn has_write_covering(&self, access: &Access, location: Location) -> bool {
        if self.write_filter[filter_index(access)] == 0 {
            return false;
        }
        let (id, bank) = (location.bank, &self.banks[location.bank.index()]);
        let list = if bank.row == location.row { bank.hits[WRITE] } else { bank.misses[WRITE] };
        let has_opener = self.ranks[id.rank()].openers[WRITE] & id.bit() != 0;
        let opener = has_opener.then(|| &self.pool[bank.opener]);
        let mut writes = list.iter(&self.pool).chain(opener).map(|write| &write.access);
        writes.any(|write| write.first_burst() == access.first_burst() && write.covers(access))
    }

    /// The oldest queued request, if it is a hit in a row that has passed the cap.
    #[inline]
    pub fn capped_oldest(&self, direction: usize) -> Option<&Request> {
        if self.capped_banks == 0 {
            return None;
        }
        let oldest = &self.pool[self.by_age[direction].oldest()?];
        let bank = &self.banks[oldest.bank.index()];
        (bank.bursts_served > self.row_hit_cap && bank.row == oldest.row).then_some(oldest)
    }

    /// Queues a request, and says whether it is its bank's oldest hit or oldest miss.
    #[inline]
    pub fn push(&mut self, request: Request) -> bool {
        let (id, direction) = (request.bank, request.access.direction());
        let slot = self.pool.insert(request);
        self.queued[direction] += 1;
        self.by_age[direction].push(slot);
        self.write_filter[filter_index(&request.access)] += direction as u16;
        let bank = &mut self.banks[id.index()];
        let is_hit = bank.row == request.row;
        let list = if is_hit { &mut bank.hits[direction] } else { &mut bank.misses[direction] };
        let is_first = list.first().is_none();
        list.push(&mut self.pool, slot);
        match (is_first, is_hit) {
            (true, true) => self.publish_hits(id, direction),
            (true, false) => self.publish_misses(id, direction),
            (false, _) => {}
        }
        is_first
    }

    /// Opens the row of a closed bank's oldest request, which becomes its opener.
    #[inline]
    pub fn open(&mut self, id: BankId, direction: usize) {
        let bank = &mut self.banks[id.index()];
        let slot = bank.misses[direction].pop(&self.pool).expect("an ACT is for a queued miss");
        let opener = &mut self.pool[slot];
        opener.opened_a_row = true;
        let row = opener.row;
        (bank.row, bank.opener) = (row, slot);
        self.column_claims[direction][id.index()] =
            Claim::new(Priority::Opener, opener.sequence, Command::column(direction), id);
        self.by_age[direction].remove(slot);
        self.queued[direction] -= 1;
        self.openers[direction] += 1;
        self.ranks[id.rank()].open |= id.bit();
        self.ranks[id.rank()].openers[direction] |= id.bit();
        self.publish_misses(id, direction);
        for direction in [READ, WRITE] {
            let bank = &mut self.banks[id.index()];
            if bank.misses[direction].iter(&self.pool).any(|request| request.row == row) {
                bank.hits[direction] = bank.misses[direction].extract(&mut self.pool, row);
                self.publish_hits(id, direction);
                self.publish_misses(id, direction);
            }
        }
    }

    /// Closes a bank's row, and says whether requests were waiting to hit it.
    #[inline]
    pub fn close(&mut self, id: BankId) -> bool {
        let (bank, rank) = (&mut self.banks[id.index()], &mut self.ranks[id.rank()]);
        self.capped_banks -= u32::from(rank.capped & id.bit() != 0);
        (bank.row, bank.bursts_served) = (CLOSED, 0);
        rank.open &= !id.bit();
        rank.capped &= !id.bit();
        let had_hits = (rank.hits[READ] | rank.hits[WRITE]) & id.bit() != 0;
        if had_hits {
            for direction in [READ, WRITE] {
                let bank = &mut self.banks[id.index()];
                let hits = std::mem::take(&mut bank.hits[direction]);
                bank.misses[direction].merge(&mut self.pool, hits);
                self.publish_hits(id, direction);
                self.publish_misses(id, direction);
            }
        }
        had_hits
    }

    /// Moves one burst for a bank's opener or oldest hit. Returns the request if that ends it.
    #[inline]
    pub fn burst(&mut self, id: BankId, direction: usize) -> Option<&Request> {
        let (bank, rank) = (&mut self.banks[id.index()], &mut self.ranks[id.rank()]);
        if bank.bursts_served == self.row_hit_cap {
            rank.capped |= id.bit();
            self.capped_banks += 1;
        }
        bank.bursts_served += 1;
        let is_opener = rank.openers[direction] & id.bit() != 0;
        let slot = if is_opener { Some(bank.opener) } else { bank.hits[direction].first() };
        let slot = slot.expect("a column command is for an opener or a hit");
        let request = &mut self.pool[slot];
        request.bursts_left -= 1;
        if request.bursts_left > 0 {
            return None;
        }
        self.write_filter[filter_index(&request.access)] -= direction as u16;
        if is_opener {
            rank.openers[direction] &= !id.bit();
            self.openers[direction] -= 1;
        } else {
            bank.hits[direction].pop(&self.pool);
            self.by_age[direction].remove(slot);
            self.queued[direction] -= 1;
        }
        self.publish_hits(id, direction);
        self.pool.release(slot);
        Some(&self.pool[slot])
    }

    #[inline]
    fn publish_hits(&mut self, id: BankId, direction: usize) {
        let rank = &mut self.ranks[id.rank()];
        let Some(slot) = self.banks[id.index()].hits[direction].first() else {
            rank.hits[direction] &= !id.bit();
            return;
        };
        rank.hits[direction] |= id.bit();
        if rank.openers[direction] & id.bit() == 0 {
            self.column_claims[direction][id.index()] = Claim::new(
                Priority::Normal,
                self.pool[slot].sequence,
                Command::column(direction),
                id,
            );
        }
    }

    #[inline]
    fn publish_misses(&mut self, id: BankId, direction: usize) {
        let misses = &mut self.ranks[id.rank()].misses[direction];
        let Some(slot) = self.banks[id.index()].misses[direction].first() else {
            *misses &= !id.bit();
            return;
        };
        *misses |= id.bit();
        self.miss_sequences[direction][id.index()] = self.pool[slot].sequence;
    }
}

#[inline]
fn filter_index(access: &Access) -> usize {
    (access.first_burst().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - WRITE_FILTER_BITS)) as usize
}
