//! NumPy arrays as the columns of a table, and back.

use std::sync::Arc;

use numpy::ndarray::{ArrayView2, Axis};
use numpy::{IntoPyArray, PyArray2, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::Error;
use crate::data::{self, Categories, Column, parse_time, quoted};

/// Values copied at once, so that a C-ordered array is still in the cache when its last column is read.
const TILE: usize = 1 << 14;

/// Named columns, copied out of Python.
#[pyclass(frozen, module = "plurifit._native")]
pub(super) struct Table(pub(super) Arc<data::Table>);

#[pymethods]
impl Table {
    /// Each block is a kind, the names of its columns and their values.
    #[new]
    fn new(blocks: Vec<(String, Vec<String>, Bound<'_, PyAny>)>) -> PyResult<Self> {
        let mut columns = Vec::new();
        for (kind, names, values) in blocks {
            let cells: Vec<Column> = match kind.as_str() {
                "labels" | "text" => {
                    let (levels, codes): (_, PyReadonlyArray1<u32>) = values.extract()?;
                    let text = Categories { levels, codes: codes.as_array().to_vec() };
                    vec![(kind == "text").then(|| times(&text)).flatten().unwrap_or(Column::Text(text))]
                }
                "times" => numbers(&values)?.into_iter().map(Column::Times).collect(),
                _ => numbers(&values)?.into_iter().map(Column::Numbers).collect(),
            };
            columns.extend(names.into_iter().zip(cells));
        }
        Ok(Self(Arc::new(data::Table::new(columns)?)))
    }

    /// Fails at the first cell of these columns that is missing or infinite.
    fn check_complete(&self, names: Vec<String>) -> PyResult<()> {
        for name in names {
            let flaw = match self.0.column(&name)? {
                Column::Text(text) => text
                    .codes
                    .iter()
                    .position(|&code| code == Categories::MISSING)
                    .map(|row| (row, "missing")),
                // A fold vectorises, and a search does not.
                Column::Numbers(values) | Column::Times(values) => {
                    let is_finite = values.iter().fold(true, |all, value| all & value.is_finite());
                    let row = if is_finite { None } else { values.iter().position(|v| !v.is_finite()) };
                    row.map(|row| (row, if values[row].is_nan() { "NaN" } else { "infinite" }))
                }
            };
            if let Some((row, flaw)) = flaw {
                return Err(Error::Data(format!("{} is {flaw} at index {row}", quoted(&name))).into());
            }
        }
        Ok(())
    }

    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<(&'static str, Bound<'py, PyAny>)> {
        cells(py, self.0.column(name)?.clone())
    }
}

/// Text that is ISO dates throughout, as pandas leaves them, is times as it would be in a file.
fn times(text: &Categories) -> Option<Column> {
    let day = |level: &String| parse_time(level).filter(|_| level.get(4..5) == Some("-"));
    let days: Vec<f64> = text.levels.iter().map(day).collect::<Option<_>>()?;
    let cell = |&code: &u32| days.get(code as usize).copied().unwrap_or(f64::NAN);
    (!days.is_empty()).then(|| Column::Times(text.codes.iter().map(cell).collect()))
}

fn numbers(array: &Bound<'_, PyAny>) -> PyResult<Vec<Vec<f64>>> {
    Ok(if let Ok(array) = array.cast::<PyArray2<f32>>() {
        split(array.try_readonly()?.as_array(), f64::from)
    } else if let Ok(array) = array.cast::<PyArray2<i64>>() {
        split(array.try_readonly()?.as_array(), |whole| whole as f64)
    } else {
        split(array.extract::<PyReadonlyArray2<f64>>()?.as_array(), |value| value)
    })
}

/// The columns of an array with any strides.
fn split<T: Copy>(array: ArrayView2<T>, widen: impl Fn(T) -> f64) -> Vec<Vec<f64>> {
    let mut columns: Vec<Vec<f64>> = (0..array.ncols()).map(|_| Vec::with_capacity(array.nrows())).collect();
    for tile in array.axis_chunks_iter(Axis(0), (TILE / array.ncols().max(1)).max(64)) {
        for (column, values) in columns.iter_mut().zip(tile.columns()) {
            match values.as_slice() {
                Some(values) => column.extend(values.iter().map(|&value| widen(value))),
                None => column.extend((0..values.len()).map(|row| widen(values[row]))),
            }
        }
    }
    columns
}

/// A column's kind, and its values as a block has them.
fn cells(py: Python<'_>, column: Column) -> PyResult<(&'static str, Bound<'_, PyAny>)> {
    Ok(match column {
        Column::Numbers(values) => ("numbers", values.into_pyarray(py).into_any()),
        Column::Times(values) => ("times", values.into_pyarray(py).into_any()),
        Column::Text(text) => ("labels", (text.levels, text.codes.into_pyarray(py)).into_bound_py_any(py)?),
    })
}

/// The columns that a command would add to its rows, by name.
pub(super) fn named(py: Python<'_>, names: Vec<String>, columns: Vec<Column>) -> PyResult<Bound<'_, PyDict>> {
    let all = PyDict::new(py);
    for (name, column) in names.into_iter().zip(columns) {
        all.set_item(name, cells(py, column)?)?;
    }
    Ok(all)
}
