//! Settings: each part declares its own with [`section!`](crate::section), and a run holds them
//! all in one flat table of dotted keys.

mod file;
mod macros;
mod value;

pub use file::SettingsFile;
pub use serde_json::Value as Json;
pub use value::{Auto, Setting};

use crate::{Result, bad_input, unknown_name};

/// One declared setting.
#[derive(Debug, Clone, Copy)]
pub struct Declaration {
    /// The dotted name, such as `core.width`.
    pub key: &'static str,
    /// The default, as a user would write it.
    pub default: &'static str,
    /// The lines of its doc comment.
    pub doc: &'static [&'static str],
    /// The names that it accepts, if it is a choice.
    pub choices: &'static [&'static str],
    /// Validates a written value and gives its canonical form.
    pub check: fn(&str) -> std::result::Result<Json, String>,
}

impl Declaration {
    /// What the setting means, on one line.
    pub fn about(&self) -> String {
        self.doc.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ")
    }
}

/// A typed view of the settings under one prefix. [`section!`](crate::section) implements it.
pub trait Section {
    /// Its settings.
    const DECLARATIONS: &'static [Declaration];

    /// Reads it from `settings`, with defaults for whatever that table does not declare.
    fn read(settings: &Settings) -> Self;
}

/// Every setting of a run. It only ever holds values that passed their check.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    entries: Vec<(Declaration, String)>,
}

impl Settings {
    /// Adds settings at their defaults, unless they are there already.
    pub fn declare(&mut self, declarations: &[Declaration]) {
        for declaration in declarations {
            if self.text(declaration.key).is_none() {
                self.entries.push((*declaration, declaration.default.to_owned()));
            }
        }
    }

    /// Changes one setting, or says why not.
    pub fn set(&mut self, key: &str, text: &str) -> Result<()> {
        let Some((declaration, held)) = self.entries.iter_mut().find(|entry| entry.0.key == key)
        else {
            return Err(unknown_name("setting", key, self.declarations().map(|entry| entry.key)));
        };
        let text = text.trim();
        (declaration.check)(text).map_err(|cause| bad_input!("{key}: {cause}"))?;
        text.clone_into(held);
        Ok(())
    }

    /// The typed view of one section.
    pub fn section<S: Section>(&self) -> S {
        S::read(self)
    }

    /// A setting's value as it was written.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.entries.iter().find(|entry| entry.0.key == key).map(|entry| entry.1.as_str())
    }

    /// Everything declared, in order.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.entries.iter().map(|entry| &entry.0)
    }

    /// Every key with its canonical value, which [`Settings::set`] accepts again.
    pub fn resolved(&self) -> serde_json::Map<String, Json> {
        let canonical = |(declaration, text): &(Declaration, String)| {
            let value = (declaration.check)(text).expect("held values were checked");
            (declaration.key.to_owned(), value)
        };
        self.entries.iter().map(canonical).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Picos, Size, choice, section};

    choice! {
        /// A test choice.
        pub enum Policy {
            /// One.
            Open = "open",
            /// Another.
            TimeOut = "time-out",
        }
    }

    section! {
        /// A test section.
        pub struct Sample in "sample" {
            /// A ranged size.
            size: Size = "1KiB", "64B" ..= "1MiB";
            /// An optional time.
            wait: Auto<Picos> = "auto";
            /// A choice.
            policy: Policy = "open";
        }
    }

    fn table() -> Settings {
        let mut settings = Settings::default();
        settings.declare(Sample::DECLARATIONS);
        settings
    }

    #[test]
    fn a_section_sees_what_was_set() {
        let mut settings = table();
        settings.set("sample.wait", "1500ps").unwrap();
        settings.set("sample.policy", "Time-Out").unwrap();
        let expected =
            Sample { size: Size(1024), wait: Auto(Some(Picos(1500))), policy: Policy::TimeOut };
        assert_eq!(settings.section::<Sample>(), expected);
        assert_eq!(settings.resolved()["sample.wait"], "1.5ns");
    }

    #[test]
    fn a_refused_value_names_the_setting_and_changes_nothing() {
        let mut settings = table();
        let refusal =
            |settings: &mut Settings, key, text| settings.set(key, text).unwrap_err().to_string();
        assert_eq!(
            refusal(&mut settings, "sample.size", "2MiB"),
            "sample.size: must be between 64B and 1MiB, got 2MiB"
        );
        assert!(refusal(&mut settings, "sample.policy", "opn").contains("did you mean \"open\""));
        assert!(
            refusal(&mut settings, "sample.sise", "64").contains("did you mean \"sample.size\"")
        );
        assert_eq!(settings.section::<Sample>(), Sample::default());
    }
}
