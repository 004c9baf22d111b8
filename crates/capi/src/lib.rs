//! The engine as a C library. It never calls its host, and no panic leaves it.
//!
//! Pointers arrive as optional references, so a null one is an error. That any other points to a
//! live value of its type, used by no other thread, is the caller's promise.

// Bindings: unmangled names and C strings cannot be had without it.
#![allow(unsafe_code)]

mod host;
mod types;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cipherline_base::{Error, Result, bad_input};

pub use self::host::Host;
pub use self::types::*;

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Makes an engine from the text of a scheme file, which may also hold a system's settings.
///
/// # Safety
/// `toml` must be null or end in a zero byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cipherline_create(
    toml: *const c_char,
    engine: Option<&mut MaybeUninit<*mut Host>>,
) -> CipherlineStatus {
    status_of(caught(|| {
        let engine = given(engine)?.write(std::ptr::null_mut());
        given((!toml.is_null()).then_some(()))?;
        // SAFETY: it is not null, and the caller promises its end.
        let toml = unsafe { CStr::from_ptr(toml) }.to_string_lossy();
        *engine = Box::into_raw(Box::new(Host::new(&toml)?));
        Ok(CIPHERLINE_OK)
    }))
}

/// Frees an engine. Null is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_destroy(engine: Option<Box<Host>>) {
    drop(engine);
}

/// Why this thread's latest failed call failed. It is valid until the next one fails.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_last_error() -> *const c_char {
    LAST_ERROR.try_with(|error| error.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Moves the clock forward, and runs the steps that fall due.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_advance(engine: Option<&mut Host>, now_ps: u64) -> CipherlineStatus {
    on(engine, |host| host.advance(now_ps).map(|()| CIPHERLINE_OK))
}

/// Submits a request at the present time, unless it is `CIPHERLINE_REFUSED`.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_submit(
    engine: Option<&mut Host>,
    request: Option<&CipherlineRequest>,
) -> CipherlineStatus {
    on(engine, |host| {
        Ok(if host.submit(*given(request)?)? { CIPHERLINE_OK } else { CIPHERLINE_REFUSED })
    })
}

/// Takes the next access for memory, unless there is none: `CIPHERLINE_EMPTY`.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_take_memory_request(
    engine: Option<&mut Host>,
    request: Option<&mut MaybeUninit<CipherlineMemoryRequest>>,
) -> CipherlineStatus {
    take(engine, request, Host::take_memory_request)
}

/// Says when a read's last byte arrives, which is best told in advance, or that memory has accepted
/// a write.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_complete(
    engine: Option<&mut Host>,
    id: u64,
    time_ps: u64,
) -> CipherlineStatus {
    on(engine, |host| host.complete(id, time_ps).map(|()| CIPHERLINE_OK))
}

/// Gives the time to advance to next, or `CIPHERLINE_NEVER`.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_next_event(
    engine: Option<&mut Host>,
    time_ps: Option<&mut MaybeUninit<u64>>,
) -> CipherlineStatus {
    take(engine, time_ps, |host| Some(host.next_event()))
}

/// Takes the next read that was released, unless there is none: `CIPHERLINE_EMPTY`.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_take_response(
    engine: Option<&mut Host>,
    response: Option<&mut MaybeUninit<CipherlineResponse>>,
) -> CipherlineStatus {
    take(engine, response, Host::take_response)
}

/// Takes the next line of metadata to place or touch in a tracking cache, unless there is none:
/// `CIPHERLINE_EMPTY`.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_take_lodger(
    engine: Option<&mut Host>,
    address: Option<&mut MaybeUninit<u64>>,
) -> CipherlineStatus {
    take(engine, address, Host::take_lodger)
}

/// Starts the checks with which a log hash ends a run. Other schemes have none.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_finish(engine: Option<&mut Host>) -> CipherlineStatus {
    on(engine, |host| host.finish().map(|()| CIPHERLINE_OK))
}

/// Ends a warm-up: traffic and the scheme's figures start again from zero.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_reset_statistics(engine: Option<&mut Host>) -> CipherlineStatus {
    on(engine, |host| {
        host.reset_statistics();
        Ok(CIPHERLINE_OK)
    })
}

/// Gives the statistics as JSON. The engine owns the text, until it is asked again or destroyed.
#[unsafe(no_mangle)]
pub extern "C" fn cipherline_statistics(
    engine: Option<&mut Host>,
    json: Option<&mut MaybeUninit<*const c_char>>,
) -> CipherlineStatus {
    take(engine, json, |host| Some(host.statistics().as_ptr()))
}

fn take<T>(
    engine: Option<&mut Host>,
    place: Option<&mut MaybeUninit<T>>,
    next: impl FnOnce(&mut Host) -> Option<T>,
) -> CipherlineStatus {
    on(engine, |host| {
        let place = given(place)?;
        Ok(next(host).map(|value| place.write(value)).map_or(CIPHERLINE_EMPTY, |_| CIPHERLINE_OK))
    })
}

/// Runs a call on an engine that has not failed. A failure stops it for good.
fn on(
    engine: Option<&mut Host>,
    call: impl FnOnce(&mut Host) -> Result<CipherlineStatus>,
) -> CipherlineStatus {
    status_of(given(engine).and_then(|host| {
        if let Some(cause) = &host.failure {
            return Err(Error::Failed(cause.clone()));
        }
        let outcome = caught(|| call(host));
        if let Err(Error::Failed(cause)) = &outcome {
            host.failure = Some(cause.clone());
        }
        outcome
    }))
}

fn caught(call: impl FnOnce() -> Result<CipherlineStatus>) -> Result<CipherlineStatus> {
    catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err(Error::Failed("internal error; please report it".to_owned())))
}

fn status_of(outcome: Result<CipherlineStatus>) -> CipherlineStatus {
    outcome.unwrap_or_else(|error| {
        let message = CString::new(error.to_string().replace('\0', " ")).unwrap_or_default();
        _ = LAST_ERROR.try_with(|last| last.replace(message));
        if matches!(error, Error::BadInput(_)) { CIPHERLINE_BAD_INPUT } else { CIPHERLINE_FAILED }
    })
}

fn given<T>(pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| bad_input!("a pointer is null"))
}
