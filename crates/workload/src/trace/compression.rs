//! gzip, xz, bzip2 and zstd, with errors that say what happened to the file.

use std::io::{self, BufRead, BufReader, Read};

use cipherline_base::{Error, bad_input};
use flate2::bufread::GzDecoder;
use liblzma::stream::{CONCATENATED, Stream};

/// The most memory that a file may ask of its decoder, as a power of two.
const WINDOW_BITS: u32 = 30;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Xz,
    Bzip2,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Self::Bzip2),
            // Parallel zstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn undo(self, input: impl Read + 'static) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Gzip => {
                let first = GzDecoder::new(BufReader::with_capacity(1 << 15, input));
                Box::new(Named("gzip", GzipMembers(Some(first))))
            }
            Self::Bzip2 => Box::new(Named("bzip2", bzip2::read::MultiBzDecoder::new(input))),
            Self::Xz => {
                let stream = Stream::new_stream_decoder(1 << WINDOW_BITS, CONCATENATED)?;
                Box::new(Named("xz", liblzma::read::XzDecoder::new_stream(input, stream)))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::new(input)?;
                decoder.window_log_max(WINDOW_BITS)?;
                Box::new(Named("zstd", decoder))
            }
        })
    }
}

/// One member after another, and then any zeros, with which tapes and `dd` fill a block.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let count = member.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&it| it == 0).count() {
                rest.consume(zeros);
            }
            let goes_on = !rest.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| goes_on).map(|it| GzDecoder::new(it.into_inner()));
        }
        Ok(0)
    }
}

struct Named<R>(&'static str, R);

impl<R: Read> Read for Named<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| explain(self.0, error))
    }
}

/// Words a decoder's error, unless it is one of ours from a layer below.
pub fn explain(name: &str, error: io::Error) -> io::Error {
    io::Error::other(error.downcast::<Error>().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => bad_input!("the {name} data is truncated"),
        _ => bad_input!("the {name} data is damaged: {error}"),
    }))
}
