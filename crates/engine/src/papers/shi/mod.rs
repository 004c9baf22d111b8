//! Shi et al., "High Efficiency Counter Mode Security Architecture via Prediction and
//! Precomputation" (ISCA 2005). `docs/schemes/prediction.md` has our departures.

mod cipher;
mod first;
mod lived;
mod minor;
mod predictor;
mod ranges;
mod sequence;
mod settings;

use crate::Catalog;
use crate::catalog::presets;

pub(super) fn register(catalog: &mut Catalog) {
    catalog.schemes.push(cipher::PART);
    catalog.versions.push(sequence::PART);
    catalog.pad_predictors.push(minor::PART);
    catalog.presets.extend(presets![
        "ctr",
        "ctr-cached",
        "ctr-oracle",
        "predict",
        "predict-two-level",
        "predict-context",
        "predict-hardened"
    ]);
}
