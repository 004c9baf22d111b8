//! Memory that a scheme really protects.

use std::collections::BTreeMap;
use std::ops::Range;

use cipherline_base::{Address, Error, Picos, Size, bad_input};
use cipherline_engine::{Blueprint, Catalog, Engine, Fault, LINE_BYTES, Line, Request, Transfer};

use crate::target::set_secret;
use crate::{Contents, EXACT, PAGE_LINES, Target};

/// The nominal time between two lines: schemes that react to bandwidth find memory idle.
const ACCESS_TIME: Picos = Picos(1_000_000);

const LINES_BETWEEN_QUESTIONS: u64 = 1 << 15;

/// Why an access to a [`SecureMemory`] failed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MemoryError {
    /// Tampering was detected, now or before. The memory is locked for good.
    #[error("{0}; the memory is locked")]
    Integrity(Fault),
    /// A counter ran out before a rekeying. The memory is locked for good.
    #[error("{0}; the memory is locked")]
    Exhausted(Fault),
    /// [`SecureMemory::is_interrupted`] said so. A write has stored its lines up to there.
    #[error("interrupted")]
    Interrupted,
    /// The request was refused, and nothing was changed.
    #[error(transparent)]
    Refused(#[from] Error),
}

impl From<Fault> for MemoryError {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Exhausted(_) => Self::Exhausted(fault),
            _ => Self::Integrity(fault),
        }
    }
}

/// Bytes under a scheme's real ciphers, over untrusted memory that [`dram`](Self::dram) lays open.
/// It starts as zeros, and holds only what has been touched.
///
/// This is a reference model and not audited cryptography. Do not protect real data with it.
///
/// ```
/// use cipherline_assurance::{MemoryError, SecureMemory, Target};
/// # use {cipherline_base::Size, cipherline_engine::Catalog};
///
/// let mut memory = SecureMemory::new(&Catalog::default(), &Target::new("sgx1"), Size(1 << 20))?;
/// let old = memory.dram().snapshot();
/// memory.write(0x40, b"secret")?;
/// assert_eq!(memory.read(0x40, 6)?, b"secret");
///
/// memory.flush()?;
/// memory.dram().restore(&old);
/// assert!(matches!(memory.read(0x40, 6), Err(MemoryError::Integrity(_))));
/// # Ok::<(), MemoryError>(())
/// ```
pub struct SecureMemory {
    /// It is asked now and then during long work, which ends if it says yes.
    pub is_interrupted: fn() -> bool,
    pub(crate) engine: Engine,
    /// What has crossed the bus and has left the engine's log, while the user is recording.
    pub(crate) recording: Option<Vec<Transfer>>,
    blueprint: Blueprint,
    is_seeded: bool,
    /// For each page, one bit for each line that has been written.
    written: BTreeMap<u64, u64>,
    now: Picos,
    locked: Option<Fault>,
}

impl SecureMemory {
    /// A memory of `size`, which is a whole number of 4 KiB pages.
    pub fn new(catalog: &Catalog, target: &Target, size: Size) -> cipherline_base::Result<Self> {
        let mut blueprint = target.blueprint(catalog, size)?;
        if target.seed.is_none() {
            set_secret(&mut blueprint, random_secret()?);
        }
        Self::of(blueprint, target.seed.is_some())
    }

    /// How many bytes it protects.
    pub fn size(&self) -> Size {
        Size(self.blueprint.lines * LINE_BYTES as u64)
    }

    /// Whether a fault has locked it.
    pub fn is_locked(&self) -> bool {
        self.locked.is_some()
    }

    /// So many bytes from `address`.
    pub fn read(&mut self, address: u64, length: usize) -> Result<Vec<u8>, MemoryError> {
        self.require_within(address, length)?;
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(length)
            .map_err(|_| bad_input!("{} is too much to read at once", Size(length as u64)))?;
        for (line, within) in pieces(address, length) {
            self.access(|engine| {
                let plain = engine.read(Request::new(line), 0)?;
                bytes.extend_from_slice(&plain.expect("an exact engine has bytes")[within]);
                Ok(())
            })?;
        }
        Ok(bytes)
    }

