//! `SecureMemory` behind a lock, so that any Python thread may use it or drop it.

use std::collections::HashMap;
use std::sync::Mutex;

use cipherline_assurance::{MemoryError, SecureMemory, Snapshot, Target};
use cipherline_base::{Error, Size, bad_input};
use cipherline_engine::{Catalog, LINE_BYTES, SIDEBAND_BYTES};
use pyo3::prelude::*;

use crate::errors::{IntegrityError, exception, guarded};

/// A memory with its snapshots, which share `Rc`s with it.
struct Confined {
    memory: SecureMemory,
    snapshots: HashMap<u64, Snapshot>,
    taken: u64,
}

// SAFETY: `Rc` is all that keeps this from being `Send`. Every `Rc` in it is made by its own
// memory and all clones stay inside, since `Memory::with` lets only `Send` values out. They thus
// change threads together, under the mutex.
#[allow(unsafe_code)]
unsafe impl Send for Confined {}

#[pyclass(frozen, module = "cipherline._native")]
pub(crate) struct Memory(Mutex<Confined>);

/// An address, a kind, whether it is a write, the bytes and any ECC bits.
type Transfer = (u64, &'static str, bool, Vec<u8>, Vec<u8>);

impl Memory {
    pub fn new(py: Python<'_>, catalog: &Catalog, target: &Target, size: Size) -> PyResult<Self> {
        let build = || {
            let mut memory = SecureMemory::new(catalog, target, size)?;
            memory.is_interrupted =
                || Python::attach(|py| py.check_signals().map_err(|it| it.restore(py)).is_err());
            Ok(Self(Mutex::new(Confined { memory, snapshots: HashMap::new(), taken: 0 })))
        };
        py.detach(|| guarded(build)).map_err(exception)
    }

    fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Confined) -> Result<T, MemoryError> + Send,
    ) -> PyResult<T> {
        let broken =
            |_| Error::Failed("an internal error has left this memory unusable".to_owned());
        let work = || Ok(work(&mut *self.0.lock().map_err(broken)?));
        py.detach(|| guarded(work)).map_err(exception)?.map_err(|error| match error {
            MemoryError::Refused(error) => exception(error),
            MemoryError::Interrupted => PyErr::fetch(py),
            MemoryError::Integrity(_) => IntegrityError::new_err(error.to_string()),
            _ => exception(Error::Failed(error.to_string())),
        })
    }
}

#[pymethods]
impl Memory {
    fn size(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |it| Ok(it.memory.size().0))
    }

    fn is_locked(&self, py: Python<'_>) -> PyResult<bool> {
        self.with(py, |it| Ok(it.memory.is_locked()))
    }

    fn read(&self, py: Python<'_>, address: u64, length: usize) -> PyResult<Vec<u8>> {
        self.with(py, |it| it.memory.read(address, length))
    }

    fn write(&self, py: Python<'_>, address: u64, bytes: &[u8]) -> PyResult<()> {
        self.with(py, |it| it.memory.write(address, bytes))
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |it| it.memory.flush())
    }

    fn check(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |it| it.memory.check())
    }

    fn rekey(&self, py: Python<'_>) -> PyResult<()> {
        self.with(py, |it| it.memory.rekey())
    }

    fn read_line(&self, py: Python<'_>, address: u64) -> PyResult<Vec<u8>> {
        self.with(py, |it| Ok(it.memory.dram().read_line(address)?.to_vec()))
    }

    fn write_line(&self, py: Python<'_>, address: u64, bytes: &[u8]) -> PyResult<()> {
        self.with(py, |it| Ok(it.memory.dram().write_line(address, exactly(bytes)?)?))
    }

    fn read_ecc(&self, py: Python<'_>, address: u64) -> PyResult<Vec<u8>> {
        self.with(py, |it| Ok(it.memory.dram().read_ecc(address)?.to_vec()))
    }

    fn write_ecc(&self, py: Python<'_>, address: u64, bytes: &[u8]) -> PyResult<()> {
        self.with(py, |it| Ok(it.memory.dram().write_ecc(address, exactly(bytes)?)?))
    }

    fn read_metadata(&self, py: Python<'_>, address: u64) -> PyResult<Vec<u8>> {
        self.with(py, |it| Ok(it.memory.dram().read_metadata(address)?.to_vec()))
    }

    fn write_metadata(&self, py: Python<'_>, address: u64, bytes: &[u8]) -> PyResult<()> {
        self.with(py, |it| Ok(it.memory.dram().write_metadata(address, exactly(bytes)?)?))
    }

    fn metadata_of(&self, py: Python<'_>, address: u64) -> PyResult<Vec<(&'static str, u64)>> {
        let found = self.with(py, |it| it.memory.dram().metadata_of(address))?;
        Ok(found.into_iter().map(|(kind, address)| (kind.name(), address)).collect())
    }

    fn snapshot(&self, py: Python<'_>) -> PyResult<u64> {
        self.with(py, |it| {
            it.taken += 1;
            it.snapshots.insert(it.taken, it.memory.dram().snapshot());
            Ok(it.taken)
        })
    }

    fn restore(&self, py: Python<'_>, snapshot: u64) -> PyResult<()> {
        self.with(py, |it| {
            let snapshot = it.snapshots.get(&snapshot).ok_or(bad_input!("no such snapshot"))?;
            it.memory.dram().restore(snapshot);
            Ok(())
        })
    }

    fn forget(&self, py: Python<'_>, snapshot: u64) -> PyResult<()> {
        self.with(py, |it| {
            it.snapshots.remove(&snapshot);
            Ok(())
        })
    }

    fn record_bus(&self, py: Python<'_>, is_on: bool) -> PyResult<()> {
        self.with(py, |it| {
            it.memory.dram().record_bus(is_on);
            Ok(())
        })
    }

    fn take_transfers(&self, py: Python<'_>) -> PyResult<Vec<Transfer>> {
        let transfers = self.with(py, |it| Ok(it.memory.dram().take_transfers()))?;
        let convert = |moved: cipherline_engine::Transfer| {
            let bytes = moved.bytes.expect("an exact engine has bytes");
            let (data, rest) = bytes.split_at(moved.span.bytes);
            let ecc = if data.len() == LINE_BYTES { &rest[..SIDEBAND_BYTES] } else { &[] };
            (
                moved.span.address.0,
                moved.traffic.name(),
                moved.is_write,
                data.to_vec(),
                ecc.to_vec(),
            )
        };
        Ok(transfers.into_iter().map(convert).collect())
    }
}

fn exactly<const N: usize>(bytes: &[u8]) -> cipherline_base::Result<&[u8; N]> {
    bytes.try_into().map_err(|_| bad_input!("expected {N} bytes, got {}", bytes.len()))
}
