//! What the user chose, and how it becomes one table of settings.

use std::path::{Path, PathBuf};

use cipherline_base::settings::{Origin, Settings, SettingsFile, Unused, names_a_file};
use cipherline_base::{Result, Warning, bad_input};
use cipherline_engine::{Catalog, Choice};

use crate::machine::Machine;
use crate::memory::{inline_cxl_scheme, protects_nothing};
use crate::regions::{inline_regions, pair_of};

macro_rules! systems {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../systems/", $name, ".toml")))),+] };
}

pub(crate) const SYSTEMS: &[(&str, &str)] = systems![
    "default",
    "server",
    "server-slice",
    "suh-2003",
    "shi-2005",
    "morphable-2018",
    "pcpt-2021",
    "pcpt-2021-1tb",
    "rmcc-2022",
    "counter-light-2024",
    "ddr4-reference",
    "champsim-reference"
];

/// A scheme on a system. Defaults come first, then the system, the scheme and the changes.
#[derive(Debug, Clone)]
pub struct Spec {
    scheme: String,
    system: String,
    changes: Vec<(String, String)>,
}

#[derive(Clone)]
pub(crate) struct Resolved {
    pub scheme: String,
    pub system: String,
    pub settings: Settings,
    pub unused: Vec<Unused>,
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
        let given = system.iter().flat_map(|file| file.assignments(Origin::SystemFile));
        let values = given.map(|it| it.text).chain(self.changes.iter().map(|it| it.1.clone()));
        let named = Vec::from_iter(values.filter(|it| names_a_file(it)).map(PathBuf::from));
        let regions =
            self.changes.iter().filter(|it| it.0 == "run.simpoints").map(|it| Path::new(&it.1));
        let regions = regions.filter(|path| path.is_file());
        let regions =
            regions.flat_map(|path| pair_of(path).map_or(vec![path.to_owned()], Vec::from));
        let files = system.into_iter().chain(catalog.scheme_files(&self.scheme)?);
        Ok(files.filter_map(|file| file.path).chain(named).chain(regions).collect())
    }

    /// It refuses a part that would have no effect.
    pub(crate) fn resolve(&self, catalog: &Catalog) -> Result<Resolved> {
        self.read(catalog)?.reviewed(catalog, |_| true)
    }

    /// It has not yet been asked what the settings are good for.
    pub(crate) fn read(&self, catalog: &Catalog) -> Result<Resolved> {
        let (of_engine, mut settings) = (catalog.defaults()?, declared(catalog)?);
        let system =
            not_empty(SettingsFile::chain("system", &self.system, SYSTEMS)?, &self.system)?;
        if let Some(key) =
            system.iter().flat_map(|it| it.keys()).find(|key| key.starts_with("scheme."))
        {
            return Err(bad_input!(
                "{}: {key} belongs in a scheme file, not a system's",
                self.system
            ));
        }
        let files = not_empty(catalog.scheme_files(&self.scheme)?, &self.scheme)?;
        for file in &files {
            // Otherwise a comparison would measure two different machines.
            let is_systems = |key: &&str| !key.starts_with("scheme.") && !of_engine.has(key);
            if let Some(key) = file.keys().filter(is_systems).find(|key| settings.has(key)) {
                return Err(bad_input!(
                    "{}: {key} belongs in a system file, not a scheme's",
                    self.scheme
                ));
            }
        }
        Choice { name: &self.scheme, system: &system, files: &files, changes: &self.changes }
            .apply(&mut settings)?;
        inline_cxl_scheme(catalog, &mut settings)?;
        inline_regions(&mut settings)?;
        Ok(Resolved::new(catalog, &self.scheme, &self.system, settings))
    }
}

impl Resolved {
    pub fn new(catalog: &Catalog, scheme: &str, system: &str, settings: Settings) -> Self {
        let draft = catalog.drafts.iter().find(|draft| draft.0 == scheme);
        let mut scheme =
            draft.map_or_else(|| short_name(scheme, &catalog.presets), |it| it.0.clone());
        // Settings alone can make a scheme, which must not pass for the baseline.
        if scheme == "none" && !protects_nothing(&settings) {
            "custom".clone_into(&mut scheme);
        }
        Self { scheme, system: short_name(system, SYSTEMS), settings, unused: Vec::new() }
    }

    /// Finds the values of `wanted` keys that have no effect, and refuses any that chooses a part.
    pub fn reviewed(self, catalog: &Catalog, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let unused = self.unused_among(catalog, wanted)?;
        match unused.iter().find(|unused| unused.is_part) {
            Some(part) => Err(bad_input!("{}: {}", self.scheme, part.message)),
            None => Ok(Self { unused, ..self }),
        }
    }

    pub fn unused_among(
        &self,
        catalog: &Catalog,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Unused>> {
        let (settings, of_engine) = (&self.settings, catalog.defaults()?);
        if settings.given_in_vain().all(|(key, _)| !wanted(key)) {
            return Ok(Vec::new());
        }
        Machine::unaged(catalog, settings)?;
        let mut unused = catalog.unused(settings, |key| wanted(key) && of_engine.has(key));
        let build = |trial: &Settings| drop(Machine::unaged(catalog, trial));
        unused.extend(
            settings.unused(|key| wanted(key) && !of_engine.has(key), build, &|_| Vec::new()),
        );
        Ok(unused)
    }

    /// Those of its settings and of its engine.
    pub fn warnings(&self, machine: &Machine) -> Vec<Warning> {
        let mut of_engines = Vec::<Warning>::new();
        for warning in machine.memory.engines().flat_map(|engine| engine.warnings()) {
            if of_engines.iter().all(|earlier| earlier.code != warning.code) {
                of_engines.push(warning);
            }
        }
        self.unused.iter().map(Unused::warning).chain(of_engines).collect()
    }
}

/// Every setting, at its default.
pub(crate) fn declared(catalog: &Catalog) -> Result<Settings> {
    let mut settings = Settings::default();
    crate::declarations::declare(&mut settings)?;
    catalog.declare(&mut settings).map(|()| settings)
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
