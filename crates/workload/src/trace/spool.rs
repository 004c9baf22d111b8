//! A pipe that can be read again: what has come through it is kept in a file without a name.

use std::cell::RefCell;
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::os::unix::fs::FileExt;
use std::rc::Rc;

const CHUNK_BYTES: usize = 1 << 16;
const FASTEST: i32 = 1;

/// Its clones share the pipe.
#[derive(Clone, Default)]
pub struct Spool(Rc<RefCell<Option<Kept>>>);

struct Kept {
    pipe: Box<dyn Read>,
    file: File,
    /// Where each compressed chunk ends.
    ends: Vec<u64>,
}

struct Reader {
    spool: Spool,
    next: usize,
    chunk: Cursor<Vec<u8>>,
}

impl Spool {
    /// Reads from the start. Only the first reader has the pipe opened.
    pub(super) fn reader(
        &self,
        open: impl FnOnce() -> io::Result<Box<dyn Read>>,
    ) -> io::Result<Box<dyn Read>> {
        let mut kept = self.0.borrow_mut();
        if kept.is_none() {
            *kept = Some(Kept { pipe: open()?, file: tempfile::tempfile()?, ends: Vec::new() });
        }
        Ok(Box::new(Reader { spool: self.clone(), next: 0, chunk: Cursor::default() }))
    }
}

impl Kept {
    /// Empty at the pipe's end.
    fn chunk(&mut self, number: usize) -> io::Result<Vec<u8>> {
        let start = self.ends[..number].last().copied().unwrap_or(0);
        if let Some(&end) = self.ends.get(number) {
            let mut packed = vec![0; (end - start) as usize];
            self.file.read_exact_at(&mut packed, start)?;
            return zstd::bulk::decompress(&packed, CHUNK_BYTES);
        }
        let mut chunk = vec![0; CHUNK_BYTES];
        let count = self.pipe.read(&mut chunk)?;
        chunk.truncate(count);
        if count > 0 {
            let packed = zstd::bulk::compress(&chunk, FASTEST)?;
            self.file.write_all_at(&packed, start).map_err(|error| {
                io::Error::other(format!("no room for a copy in the temporary folder: {error}"))
            })?;
            self.ends.push(start + packed.len() as u64);
        }
        Ok(chunk)
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64
            && let Some(kept) = self.spool.0.borrow_mut().as_mut()
        {
            self.chunk = Cursor::new(kept.chunk(self.next)?);
            self.next += usize::from(!self.chunk.get_ref().is_empty());
        }
        self.chunk.read(buffer)
    }
}

impl fmt::Debug for Spool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Spool")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..Default::default() })]

        #[test]
        fn every_reader_gets_the_pipe_from_its_start(
            length in 0..4 * CHUNK_BYTES,
            wanted in prop::collection::vec(0..5 * CHUNK_BYTES, 1..4),
        ) {
            let bytes: Vec<u8> = (0..length).map(|at| (at * at / 7) as u8).collect();
            let (spool, mut pipe) = (Spool::default(), Some(Cursor::new(bytes.clone())));
            for count in wanted {
                let reader = spool.reader(|| Ok(Box::new(pipe.take().unwrap()))).unwrap();
                let mut read = Vec::new();
                reader.take(count as u64).read_to_end(&mut read).unwrap();
                prop_assert!(read == bytes[..count.min(length)]);
            }
        }
    }
}
