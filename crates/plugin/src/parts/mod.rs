//! Parts that are classes in Python. `cipherline._plugins.parts` has the other side.

mod counter_format;
mod instance;
mod predictor;
mod replacement;

use std::rc::Rc;

use cipherline_base::settings::{Declaration, Json, Setting};
use cipherline_base::{Result, bad_input};
use cipherline_engine::{Blueprint, Catalog};
use pyo3::prelude::*;

use self::counter_format::Format;
use self::instance::Instance;
use self::predictor::Predictor;
use self::replacement::Policy;

/// The setting that chooses it, its name, the class, and its own settings.
pub(crate) type PartClass = (String, String, Py<PyAny>, Vec<OwnSetting>);

/// Its key, the name of its type, its default and its meaning.
type OwnSetting = (String, String, String, String);

/// The texts are leaked, as a catalog is built once for each set of plug-ins.
pub(crate) fn register(catalog: &mut Catalog, (slot, name, class, own): PartClass) -> Result<()> {
    let name: &str = name.leak();
    let settings: &[_] = own.into_iter().map(declaration).collect::<Result<Vec<_>>>()?.leak();
    let make = move |blueprint: &Blueprint| {
        let value = |it: &Declaration| (it.check)(blueprint.settings.text(it.key)?).ok();
        Instance::new(&class, &Json::from_iter(settings.iter().map(value)).to_string())
    };
    match slot.as_str() {
        "scheme.counters" => catalog
            .counter_formats
            .push_with(name, settings, move |it| Ok(vec![Rc::new(Format::new(make(it)?)?)])),
        "scheme.predictor" => catalog
            .pad_predictors
            .push_with(name, settings, move |it| Ok(Box::new(Predictor::new(make(it)?)?))),
        _ => catalog
            .replacements
            .push_with(name, settings, move |it| Ok(Box::new(Policy::new(make(it)?)?))),
    }
    Ok(())
}

fn declaration((key, kind, default, about): OwnSetting) -> Result<Declaration> {
    fn of<T: Setting>(key: String, default: String, about: String) -> Result<Declaration> {
        T::parse(&default).map_err(|cause| bad_input!("{key}: {cause}"))?;
        Ok(Declaration {
            key: key.leak(),
            default: default.leak(),
            doc: vec![&*about.leak()].leak(),
            choices: T::CHOICES,
            check: |text| Ok(T::parse(text)?.to_json()),
        })
    }
    match kind.as_str() {
        "bool" => of::<bool>(key, default, about),
        "int" => of::<u64>(key, default, about),
        "float" => of::<f64>(key, default, about),
        _ => of::<String>(key, default, about),
    }
}
