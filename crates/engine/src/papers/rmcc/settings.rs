//! The settings of memoization.

use cipherline_base::{Picos, section};

use super::split_pad::Combiner;

section! {
    pub(super) struct MemoSettings in "memo" {
        /// Tree levels, from the leaves up, whose counters have a memoization table each.
        levels: usize = "2", "1" ..= "16";
        /// Counter values in a table.
        entries: u64 = "128", "1" ..= "65536";
        /// Consecutive values in each of its groups.
        group_size: u64 = "8", "1" ..= "65536";
        /// Evicted groups whose uses are still counted.
        evicted_groups: usize = "16", "0" ..= "65536";
        /// Recently used values of evicted groups that stay memoized.
        recent_values: usize = "16", "0" ..= "65536";
        /// Reads above the table's largest value, within an epoch, that bring in a new group.
        insert_after: u64 = "2048", "1" ..= "1T";
        /// The share of an epoch's reads that a new group must lie above.
        coverage: f64 = "98%", "0" ..= "1";
        /// Whether a new group starts no higher than one above the largest counter that was seen.
        system_max: bool = "true";
        /// Reads and write-backs in an epoch.
        epoch: u64 = "1M", "1" ..= "1T";
        /// Extra memory traffic that each table may cause, as a share of reads and write-backs.
        budget: f64 = "1%", "0" ..= "1000";
        /// Whether a read that misses the table rewrites its line under a memoized counter.
        update_on_read: bool = "true";
        /// Overflows in an epoch after which updates are ordinary until it ends.
        storm_overflows: u64 = "10K", "1" ..= "1T";
        /// How the two halves make a pad: RMCC's carry-less product, our stand-in for
        /// Counter-light's non-linear circuit, or a full AES.
        combiner: Combiner = "product";
        /// Time to look up a value and combine the halves, besides any AES.
        latency: Picos = "1ns", "0" ..= "100us";
    }
}
