//! What a trace says of its own making.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use cipherline_base::Warning;
use serde::{Deserialize, Serialize};

const MOST_WARNINGS: usize = 256;
const LONGEST_CODE: usize = 64;

/// What a native trace says of its own making.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Notes {
    /// The traced program as results name it, with no arguments.
    pub program: Option<BTreeMap<String, String>>,
    /// The whole command, if the user chose to keep it.
    pub command: Option<Vec<String>>,
    /// The release that wrote it, and what it was made from.
    pub origin: Option<BTreeMap<String, String>>,
    #[serde(default)]
    warnings: Vec<StoredWarning>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct StoredWarning {
    code: String,
    message: String,
}

impl Notes {
    /// Reads them from JSON. None if they are malformed.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let notes: Self = serde_json::from_slice(text).ok()?;
        let is_name =
            |code: &str| code.len() <= LONGEST_CODE && code.bytes().all(|it| it.is_ascii_graphic());
        let are_named = notes.warnings.iter().all(|warning| is_name(&warning.code));
        (notes.warnings.len() <= MOST_WARNINGS && are_named).then_some(notes)
    }

    pub(crate) fn of_warnings(warnings: Vec<Warning>) -> Self {
        let stored = |Warning { code, message }| StoredWarning { code: code.to_owned(), message };
        Self { warnings: warnings.into_iter().map(stored).collect(), ..Self::default() }
    }

    /// A stranger's file must not steer the terminal, so control characters are replaced.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let restored = |stored: &StoredWarning| Warning {
            code: interned(&stored.code),
            message: stored.message.replace(char::is_control, "\u{fffd}"),
        };
        self.warnings.iter().map(restored).collect()
    }
}

/// Codes are static, and a file may hold one that this release does not know.
fn interned(code: &str) -> &'static str {
    static CODES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut codes = CODES.lock().unwrap_or_else(PoisonError::into_inner);
    let known = codes.get(code).copied().unwrap_or_else(|| code.to_owned().leak());
    codes.insert(known);
    known
}
