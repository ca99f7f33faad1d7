//! The fits to a table.

use std::sync::Arc;

use pyo3::prelude::*;

use super::options::Options;
use super::report::{Outcome, Report};
use super::table::Table;
use crate::classify::Classifier;
use crate::data::Formula;
use crate::{Result, motion, regression};

fn parse(formulas: &[String]) -> Result<Vec<Formula>> {
    formulas.iter().map(|text| Formula::parse(text)).collect()
}

/// The columns that formulas name; `None` if they may read any.
#[pyfunction]
pub(super) fn formula_columns(formulas: Vec<String>) -> PyResult<Option<Vec<String>>> {
    let named: Option<Vec<_>> = parse(&formulas)?.iter().map(Formula::columns).collect();
    Ok(named.filter(|named| !named.is_empty()).map(|named| named.concat()))
}

#[pyfunction]
pub(super) fn regress(
    py: Python,
    table: &Table,
    formulas: Vec<String>,
    options: Options,
) -> PyResult<Report> {
    let (table, formulas, settings) = (Arc::clone(&table.0), parse(&formulas)?, options.regression()?);
    Report::of(py, &options, |runtime| {
        Ok(Outcome::Regression(regression::fit(&table, &formulas, &settings, runtime)?, table))
    })
}

#[pyfunction]
pub(super) fn classify(py: Python, table: &Table, formula: &str, options: Options) -> PyResult<Report> {
    let (table, formula, settings) = (Arc::clone(&table.0), Formula::parse(formula)?, options.classifier()?);
    Report::of(py, &options, |runtime| {
        Ok(Outcome::Classifier(Classifier::fit(&table, &formula, &settings, runtime)?, table))
    })
}

#[pyfunction]
pub(super) fn segment_matches(py: Python, table: &Table, options: Options) -> PyResult<Report> {
    let (table, settings) = (Arc::clone(&table.0), options.motion()?);
    Report::of(py, &options, |runtime| {
        Ok(Outcome::Matches(
            motion::segment_matches(&motion::matches_of(&table)?, &settings, runtime)?,
            table,
        ))
    })
}
