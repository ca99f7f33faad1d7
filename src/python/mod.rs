//! The native module of the Python package: conversion of arrays and options, and no statistics.
//! `python/plurifit/_native.pyi` gives its signatures.

mod fit;
mod foreign;
mod images;
mod model;
mod options;
mod report;
mod running;
mod table;

use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::prelude::*;

use crate::Error;

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::fit::{classify, formula_columns, regress, segment_matches};
    #[pymodule_export]
    use super::foreign::mix;
    #[pymodule_export]
    use super::images::{Layers, check_image_size, segment_images};
    #[pymodule_export]
    use super::model::Model;
    #[pymodule_export]
    use super::report::{Picture, Report, colour, write};
    #[pymodule_export]
    use super::table::Table;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MOST_MODELS: usize = crate::search::MOST_MODELS;
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match &error {
            // With the code, Python picks the subclass, such as `FileNotFoundError`.
            Error::Io { path, source } => match source.raw_os_error().filter(|_| cfg!(unix)) {
                Some(code) => {
                    let reason = source.to_string().replace(&format!(" (os error {code})"), "");
                    PyOSError::new_err((code, reason, path.clone().into_os_string()))
                }
                None => std::io::Error::new(source.kind(), error.to_string()).into(),
            },
            Error::Cancelled => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(error.to_string()),
        }
    }
}
