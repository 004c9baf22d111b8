//! Streams the one trace in a tar archive.
//!
//! The `tar` crate's entries borrow their archive, so only its header types are used.

use std::io::{self, Read};

use cipherline_base::bad_input;
use tar::{EntryType, Header, PaxExtensions};

const BLOCK: u64 = 512;
const LARGEST_EXTENSION: u64 = 1 << 20;
const SPARSE: &str = "holds a sparse file; extract it first";

pub fn is_tar(head: &[u8]) -> bool {
    let has_magic = matches!(head.get(257..263), Some(b"ustar\0" | b"ustar "));
    // The oldest form has no magic.
    let is_header = |block| has_its_checksum(Header::from_byte_slice(block));
    (has_magic || head.get(..BLOCK as usize).is_some_and(is_header)) && head[..257].contains(&0)
}

fn has_its_checksum(header: &Header) -> bool {
    let mut expected = header.clone();
    expected.set_cksum();
    header.cksum().ok() == expected.cksum().ok()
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
        archive.by_ref().take(BLOCK).read_to_end(&mut block)?;
        if block.iter().all(|&byte| byte == 0) {
            return Ok(None);
        }
        if block.len() < BLOCK as usize {
            return Err(truncated());
        }
        let header = Header::from_byte_slice(&block);
        let size = header.entry_size().ok().filter(|_| has_its_checksum(header));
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
                        (Ok(key), _) if key.starts_with("GNU.sparse") => return Err(fault(SPARSE)),
                        _ => {}
                    }
                }
            }
            EntryType::GNUSparse => return Err(fault(SPARSE)),
            kind => {
                let short_name = || String::from_utf8_lossy(&header.path_bytes()).into_owned();
                let name = long_name.take().unwrap_or_else(short_name);
                if (kind.is_file() || kind.is_contiguous()) && size > 0 && !is_incidental(&name) {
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
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).to_lowercase();
    [".", "readme", "license", "licence", "thumbs.db", "desktop.ini"]
        .iter()
        .any(|start| name.starts_with(start))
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
