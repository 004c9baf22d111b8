//! One value for one key, and where it came from.

/// Who gave a value. From [`Origin::SystemFile`] on, it is the user, who expects it to count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Origin {
    /// A default, a named scheme or system, or the whole table of an earlier result.
    Preset,
    /// The user's own system, which serves every scheme.
    SystemFile,
    /// The user's own scheme.
    SchemeFile,
    /// `--set` and its like.
    Change,
}

/// A value as it was written.
#[derive(Debug, Clone)]
pub struct Assignment {
    /// The dotted name.
    pub key: String,
    /// The value.
    pub text: String,
    /// Who gave it.
    pub origin: Origin,
    /// Its file and line.
    pub place: Option<String>,
}

impl Assignment {
    /// One that is in no file.
    pub fn new(key: &str, text: &str, origin: Origin) -> Self {
        Self { key: key.to_owned(), text: text.trim().to_owned(), origin, place: None }
    }
}
