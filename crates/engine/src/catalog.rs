//! The parts and presets that schemes are made of, and the making of one.

use cipherline_base::settings::{Declaration, Section, Settings, SettingsFile};
use cipherline_base::{Progress, Result, bad_input, unknown_name};

use crate::counters::{StartKind, StartSettings};
use crate::lines::ParitySettings;
use crate::metadata_cache::CacheSettings;
use crate::schemes::SchemeSettings;
use crate::settings::{CipherSettings, EngineSettings};
use crate::throttle::ThrottleSettings;
use crate::trees::TreeSettings;
use crate::{
    Choice, Formats, Keys, LINE_BYTES, MemoryShape, PadSource, Placement, Scheme, counters,
    layouts, pads, schemes,
};

macro_rules! presets {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../presets/", $name, ".toml")))),+] };
}

const PRESETS: &[(&str, &str)] = presets![
    "none",
    "xts",
    "xts-mac",
    "sgx1",
    "synergy",
    "bmt",
    "sc64",
    "vault",
    "morphable",
    "itesp",
    "cbc",
    "otp",
    "chtree",
    "lhash",
    "chtree-cbc",
    "lhash-otp",
    "ctr",
    "ctr-cached",
    "ctr-oracle",
    "predict",
    "predict-two-level",
    "predict-context",
    "pt",
    "cpt",
    "pcpt",
    "vault-pcpt",
    "itesp-pcpt",
    "rmcc",
    "counter-light",
    "rmcc-hardened",
    "counter-light-hardened",
    "predict-hardened",
    "pcpt-hardened",
    "sc64-vm"
];

/// One implementation of a kind of part.
pub struct Part<T> {
    /// The name by which a setting chooses it.
    pub name: &'static str,
    /// Its own settings.
    pub settings: &'static [Declaration],
    /// Makes it, or says why the settings do not allow that.
    pub build: fn(&Blueprint) -> Result<T>,
}

/// Every part and preset. Push your own onto the default to use them like the built-in ones.
#[derive(Clone)]
#[non_exhaustive]
pub struct Catalog {
    /// Chosen by `scheme.family`.
    pub families: Vec<Part<Box<dyn Scheme>>>,
    /// Chosen by `scheme.counters`.
    pub counter_formats: Vec<Part<Formats>>,
    /// Chosen by `scheme.pads`.
    pub pad_sources: Vec<Part<Box<dyn PadSource>>>,
    /// Chosen by `scheme.layout`.
    pub layouts: Vec<Part<Placement>>,
    /// Named schemes, each with the text of its TOML file.
    pub presets: Vec<(&'static str, &'static str)>,
}

/// All that a scheme is built from.
#[derive(Clone)]
#[non_exhaustive]
pub struct Blueprint {
    /// The parts to choose from.
    pub catalog: Catalog,
    /// The choices.
    pub settings: Settings,
    /// How many lines are protected.
    pub lines: u64,
    /// Bytes in each: 32, 64 or 128.
    pub line_bytes: usize,
    /// How many virtual machines there are, for schemes that set something aside for each.
    pub spaces: usize,
    /// Whether a workload will be rehearsed on it, which lived counters need.
    pub has_workload: bool,
    /// The memory behind the engine.
    pub memory: MemoryShape,
    /// Decides the counters at boot.
    pub seed: u64,
    /// The source of keys.
    pub keys: Keys,
    /// Where slow set-up reports.
    pub progress: Progress,
}

impl<T> Clone for Part<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Part<T> {}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            families: schemes::PARTS.to_vec(),
            counter_formats: counters::PARTS.to_vec(),
            pad_sources: pads::PARTS.to_vec(),
            layouts: layouts::PARTS.to_vec(),
            presets: PRESETS.to_vec(),
        }
    }
}

impl Catalog {
    /// Adds the settings of the engine and of every part.
    pub fn declare(&self, settings: &mut Settings) {
        let shared = [
            EngineSettings::DECLARATIONS,
            CipherSettings::DECLARATIONS,
            CacheSettings::DECLARATIONS,
            ParitySettings::DECLARATIONS,
            SchemeSettings::DECLARATIONS,
            TreeSettings::DECLARATIONS,
            StartSettings::DECLARATIONS,
            ThrottleSettings::DECLARATIONS,
        ];
        let own = (self.families.iter().map(|part| part.settings))
            .chain(self.counter_formats.iter().map(|part| part.settings))
            .chain(self.pad_sources.iter().map(|part| part.settings))
            .chain(self.layouts.iter().map(|part| part.settings))
            .chain(schemes::layer_settings());
        shared.into_iter().chain(own).for_each(|declarations| settings.declare(declarations));
    }

