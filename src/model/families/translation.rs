//! A shift.

use nalgebra::Matrix2;

use super::planar::{AffineForm, Spread};

/// Every point moves by the same vector.
#[derive(Clone, Copy, Debug)]
pub struct Translation;

impl AffineForm for Translation {
    const FREEDOM: usize = 2;

    fn linear_part(_: &Spread) -> Option<Matrix2<f64>> {
        Some(Matrix2::identity())
    }
}
