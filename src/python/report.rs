//! What a job found, as text, JSON, a picture, a page or a model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use pyo3::prelude::*;

use super::images::{Layers, Segmented};
use super::model::Model;
use super::options::Options;
use super::running::interruptibly;
use crate::classify::Classifier;
use crate::data::Table;
use crate::io::Outputs;
use crate::io::model_file::ModelFile;
use crate::report::{self, page, plot};
use crate::{Result, Runtime, motion, regression, risk};

/// A result, with the data that its pictures show.
pub(super) enum Outcome {
    Regression(regression::Fit, Arc<Table>),
    Classifier(Classifier, Arc<Table>),
    Matches(motion::Fit, Arc<Table>),
    Layers(Arc<Segmented>),
    Risk(risk::Risk, risk::Settings, Arc<ModelFile>, Arc<Table>),
}

#[pyclass(frozen, module = "plurifit._native")]
pub(super) struct Report {
    outcome: Outcome,
    threads: usize,
    /// The time spent in the library. The rest of a call is what Python costs.
    #[pyo3(get)]
    seconds: f64,
}

impl Report {
    pub(super) fn of(
        py: Python,
        options: &Options,
        job: impl FnOnce(&Runtime) -> Result<Outcome> + Send,
    ) -> PyResult<Self> {
        let threads = options.get("threads")?;
        interruptibly(py, threads, |runtime| {
            let start = Instant::now();
            Ok(Self { outcome: job(runtime)?, threads, seconds: start.elapsed().as_secs_f64() })
        })
    }
}

#[pymethods]
impl Report {
    fn summary(&self) -> String {
        match &self.outcome {
            Outcome::Regression(fit, _) => report::regression::summary(fit),
            Outcome::Classifier(classifier, table) => report::classifier::summary(classifier, table.rows()),
            Outcome::Matches(fit, _) => report::motion::summary(fit),
            Outcome::Layers(found) => report::layers::summary(&found.layers),
            Outcome::Risk(risk, settings, ..) => report::risk::summary(risk, settings),
        }
    }

    fn json(&self) -> String {
        let summary = match &self.outcome {
            Outcome::Regression(fit, _) => report::regression::json(fit),
            Outcome::Classifier(classifier, table) => report::classifier::json(classifier, table.rows()),
            Outcome::Matches(fit, _) => report::motion::json(fit),
            Outcome::Layers(found) => report::layers::json(&found.layers),
            Outcome::Risk(risk, settings, ..) => report::risk::json(risk, settings),
        };
        summary.to_string()
    }

    fn picture(&self, py: Python) -> PyResult<Picture> {
        let draw = |runtime: &Runtime| match &self.outcome {
            Outcome::Regression(fit, table) => plot::regression(&fit.model, table, runtime),
            Outcome::Classifier(classifier, table) => plot::classifier(classifier, table, runtime),
            Outcome::Matches(fit, table) => plot::matches(&fit.model, table, runtime),
            Outcome::Layers(found) => plot::layers(&found.layers, found.frames.each_ref(), runtime),
            Outcome::Risk(risk, settings, ..) => Ok(plot::risk(risk, settings)),
        };
        interruptibly(py, self.threads, draw).map(Picture)
    }

    fn html(&self, py: Python) -> PyResult<String> {
        let compose = |runtime: &Runtime| match &self.outcome {
            Outcome::Regression(fit, table) => page::regression(fit, table, runtime),
            Outcome::Classifier(classifier, table) => page::classifier(classifier, table, runtime),
            Outcome::Matches(fit, table) => page::matches(fit, table, runtime),
            Outcome::Layers(found) => page::layers(&found.layers, found.frames.each_ref(), runtime),
            Outcome::Risk(risk, settings, model, table) => page::risk(risk, settings, model, table, runtime),
        };
        Ok(interruptibly(py, self.threads, compose)?.html())
    }

    fn model(&self, py: Python) -> PyResult<Model> {
        let file = match &self.outcome {
            Outcome::Regression(fit, _) => ModelFile::Regression(fit.model.clone()),
            Outcome::Classifier(classifier, _) => ModelFile::Classifier(classifier.clone()),
            Outcome::Matches(fit, _) => ModelFile::Motion(fit.model.clone()),
            Outcome::Layers(found) => ModelFile::Motion(py.detach(|| found.layers.model())?),
            Outcome::Risk(_, _, model, _) => return Ok(Model(Arc::clone(model))),
        };
        Ok(Model(Arc::new(file)))
    }

    fn layers(&self) -> Option<Layers> {
        let Outcome::Layers(found) = &self.outcome else { return None };
        Some(Layers { segmented: Arc::clone(found), threads: self.threads })
    }
}

#[pyclass(frozen, module = "plurifit._native")]
pub(super) struct Picture(pub(super) plot::Picture);

#[pymethods]
impl Picture {
    fn svg(&self) -> &str {
        self.0.svg()
    }

    fn png(&self, py: Python) -> PyResult<Vec<u8>> {
        Ok(py.detach(|| self.0.png())?)
    }
}

/// The colour that every picture gives a model, or the outliers for 0.
#[pyfunction]
pub(super) fn colour(label: usize) -> String {
    plot::Colour::of_class(label).to_string()
}

/// Writes a file whole or not at all.
#[pyfunction]
pub(super) fn write(py: Python, path: PathBuf, contents: &[u8]) -> PyResult<()> {
    Ok(py.detach(|| {
        let mut outputs = Outputs::new(&[]);
        outputs.create(&path)?.put(contents)?;
        outputs.commit()
    })?)
}
