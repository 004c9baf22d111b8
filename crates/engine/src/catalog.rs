//! The one registry of parts, settings and named schemes.

use cipherline_base::Result;
use cipherline_base::settings::{Declaration, Origin, Section, Settings, SettingsFile, Unused};
use std::cell::LazyCell;

use crate::kernel::blueprint::Registered;
use crate::kernel::metadata_cache::{CacheSettings, LodgingSettings};
use crate::settings::{CipherSettings, EngineSettings};
use crate::{
    Blueprint, BusProtocol, Compression, Engine, Formats, Integrity, Mac, MissPredictor, Mode,
    PadPredictor, PadSource, Parts, Placement, PrefetchFilter, Replacement, RootMemory, Scheme,
    Slot, Source, Updates,
};

/// Names with the text of their files, from the folder `presets` beside the calling file.
macro_rules! presets {
    ($($name:literal),+ $(,)?) => { [$(($name, include_str!(concat!("presets/", $name, ".toml")))),+] };
}
pub(crate) use presets;

macro_rules! slots {
    ($($(#[doc = $doc:literal])+ $field:ident: $type:ty,)+) => {
        /// Everything that can be chosen. Push your own onto the default, and every function that
        /// takes the catalog treats them like the built-in ones.
        #[derive(Clone)]
        #[non_exhaustive]
        pub struct Catalog {
            $($(#[doc = $doc])+ pub $field: Parts<$type>,)+
            /// Settings that several parts read.
            pub settings: Vec<&'static [Declaration]>,
            /// Named schemes, each with the text of its TOML file.
            pub presets: Vec<(&'static str, &'static str)>,
            /// Scheme files of the user's that are on no disk, each with its name and its text.
            pub drafts: Vec<(String, String)>,
        }

        impl Catalog {
            const SLOTS: &[Declaration] = &[$(<$type>::SETTING),+];

            pub(crate) fn empty() -> Self {
                let (settings, presets, drafts) = Default::default();
                Self { $($field: Parts::default(),)+ settings, presets, drafts }
            }

            fn parts(&self) -> impl Iterator<Item = &Registered> {
                [$(&self.$field.all),+].into_iter().flatten()
            }
        }
    };
}

slots! {
    /// For `scheme.encryption`: ciphers, which [`compose`](crate::compose) the rest, and whole schemes.
    schemes: Box<dyn Scheme>,
    /// For `scheme.versions`.
    versions: Source,
    /// For `scheme.authenticator`.
    macs: std::rc::Rc<dyn Mac>,
    /// For `scheme.integrity`.
    integrity_layers: Box<dyn Integrity>,
    /// For `scheme.counters`.
    counter_formats: Formats,
    /// For `scheme.pads`.
    pad_sources: Box<dyn PadSource>,
    /// For `scheme.predictor`.
    pad_predictors: Box<dyn PadPredictor>,
    /// For `scheme.layout`.
    layouts: Placement,
    /// For `scheme.compression`.
    compressions: Compression,
    /// For `tree.updates`.
    tree_updates: Updates,
    /// For `metadata_cache.replacement`.
    replacements: Box<dyn Replacement>,
    /// For `tree.root`.
    root_memories: RootMemory,
    /// For `scheme.miss_predictor`.
    miss_predictors: Box<dyn MissPredictor>,
    /// For `scheme.bus`.
    bus_protocols: Box<dyn BusProtocol>,
    /// For `tree_prefetch.filter`.
    prefetch_filters: Box<dyn PrefetchFilter>,
}

/// Enough for any built-in part to be built, and quickly.
const TRIAL_LINES: u64 = 1 << 18;

impl Catalog {
    /// Adds the settings of the engine and of every part. No two may have one name.
    pub fn declare(&self, settings: &mut Settings) -> Result<()> {
        let of_kernel = [
            EngineSettings::DECLARATIONS,
            CipherSettings::DECLARATIONS,
            CacheSettings::DECLARATIONS,
            LodgingSettings::DECLARATIONS,
        ];
        let shared = [Self::SLOTS].into_iter().chain(of_kernel).chain(self.settings.clone());
        shared
            .chain(self.parts().map(|part| part.settings))
            .try_for_each(|it| settings.declare(it))?;
        self.parts().try_for_each(|part| settings.offer(part.key, part.name))?;
        let is_taken = |at: usize| self.presets[..at].iter().any(|it| it.0 == self.presets[at].0);
        match (0..self.presets.len()).find(|&at| is_taken(at)) {
            Some(at) => Err(cipherline_base::bad_input!(
                "two schemes are called {}; rename one",
                self.presets[at].0
            )),
            None => Ok(()),
        }
    }

    /// Those settings alone, at their defaults.
    pub fn defaults(&self) -> Result<Settings> {
        let mut settings = Settings::default();
        self.declare(&mut settings).map(|()| settings)
    }

    /// The files that define a scheme, given its name or the path of its own file.
    pub fn scheme_files(&self, scheme: &str) -> Result<Vec<SettingsFile>> {
        let chain = |name| SettingsFile::chain("scheme", name, &self.presets);
        let Some((name, text)) = self.drafts.iter().find(|draft| draft.0 == scheme) else {
            return chain(scheme);
        };
        let draft = SettingsFile::parse(name, text)?;
        let mut files = draft.extends.as_deref().map_or(Ok(Vec::new()), chain)?;
        files.push(draft);
        Ok(files)
    }

    /// A blueprint for so many `lines`, whose keys follow from the `seed`.
    pub fn blueprint_of(&self, settings: Settings, lines: u64, seed: u64) -> Blueprint {
        Blueprint::new(self.parts().cloned().collect(), settings, lines, seed)
    }

    /// Builds an engine only so that its settings are read.
    fn try_out(&self, settings: &Settings) {
        let mut settings = settings.clone();
        _ = settings.set("counters.aged_writes", "1");
        _ = settings.set("counters.aged_region", "4KiB");
        let mut blueprint = self.blueprint_of(settings, TRIAL_LINES, 0);
        blueprint.has_workload = true;
        _ = Engine::new(&blueprint, Mode { timed: false, exact: false });
    }

    /// The `wanted` values that the user gave in vain, once an engine has been built from them.
    pub fn unused(&self, settings: &Settings, wanted: impl Fn(&str) -> bool) -> Vec<Unused> {
        let tried = |name: &str| -> Result<Settings> {
            let mut settings = self.defaults()?;
            let files = self.scheme_files(name)?;
            let mut values = files.iter().flat_map(|it| it.assignments(Origin::Preset));
            values.try_for_each(|value| settings.assign(&value))?;
            self.try_out(&settings);
            Ok(settings)
        };
        let presets = LazyCell::new(|| {
            Vec::from_iter(self.presets.iter().filter_map(|it| Some((it.0, tried(it.0).ok()?))))
        });
        let mut unused = settings.unused(wanted, |trial| self.try_out(trial), &|key| {
            let reads = |it: &Settings| it.has(key) && it.unread().all(|unread| unread != key);
            presets.iter().filter(|it| reads(&it.1)).map(|it| it.0).collect()
        });
        // How eager a tree is, is a matter of degree, like the values that only get a warning.
        unused.iter_mut().for_each(|it| it.is_part &= it.key != Updates::SETTING.key);
        unused
    }
}
