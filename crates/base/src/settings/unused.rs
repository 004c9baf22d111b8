//! Values that the user gave and nothing read. What would read one is found by trying.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::Serialize;

use super::table::Entry;
use super::{Assignment, Origin, Settings};
use crate::Warning;

const CODE: &str = "unused-setting";

/// A value that has no effect.
#[derive(Debug, Clone, Serialize)]
pub struct Unused {
    /// Its setting.
    pub key: String,
    /// Whether it chooses a part for this very scheme, so that a run must be refused.
    pub is_part: bool,
    /// It says what would make the value count.
    pub message: String,
}

impl Unused {
    /// As results carry it.
    pub fn warning(&self) -> Warning {
        Warning { code: CODE, message: self.message.clone() }
    }
}

impl Settings {
    /// Warns of the user's values for the `keys` of hardware that was built, but is never reached.
    pub fn bypassed(&self, keys: impl Fn(&str) -> bool, why: &str) -> Vec<Warning> {
        let given = self.entries.iter().filter(|it| it.origin > Origin::Preset);
        let warning = |Entry { declaration: it, text, .. }: &Entry| Warning {
            code: CODE,
            message: format!("{} = {text} has no effect, since {why}", it.key),
        };
        given.filter(|it| keys(it.declaration.key)).map(warning).collect()
    }

    /// The keys of [`Settings::unused`], quickly, each with who gave it.
    pub fn given_in_vain(&self) -> impl Iterator<Item = (&str, Origin)> {
        let ignored = self.ignored.iter().map(|it| (it.key.as_str(), it.origin));
        self.unread_values().map(|it| (it.declaration.key, it.origin)).chain(ignored)
    }

    /// Asking for no such part is granted where there is none.
    fn unread_values(&self) -> impl Iterator<Item = &Entry> {
        let given = self.entries.iter().filter(|entry| entry.origin > Origin::Preset);
        given.filter(|entry| !entry.is_read.load(Ordering::Relaxed) && entry.value() != "none")
    }

    /// Those of the `wanted` keys that the user set in vain. Call it when all has been built.
    ///
    /// `build` builds the same from other settings. `readers` names the schemes that read a key.
    pub fn unused(
        &self,
        wanted: impl Fn(&str) -> bool,
        build: impl Fn(&Self),
        readers: &dyn Fn(&str) -> Vec<&'static str>,
    ) -> Vec<Unused> {
        let mut trials = HashMap::new();
        let mut is_read_with = |key: &str, switch: &'static str, choice: &str| {
            let unread = trials.entry((switch, choice.to_owned())).or_insert_with(|| {
                let mut trial = self.choices_alone();
                trial.set(switch, choice).ok()?;
                build(&trial);
                Some(Vec::from_iter(trial.unread()))
            });
            unread.as_ref().is_some_and(|unread| !unread.contains(&key))
        };
        let unread = self.unread_values().filter(|it| wanted(it.declaration.key)).map(|entry| {
            let key = entry.declaration.key;
            let schemes = Some(readers(key)).filter(|schemes| !schemes.is_empty());
            let choice = self.remedy(key, |switch, choice| is_read_with(key, switch, choice));
            let remedy = match (choice, schemes.as_deref().map(alternatives)) {
                (Some(choice), Some(schemes)) => format!("; it counts {choice}, and in {schemes}"),
                (Some(choice), None) => format!("; it counts {choice}"),
                (None, schemes) => {
                    schemes.map(|it| format!("; it counts in {it}")).unwrap_or_default()
                }
            };
            let chooses = key.starts_with("scheme.") || !entry.parts.is_empty();
            Unused {
                key: key.to_owned(),
                is_part: chooses && entry.origin > Origin::SystemFile,
                message: format!(
                    "{key} = {} has no effect, since nothing reads it{remedy}",
                    entry.text
                ),
            }
        });
        let ignored = self.ignored.iter().filter(|it| wanted(&it.key)).map(
            |Assignment { key, text, .. }| Unused {
                key: key.clone(),
                is_part: false,
                message: format!(
                    "{key} = {text} has no effect beside scheme.family; remove the family"
                ),
            },
        );
        unread.chain(ignored).collect()
    }

    /// The first choice, from the key's own section on, that would have it read.
    fn remedy(
        &self,
        key: &str,
        mut is_read_with: impl FnMut(&'static str, &str) -> bool,
    ) -> Option<String> {
        let section = |key: &str| key.split('.').next().map(str::to_owned);
        let mut switches = Vec::from_iter(self.entries.iter());
        switches
            .sort_by_key(|it| (section(it.declaration.key) != section(key), it.parts.is_empty()));
        switches.into_iter().find_map(|switch| {
            let has_it_read = |choice: &&str| is_read_with(switch.declaration.key, choice);
            let choices: Vec<_> = switch.choices().filter(has_it_read).collect();
            choices.first()?;
            Some(format!("with {} = {}", switch.declaration.key, alternatives(&choices)))
        })
    }

    /// Sizes go back to their defaults, so that no trial is slow to build.
    fn choices_alone(&self) -> Self {
        Self::of(self.entries.iter().map(|entry| {
            let kept = entry.choices().next().map(|_| entry.text.clone());
            let text = kept.unwrap_or(entry.declaration.default.into());
            Entry { text, origin: Origin::Preset, is_read: Arc::default(), ..entry.clone() }
        }))
    }
}

fn alternatives(names: &[&str]) -> String {
    match names {
        [first @ .., last] if (1..4).contains(&first.len()) => {
            format!("{} or {last}", first.join(", "))
        }
        [a, b, c, _, ..] => format!("{a}, {b}, {c} and others"),
        _ => names.concat(),
    }
}
