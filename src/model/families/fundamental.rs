//! The motion of a solid object in perspective.

use nalgebra::{Matrix3, SMatrix, SVector, Vector3};

use super::Affine;
use super::planar::{AffineForm, Spread, coordinates, for_each_match};
use crate::model::{Covariance, Family};
use crate::numeric::kernels;
use crate::numeric::simd::vectorized;

/// The least scale of errors along an epipolar line, in standard units. Depth moves points freely
/// there, so a better prediction of it must not be a reason to cut an object in two.
const LEAST_ALONG: f64 = 0.05;
/// A step is held back by this share of the mean curvature, since a flat object leaves F open.
const DAMPING: f64 = 1e-9;

type Entries = SVector<f64, 9>;

/// A fundamental matrix F with `(x2, y2, 1) F (x1, y1, 1)' = 0`. The first error is the distance from
/// the epipolar line. So that the noise is a density in the plane, the second is the distance along
/// the line from an affine map's prediction. The parameters are F's nine and that map's six, by rows.
#[derive(Clone, Copy, Debug)]
pub struct Fundamental;

/// The epipolar line's unit normal, a match's distance from it, and one over the normal's first length.
#[inline(always)]
fn across(f: [f64; 9], [x, y, x2, y2]: [f64; 4]) -> ([f64; 2], f64, f64) {
    let line = [f[0] * x + f[1] * y + f[2], f[3] * x + f[4] * y + f[5], f[6] * x + f[7] * y + f[8]];
    let inverse = 1.0 / (line[0] * line[0] + line[1] * line[1] + 1e-200).sqrt();
    ([line[0] * inverse, line[1] * inverse], (line[0] * x2 + line[1] * y2 + line[2]) * inverse, inverse)
}

impl Family for Fundamental {
    fn freedom(&self) -> usize {
        7
    }

    fn minimal_rows(&self) -> usize {
        8
    }

    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        let f = std::array::from_fn(|j| parameters[j]);
        let m: [f64; 6] = std::array::from_fn(|j| parameters[9 + j]);
        for_each_match(columns, out, move |row @ [x, y, x2, y2]| {
            let (normal, distance, _) = across(f, row);
            [
                distance,
                normal[0] * (y2 - (m[3] * x + m[4] * y + m[5]))
                    - normal[1] * (x2 - (m[0] * x + m[1] * y + m[2])),
            ]
        });
    }

    /// The nearest point on the epipolar line.
    fn fitted(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        let f = std::array::from_fn(|j| parameters[j]);
        for_each_match(columns, out, move |row| {
            let (normal, distance, _) = across(f, row);
            [row[2] - distance * normal[0], row[3] - distance * normal[1]]
        });
    }

    /// The distance's gradient in F is the first point times the second's foot on the line, over the
    /// normal's length. From no previous matrix these are the terms of the eight-point algorithm.
    fn moments(&self, previous: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        let [x, y, x2, y2] = coordinates(columns);
        let (mut u, mut v, mut w, mut distances) =
            (x2.to_vec(), y2.to_vec(), columns[0].clone(), vec![0.0; x.len()]);
        if let Some(previous) = previous {
            let f = std::array::from_fn(|j| previous[j]);
            let outputs = u.iter_mut().zip(&mut v).zip(w.iter_mut().zip(&mut distances));
            vectorized!(for (((u, v), (w, distance)), (&x, &y)) in outputs.zip(x.iter().zip(y)) {
                let normal;
                (normal, *distance, *w) = across(f, [x, y, *u, *v]);
                (*u, *v) = ((*u - *distance * normal[0]) * *w, (*v - *distance * normal[1]) * *w);
            });
        }
        let times = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>();
        let [ux, uy, vx, vy, wx, wy] =
            [times(&u, x), times(&u, y), times(&v, x), times(&v, y), times(&w, x), times(&w, y)];
        let gradient = kernels::gram(&[&ux, &uy, &u, &vx, &vy, &v, &wx, &wy, &w, &distances], weights);
        [Spread::moments(columns, weights), gradient].concat()
    }

    fn solve(&self, previous: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        let spread = Spread::new(moments)?;
        let rough = spread.matrix(Affine::linear_part(&spread)?);
        let gram = SMatrix::<f64, 10, 10>::from_row_slice(&moments[Spread::MOMENTS..]);
        let curvature = gram.fixed_view::<9, 9>(0, 0);
        let damping = DAMPING * curvature.trace() / 9.0;
        let factor = (curvature + SMatrix::<f64, 9, 9>::identity() * damping).cholesky()?;
        // The least of f' C f + 2 slope' f, with f' last = 1 for the scale and det f = 0 to first order.
        let step = |last: Entries, slope: Entries| {
            let normals = SMatrix::<f64, 9, 2>::from_columns(&[last, cofactors(&last)]);
            let (free, pulls) = (factor.solve(&(last * damping - slope)), factor.solve(&normals));
            let wanted = nalgebra::Vector2::new(1.0, 2.0 / 3.0 * normals.column(1).dot(&last));
            let forces = (normals.transpose() * pulls).try_inverse()? * (wanted - normals.transpose() * free);
            Some((free + pulls * forces).normalize())
        };
        let f = match previous {
            Some(previous) => {
                step(Entries::from_row_slice(&previous[..9]), gram.fixed_view::<9, 1>(0, 9).into())?
            }
            None => {
                // Inverse iteration finds the least eigenvector; any start that is not orthogonal to it serves.
                let start = Entries::from_fn(|j, _| (j as f64 + 1.0).sqrt().fract() - 0.5);
                let free = (0..3).fold(start, |f, _| factor.solve(&f).normalize());
                (0..2).try_fold(free, |f, _| step(f, Entries::zeros()))?
            }
        };
        let f = singular(f);
        f.iter().all(|entry| entry.is_finite()).then(|| [f.as_slice(), &rough[..6]].concat())
    }

    fn covariance(&self) -> Covariance {
        Covariance::Across(LEAST_ALONG)
    }
}

/// The gradient of the determinant.
fn cofactors(f: &Entries) -> Entries {
    let row = |at: usize| Vector3::from_row_slice(&f.as_slice()[3 * (at % 3)..][..3]);
    Entries::from_row_slice(
        Matrix3::from_columns(&[0, 1, 2].map(|at| row(at + 1).cross(&row(at + 2)))).as_slice(),
    )
}

/// The nearby matrix of rank 2 and unit size, by Newton's method on the determinant.
fn singular(f: Entries) -> Entries {
    let closer = |f: Entries, _| {
        let gradient = cofactors(&f);
        f - gradient * (gradient.dot(&f) / 3.0 / gradient.norm_squared())
    };
    (0..4).fold(f, closer).normalize()
}
