//! What the motion families share.

use nalgebra::{Matrix2, SMatrix, SVector, Vector2};

use crate::model::{Covariance, Family};
use crate::numeric::kernels;
use crate::numeric::simd::vectorized;

/// Points are on a line if their spread across it is below about this share of that along it, squared.
pub(super) const FLAT: f64 = 1e-8;

/// The columns x1, y1, x2 and y2, cut to one length so that loops over them need no checks.
#[inline(always)]
pub(super) fn coordinates(columns: &[Vec<f64>]) -> [&[f64]; 4] {
    let rows = columns[0].len();
    [&columns[1][..rows], &columns[2][..rows], &columns[3][..rows], &columns[4][..rows]]
}

/// Writes `error(x1, y1, x2, y2)` for each row: all the first numbers, and then all the second.
#[inline(always)]
pub(super) fn for_each_match(
    columns: &[Vec<f64>],
    out: &mut [f64],
    error: impl Fn([f64; 4]) -> [f64; 2] + Copy,
) {
    vectorized!({
        let [x1, y1, x2, y2] = coordinates(columns);
        let (first, second) = out.split_at_mut(x1.len());
        let points = x1.iter().zip(y1).zip(x2.iter().zip(y2));
        for ((first, second), ((&x1, &y1), (&x2, &y2))) in first.iter_mut().zip(second).zip(points) {
            [*first, *second] = error([x1, y1, x2, y2]);
        }
    });
}

/// The weighted means and covariances of matches.
pub(super) struct Spread {
    pub from: Vector2<f64>,
    pub to: Vector2<f64>,
    /// Of the points in the first frame.
    pub within: Matrix2<f64>,
    /// Of the second frame's points with the first's.
    pub between: Matrix2<f64>,
}

impl Spread {
    pub const MOMENTS: usize = 25;

    pub fn moments(columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        kernels::gram(&columns[..5].iter().map(Vec::as_slice).collect::<Vec<_>>(), weights)
    }

    pub fn new(moments: &[f64]) -> Option<Self> {
        let mean = SMatrix::<f64, 5, 5>::from_row_slice(&moments[..Self::MOMENTS]) / moments[0];
        let (from, to): (Vector2<f64>, Vector2<f64>) =
            (mean.fixed_view::<2, 1>(1, 0).into(), mean.fixed_view::<2, 1>(3, 0).into());
        let within = mean.fixed_view::<2, 2>(1, 1) - from * from.transpose();
        let between = mean.fixed_view::<2, 2>(3, 1) - to * from.transpose();
        (moments[0] > 0.0).then_some(Self { from, to, within, between })
    }

    /// The least-squares rotation and scale as a complex number, times the first frame's variance.
    pub fn turn(&self) -> Option<[f64; 2]> {
        let turn = [self.between.trace(), self.between.m21 - self.between.m12];
        (self.within.trace() > FLAT * FLAT && turn[0].hypot(turn[1]) > FLAT * self.within.trace())
            .then_some(turn)
    }

    /// The map with this linear part that takes one mean to the other.
    pub fn matrix(&self, linear: Matrix2<f64>) -> Vec<f64> {
        let shift = self.to - linear * self.from;
        vec![linear.m11, linear.m12, shift.x, linear.m21, linear.m22, shift.y, 0.0, 0.0, 1.0]
    }
}

/// An affine map whose linear part is restricted, and follows from the matches' spread.
pub(super) trait AffineForm: std::fmt::Debug + Send + Sync {
    const FREEDOM: usize;
    const COVARIANCE: Covariance = Covariance::Round;

    fn linear_part(spread: &Spread) -> Option<Matrix2<f64>>;
}

impl<Form: AffineForm> Family for Form {
    fn freedom(&self) -> usize {
        Form::FREEDOM
    }

    fn minimal_rows(&self) -> usize {
        Form::FREEDOM.div_ceil(2)
    }

    fn residuals(&self, parameters: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        let m: [f64; 6] = std::array::from_fn(|j| parameters[j]);
        for_each_match(columns, out, move |[x, y, x2, y2]| {
            [x2 - (m[0] * x + m[1] * y + m[2]), y2 - (m[3] * x + m[4] * y + m[5])]
        });
    }

    fn moments(&self, _: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        Spread::moments(columns, weights)
    }

    fn solve(&self, _: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        let spread = Spread::new(moments)?;
        Some(spread.matrix(Form::linear_part(&spread)?))
    }

    fn covariance(&self) -> Covariance {
        Form::COVARIANCE
    }
}

/// The Gram matrices of two equations, each of three terms of its own, two that they share, and its response.
pub(super) fn paired_moments(own: [&[f64]; 3], rest: [[&[f64]; 3]; 2], weights: &[f32]) -> Vec<f64> {
    rest.iter().flat_map(|rest| kernels::gram(&[own, *rest].concat(), weights)).collect()
}

/// The first equation's three coefficients, the second's, and the shared two.
pub(super) fn solve_paired(moments: &[f64]) -> Option<Vec<f64>> {
    let (mut matrix, mut right) = (SMatrix::<f64, 8, 8>::zeros(), SVector::<f64, 8>::zeros());
    for (gram, places) in moments.chunks(36).zip([[0, 1, 2, 6, 7], [3, 4, 5, 6, 7]]) {
        for (j, &row) in places.iter().enumerate() {
            places.iter().enumerate().for_each(|(k, &column)| matrix[(row, column)] += gram[6 * j + k]);
            right[row] += gram[6 * j + 5];
        }
    }
    let factor = matrix.cholesky()?;
    let is_determined = |j: usize| factor.l_dirty()[(j, j)].powi(2) > 1e-4 * FLAT * matrix[(j, j)];
    (0..8).all(is_determined).then(|| factor.solve(&right).as_slice().to_vec())
}
