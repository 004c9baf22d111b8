//! Settings of paging.

use cipherline_base::{Size, choice, section};

choice! {
    pub(crate) enum Placement {
        Linux = "linux",
        Random = "random",
        InOrder = "in-order",
        Modulo = "modulo",
    }
}

section! {
    pub(crate) struct PagingSettings in "paging" {
        /// Size of a page: a power of two, usually 4KiB or 2MiB.
        page_size: Size = "4KiB", "4KiB" ..= "1GiB";
        /// Where a page goes: in runs of neighbouring frames, as under Linux; a random free frame; the
        /// next free one; or its address modulo the capacity, which lets address spaces alias.
        placement: Placement = "linux";
        /// Mean pages in a run of neighbouring frames, under linux placement.
        run_length: f64 = "2.56", "1" ..= "512", if "paging.placement" is "linux";
        /// Share of memory in transparent 2MiB pages, under linux placement.
        huge_share: f64 = "0", "0" ..= "1", if "paging.placement" is "linux";
    }
}
