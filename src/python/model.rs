//! A model file in memory, and what it says of a table.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;

use super::options::Options;
use super::report::{Outcome, Picture, Report};
use super::running::interruptibly;
use super::table::{Table, named};
use crate::assign::{Assignment, Prediction, assign, predict};
use crate::io::model_file::{ModelFile, motion_entries, regression_entries};
use crate::model::TableModel;
use crate::report::plot;
use crate::{Runtime, risk};

#[pyclass(frozen, module = "plurifit._native")]
pub(super) struct Model(pub(super) Arc<ModelFile>);

#[pymethods]
impl Model {
    /// From the text of a model file.
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(ModelFile::from_json(text)?)))
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.to_json(),)
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| ModelFile::open(&path))?)))
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// What Python shows as attributes, in JSON. The whole file can be far longer.
    fn outline(&self) -> String {
        let mixture = |kind: &str, model: &dyn TableModel| {
            let estimate = model.estimate();
            json!({
                "kind": kind,
                "inputs": model.needed_columns(false),
                "columns": model.needed_columns(true),
                "responses": model.response_names(),
                "outliers": estimate.mixture().outliers,
                "breaks": estimate.breaks(),
                "domain": estimate.domain,
                "group": estimate.group,
            })
        };
        let mut outline;
        match &*self.0 {
            ModelFile::Regression(model) => {
                outline = mixture("regression", model);
                outline["models"] = json!(regression_entries(model));
                let equation = |one| crate::report::regression::equation(model, one);
                outline["equations"] = model.models().iter().map(equation).collect();
                outline["terms"] =
                    model.designs().iter().flat_map(|design| design.names()).cloned().collect();
            }
            ModelFile::Motion(model) => {
                outline = mixture("motion", model);
                outline["models"] = json!(motion_entries(model));
            }
            ModelFile::Classifier(classifier) => {
                let design = classifier.design();
                outline = json!({
                    "kind": "classifier",
                    "inputs": design.inputs(),
                    "columns": ([design.inputs(), design.response_columns()].concat()),
                    "classes": classifier.classes(),
                    "candidates": classifier.candidates(),
                });
            }
        }
        outline.to_string()
    }

    fn assign<'py>(&self, py: Python<'py>, table: &Table, options: Options) -> PyResult<Bound<'py, PyDict>> {
        let (model, rule) = (self.0.table_model()?, options.rule()?);
        let columns = py.detach(|| assign(model, &table.0, &rule).map(|rows| rows.into_columns(model)))?;
        named(py, Assignment::column_names(model), columns)
    }

    fn predict<'py>(&self, py: Python<'py>, table: &Table, threads: usize) -> PyResult<Bound<'py, PyDict>> {
        if let ModelFile::Classifier(classifier) = &*self.0 {
            let columns = interruptibly(py, threads, |runtime| classifier.predict(&table.0, runtime))?;
            return named(py, classifier.column_names(), columns);
        }
        let model = self.0.table_model()?;
        let columns = py.detach(|| predict(model, &table.0).map(|rows| rows.into_columns(model)))?;
        named(py, Prediction::column_names(model), columns)
    }

    /// The formula's left side at each row.
    fn response<'py>(&self, py: Python<'py>, table: &Table) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(self.0.table_model()?.responses(&table.0)?.swap_remove(0).into_pyarray(py))
    }

    fn log_loss(&self, py: Python, table: &Table, threads: usize) -> PyResult<f64> {
        let model = self.0.table_model()?;
        Ok(interruptibly(py, threads, |runtime| risk::log_loss(model, &table.0, runtime))?.value)
    }

    #[pyo3(signature = (table, truth, options))]
    fn risk(&self, py: Python, table: &Table, truth: Option<&Self>, options: Options) -> PyResult<Report> {
        let (model, table, settings) = (self.0.refittable()?, Arc::clone(&table.0), options.risk()?);
        let truth = truth.map(|truth| truth.0.table_model()).transpose()?;
        Report::of(py, &options, |runtime| {
            let risk = match truth {
                Some(truth) => risk::against(model, truth, &table, &settings, runtime)?,
                None => risk::estimate(model, &table, &settings, runtime)?,
            };
            Ok(Outcome::Risk(risk, settings, Arc::clone(&self.0), table))
        })
    }

    fn picture(&self, py: Python, table: &Table) -> PyResult<Picture> {
        let draw = |runtime: &Runtime| match &*self.0 {
            ModelFile::Regression(model) => plot::regression(model, &table.0, runtime),
            ModelFile::Classifier(classifier) => plot::classifier(classifier, &table.0, runtime),
            ModelFile::Motion(model) => plot::matches(model, &table.0, runtime),
        };
        interruptibly(py, 0, draw).map(Picture)
    }
}
