//! What the user chose, and how it becomes one table of settings.

use std::path::{Path, PathBuf};

use cipherline_base::settings::{Settings, SettingsFile};
use cipherline_base::{Result, bad_input, versions};
use cipherline_engine::{Catalog, Choice, protects_nothing};

macro_rules! systems {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../systems/", $name, ".toml")))),+] };
}

pub(crate) const SYSTEMS: &[(&str, &str)] = systems![
    "default",
    "suh-2003",
    "shi-2005",
    "pcpt-2021",
    "pcpt-2021-1tb",
    "rmcc-2022",
    "counter-light-2024",
    "ddr4-reference"
];

/// A scheme on a system. Defaults come first, then the system, the scheme and the changes.
#[derive(Debug, Clone)]
pub struct Spec {
    scheme: String,
    system: String,
    changes: Vec<(String, String)>,
}

pub(crate) struct Resolved {
    pub scheme: String,
    pub system: String,
    pub settings: Settings,
}

impl Spec {
    /// A scheme and a system, each by name or by the path of a TOML file.
    pub fn new(scheme: &str, system: &str) -> Self {
        Self { scheme: scheme.to_owned(), system: system.to_owned(), changes: Vec::new() }
    }

    /// The same with one setting changed.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.changes.push((key.trim().to_lowercase(), value.to_string()));
        self
    }

    /// The files that it reads.
    pub fn files(&self, catalog: &Catalog) -> Result<Vec<PathBuf>> {
        let system = SettingsFile::chain("system", &self.system, SYSTEMS)?;
        let files = system.into_iter().chain(catalog.scheme_files(&self.scheme)?);
        Ok(files.filter_map(|file| file.path).collect())
    }

    pub(crate) fn resolve(&self, catalog: &Catalog) -> Result<Resolved> {
        let mut of_engine = Settings::default();
        catalog.declare(&mut of_engine);
        let mut settings = declared(catalog);
        for file in not_empty(SettingsFile::chain("system", &self.system, SYSTEMS)?, &self.system)?
        {
            file.apply(&mut settings)?;
            if let Some(key) = file.keys().find(|key| key.starts_with("scheme.")) {
                return Err(bad_input!(
                    "{}: {key} belongs in a scheme file, not a system's",
                    self.system
                ));
            }
        }
        let files = not_empty(catalog.scheme_files(&self.scheme)?, &self.scheme)?;
        for file in &files {
            // Otherwise a comparison would measure two different machines.
            if let Some(key) = file
                .keys()
                .find(|key| of_engine.text(key).is_none() && settings.text(key).is_some())
            {
                return Err(bad_input!(
                    "{}: {key} belongs in a system file, not a scheme's",
                    self.scheme
                ));
            }
        }
        let changes = &versions::settings::completed(&self.changes);
        Choice { name: &self.scheme, files: &files, changes }.apply(catalog, &mut settings)?;
        Ok(Resolved::new(catalog, &self.scheme, &self.system, settings))
    }
}

impl Resolved {
    pub fn new(catalog: &Catalog, scheme: &str, system: &str, settings: Settings) -> Self {
        let mut scheme = short_name(scheme, &catalog.presets);
        // Settings alone can make a scheme, which must not pass for the baseline.
        if scheme == "none" && !protects_nothing(&settings) {
            "custom".clone_into(&mut scheme);
        }
        Self { scheme, system: short_name(system, SYSTEMS), settings }
    }
}

/// Every setting, at its default.
pub(crate) fn declared(catalog: &Catalog) -> Settings {
    let mut settings = Settings::default();
    crate::settings::declare(&mut settings);
    catalog.declare(&mut settings);
    settings
}

/// A file that was saved empty would otherwise pass for the defaults.
fn not_empty(chain: Vec<SettingsFile>, name: &str) -> Result<Vec<SettingsFile>> {
    if chain.iter().all(|file| file.description.is_none() && file.keys().next().is_none()) {
        return Err(bad_input!("{name}: the file holds no settings"));
    }
    Ok(chain)
}

/// A preset's own name, or a file's name without its folder and, if that is no preset's, its ending.
fn short_name(given: &str, presets: &[(&str, &str)]) -> String {
    let preset =
        |name: &str| presets.iter().find(|preset| preset.0.eq_ignore_ascii_case(name.trim()));
    let text =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let stem = text(Path::new(given).file_stem());
    match preset(given) {
        Some((name, _)) => (*name).to_owned(),
        None if preset(&stem).is_some() => text(Path::new(given).file_name()),
        None => stem,
    }
}
