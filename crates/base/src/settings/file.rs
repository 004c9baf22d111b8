//! System and scheme files: TOML tables of settings.

use std::io::Read;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

use super::Settings;
use crate::{Result, bad_input, unknown_name, versions};

const LONGEST_CHAIN: usize = 32;
const LARGEST_FILE: u64 = 1 << 20;

/// A parsed system or scheme file.
#[derive(Debug, Clone, Default)]
pub struct SettingsFile {
    /// The preset that it starts from.
    pub extends: Option<String>,
    /// A line of description.
    pub description: Option<String>,
    /// Where it was read from, unless it is a preset.
    pub path: Option<PathBuf>,
    origin: String,
    assignments: Vec<Assignment>,
}

#[derive(Debug, Clone)]
struct Assignment {
    key: String,
    text: String,
    line: usize,
}

impl SettingsFile {
    /// The preset or file called `name`, after all that it extends. `presets` pairs the names of
    /// this `kind` of thing with their text. A relative `extends` starts from its file's folder.
    pub fn chain(kind: &str, name: &str, presets: &[(&str, &str)]) -> Result<Vec<Self>> {
        let (mut name, mut folder) = (name.trim().to_owned(), PathBuf::new());
        let mut chain: Vec<Self> = Vec::new();
        loop {
            let path = folder.join(&name);
            let file = match presets.iter().find(|preset| preset.0.eq_ignore_ascii_case(&name)) {
                Some((name, text)) => Self::parse(name, text),
                None if name.contains(['/', '.']) || path.is_file() => Self::load(&path),
                None => Err(unknown_name(kind, &name, presets.iter().map(|preset| preset.0))),
            };
            let file = file.map_err(|error| {
                chain.iter().take(1).fold(error, |error, by| error.at(&by.origin))
            })?;
            if chain.len() == LONGEST_CHAIN {
                return Err(bad_input!("{}: `extends` goes round in a circle", file.origin));
            }
            chain.insert(0, file);
            let Some(base) = &chain[0].extends else { return Ok(chain) };
            (name, folder) = (base.clone(), path.parent().map(Path::to_owned).unwrap_or_default());
        }
    }

    /// Reads a file in UTF-8 or UTF-16, with or without a byte-order mark.
    pub fn load(path: &Path) -> Result<Self> {
        let origin = path.display().to_string();
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
            .map_err(|error| bad_input!("{origin}: cannot read it: {error}"))?;
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(bad_input!("{origin}: over 1 MiB, so not a settings file"));
        }
        let encoding = match bytes[..] {
            [0, _, ..] => encoding_rs::UTF_16BE,
            [_, 0, ..] => encoding_rs::UTF_16LE,
            _ => encoding_rs::UTF_8,
        };
        // A byte-order mark overrides the guess. Stray legacy bytes can only sit in comments and
        // descriptions, since every key and value is checked afterwards.
        let file = Self::parse_as_saved(&origin, &encoding.decode(&bytes).0)?;
        Ok(Self { path: Some(path.to_owned()), ..file })
    }

    /// Like [`SettingsFile::parse`], with any line endings and what else editors leave behind.
    pub fn parse_as_saved(origin: &str, text: &str) -> Result<Self> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        Self::parse(origin, text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}'))
    }

    /// Parses TOML `text`. Errors name `origin` and the line.
    pub fn parse(origin: &str, text: &str) -> Result<Self> {
        let table = DeTable::parse(text).map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            let hint = "values with units need quotes, as in size = \"128KiB\"";
            bad_input!("{origin}:{line}: not valid TOML: {} ({hint})", error.message())
        })?;
        let mut file = Self { origin: origin.to_owned(), ..Self::default() };
        file.collect("", table.get_ref(), text)?;
        Ok(file)
    }

    /// Applies its settings, in the file's order.
    pub fn apply(&self, settings: &mut Settings) -> Result<()> {
        self.assignments.iter().try_for_each(|Assignment { key, text, line }| {
            settings.set(key, text).map_err(|error| error.at(format!("{}:{line}", self.origin)))
        })
    }

    /// The keys that it sets.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.assignments.iter().map(|assignment| assignment.key.as_str())
    }

    fn collect(&mut self, prefix: &str, table: &DeTable<'_>, source: &str) -> Result<()> {
        for (name, value) in table {
            let key = format!("{prefix}{}", name.get_ref().to_lowercase());
            let line = line_at(source, name.span().start);
            let place = format!("{}:{line}", self.origin);
            let text = match value.get_ref() {
                DeValue::Table(inner) => {
                    self.collect(&format!("{key}."), inner, source)?;
                    continue;
                }
                DeValue::String(text) => text.to_string(),
                DeValue::Boolean(flag) => flag.to_string(),
                DeValue::Float(number) => number.as_str().to_owned(),
                DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
                    .map_err(|_| bad_input!("{place}: {key} is too large"))?
                    .to_string(),
                DeValue::Array(_) | DeValue::Datetime(_) => {
                    return Err(bad_input!("{place}: {key} must be one number, word or quantity"));
                }
            };
            match key.as_str() {
                "format_version" => {
                    versions::SETTINGS_FILE.require_known(text).map_err(|error| error.at(place))?;
                }
                "extends" => self.extends = Some(text),
                "description" => self.description = Some(text),
                _ if self.keys().any(|known| known == key) => {
                    return Err(bad_input!("{place}: {key} is set twice"));
                }
                _ => self.assignments.push(Assignment { key, text, line }),
            }
        }
        self.assignments.sort_by_key(|assignment| assignment.line);
        Ok(())
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}
