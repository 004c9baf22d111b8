//! What a scheme is built from: settings, and the parts that some of them choose among.

use std::any::Any;
use std::marker::PhantomData;
use std::sync::Arc;

use cipherline_base::settings::{Declaration, Section, Settings};
use cipherline_base::{Progress, Result, bad_input, unknown_name};

use crate::settings::CipherSettings;
use crate::{Keys, LINE_BYTES, MemoryShape};

/// A kind of part, with the setting that chooses one.
pub trait Slot: 'static {
    /// Its `choices` are the words that name no part, such as `none`.
    const SETTING: Declaration;
}

/// Makes a type a [`Slot`]. Users see the doc comment.
macro_rules! slot {
    ($(#[doc = $doc:literal])+ $key:literal: $type:ty = $default:literal $(, or $($word:literal),+)?) => {
        impl $crate::Slot for $type {
            const SETTING: cipherline_base::settings::Declaration =
                cipherline_base::settings::Declaration {
                    key: $key,
                    default: $default,
                    doc: &[$($doc),+],
                    choices: &[$($($word),+)?],
                    check: |text| Ok(text.to_lowercase().into()),
                };
        }
    };
}
pub(crate) use slot;

/// One implementation of a kind of part.
pub struct Part<T> {
    /// The name by which a setting chooses it, in lower case.
    pub name: &'static str,
    /// Its own settings.
    pub settings: &'static [Declaration],
    /// Makes it, or says why the settings do not allow that.
    pub build: fn(&Blueprint) -> Result<T>,
}

/// The parts that are registered for one slot.
pub struct Parts<T> {
    pub(crate) all: Vec<Registered>,
    slot: PhantomData<fn() -> T>,
}

type Build = dyn Fn(&Blueprint) -> Result<Box<dyn Any>> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Registered {
    pub key: &'static str,
    pub name: &'static str,
    pub settings: &'static [Declaration],
    build: Arc<Build>,
}

/// All that one engine is built from. A machine may have several, each over memory of its own.
#[derive(Clone)]
#[non_exhaustive]
pub struct Blueprint {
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
    parts: Arc<[Registered]>,
}

impl<T: Slot> Parts<T> {
    /// Adds a part.
    pub fn push(&mut self, Part { name, settings, build }: Part<T>) {
        self.push_with(name, settings, build);
    }

    /// The same for one whose `build` holds something, such as a class of another language.
    pub fn push_with(
        &mut self,
        name: &'static str,
        settings: &'static [Declaration],
        build: impl Fn(&Blueprint) -> Result<T> + Send + Sync + 'static,
    ) {
        let build: Arc<Build> = Arc::new(move |blueprint| Ok(Box::new(build(blueprint)?)));
        self.all.push(Registered { key: T::SETTING.key, name, settings, build });
    }
}

impl<T: Slot> Extend<Part<T>> for Parts<T> {
    fn extend<I: IntoIterator<Item = Part<T>>>(&mut self, parts: I) {
        parts.into_iter().for_each(|part| self.push(part));
    }
}

impl<T> Default for Parts<T> {
    fn default() -> Self {
        Self { all: Vec::new(), slot: PhantomData }
    }
}

impl<T> Clone for Parts<T> {
    fn clone(&self) -> Self {
        Self { all: self.all.clone(), slot: PhantomData }
    }
}

impl Blueprint {
    /// Its keys follow from the seed.
    pub(crate) fn new(parts: Arc<[Registered]>, settings: Settings, lines: u64, seed: u64) -> Self {
        Self {
            keys: Keys::from_seed(seed, settings.peek::<CipherSettings>().key_bits),
            settings,
            lines,
            line_bytes: LINE_BYTES,
            spaces: 2,
            has_workload: false,
            memory: MemoryShape::default(),
            seed,
            progress: Progress::default(),
            parts,
        }
    }

    /// Reads one section of the settings. What no part reads is reported to the user as unused.
    pub fn section<S: Section>(&self) -> S {
        self.settings.section()
    }

    /// Reads which part is chosen for a slot. `auto` stands for the `usual` one.
    pub fn choice<T: Slot>(&self, usual: &str) -> String {
        let name = self.settings.text(T::SETTING.key).unwrap_or(T::SETTING.default).to_lowercase();
        if name == "auto" { usual.to_owned() } else { name }
    }

    /// Builds the part that is chosen for a slot.
    pub fn part<T: Slot>(&self) -> Result<T> {
        self.part_named(&self.choice::<T>(""))
    }

    /// The same for a slot that may stay empty, and whose `auto` is the `usual` part.
    pub fn part_if_any<T: Slot>(&self, usual: &str) -> Result<Option<T>> {
        let name = self.choice::<T>(usual);
        (!T::SETTING.choices.contains(&name.as_str())).then(|| self.part_named(&name)).transpose()
    }

    /// Builds a part, whichever is chosen.
    pub fn part_named<T: Slot>(&self, name: &str) -> Result<T> {
        let known = || self.parts.iter().filter(|part| part.key == T::SETTING.key);
        let part = known().find(|part| part.name == name).ok_or_else(|| {
            unknown_name("part", name, known().map(|part| part.name)).at(T::SETTING.key)
        })?;
        Ok(*(part.build)(self)?.downcast().expect("a slot holds parts of its own type"))
    }

    /// Refuses other line sizes, for a part whose MACs or counters fit only this one.
    pub fn require_64_byte_lines(&self) -> Result<()> {
        match self.line_bytes {
            LINE_BYTES => Ok(()),
            other => {
                Err(bad_input!("this scheme needs 64 B lines, but llc.line_size is {other} B"))
            }
        }
    }
}
