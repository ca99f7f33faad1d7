//! A rotation and a shift.

use nalgebra::Matrix2;

use super::planar::{AffineForm, Spread};

/// Distances are kept.
#[derive(Clone, Copy, Debug)]
pub struct Rigid;

impl AffineForm for Rigid {
    const FREEDOM: usize = 3;

    fn linear_part(spread: &Spread) -> Option<Matrix2<f64>> {
        spread.turn().map(|[cos, sin]| Matrix2::new(cos, -sin, sin, cos) / cos.hypot(sin))
    }
}
