//! Streams the one trace in a tar archive.
//!
//! The `tar` crate's entries borrow their archive, so only its header types are used.

use std::io::{self, Read};

use cipherline_base::bad_input;
use tar::{EntryType, Header, PaxExtensions};

const BLOCK: u64 = 512;
const LARGEST_EXTENSION: u64 = 1 << 20;

pub fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head[..257].contains(&0)
}

pub struct TarMember<R> {
    archive: R,
    name: String,
    left: u64,
    /// The padding after the member, until the rest of the archive has been checked.
    padding: Option<u64>,
}

impl<R: Read> TarMember<R> {
    pub fn find(mut archive: R) -> io::Result<Self> {
        let (name, size) = next_trace(&mut archive)?.ok_or_else(|| fault("holds no trace"))?;
        Ok(Self { archive, name, left: size, padding: Some(padding(size)) })
    }
}

impl<R: Read> Read for TarMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.left > 0 {
            let count = self.archive.by_ref().take(self.left).read(buffer)?;
            self.left -= count as u64;
            return if count > 0 || buffer.is_empty() { Ok(count) } else { Err(truncated()) };
        }
        if let Some(padding) = self.padding.take() {
            copy(&mut self.archive, padding, &mut io::sink())?;
            if let Some((other, _)) = next_trace(&mut self.archive)? {
                let both = format!("{:?} and {other:?}", self.name);
                return Err(fault(&format!("holds several files ({both}); extract one")));
            }
            // The checksum of a compressed archive comes at its very end.
            io::copy(&mut self.archive, &mut io::sink())?;
        }
        Ok(0)
    }
}

/// Moves to the data of the next file that could be a trace, and gives its name and size.
fn next_trace(archive: &mut impl Read) -> io::Result<Option<(String, u64)>> {
    let (mut long_name, mut long_size) = (None, None);
    loop {
        let mut block = Vec::new();
        copy(archive, BLOCK, &mut block)?;
        if block.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        let header = Header::from_byte_slice(&block);
        let mut expected = header.clone();
        expected.set_cksum();
        let is_sound = header.cksum().ok() == expected.cksum().ok();
        let size = header.entry_size().ok().filter(|_| is_sound);
        let size = long_size.take().or(size).ok_or_else(|| fault("has a damaged header"))?;
        let mut data = Vec::new();
        match header.entry_type() {
            EntryType::GNULongName if size <= LARGEST_EXTENSION => {
                copy(archive, size, &mut data)?;
                long_name = Some(String::from_utf8_lossy(&data).trim_end_matches('\0').to_owned());
            }
            EntryType::XHeader if size <= LARGEST_EXTENSION => {
                copy(archive, size, &mut data)?;
                for extension in PaxExtensions::new(&data).map_while(Result::ok) {
                    match (extension.key(), extension.value()) {
                        (Ok("path"), Ok(path)) => long_name = Some(path.to_owned()),
                        (Ok("size"), Ok(size)) => long_size = size.parse().ok(),
                        _ => {}
                    }
                }
            }
            kind => {
                let short_name = || String::from_utf8_lossy(&header.path_bytes()).into_owned();
                let name = long_name.take().unwrap_or_else(short_name);
                if kind.is_file() && size > 0 && !is_incidental(&name) {
                    return Ok(Some((name, size)));
                }
                copy(archive, size, &mut io::sink())?;
            }
        }
        copy(archive, padding(size), &mut io::sink())?;
    }
}

/// Whether a file is of the kind that comes with a trace, such as the `._name` that macOS adds.
pub(super) fn is_incidental(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    [".", "readme", "license", "licence"].iter().any(|start| name.starts_with(start))
}

fn padding(size: u64) -> u64 {
    size.wrapping_neg() % BLOCK
}

fn copy(archive: &mut impl Read, count: u64, to: &mut impl io::Write) -> io::Result<()> {
    if io::copy(&mut archive.take(count), to)? == count { Ok(()) } else { Err(truncated()) }
}

fn truncated() -> io::Error {
    fault("is truncated")
}

fn fault(cause: &str) -> io::Error {
    io::Error::other(bad_input!("the tar archive {cause}"))
}