    /// The parts that the setting `key` chooses among, if it chooses any.
    pub fn choices(&self, key: &str) -> Vec<&'static str> {
        match key {
            "scheme.family" => names(&self.families),
            "scheme.counters" => names(&self.counter_formats),
            "scheme.pads" => names(&self.pad_sources),
            "scheme.layout" => names(&self.layouts),
            _ => schemes::layer_names(key),
        }
    }

    /// A misspelt part is an error even where the family would not have used it.
    pub(crate) fn require_known_parts(&self, settings: &Settings) -> Result<()> {
        let keys = settings.declarations().map(|declaration| declaration.key);
        for key in keys.filter(|key| key.starts_with("scheme.")) {
            let (name, known) = (settings.text(key).unwrap_or_default(), self.choices(key));
            if !known.is_empty() && !known.iter().any(|part| part.eq_ignore_ascii_case(name)) {
                return Err(unknown_name("part", name, known).at(key));
            }
        }
        Ok(())
    }

    /// The files that define a scheme, given its name or the path of its own file.
    pub fn scheme_files(&self, scheme: &str) -> Result<Vec<SettingsFile>> {
        SettingsFile::chain("scheme", scheme, &self.presets)
    }

    /// The blueprint of a `scheme` for so many `lines`, with some settings changed.
    pub fn blueprint(
        &self,
        scheme: &str,
        changes: &[(&str, &str)],
        lines: u64,
        seed: u64,
    ) -> Result<Blueprint> {
        let mut settings = Settings::default();
        self.declare(&mut settings);
        let changes: Vec<_> =
            changes.iter().map(|&(key, text)| (key.into(), text.into())).collect();
        Choice { name: scheme, files: &self.scheme_files(scheme)?, changes: &changes }
            .apply(self, &mut settings)?;
        Ok(Blueprint::new(self.clone(), settings, lines, seed))
    }
}

impl Blueprint {
    /// A blueprint whose keys follow from the seed.
    pub fn new(catalog: Catalog, settings: Settings, lines: u64, seed: u64) -> Self {
        let keys = Keys::from_seed(seed, settings.section::<CipherSettings>().key_bits);
        Self {
            catalog,
            settings,
            lines,
            line_bytes: LINE_BYTES,
            spaces: 2,
            has_workload: false,
            memory: MemoryShape::default(),
            seed,
            keys,
            progress: Progress::default(),
        }
    }

    /// One section of the settings.
    pub fn section<S: Section>(&self) -> S {
        self.settings.section()
    }

    /// Builds the scheme.
    pub fn scheme(&self) -> Result<Box<dyn Scheme>> {
        self.catalog.require_known_parts(&self.settings)?;
        if self.section::<StartSettings>().start == StartKind::Lived && !self.has_workload {
            return Err(bad_input!(
                "counters.start: lived counters need a workload, and there is none here"
            ));
        }
        self.build(
            &self.catalog.families,
            "scheme.family",
            &self.section::<SchemeSettings>().family,
        )
    }

    /// Refuses other line sizes, for a family whose MACs and counters fit only this one.
    pub fn require_64_byte_lines(&self) -> Result<()> {
        match self.line_bytes {
            LINE_BYTES => Ok(()),
            other => {
                Err(bad_input!("this scheme needs 64 B lines, but llc.line_size is {other} B"))
            }
        }
    }

    /// Builds the one of `parts` that the setting `key` calls `name`.
    pub(crate) fn build<T>(&self, parts: &[Part<T>], key: &str, name: &str) -> Result<T> {
        (find(parts, key, name)?.build)(self)
    }
}

fn names<T>(parts: &[Part<T>]) -> Vec<&'static str> {
    parts.iter().map(|part| part.name).collect()
}

fn find<'a, T>(parts: &'a [Part<T>], key: &str, name: &str) -> Result<&'a Part<T>> {
    let found = parts.iter().find(|part| part.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| unknown_name("part", name, names(parts)).at(key))
}
