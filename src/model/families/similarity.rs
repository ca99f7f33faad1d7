//! A rotation, a change of scale and a shift.

use nalgebra::Matrix2;

use super::planar::{AffineForm, Spread};

/// Angles are kept.
#[derive(Clone, Copy, Debug)]
pub struct Similarity;

impl AffineForm for Similarity {
    const FREEDOM: usize = 4;

    fn linear_part(spread: &Spread) -> Option<Matrix2<f64>> {
        spread.turn().map(|[cos, sin]| Matrix2::new(cos, -sin, sin, cos) / spread.within.trace())
    }
}
