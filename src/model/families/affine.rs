//! The paper's motion (2a)-(2b).

use nalgebra::Matrix2;

use super::planar::{AffineForm, FLAT, Spread};
use crate::model::Covariance;

/// A map that shrinks one direction this many times more than the other is no motion, but many
/// points matched to one edge.
const MOST_SQUASH: f64 = 20.0;

/// `x2 = x1 + W x1 + W0`.
#[derive(Clone, Copy, Debug)]
pub struct Affine;

impl AffineForm for Affine {
    const FREEDOM: usize = 6;
    // On a solid object the errors are parallax, which runs along one direction.
    const COVARIANCE: Covariance = Covariance::Full;

    fn linear_part(spread: &Spread) -> Option<Matrix2<f64>> {
        let is_spread = spread.within.determinant() > FLAT * spread.within.trace().powi(2);
        let linear = spread.between * spread.within.try_inverse()?;
        (is_spread && MOST_SQUASH * linear.determinant().abs() > linear.norm_squared()).then_some(linear)
    }
}
