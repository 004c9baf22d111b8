//! Hints to the machine that runs the simulation. They change nothing but its speed.

/// Starts bringing `value` into the host's cache.
///
/// The tables of a large simulated machine miss there on nearly every lookup, which profiles show
/// to be most of an untimed run. Asking early lets those misses overlap.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    let first = std::ptr::from_ref(value).cast::<i8>();
    for line in 0..size_of::<T>().div_ceil(64) {
        prefetch_line(first.wrapping_add(64 * line));
    }
    // A value that is not aligned to its size may reach into one more line.
    if size_of::<T>() > align_of::<T>().max(16) {
        prefetch_line(first.wrapping_add(size_of::<T>() - 1));
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn prefetch_line(_address: *const i8) {
    // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}

/// Spreads keys that differ in any bits over the high bits.
#[inline(always)]
pub(crate) fn spread(key: u64) -> u64 {
    key.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
