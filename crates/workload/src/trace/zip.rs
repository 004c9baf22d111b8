//! Reads the one trace in a zip archive, or drmemtrace's `chunk.NNNN` files one after another.

use std::io::{self, Read};

use cipherline_base::bad_input;
use self_cell::{MutBorrow, self_cell};
use zip::ZipArchive;
use zip::read::{ArchiveOffset, Config, ZipFile};
use zip::result::ZipError;

use super::archive::is_incidental;
use super::compression::explain;
use super::origin::WatchedFile;

type Bytes = io::BufReader<WatchedFile>;
type Entry<'a> = ZipFile<'a, Bytes>;

self_cell!(
    /// An archive with one of its files, which borrows it.
    struct Open {
        owner: MutBorrow<ZipArchive<Bytes>>,
        #[not_covariant]
        dependent: Entry,
    }
);

pub fn is_zip(head: &[u8]) -> bool {
    // An archive that might have been split has a marker first.
    let marked = [b"PK\x07\x08", b"PK00"].iter().find_map(|marker| head.strip_prefix(*marker));
    marked.unwrap_or(head).starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub struct ZipMember {
    open: Option<Open>,
    later: std::vec::IntoIter<usize>,
}

impl ZipMember {
    pub fn find(file: WatchedFile) -> io::Result<Self> {
        // Otherwise a zip stored inside a damaged one would be taken for the whole.
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let bytes = Bytes::with_capacity(1 << 16, file);
        let archive = ZipArchive::with_config(config, bytes).map_err(word)?;
        let mut later = parts_of_trace(&archive)?.into_iter();
        let first = later.next().ok_or_else(|| fault("holds no trace"))?;
        Ok(Self { open: Some(open(archive, first)?), later })
    }
}

impl Read for ZipMember {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(current) = &mut self.open {
            let outcome = current.with_dependent_mut(|_, file| file.read(buffer));
            let count = outcome.map_err(|error| explain("zip", error))?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            if let (Some(ended), Some(next)) = (self.open.take(), self.later.next()) {
                self.open = Some(open(ended.into_owner().into_inner(), next)?);
            }
        }
        Ok(0)
    }
}

/// The indices of the files that make up the trace.
fn parts_of_trace(archive: &ZipArchive<Bytes>) -> io::Result<Vec<usize>> {
    if archive.has_duplicate_names() {
        return Err(fault("holds several files of one name; extract one"));
    }
    let names = archive.file_names_raw().map(String::from_utf8_lossy).enumerate();
    let number = |name: &str| name.rsplit_once("chunk.")?.1.parse::<u32>().ok();
    let is_empty = |index| archive.by_index_data(index).is_ok_and(|file| file.size() == 0);
    let mut parts: Vec<_> = names
        .filter(|(index, name)| {
            !is_incidental(name) && (number(name).is_some() || !is_empty(*index))
        })
        .collect();
    if parts.iter().any(|(_, name)| name == "xl/workbook.xml" || name == "content.xml") {
        return Err(fault("is a workbook; save its sheet as CSV"));
    }
    parts.sort_by_key(|(_, name)| number(name));
    let (indices, names): (_, Vec<_>) = parts.into_iter().unzip();
    for (name, next) in names.iter().zip(names.iter().skip(1)) {
        if number(name).zip(number(next)).is_none_or(|(a, b)| b.checked_sub(a) != Some(1)) {
            return Err(fault(&format!(
                "holds several files ({name:?} and {next:?}); extract one"
            )));
        }
    }
    Ok(indices)
}

fn open(archive: ZipArchive<Bytes>, index: usize) -> io::Result<Open> {
    let file = archive.by_index_data(index).map_err(word)?;
    if file.encrypted() || !zip::SUPPORTED_COMPRESSION_METHODS.contains(&file.compression()) {
        return Err(fault(
            "is encrypted or uses a method other than deflate and bzip2; unpack it first",
        ));
    }
    Open::try_new(MutBorrow::new(archive), |it| it.borrow_mut().by_index(index)).map_err(word)
}

fn word(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(error) => explain("zip", error),
        _ => fault(&format!("is truncated or damaged ({error})")),
    }
}

fn fault(cause: &str) -> io::Error {
    io::Error::other(bad_input!("the zip archive {cause}"))
}
