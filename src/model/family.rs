//! The contract for a parametric form: the paper's (4).

use std::fmt::Debug;

/// The form that the noise of a two-dimensional response takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covariance {
    /// One scale for both directions.
    Round,
    /// Any ellipse.
    Full,
    /// A scale of its own for the first direction. The second is only roughly predicted, and has a
    /// scale of at least this much.
    Across(f64),
}

/// A set of admissible models. Columns are those of [`Samples`](super::Samples).
///
/// Fitting goes through sums over rows, so that one implementation serves a minimal sample, a
/// weighted refit and a table that comes in parts.
pub trait Family: Debug + Send + Sync {
    /// How many free parameters a model has.
    fn freedom(&self) -> usize;

    /// The fewest rows that determine a model.
    fn minimal_rows(&self) -> usize;

    /// Writes each row's error `y - f(x)`; with two responses, all the first errors and then all the second.
    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]);

    /// Each row's improved response `f(x)`, laid out like the residuals.
    fn fitted(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        self.residuals(parameters, columns, out);
        let responses = columns.len() - out.len() / columns[0].len().max(1);
        out.iter_mut().zip(columns[responses..].iter().flatten()).for_each(|(error, y)| *error = y - *error);
    }

    /// The weighted sums that [`solve`](Self::solve) needs. Those of separate rows must add up.
    /// A family that is not linear may linearise about `previous`.
    fn moments(&self, previous: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64>;

    /// The parameters with the least weighted squared error, or `None` if the rows are degenerate.
    fn solve(&self, previous: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>>;

    /// The form of the noise, if there are two responses.
    fn covariance(&self) -> Covariance {
        Covariance::Round
    }
}
