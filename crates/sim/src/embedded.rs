//! The engine alone, for a host with cores and memory of its own.

use cipherline_base::settings::{Json, SettingsFile};
use cipherline_base::{Picos, Progress, Result, Size};
use cipherline_dram::DramSettings;
use cipherline_engine::{Catalog, Engine};
use serde_json::json;

use crate::machine::Machine;
use crate::settings::RunSettings;
use crate::spec::Resolved;
use crate::{FORMAT_VERSION, Spec, report};

/// A timed engine, set up just as a simulation's would be.
pub struct Embedded {
    resolved: Resolved,
    machine: Machine,
}

impl Embedded {
    /// `toml` is the text of a scheme file, which may also hold the settings of a system.
    pub fn new(catalog: &Catalog, toml: &str) -> Result<Self> {
        let file = SettingsFile::parse_as_saved("the configuration", toml)?;
        if file.extends.is_none() && !file.keys().any(|key| key.starts_with("scheme.")) {
            return Err(cipherline_base::bad_input!(
                "the configuration names no scheme; begin it with a line such as extends = \"sgx1\""
            ));
        }
        let spec = Spec::new(file.extends.as_deref().unwrap_or("none"), "default");
        let mut resolved = spec.resolve(catalog)?;
        file.apply(&mut resolved.settings)?;
        let spaces = resolved.settings.section::<RunSettings>().copies;
        let mut machine =
            Machine::idle(catalog, &resolved.settings, 0, spaces, &Progress::default())?;
        machine.set_clock(true, Picos::ZERO);
        Ok(Self { resolved, machine })
    }

    /// The engine to drive.
    pub fn engine(&mut self) -> &mut Engine {
        &mut self.machine.engine
    }

    /// Bytes in a line, as a power of two.
    pub fn line_shift(&self) -> u32 {
        self.machine.caches.line_shift
    }

    /// How much data it protects.
    pub fn capacity(&self) -> Size {
        self.resolved.settings.section::<DramSettings>().capacity
    }

    /// How many address spaces there are.
    pub fn spaces(&self) -> usize {
        self.machine.run.copies
    }

    /// Those keys of a result that the engine alone can give.
    pub fn statistics(&self) -> Json {
        json!({
            "format_version": FORMAT_VERSION,
            "version": env!("CARGO_PKG_VERSION"),
            "settings": self.resolved.settings.resolved(),
            "warnings": self.machine.engine.warnings(),
            "traffic": report::traffic(&self.machine),
            "cipher": report::cipher(&self.machine),
            "scheme": report::scheme(&self.resolved, &self.machine),
        })
    }
}
