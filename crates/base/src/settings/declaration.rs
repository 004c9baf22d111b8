//! What is known of a setting before it has a value.

use serde_json::Value as Json;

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
    pub check: fn(&str) -> Result<Json, String>,
}

impl Declaration {
    /// What the setting means, on one line.
    pub fn about(&self) -> String {
        self.doc.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ")
    }
}
