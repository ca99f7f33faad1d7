//! Normal equations.

use nalgebra::{DMatrix, DVector};

/// The pull towards the previous solution, as a share of the mean diagonal. It decides only the
/// directions that the rows leave open, such as a category that a model never meets.
const PULL: f64 = 1e-12;

/// The system `A b = r` in a Gram matrix of `unknowns` terms followed by their response, with the
/// pull towards `previous` added.
pub fn normal_equations(
    gram: &[f64],
    unknowns: usize,
    previous: Option<&[f64]>,
) -> (DMatrix<f64>, DVector<f64>) {
    let width = unknowns + 1;
    let pull = PULL * (0..unknowns).map(|j| gram[j * width + j]).sum::<f64>() / unknowns as f64;
    let matrix =
        DMatrix::from_fn(unknowns, unknowns, |j, k| gram[j * width + k] + if j == k { pull } else { 0.0 });
    let right =
        DVector::from_fn(unknowns, |j, _| gram[j * width + unknowns] + pull * previous.map_or(0.0, |b| b[j]));
    (matrix, right)
}

/// The least-squares coefficients from a Gram matrix of `unknowns` terms followed by their response.
pub fn solve(gram: &[f64], unknowns: usize, previous: Option<&[f64]>) -> Option<Vec<f64>> {
    let (matrix, mut right) = normal_equations(gram, unknowns, previous);
    matrix.cholesky()?.solve_mut(&mut right);
    right.iter().all(|value| value.is_finite()).then(|| right.data.into())
}
