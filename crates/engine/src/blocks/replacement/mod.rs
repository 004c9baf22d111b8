//! Replacement policies for the metadata cache.

pub mod level_aware;
pub mod rrip;
