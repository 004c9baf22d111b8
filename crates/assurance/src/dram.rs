//! The adversary's side of a [`SecureMemory`].

use cipherline_base::{Address, Result, bad_input};
use cipherline_engine::{
    Bytes, LINE_BYTES, Line, SIDEBAND_BYTES, Traffic, Transfer, UntrustedMemory,
};

use crate::rig::{metadata_in, untrusted};
use crate::{Contents, MemoryError, SecureMemory};

/// A line followed by its ECC bits.
pub type StoredLine = [u8; LINE_BYTES + SIDEBAND_BYTES];

/// All that lies outside the chip. Data has its own addresses, and metadata lies above it. Every
/// address here is that of a line's first byte.
pub struct Dram<'a>(&'a mut SecureMemory);

/// Data, ECC bits and metadata at one moment.
#[derive(Clone)]
pub struct Snapshot(UntrustedMemory);

impl SecureMemory {
    /// The adversary's side. It stays open after the memory is locked.
    pub fn dram(&mut self) -> Dram<'_> {
        Dram(self)
    }
}

impl Dram<'_> {
    /// The stored bytes of a data line.
    pub fn read_line(&mut self, address: u64) -> Result<Contents> {
        self.get(self.data(address)?, 0)
    }

    /// Replaces them, and leaves the ECC bits alone.
    pub fn write_line(&mut self, address: u64, bytes: &Contents) -> Result<()> {
        self.set(self.data(address)?, 0, bytes)
    }

    /// The ECC bits of a data line.
    pub fn read_ecc(&mut self, address: u64) -> Result<[u8; SIDEBAND_BYTES]> {
        self.get(self.data(address)?, LINE_BYTES)
    }

    /// Replaces them.
    pub fn write_ecc(&mut self, address: u64, bytes: &[u8; SIDEBAND_BYTES]) -> Result<()> {
        self.set(self.data(address)?, LINE_BYTES, bytes)
    }

    /// A line of metadata.
    pub fn read_metadata(&mut self, address: u64) -> Result<StoredLine> {
        self.get(self.metadata(address)?, 0)
    }

    /// Replaces it.
    pub fn write_metadata(&mut self, address: u64, bytes: &StoredLine) -> Result<()> {
        self.set(self.metadata(address)?, 0, bytes)
    }

    /// The kinds and addresses of a data line's metadata, tree nodes from the lowest up. They are
    /// found as an adversary would: by watching a read of that line between two flushes.
    pub fn metadata_of(
        &mut self,
        address: u64,
    ) -> std::result::Result<Vec<(Traffic, u64)>, MemoryError> {
        let (line, memory) = (self.data(address)?, &mut *self.0);
        memory.flush()?;
        let earlier = memory.engine.take_transfers();
        memory.engine.record_bus(true);
        let outcome = memory.read_line(line).and_then(|_| memory.flush());
        let seen = memory.engine.take_transfers();
        memory.engine.record_bus(memory.recording.is_some());
        let found = metadata_in(&seen, Line::containing(Address(memory.size().0)));
        if let Some(log) = &mut memory.recording {
            log.extend(earlier.into_iter().chain(seen));
        }
        outcome.map(|()| found.iter().map(|&(kind, line)| (kind, line.address().0)).collect())
    }

    /// A copy of everything.
    pub fn snapshot(&mut self) -> Snapshot {
        Snapshot(untrusted(&mut self.0.engine).clone())
    }

    /// Puts everything back. On-chip state stays as it is.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        untrusted(&mut self.0.engine).clone_from(&snapshot.0);
    }

    /// Starts logging the bus, or stops and drops the log.
    pub fn record_bus(&mut self, is_on: bool) {
        self.0.engine.record_bus(is_on);
        self.0.recording = is_on.then(|| self.0.recording.take().unwrap_or_default());
    }

    /// The transfers logged since the last call.
    pub fn take_transfers(&mut self) -> Vec<Transfer> {
        let mut log = self.0.recording.as_mut().map(std::mem::take).unwrap_or_default();
        log.extend(self.0.engine.take_transfers());
        log
    }

    fn get<const N: usize>(&mut self, line: Line, start: usize) -> Result<[u8; N]> {
        let stored = untrusted(&mut self.0.engine).read(line);
        Ok(std::array::from_fn(|index| stored[start + index]))
    }

    fn set(&mut self, line: Line, start: usize, bytes: &[u8]) -> Result<()> {
        let memory = untrusted(&mut self.0.engine);
        let mut stored: Bytes = memory.read(line);
        stored[start..][..bytes.len()].copy_from_slice(bytes);
        memory.write(line, stored);
        Ok(())
    }

    fn data(&self, address: u64) -> Result<Line> {
        let size = self.0.size();
        if address >= size.0 {
            return Err(bad_input!("{} lies outside the {size} memory", Address(address)));
        }
        line_at(Address(address))
    }

    fn metadata(&self, address: u64) -> Result<Line> {
        let first = Address(self.0.size().0);
        if address < first.0 {
            return Err(bad_input!("{} holds data; metadata starts at {first}", Address(address)));
        }
        line_at(Address(address))
    }
}

fn line_at(address: Address) -> Result<Line> {
    let line = Line::containing(address);
    if line.address() != address {
        return Err(bad_input!("{address} does not start a line; {} does", line.address()));
    }
    Ok(line)
}
