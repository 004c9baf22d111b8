//! Hints to the machine that runs the simulation. They change nothing but its speed.

/// Starts bringing `value` into the host's cache.
///
/// The tables of a large simulated machine miss there on nearly every lookup, which profiles show
/// to be most of an untimed run. Asking early lets those misses overlap.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch<T>(value: &T) {
    for offset in (0..size_of::<T>()).step_by(64) {
        let _address = std::ptr::from_ref(value).cast::<i8>().wrapping_add(offset);
        // SAFETY: a prefetch never faults, and every x86-64 processor has the instruction.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
        }
    }
}

/// Spreads keys that differ in any bits over the high bits.
#[inline(always)]
pub(crate) fn spread(key: u64) -> u64 {
    key.wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
