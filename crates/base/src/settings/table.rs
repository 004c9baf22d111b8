//! Every setting of a run.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::{Assignment, Declaration, Origin, names_a_file};
use crate::{Result, bad_input, unknown_name};

/// A typed view of the settings under one prefix. [`section!`](crate::section) implements it.
pub trait Section {
    /// Its settings.
    const DECLARATIONS: &'static [Declaration];

    /// Reads it from `settings`, with defaults for whatever that table does not declare.
    fn read(settings: &Settings) -> Self;
}

/// It only ever holds values that passed their check. Reading a clone counts as reading this one.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub(super) entries: Vec<Entry>,
    /// The place of each key among the entries.
    places: Arc<FxHashMap<&'static str, usize>>,
    /// Values that a file of an earlier release gave, and that this release must go on ignoring.
    pub(super) ignored: Vec<Assignment>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub declaration: Declaration,
    pub text: Cow<'static, str>,
    pub origin: Origin,
    /// What is registered for it, if it chooses a part.
    pub parts: Vec<&'static str>,
    pub is_read: Arc<AtomicBool>,
}

impl Entry {
    pub fn choices(&self) -> impl Iterator<Item = &'static str> {
        self.declaration.choices.iter().chain(&self.parts).copied()
    }

    pub fn value(&self) -> Json {
        (self.declaration.check)(&self.text).expect("held values were checked")
    }
}

impl Settings {
    /// Adds settings at their defaults.
    pub fn declare(&mut self, declarations: &[Declaration]) -> Result<()> {
        for &declaration in declarations {
            let place = self.entries.len();
            if *Arc::make_mut(&mut self.places).entry(declaration.key).or_insert(place) != place {
                return Err(bad_input!("{} is declared twice; rename one part", declaration.key));
            }
            let (text, origin) = (declaration.default.into(), Origin::Preset);
            let (parts, is_read) = Default::default();
            self.entries.push(Entry { declaration, text, origin, parts, is_read });
        }
        Ok(())
    }

    /// Lets the setting `key` choose the `part`.
    pub fn offer(&mut self, key: &str, part: &'static str) -> Result<()> {
        let entry = self.entry_mut(key)?;
        if entry.choices().any(|known| known == part) {
            return Err(bad_input!("{key}: two parts are called {part}; rename one"));
        }
        entry.parts.push(part);
        Ok(())
    }

    /// Changes one setting, or says why not.
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        self.assign(&Assignment::new(key, text, Origin::Preset))
    }

    /// The same, and remembers who wanted it.
    pub fn assign(&mut self, Assignment { key, text, origin, place }: &Assignment) -> Result<()> {
        let outcome = self.entry_mut(key).and_then(|entry| {
            let value =
                (entry.declaration.check)(text).map_err(|why| bad_input!("{key}: {why}"))?;
            // A setting that takes several parts gives them as one text.
            let names = value.as_str().filter(|_| !entry.parts.is_empty());
            for name in names.into_iter().flat_map(|names| names.split(['+', ','])).map(str::trim) {
                if !entry.choices().any(|known| known.eq_ignore_ascii_case(name)) {
                    return Err(unknown_name("part", name, entry.choices()).at(key));
                }
            }
            // A file is read once, so a change to it cannot reach a run that has begun.
            let held = value.as_str().filter(|_| names_a_file(text)).unwrap_or(text);
            (entry.text, entry.origin) = (held.to_owned().into(), *origin);
            Ok(())
        });
        outcome.map_err(|error| place.iter().fold(error, |error, place| error.at(place)))
    }

    /// Notes a value that is left out on purpose, so that it counts as unused.
    pub fn ignore(&mut self, assignment: Assignment) {
        self.ignored.push(assignment);
    }

    /// The typed view of one section.
    pub fn section<S: Section>(&self) -> S {
        S::read(self)
    }

    /// The same, for what decides by itself which keys to [`note_read`](Self::note_read).
    pub fn peek<S: Section>(&self) -> S {
        let wanted = S::DECLARATIONS.iter().filter_map(|it| self.entry(it.key));
        Self::of(wanted.map(|entry| Entry { is_read: Arc::default(), ..entry.clone() })).section()
    }

    /// Counts the keys that start with `prefix` as read.
    pub fn note_read(&self, prefix: &str) {
        let entries = self.entries.iter().filter(|entry| entry.declaration.key.starts_with(prefix));
        entries.for_each(|entry| entry.is_read.store(true, Ordering::Relaxed));
    }

    /// Reads a setting's value as it was written.
    pub fn text(&self, key: &str) -> Option<&str> {
        let entry = self.entry(key)?;
        entry.is_read.store(true, Ordering::Relaxed);
        Some(&entry.text)
    }

    /// Whether a setting has the value `name`. That does not count as reading it.
    pub fn is(&self, key: &str, name: &str) -> bool {
        self.entry(key).is_some_and(|entry| (entry.declaration.check)(name) == Ok(entry.value()))
    }

    /// Whether `key` is declared.
    pub fn has(&self, key: &str) -> bool {
        self.entry(key).is_some()
    }

    /// Everything declared, in order, with the names that it accepts.
    pub fn declarations(&self) -> impl Iterator<Item = (&Declaration, Vec<&'static str>)> {
        self.entries.iter().map(|entry| (&entry.declaration, entry.choices().collect()))
    }

    /// Every key with its canonical value, which [`Settings::set`] accepts again.
    pub fn resolved(&self) -> serde_json::Map<String, Json> {
        self.entries.iter().map(|it| (it.declaration.key.to_owned(), it.value())).collect()
    }

    /// The same for only those whose value is not the declared default.
    pub fn departures(&self) -> serde_json::Map<String, Json> {
        let written = self.entries.iter().filter(|it| it.text != it.declaration.default);
        let values = written.map(|it| (&it.declaration, it.value()));
        let departing = values.filter(|(it, value)| (it.check)(it.default).as_ref() != Ok(value));
        departing.map(|(it, value)| (it.key.to_owned(), value)).collect()
    }

    /// The keys that nothing has read.
    pub fn unread(&self) -> impl Iterator<Item = &'static str> {
        let unread = self.entries.iter().filter(|entry| !entry.is_read.load(Ordering::Relaxed));
        unread.map(|entry| entry.declaration.key)
    }

    pub(super) fn of(entries: impl Iterator<Item = Entry>) -> Self {
        let entries = Vec::from_iter(entries);
        let places = entries.iter().enumerate().map(|(at, it)| (it.declaration.key, at)).collect();
        Self { entries, places: Arc::new(places), ignored: Vec::new() }
    }

    pub(super) fn entry(&self, key: &str) -> Option<&Entry> {
        self.places.get(key).map(|&at| &self.entries[at])
    }

    fn entry_mut(&mut self, key: &str) -> Result<&mut Entry> {
        match self.places.get(key).copied() {
            Some(at) => Ok(&mut self.entries[at]),
            None => Err(unknown_name("setting", key, self.declarations().map(|it| it.0.key))),
        }
    }
}
