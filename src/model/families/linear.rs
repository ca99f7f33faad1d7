//! A response that is a linear combination of terms.

use std::ops::Range;

use crate::model::Family;
use crate::numeric::{kernels, least_squares};

/// `y = sum of b_j * column_j`, with the last column as y. An intercept is a column of ones.
#[derive(Clone, Debug)]
pub struct Linear {
    /// The columns that hold the terms.
    pub terms: Range<usize>,
}

impl Family for Linear {
    fn freedom(&self) -> usize {
        self.terms.len()
    }

    fn minimal_rows(&self) -> usize {
        self.terms.len()
    }

    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        out.copy_from_slice(&columns[columns.len() - 1]);
        kernels::add_columns(out, &columns[self.terms.clone()], parameters.iter().map(|b| -b));
    }

    fn fitted(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        out.fill(0.0);
        kernels::add_columns(out, &columns[self.terms.clone()], parameters.iter().copied());
    }

    fn moments(&self, _: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        let used = columns[self.terms.clone()].iter().chain(columns.last());
        kernels::gram(&used.map(Vec::as_slice).collect::<Vec<_>>(), weights)
    }

    fn solve(&self, previous: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        least_squares::solve(moments, self.terms.len(), previous)
    }
}
