//! From what the user chose to a scheme's settings. Each choice takes effect or is refused, and
//! memory is unprotected only under the name `none`.

use cipherline_base::settings::{Settings, SettingsFile};
use cipherline_base::{Result, bad_input};

use crate::Catalog;

const NONE: &str = "none";
const FAMILY: &str = "scheme.family";
const LAYERS: [&str; 2] = ["scheme.encryption", "scheme.integrity"];

/// A scheme as the user gave it. Later files, and then the changes, override earlier ones.
pub struct Choice<'a> {
    /// The preset or file that was asked for, or what else messages should call it.
    pub name: &'a str,
    /// What [`Catalog::scheme_files`] gives for that name.
    pub files: &'a [SettingsFile],
    /// Keys with their values.
    pub changes: &'a [(String, String)],
}

impl Choice<'_> {
    /// Applies it to `settings`, or says which part of it would not take effect.
    pub fn apply(&self, catalog: &Catalog, settings: &mut Settings) -> Result<()> {
        self.files.iter().try_for_each(|file| file.apply(settings))?;
        self.changes.iter().try_for_each(|(key, text)| settings.set(key, text))?;
        catalog.require_known_parts(settings)?;
        if has_layers(settings) && self.keys().all(|key| key != FAMILY) {
            settings.set(FAMILY, "layered")?;
        }
        if !self.is_stored_table(settings) {
            self.keys().try_for_each(|key| {
                require_effect(key, settings).map_err(|error| error.at(self.name))
            })?;
        }
        if protects_nothing(settings) && !self.names_none() {
            return Err(bad_input!(
                "{}: this would leave memory unprotected; extend a scheme, as in extends = \"sgx1\", \
                 or ask for \"none\" by name",
                self.name
            ));
        }
        Ok(())
    }

    fn keys(&self) -> impl Iterator<Item = &str> {
        let changed = self.changes.iter().map(|change| change.0.as_str());
        self.files.iter().flat_map(SettingsFile::keys).chain(changed)
    }

    /// A result's settings list every part, whether or not its family has such a part.
    fn is_stored_table(&self, settings: &Settings) -> bool {
        let mut parts = settings.declarations().filter(|part| part.key.starts_with("scheme."));
        parts.all(|part| self.changes.iter().any(|change| change.0 == part.key))
    }

    fn names_none(&self) -> bool {
        let extended = self.files.iter().filter_map(|file| file.extends.as_deref());
        extended.chain([self.name]).any(|name| name.trim().eq_ignore_ascii_case(NONE))
    }
}

/// Whether these settings leave memory as the scheme `none` does.
pub fn protects_nothing(settings: &Settings) -> bool {
    is(settings, FAMILY, "unprotected") || is(settings, FAMILY, "layered") && !has_layers(settings)
}

fn require_effect(key: &str, settings: &Settings) -> Result<()> {
    if key == FAMILY || !key.starts_with("scheme.") {
        return Ok(());
    }
    let family = settings.text(FAMILY).unwrap_or_default().to_lowercase();
    let is_line_part = matches!(key, "scheme.mac" | "scheme.parity");
    // Asking for no such part is granted where there is none.
    let is_absent = is(settings, key, NONE);
    let (has_effect, reason) = match family.as_str() {
        "unprotected" => (is_absent, "the unprotected family has no parts"),
        "layered" => (
            LAYERS.contains(&key) || is_line_part && is_absent,
            "the layered family has only scheme.encryption and scheme.integrity",
        ),
        "direct" => (
            is_line_part || key == "scheme.mac_bits" && !is(settings, "scheme.mac", NONE),
            "direct encryption is XTS, with a MAC only if scheme.mac = ecc",
        ),
        "counter-mode" | "counter-light" | "curtailed" => {
            (!LAYERS.contains(&key), "only the layered family has layers, as in cbc and chtree")
        }
        // What a user's own family reads is not known here.
        _ => return Ok(()),
    };
    if has_effect {
        return Ok(());
    }
    let value = settings.text(key).unwrap_or_default();
    Err(bad_input!("{key} = {value} would have no effect: {reason}"))
}

fn has_layers(settings: &Settings) -> bool {
    LAYERS.iter().any(|key| !is(settings, key, NONE))
}

fn is(settings: &Settings, key: &str, name: &str) -> bool {
    settings.text(key).is_some_and(|text| text.eq_ignore_ascii_case(name))
}
