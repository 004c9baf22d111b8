//! The catalog that Python builds once, and passes to every run.

use std::sync::{Arc, OnceLock};

use cipherline_base::settings::Json;
use cipherline_base::{Progress, Result};
use pyo3::prelude::*;

use crate::errors::{exception, guarded};
use crate::job::Job;
use crate::parts::{self, PartClass};

pub(crate) static ADD_OWN_PARTS: OnceLock<fn(&mut cipherline_engine::Catalog)> = OnceLock::new();

#[pyclass(frozen, from_py_object, module = "cipherline._native")]
#[derive(Clone)]
pub(crate) struct Catalog {
    pub all: Arc<cipherline_engine::Catalog>,
    has_python: bool,
    /// The name and the digest of each plug-in, for documents.
    plugins: Vec<(String, String)>,
}

#[pymethods]
impl Catalog {
    #[new]
    fn new(
        classes: Vec<PartClass>,
        schemes: Vec<(String, String)>,
        plugins: Vec<(String, String)>,
    ) -> PyResult<Self> {
        let (mut all, has_python) = (cipherline_engine::Catalog::default(), !classes.is_empty());
        ADD_OWN_PARTS.get().into_iter().for_each(|add| add(&mut all));
        classes
            .into_iter()
            .try_for_each(|class| parts::register(&mut all, class))
            .map_err(exception)?;
        all.presets.extend(schemes.into_iter().map(|(name, text)| (&*name.leak(), &*text.leak())));
        if !plugins.is_empty() {
            cipherline_sim::list(&all, "settings").map_err(exception)?;
        }
        Ok(Self { all: Arc::new(all), has_python, plugins })
    }

    /// The same, in which `name` stands for a scheme file with this `text`.
    fn with_draft(&self, name: String, text: String) -> Self {
        let mut all = cipherline_engine::Catalog::clone(&self.all);
        all.drafts.push((name, text));
        Self { all: Arc::new(all), ..self.clone() }
    }

    fn defaults(&self) -> PyResult<String> {
        self.answer(cipherline_sim::defaults)
    }

    fn canonical(&self, key: &str, values: Vec<String>) -> PyResult<String> {
        self.answer(|all| cipherline_sim::canonical(all, key, &values))
    }

    fn listing(&self, kind: &str) -> PyResult<String> {
        self.answer(|all| cipherline_sim::list(all, kind))
    }
}

impl Catalog {
    /// A document that takes no time.
    pub fn answer(
        &self,
        work: impl FnOnce(&cipherline_engine::Catalog) -> Result<Json>,
    ) -> PyResult<String> {
        Ok(guarded(|| work(&self.all)).map_err(exception)?.to_string())
    }

    /// A job whose document names the plug-ins that it ran with.
    pub fn start(
        &self,
        work: impl FnOnce(&cipherline_engine::Catalog, &Progress) -> Result<Json> + Send + 'static,
    ) -> PyResult<Job> {
        let Self { all, has_python, plugins } = self.clone();
        Job::start(move |progress| {
            let work = || guarded(|| work(&all, progress));
            // A thread that Python knows already calls into it ten times as fast.
            let mut document =
                if has_python { Python::attach(|py| py.detach(work)) } else { work() }?;
            let entry = |(name, digest)| Json::from_iter([("name", name), ("digest", digest)]);
            if !plugins.is_empty() {
                document["plugins"] = plugins.into_iter().map(entry).collect();
            }
            Ok(document)
        })
    }
}
