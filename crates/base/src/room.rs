//! How much memory the host can spare. Linux grants more than it has and kills later, so ask first.

use std::cell::Cell;
use std::fs::read_to_string;
use std::path::Path;

use crate::{Error, Result, Size, bad_input};

/// Asking takes longer than filling less than this.
const WORTH_ASKING: Size = Size(32 << 20);
/// A run stops once less than this part of what the process holds is free.
const LAST_PART: u64 = 16;

thread_local! {
    static IS_RESERVING: Cell<bool> = const { Cell::new(false) };
}

/// Refuses to go on if the host cannot hold `bytes` more.
pub fn require(bytes: Size) -> Result<()> {
    match (bytes >= WORTH_ASKING).then(free).flatten() {
        Some(room) if room < bytes.0 => Err(bad_input!(
            "its footprint of {} MiB does not fit in the {} MiB of memory that this host has free",
            bytes.0 >> 20,
            room >> 20
        )),
        _ => Ok(()),
    }
}

/// An empty vector with room for `len` values, or the refusal of a host that lacks it.
pub fn reserve<T>(len: usize) -> Result<Vec<T>> {
    let (mut values, bytes) = (Vec::new(), Size(len.saturating_mul(size_of::<T>()) as u64));
    require(bytes)?;
    IS_RESERVING.set(true);
    let outcome = values.try_reserve_exact(len);
    IS_RESERVING.set(false);
    outcome
        .map_err(|_| bad_input!("this host cannot allocate {} MiB", bytes.0.div_ceil(1 << 20)))?;
    Ok(values)
}

/// For an allocator: whether this thread is prepared for a refusal.
pub fn is_reserving() -> bool {
    IS_RESERVING.get()
}

/// Fails shortly before the kernel would kill this process for what it has grown to.
pub fn require_margin() -> Result<()> {
    if free().is_some_and(|room| room < held() / LAST_PART) { Err(exhausted()) } else { Ok(()) }
}

/// The error of work that has used all the memory that there is.
pub fn exhausted() -> Error {
    Error::Failed(format!(
        "out of memory: this host has no more than the {} MiB in use",
        held() >> 20
    ))
}

fn free() -> Option<u64> {
    let allowed = control_group_limit().map(|limit| limit.saturating_sub(held()));
    kibibytes("/proc/meminfo", "MemAvailable:").into_iter().chain(allowed).min()
}

fn held() -> u64 {
    kibibytes("/proc/self/status", "VmRSS:").unwrap_or(0)
}

fn kibibytes(file: &str, label: &str) -> Option<u64> {
    let text = read_to_string(file).ok()?;
    let figure = text.lines().find_map(|line| line.strip_prefix(label))?;
    Some(figure.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// The tightest limit set by a container or a batch system.
fn control_group_limit() -> Option<u64> {
    let mut limits = Vec::new();
    for line in read_to_string("/proc/self/cgroup").ok()?.lines() {
        let (root, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let limit = read_to_string(Path::new(root).join(group).join(file));
            limits.extend(limit.ok().and_then(|text| text.trim().parse::<u64>().ok()));
        }
    }
    limits.into_iter().min()
}
