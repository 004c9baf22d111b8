//! The types that a setting can have.

use serde_json::Value as Json;

use crate::{Count, Hertz, Picos, Size};

/// A type that a setting can have.
pub trait Setting: Sized + PartialOrd {
    /// The accepted names, if the type is a choice.
    const CHOICES: &'static [&'static str] = &[];

    /// Reads a value as users write it.
    fn parse(text: &str) -> Result<Self, String>;

    /// The canonical form, which reads back to the same value.
    fn to_json(&self) -> Json;

    /// Whether a range applies to this value.
    fn is_ranged(&self) -> bool {
        true
    }

    /// Refuses this value, written as `text`, if it lies outside a range.
    fn require_within(&self, text: &str, least: &str, most: &str) -> Result<(), String> {
        if self.is_ranged() && !(Self::parse(least)?..=Self::parse(most)?).contains(self) {
            return Err(format!("must be between {least} and {most}, got {text}"));
        }
        Ok(())
    }
}

/// A value that may be left as `auto`, for the part to derive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub struct Auto<T>(pub Option<T>);

impl<T: Setting> Setting for Auto<T> {
    const CHOICES: &'static [&'static str] = T::CHOICES;

    fn parse(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self(None));
        }
        T::parse(text).map(|value| Self(Some(value)))
    }

    fn to_json(&self) -> Json {
        self.0.as_ref().map_or_else(|| "auto".into(), T::to_json)
    }

    fn is_ranged(&self) -> bool {
        self.0.is_some()
    }
}

macro_rules! written_with_units {
    ($($type:ty),+) => {$(
        impl Setting for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse()
            }

            fn to_json(&self) -> Json {
                self.to_string().into()
            }
        }
    )+};
}
written_with_units!(Picos, Size, Hertz);

macro_rules! whole_number {
    ($($type:ty),+) => {$(
        impl Setting for $type {
            fn parse(text: &str) -> Result<Self, String> {
                text.parse::<Count>()?.0.try_into().map_err(|_| format!("{text:?} is too large"))
            }

            fn to_json(&self) -> Json {
                (*self).into()
            }
        }
    )+};
}
whole_number!(u32, u64, usize);

impl Setting for f64 {
    fn parse(text: &str) -> Result<Self, String> {
        let (number, divisor) = text.strip_suffix('%').map_or((text, 1.0), |rest| (rest, 100.0));
        match number.trim().parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(value / divisor),
            _ => Err(format!("expected a number such as 0.8 or 80%, got {text:?}")),
        }
    }

    fn to_json(&self) -> Json {
        (*self).into()
    }
}

impl Setting for bool {
    const CHOICES: &'static [&'static str] = &["true", "false"];

    fn parse(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "true" | "on" | "yes" => Ok(true),
            "false" | "off" | "no" => Ok(false),
            _ => Err(format!("expected true or false, got {text:?}")),
        }
    }

    fn to_json(&self) -> Json {
        (*self).into()
    }
}

impl Setting for String {
    fn parse(text: &str) -> Result<Self, String> {
        Ok(text.to_owned())
    }

    fn to_json(&self) -> Json {
        self.as_str().into()
    }
}
