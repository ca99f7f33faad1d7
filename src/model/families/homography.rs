//! The motion of a plane in perspective.

use super::planar::{coordinates, for_each_match, paired_moments, solve_paired};
use crate::model::Family;
use crate::numeric::simd::vectorized;

/// A projective map. Errors are measured in the second frame.
#[derive(Clone, Copy, Debug)]
pub struct Homography;

/// Where a point goes, and one over its projective depth. A point on the horizon goes very far.
#[inline(always)]
fn project(h: [f64; 9], x: f64, y: f64) -> [f64; 3] {
    let depth = h[6] * x + h[7] * y + h[8];
    let inverse = 1.0 / if depth.abs() > 1e-12 { depth } else { 1e-12 };
    [(h[0] * x + h[1] * y + h[2]) * inverse, (h[3] * x + h[4] * y + h[5]) * inverse, inverse]
}

impl Family for Homography {
    fn freedom(&self) -> usize {
        8
    }

    fn minimal_rows(&self) -> usize {
        4
    }

    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        let h = std::array::from_fn(|j| parameters[j]);
        for_each_match(columns, out, move |[x, y, x2, y2]| {
            let [u, v, _] = project(h, x, y);
            [x2 - u, y2 - v]
        });
    }

    /// A Gauss-Newton step with the last entry held at 1. From no previous map, the matches stand
    /// for their own projections, which gives the direct linear transform.
    fn moments(&self, previous: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        let [x, y, x2, y2] = coordinates(columns);
        let rows = x.len();
        let (mut u, mut v, mut inverse) = (x2.to_vec(), y2.to_vec(), vec![1.0; rows]);
        if let Some(previous) = previous {
            let h = std::array::from_fn(|j| previous[j]);
            vectorized!(for (((u, v), inverse), (&x, &y)) in
                u.iter_mut().zip(&mut v).zip(&mut inverse).zip(x.iter().zip(y))
            {
                [*u, *v, *inverse] = project(h, x, y);
            });
        }
        let times =
            |a: &[f64], b: &[f64], sign: f64| a.iter().zip(b).map(|(a, b)| sign * a * b).collect::<Vec<_>>();
        let (x, y) = (times(x, &inverse, 1.0), times(y, &inverse, 1.0));
        let equation = |seen: &[f64], projected: &[f64]| {
            let response =
                seen.iter().zip(projected).zip(&inverse).map(|((seen, p), inverse)| seen - p + p * inverse);
            [times(&x, projected, -1.0), times(&y, projected, -1.0), response.collect()]
        };
        let equations = [equation(x2, &u), equation(y2, &v)];
        paired_moments(
            [&x, &y, &inverse],
            equations.each_ref().map(|e| e.each_ref().map(Vec::as_slice)),
            weights,
        )
    }

    fn solve(&self, _: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        let mut matrix = solve_paired(moments)?;
        matrix.push(1.0);
        Some(matrix)
    }
}
