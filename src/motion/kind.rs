//! The kinds of motion, and how each changes with the units.

use std::sync::Arc;

use nalgebra::{Matrix2, Matrix3, Vector2};
use serde::{Deserialize, Serialize};

use crate::model::Family;
use crate::model::families::{Affine, Fundamental, Homography, Quadratic, Rigid, Similarity, Translation};
use crate::numeric::robust::Scaling;
use crate::search::Charges;

/// A parametric form of motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MotionKind {
    /// A shift.
    Translation,
    /// A rotation and a shift.
    Rigid,
    /// A rotation, a change of scale and a shift.
    Similarity,
    /// Any linear map and a shift.
    Affine,
    /// The eight-parameter flow of a plane.
    Quadratic,
    /// A plane in perspective.
    Homography,
    /// A solid object in perspective. It puts a point on a line, and not at one place.
    Fundamental,
}

impl MotionKind {
    /// All kinds, simplest first.
    pub const ALL: [Self; 7] = [
        Self::Translation,
        Self::Rigid,
        Self::Similarity,
        Self::Affine,
        Self::Quadratic,
        Self::Homography,
        Self::Fundamental,
    ];

    /// The name that options and files use.
    pub fn name(self) -> &'static str {
        ["translation", "rigid", "similarity", "affine", "quadratic", "homography", "fundamental"]
            [self as usize]
    }

    /// The family that fits it.
    pub fn family(self) -> Arc<dyn Family> {
        match self {
            Self::Translation => Arc::new(Translation),
            Self::Rigid => Arc::new(Rigid),
            Self::Similarity => Arc::new(Similarity),
            Self::Affine => Arc::new(Affine),
            Self::Quadratic => Arc::new(Quadratic),
            Self::Homography => Arc::new(Homography),
            Self::Fundamental => Arc::new(Fundamental),
        }
    }

    /// How much a split must bring. Planes meet at creases, and are worth telling apart. A solid object
    /// has creases too, which an affine map cannot follow and a fundamental matrix almost can.
    pub(super) fn charges(self) -> Charges {
        match self {
            // The planes of a scene share the camera's motion, which is five of eight parameters, and differ little in the rest.
            Self::Homography | Self::Quadratic => Charges { naming: 1.1, crease: 0.0, common: 0.75 },
            Self::Fundamental => Charges { naming: 0.7, crease: 0.7, common: 0.0 },
            _ => Charges { naming: 0.7, crease: 2.4, common: 0.0 },
        }
    }

    /// How many numbers its family stores.
    pub fn stored_numbers(self) -> usize {
        match self {
            Self::Quadratic => 8,
            Self::Fundamental => 15,
            _ => 9,
        }
    }

    /// Parameters for the user's coordinates, from those for standard ones. The scalings are of x1, y1,
    /// x2 and y2, and share one unit.
    pub(super) fn in_user_units(self, standard: &[f64], scalings: &[Scaling; 4]) -> Vec<f64> {
        let unit = scalings[0].unit;
        let (from, to) = (
            Vector2::new(scalings[0].centre, scalings[1].centre),
            Vector2::new(scalings[2].centre, scalings[3].centre),
        );
        // In homogeneous coordinates, these keep a linear part of exactly 1 and 0 as it is.
        let inward =
            |centre: Vector2<f64>| Matrix3::new(1.0, 0.0, -centre.x, 0.0, 1.0, -centre.y, 0.0, 0.0, unit);
        let by_rows = |matrix: Matrix3<f64>| matrix.transpose().as_slice().to_vec();
        let affine = |m: &[f64], bend: Vector2<f64>| {
            let linear = Matrix2::new(m[0], m[1], m[3], m[4]);
            let shift = to + unit * Vector2::new(m[2], m[5]) - linear * from + bend.dot(&from) * from;
            let linear = linear - Matrix2::identity() * bend.dot(&from) - from * bend.transpose();
            vec![linear.m11, linear.m12, shift.x, linear.m21, linear.m22, shift.y]
        };
        match self {
            Self::Quadratic => {
                let bend = Vector2::new(standard[6], standard[7]) / unit;
                [affine(standard, bend), vec![bend.x, bend.y]].concat()
            }
            Self::Homography => {
                let outward = Matrix3::new(unit, 0.0, to.x, 0.0, unit, to.y, 0.0, 0.0, 1.0);
                let matrix = outward * Matrix3::from_row_slice(standard) * inward(from);
                by_rows(matrix / if matrix.m33.abs() > 1e-9 * unit { matrix.m33 } else { unit })
            }
            Self::Fundamental => {
                let matrix = inward(to).transpose() * Matrix3::from_row_slice(&standard[..9]) * inward(from);
                [by_rows(matrix.normalize()), affine(&standard[9..], Vector2::zeros())].concat()
            }
            _ => [affine(standard, Vector2::zeros()), vec![0.0, 0.0, 1.0]].concat(),
        }
    }
}
