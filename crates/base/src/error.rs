//! How a run fails, and how it asks for care.

use serde::Serialize;

/// A result whose failure can be shown to the user as it is.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a run did not finish.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The user can fix it. The message names the cause and the place.
    #[error("{0}")]
    BadInput(String),
    /// The user asked to stop.
    #[error("interrupted")]
    Interrupted,
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// Puts `place` (a file, a setting) in front of a bad-input message.
    #[must_use]
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::BadInput(message) => Self::BadInput(format!("{place}: {message}")),
            other => other,
        }
    }
}

/// Builds an [`Error::BadInput`] from format arguments.
#[macro_export]
macro_rules! bad_input {
    ($($argument:tt)*) => { $crate::Error::BadInput(format!($($argument)*)) };
}

/// Something to be careful of when reading a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    /// A stable name that scripts can match.
    pub code: &'static str,
    /// The explanation for people.
    pub message: String,
}

/// The error for a `name` that is no known `kind` of thing, with the nearest valid one.
pub fn unknown_name<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    let typed: String = name.to_lowercase().chars().take(200).collect();
    let likeness = |candidate: &str| {
        // People often leave out the section, as in `channels` for `dram.channels`.
        let leaf = candidate.rsplit('.').next().unwrap_or(candidate);
        let similarity = |text| strsim::normalized_damerau_levenshtein(&typed, text);
        similarity(candidate).max(similarity(leaf)) + strsim::jaro_winkler(&typed, candidate) / 4.0
    };
    let nearest = known.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)));
    match nearest {
        Some(nearest) => bad_input!("unknown {kind} {name:?}; did you mean {nearest:?}?"),
        None => bad_input!("unknown {kind} {name:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_gets_the_nearest_known_one() {
        let known = ["core.width", "dram.channels", "dram.ranks", "sgx1", "sc64"];
        for (typed, meant) in
            [("SGX", "sgx1"), ("dram.chanels", "dram.channels"), ("ranks", "dram.ranks")]
        {
            let message = unknown_name("name", typed, known).to_string();
            assert!(message.ends_with(&format!("did you mean {meant:?}?")), "{message}");
        }
    }
}
