//! Where a trace's bytes come from: a file, a folder, a named pipe or standard input.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::Duration;

use cipherline_base::{Progress, Result, bad_input};

use super::folder::files_of_threads;
use super::{Spool, read_error};
use crate::check_for_stop;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    File(PathBuf),
    /// With the files of its threads.
    Folder(PathBuf, Vec<PathBuf>),
    Pipe(PathBuf),
    StandardInput,
}

/// How far the file that was opened last has been read, and its length.
#[derive(Clone, Default)]
pub struct Position(Rc<Cell<(u64, u64)>>);

impl Position {
    /// The share of all these files that has been read.
    pub fn fraction(all: &[Self]) -> Option<f64> {
        let each = all.iter().map(|position| position.0.get());
        let (read, length) = each.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        (length > 0).then(|| (read as f64 / length as f64).min(1.0))
    }

    pub(super) fn watch(&self, file: File, progress: &Progress) -> io::Result<WatchedFile> {
        self.0.set((0, file.metadata()?.len()));
        Ok(WatchedFile { file, position: self.clone(), progress: progress.clone() })
    }
}

impl Origin {
    /// Looks at what is at `path`, without opening it.
    pub fn at(path: PathBuf) -> Result<Self> {
        match path.metadata() {
            Ok(found) if found.is_dir() => {
                files_of_threads(&path).map(|files| Self::Folder(path, files))
            }
            Ok(found) if found.is_file() => Ok(Self::File(path)),
            Ok(_) => Ok(Self::Pipe(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(bad_input!("{}: no such file", path.display()))
            }
            Err(error) => Err(read_error(error, path.display())),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Folder(path, _) | Self::Pipe(path) => Some(path),
            Self::StandardInput => None,
        }
    }

    pub fn file_name(&self) -> String {
        let name = self.path().and_then(Path::file_name);
        name.map_or_else(|| "stdin".to_owned(), |name| name.to_string_lossy().into_owned())
    }

    pub(super) fn open(
        &self,
        spool: Option<&Spool>,
        position: &Position,
        progress: &Progress,
    ) -> Result<Box<dyn Read>> {
        if *self == Self::StandardInput && io::stdin().is_terminal() {
            return Err(bad_input!("standard input is a terminal; pipe a trace into it"));
        }
        let open = || -> io::Result<Box<dyn Read>> {
            Ok(match self {
                Self::File(path) => Box::new(position.watch(File::open(path)?, progress)?),
                _ => Box::new(Pipe::start(self.path().map(Path::to_owned), progress.clone())?),
            })
        };
        let bytes = match spool {
            Some(spool) if !matches!(self, Self::File(_)) => spool.reader(open),
            _ => open(),
        };
        bytes.map_err(|error| read_error(error, self))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path() {
            Some(path) => path.display().fmt(f),
            None => f.write_str("standard input"),
        }
    }
}

pub(super) struct WatchedFile {
    file: File,
    position: Position,
    progress: Progress,
}

impl Read for WatchedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        check_for_stop(&self.progress).map_err(io::Error::other)?;
        let count = self.file.read(buffer)?;
        self.position.0.update(|(read, length)| (read + count as u64, length));
        Ok(count)
    }
}

impl Seek for WatchedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).inspect(|&at| self.position.0.update(|(_, length)| (at, length)))
    }
}

/// A pipe that is read on a thread of its own, so that a silent writer cannot block a stop.
struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    progress: Progress,
}

impl Pipe {
    fn start(path: Option<PathBuf>, progress: Progress) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(4);
        std::thread::Builder::new().spawn(move || {
            let outcome = match path {
                Some(path) => File::open(path).and_then(|file| Self::pump(file, &sender)),
                None => Self::pump(io::stdin(), &sender),
            };
            if let Err(error) = outcome {
                // If the run is over, nobody is left to tell.
                let _ = sender.send(Err(error));
            }
        })?;
        Ok(Self { chunks, chunk: Cursor::default(), progress })
    }

    fn pump(mut source: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) -> io::Result<()> {
        let mut buffer = vec![0; 1 << 16];
        loop {
            match source.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => sender.send(Ok(buffer[..count].to_vec())).map_err(io::Error::other)?,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            check_for_stop(&self.progress).map_err(io::Error::other)?;
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.chunk.read(buffer)
    }
}