    /// Stores `bytes` from `address`. A line that is written only in part is read first.
    pub fn write(&mut self, address: u64, mut bytes: &[u8]) -> Result<(), MemoryError> {
        self.require_within(address, bytes.len())?;
        for (line, within) in pieces(address, bytes.len()) {
            let is_whole = within.len() == LINE_BYTES;
            let mut plain = if is_whole { [0; _] } else { self.read_line(line)? };
            let part;
            (part, bytes) = bytes.split_at(within.len());
            plain[within].copy_from_slice(part);
            self.access(|engine| engine.write(Request::new(line), &plain))?;
            *self.written.entry(line.0 / PAGE_LINES).or_default() |= 1 << (line.0 % PAGE_LINES);
        }
        Ok(())
    }

    /// Writes back and empties every on-chip cache.
    pub fn flush(&mut self) -> Result<(), MemoryError> {
        self.access(Engine::flush)
    }

    /// Runs deferred checks. Under a scheme that has them, reads are unverified until this passes.
    pub fn check(&mut self) -> Result<(), MemoryError> {
        self.access(Engine::check)
    }

    /// Verifies every written line and stores it under new keys, with counters that start again.
    /// A seeded memory derives the new keys from the old ones.
    pub fn rekey(&mut self) -> Result<(), MemoryError> {
        let mut blueprint = self.blueprint.clone();
        let secret = if self.is_seeded { blueprint.keys.bytes("rekey") } else { random_secret()? };
        set_secret(&mut blueprint, secret);
        let mut next = Self::of(blueprint, self.is_seeded)?;
        next.is_interrupted = self.is_interrupted;
        next.engine.record_bus(self.recording.is_some());
        for (page, lines) in self.written.clone() {
            for offset in (0..PAGE_LINES).filter(|offset| lines >> offset & 1 == 1) {
                let line = Line(page * PAGE_LINES + offset);
                next.write(line.address().0, &self.read_line(line)?)?;
            }
        }
        // Otherwise the new keys would vouch for what a deferred check has yet to catch.
        self.check()?;
        next.recording = self.recording.take();
        next.recording.iter_mut().for_each(|log| log.extend(self.engine.take_transfers()));
        *self = next;
        Ok(())
    }

    pub(crate) fn read_line(&mut self, line: Line) -> Result<Contents, MemoryError> {
        self.access(|engine| crate::rig::read(engine, Request::new(line)))
    }

    fn of(blueprint: Blueprint, is_seeded: bool) -> cipherline_base::Result<Self> {
        Ok(Self {
            is_interrupted: || false,
            engine: Engine::new(&blueprint, EXACT)?,
            recording: None,
            blueprint,
            is_seeded,
            written: BTreeMap::new(),
            now: Picos::ZERO,
            locked: None,
        })
    }

    #[inline]
    fn access<T>(
        &mut self,
        operation: impl FnOnce(&mut Engine) -> Result<T, Fault>,
    ) -> Result<T, MemoryError> {
        self.now += ACCESS_TIME;
        if self.now.0.is_multiple_of(LINES_BETWEEN_QUESTIONS * ACCESS_TIME.0)
            && (self.is_interrupted)()
        {
            return Err(MemoryError::Interrupted);
        }
        self.engine.advance(self.now);
        Ok(operation(&mut self.engine).inspect_err(|&fault| self.locked = Some(fault))?)
    }

    fn require_within(&self, address: u64, length: usize) -> Result<(), MemoryError> {
        if let Some(fault) = self.locked {
            return Err(fault.into());
        }
        let size = self.size();
        if address.checked_add(length as u64).is_none_or(|end| end > size.0) {
            let start = Address(address);
            return Err(bad_input!("{length} B at {start} lie outside the {size} memory").into());
        }
        Ok(())
    }
}

fn random_secret() -> cipherline_base::Result<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)
        .map_err(|cause| Error::Failed(format!("the operating system gave no keys: {cause}")))?;
    Ok(secret)
}

/// Each line of a range, with the part of it that the range covers.
fn pieces(address: u64, length: usize) -> impl Iterator<Item = (Line, Range<usize>)> {
    let (mut at, end) = (address, address + length as u64);
    std::iter::from_fn(move || {
        let (line, from) = (Line::containing(Address(at)), at as usize % LINE_BYTES);
        let count = (end - at).min((LINE_BYTES - from) as u64);
        at += count;
        (count > 0).then(|| (line, from..from + count as usize))
    })
}
