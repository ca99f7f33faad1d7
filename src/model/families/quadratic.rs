//! The flow of a plane under a small motion of the camera.

use super::planar::{coordinates, for_each_match, paired_moments, solve_paired};
use crate::model::Family;

/// An affine map plus `(p x + q y) (x, y)`. The parameters are the affine map's six by rows, then p and q.
#[derive(Clone, Copy, Debug)]
pub struct Quadratic;

impl Family for Quadratic {
    fn freedom(&self) -> usize {
        8
    }

    fn minimal_rows(&self) -> usize {
        4
    }

    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        let m: [f64; 8] = std::array::from_fn(|j| parameters[j]);
        for_each_match(columns, out, move |[x, y, x2, y2]| {
            let bend = m[6] * x + m[7] * y;
            [x2 - (m[0] * x + m[1] * y + m[2] + bend * x), y2 - (m[3] * x + m[4] * y + m[5] + bend * y)]
        });
    }

    fn moments(&self, _: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        let [x, y, x2, y2] = coordinates(columns);
        let [xx, xy, yy] =
            [(x, x), (x, y), (y, y)].map(|(a, b)| a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>());
        paired_moments([x, y, &columns[0]], [[&xx, &xy, x2], [&xy, &yy, y2]], weights)
    }

    fn solve(&self, _: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        solve_paired(moments)
    }
}
