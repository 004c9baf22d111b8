//! The value of `dram.device`: a built-in device, a file, or a file's content as results hold it.

mod datasheet;
mod rules;
mod sheet;
mod spec;

use std::cmp::Ordering;
use std::path::Path;
use std::sync::LazyLock;

use cipherline_base::settings::{Json, Setting, SettingsFile, names_a_file};
use cipherline_base::{Result, bad_input, unknown_name, versions};

use self::sheet::Sheet;
pub(crate) use self::spec::{BURST_BYTES, Clock, Spec};

const BUS: &str = "bus";

macro_rules! devices {
    ($($name:literal),+) => {
        const FILES: &[(&str, &str)] =
            &[$(($name, include_str!(concat!("../../devices/", $name, ".toml")))),+];
        const NAMES: &[&str] = &[$($name,)+ BUS];
    };
}
devices!("ddr4-3200", "ddr5-4800", "ddr5-5600", "ddr5-6400", "ddr4-800", "ddr3-1600");

static BUILT_IN: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let device = |&name: &&str| {
        let read = || Device::read(name, &chain(name)?);
        let spec = (name != BUS).then(|| read().expect("built-in devices are sound").spec);
        Device { text: name.to_owned(), spec: spec.flatten() }
    };
    NAMES.iter().map(device).collect()
});

/// A kind of memory.
#[derive(Debug, Clone)]
pub struct Device {
    /// A built-in's name, or a file's name followed by all its values as an inline table.
    text: String,
    /// The plain bus has none.
    spec: Option<Spec>,
}

impl Device {
    /// The device that `dram.device = text` stands for.
    pub fn named(text: &str) -> Result<Self> {
        if let Some(known) = BUILT_IN.iter().find(|it| it.text.eq_ignore_ascii_case(text)) {
            return Ok(known.clone());
        }
        if names_a_file(text) {
            let name = Path::new(text).file_name().unwrap_or_default().to_string_lossy();
            return Self::read(&name, &chain(text)?);
        }
        match text.strip_suffix('}').and_then(|text| text.rsplit_once('{')) {
            Some((name, values)) => {
                let (name, lines) = (name.trim(), values.replace(',', "\n"));
                Self::read(name, &[SettingsFile::parse_in(versions::DEVICE, name, &lines)?])
            }
            None => Err(bad_input!(
                "{} (the choices are {}, or a file that ends in .toml)",
                unknown_name("device", text, NAMES.iter().copied()),
                NAMES.join(", ")
            )),
        }
    }

    pub(crate) fn spec(&self) -> Option<Spec> {
        self.spec
    }

    fn read(name: &str, files: &[SettingsFile]) -> Result<Self> {
        let mut sheet = Sheet::new(files, datasheet::KEYS)?;
        let spec = datasheet::read(&mut sheet)?;
        rules::check(&spec, &sheet)?;
        let version = versions::DEVICE.version();
        let text = format!("{name} {{format_version = {version}, {}}}", sheet.canonical());
        Ok(Self { text, spec: Some(spec) })
    }
}

fn chain(name: &str) -> Result<Vec<SettingsFile>> {
    SettingsFile::chain_in(versions::DEVICE, "device", name, FILES)
}

impl Setting for Device {
    const CHOICES: &'static [&'static str] = NAMES;

    fn parse(text: &str) -> std::result::Result<Self, String> {
        Self::named(text).map_err(|error| error.to_string())
    }

    fn to_json(&self) -> Json {
        self.text.as_str().into()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl PartialOrd for Device {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.text.partial_cmp(&other.text)
    }
}
