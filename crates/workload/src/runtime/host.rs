//! How much memory the host can spare. Linux grants more than it has and kills later, so ask first.

use std::fs::read_to_string;
use std::path::Path;

use cipherline_base::{Result, Size, bad_input};

/// Refuses to go on if the host cannot hold `bytes` more.
pub fn require_room(bytes: Size) -> Result<()> {
    let free = kibibytes("/proc/meminfo", "MemAvailable:");
    let held = kibibytes("/proc/self/status", "VmRSS:").unwrap_or(0);
    let allowed = control_group_limit().map(|limit| limit.saturating_sub(held));
    match free.into_iter().chain(allowed).min() {
        Some(room) if room < bytes.0 => Err(bad_input!(
            "its footprint of {} MiB does not fit in the {} MiB of memory that this host has free",
            bytes.0 >> 20,
            room >> 20
        )),
        _ => Ok(()),
    }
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
