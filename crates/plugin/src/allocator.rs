//! The allocator. Where Rust would abort for lack of memory, the jobs fail and Python goes on.

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use cipherline_base::room;
use mimalloc::MiMalloc;

/// Its huge pages spare the host most TLB misses on a simulation's large, sparse tables.
#[global_allocator]
static ALLOCATOR: Guarded = Guarded;
static SHORTAGES: AtomicUsize = AtomicUsize::new(0);

struct Guarded;

/// How many threads have stopped for good for lack of memory.
pub(crate) fn shortages() -> usize {
    SHORTAGES.load(Ordering::Relaxed)
}

#[allow(unsafe_code)]
// SAFETY: every call goes to mimalloc unchanged, and its answer is returned unchanged or never.
unsafe impl GlobalAlloc for Guarded {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        give_up();
    }
    block
}

/// An allocator may not unwind, so a thread that nobody will answer can only stop.
#[cold]
#[allow(unsafe_code)]
fn give_up() {
    // SAFETY: it reads a thread-local, and is documented to need no lock.
    let is_pythons = unsafe { !pyo3::ffi::PyGILState_GetThisThreadState().is_null() };
    if !room::is_reserving() && !is_pythons {
        SHORTAGES.fetch_add(1, Ordering::Relaxed);
        loop {
            std::thread::sleep(Duration::MAX);
        }
    }
}
