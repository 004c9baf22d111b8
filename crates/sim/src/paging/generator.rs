//! The random numbers that place pages.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// Seeding by what is placed makes its place all but independent of the order of first touches, so
/// that every scheme of a comparison sees the same placement.
pub(super) fn generator(seed: u64, identity: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(identity ^ seed.reverse_bits())
}
