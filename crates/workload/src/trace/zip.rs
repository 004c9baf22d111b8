//! Streams the one trace in a zip archive, or drmemtrace's `chunk.NNNN` files one after another.
//!
//! Zip libraries start from the directory at the end, which a pipe does not allow, so this follows
//! the header before each file.

use std::io::{self, BufRead, BufReader, Read};

use cipherline_base::bad_input;
use flate2::{Decompress, FlushDecompress, Status};

use super::archive::is_incidental;
use super::compression::explain;
use super::integer;

const FILE: [u8; 4] = *b"PK\x03\x04";
const DESCRIPTOR: [u8; 4] = *b"PK\x07\x08";
const DIRECTORY: [u8; 4] = *b"PK\x01\x02";
const EMPTY_ARCHIVE: [u8; 4] = *b"PK\x05\x06";

pub fn is_zip(head: &[u8]) -> bool {
    head.starts_with(&FILE) || head.starts_with(&EMPTY_ARCHIVE)
}

pub struct ZipMember<R> {
    archive: BufReader<R>,
    file: Option<File>,
}

struct File {
    name: String,
    /// None if the file is stored as it is.
    inflater: Option<Decompress>,
    stored_left: u64,
    has_ended: bool,
    /// None if it follows the data.
    checksum: Option<u32>,
    is_zip64: bool,
    hasher: crc32fast::Hasher,
}

impl<R: Read> ZipMember<R> {
    pub fn find(archive: R) -> io::Result<Self> {
        let mut archive = BufReader::with_capacity(1 << 16, archive);
        let file = next_trace(&mut archive).map_err(|error| explain("zip", error))?;
        Ok(Self { archive, file: Some(file.ok_or_else(|| fault("holds no trace"))?) })
    }

    fn read_on(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(file) = &mut self.file {
            let count = file.read(&mut self.archive, buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let next = next_trace(&mut self.archive)?;
            let number = |file: &File| file.name.rsplit_once("chunk.")?.1.parse::<u32>().ok();
            if let Some(next) = &next
                && number(file).zip(number(next)).is_none_or(|(a, b)| b.checked_sub(a) != Some(1))
            {
                let both = format!("{:?} and {:?}", file.name, next.name);
                return Err(fault(&format!("holds several files ({both}); extract one")));
            }
            self.file = next;
        }
        Ok(0)
    }
}

impl<R: Read> Read for ZipMember<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_on(buffer).map_err(|error| explain("zip", error))
    }
}

/// Moves to the data of the next file that could be a trace.
fn next_trace(archive: &mut impl BufRead) -> io::Result<Option<File>> {
    while let Some(mut file) = File::start(archive)? {
        if !file.name.ends_with('/') && !is_incidental(&file.name) {
            return Ok(Some(file));
        }
        while file.read(archive, &mut [0; 4096])? > 0 {}
    }
    io::copy(archive, &mut io::sink())?;
    Ok(None)
}

impl File {
    fn start(archive: &mut impl Read) -> io::Result<Option<Self>> {
        match take(archive)? {
            FILE => {}
            DIRECTORY | EMPTY_ARCHIVE => return Ok(None),
            _ => return Err(fault("has a damaged header")),
        }
        let header: [u8; 26] = take(archive)?;
        let (flags, method) = (integer(&header[2..4]), integer(&header[4..6]));
        let mut name = vec![0; integer(&header[22..24]) as usize];
        let mut extras = vec![0; integer(&header[24..26]) as usize];
        archive.read_exact(&mut name)?;
        archive.read_exact(&mut extras)?;
        if flags & 1 != 0 || !matches!(method, 0 | 8) {
            return Err(fault("is encrypted or uses a method other than deflate; unpack it first"));
        }
        let zip64 = zip64_field(&extras);
        let size = match (integer(&header[18..22]), zip64.and_then(|field| field.get(..8))) {
            (0xffff_ffff, Some(size)) => integer(size),
            (size, _) => size,
        };
        let (name, is_streamed) = (String::from_utf8_lossy(&name).into_owned(), flags & 8 != 0);
        if is_streamed && method == 0 && size == 0 && !name.ends_with('/') {
            return Err(fault("stores a file without its length; unpack it first"));
        }
        Ok(Some(Self {
            name,
            inflater: (method == 8).then(|| Decompress::new(false)),
            stored_left: size,
            has_ended: false,
            checksum: (!is_streamed).then(|| integer(&header[10..14]) as u32),
            is_zip64: zip64.is_some(),
            hasher: crc32fast::Hasher::new(),
        }))
    }

    fn read(&mut self, archive: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count == 0 && !self.has_ended && !buffer.is_empty() {
            let input = archive.fill_buf()?;
            if input.is_empty() {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if let Some(inflater) = &mut self.inflater {
                let before = (inflater.total_in(), inflater.total_out());
                let status = inflater.decompress(input, buffer, FlushDecompress::None)?;
                archive.consume((inflater.total_in() - before.0) as usize);
                count = (inflater.total_out() - before.1) as usize;
                self.has_ended = status == Status::StreamEnd;
            } else {
                count = archive.take(self.stored_left).read(buffer)?;
                self.stored_left -= count as u64;
                self.has_ended = self.stored_left == 0;
            }
            self.hasher.update(&buffer[..count]);
            if self.has_ended && self.expected_checksum(archive)? != self.hasher.clone().finalize()
            {
                return Err(fault("is damaged: a checksum differs"));
            }
        }
        Ok(count)
    }

    fn expected_checksum(&self, archive: &mut impl Read) -> io::Result<u32> {
        if let Some(checksum) = self.checksum {
            return Ok(checksum);
        }
        let first = take(archive)?;
        let checksum = if first == DESCRIPTOR { take(archive)? } else { first };
        let is_large = self.inflater.as_ref().is_some_and(|it| it.total_out() >= 0xffff_ffff);
        archive.read_exact(&mut [0; 16][..if self.is_zip64 || is_large { 16 } else { 8 }])?;
        Ok(u32::from_le_bytes(checksum))
    }
}

fn zip64_field(mut extras: &[u8]) -> Option<&[u8]> {
    loop {
        let (header, rest) = extras.split_at_checked(4)?;
        let (field, rest) = rest.split_at_checked(integer(&header[2..]) as usize)?;
        if integer(&header[..2]) == 1 {
            return Some(field);
        }
        extras = rest;
    }
}

fn take<const COUNT: usize>(archive: &mut impl Read) -> io::Result<[u8; COUNT]> {
    let mut bytes = [0; COUNT];
    archive.read_exact(&mut bytes).map(|()| bytes)
}

fn fault(cause: &str) -> io::Error {
    io::Error::other(bad_input!("the zip archive {cause}"))
}
