//! Python's own classifiers as candidates for mixing.

use std::sync::OnceLock;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use super::options::Options;
use crate::mixing::{Acm, Procedure};
use crate::{Error, Result, Runtime};

/// An object with the methods of [`Procedure`].
struct Foreign<'a> {
    procedure: Py<PyAny>,
    /// Ctrl-C, or anything else that `except Exception` would let through.
    interrupt: &'a OnceLock<PyErr>,
}

impl Foreign<'_> {
    fn call<T>(
        &self,
        rows: &[usize],
        method: impl for<'py> FnOnce(&Bound<'py, PyAny>, Bound<'py, PyArray1<usize>>) -> PyResult<T>,
    ) -> Result<T> {
        if self.interrupt.get().is_some() {
            return Err(Error::Cancelled);
        }
        Python::attach(|py| {
            method(self.procedure.bind(py), PyArray1::from_slice(py, rows)).map_err(|error| {
                if error.is_instance_of::<PyException>(py) {
                    return Error::Data(error.to_string());
                }
                self.interrupt.get_or_init(|| error);
                Error::Cancelled
            })
        })
    }
}

impl Procedure for Foreign<'_> {
    type Estimate = Py<PyAny>;

    fn fit(&self, rows: &[usize], seed: u64) -> Result<Py<PyAny>> {
        self.call(rows, |procedure, rows| Ok(procedure.call_method1("fit", (rows, seed))?.unbind()))
    }

    fn log_likelihoods(&self, estimate: &Py<PyAny>, rows: &[usize]) -> Result<Vec<f64>> {
        self.call(rows, |procedure, rows| {
            let found = procedure.call_method1("log_likelihoods", (estimate, rows))?;
            let found: PyReadonlyArray1<f64> = found.extract()?;
            Ok(found.as_array().to_vec())
        })
    }
}

/// A candidate's weight, its failures, and its fit to all the rows unless it has no weight.
type Mixed = (f64, usize, Option<Py<PyAny>>);

/// ACM on the calling thread: some estimators share a global random state, so threads would change their fits.
#[pyfunction]
pub(super) fn mix(procedures: Vec<Py<PyAny>>, rows: usize, options: Options) -> PyResult<Vec<Mixed>> {
    let (settings, defaults) = (options.classifier()?, Acm::default());
    settings.check()?;
    let acm = Acm {
        permutations: settings.permutations.unwrap_or(defaults.permutations),
        prior: settings.prior,
        tolerance: settings.tolerance,
        seed: settings.seed,
        ..defaults
    };
    let interrupt = OnceLock::new();
    let procedures: Vec<_> =
        procedures.into_iter().map(|procedure| Foreign { procedure, interrupt: &interrupt }).collect();
    let outcome = acm.combine(&procedures, rows, &Runtime::new(1));
    drop(procedures);
    let combination = interrupt.into_inner().map_or_else(|| Ok(outcome?), Err)?;
    let mut mixed: Vec<Mixed> =
        combination.failures().iter().map(|&failures| (0.0, failures, None)).collect();
    for member in combination.into_members() {
        let (weight, _, estimate) = &mut mixed[member.candidate];
        (*weight, *estimate) = (member.weight, Some(member.estimate));
    }
    Ok(mixed)
}
