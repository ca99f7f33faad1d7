//! The parametric forms, one to a file.
//!
//! The motions read the columns 1, x1, y1, x2, y2, and map (x1, y1) to (x2, y2). Unless a family says
//! otherwise, its parameters are a 3x3 matrix by rows.

mod affine;
mod fundamental;
mod homography;
mod linear;
mod planar;
mod quadratic;
mod rigid;
mod similarity;
mod translation;

pub use affine::Affine;
pub use fundamental::Fundamental;
pub use homography::Homography;
pub use linear::Linear;
pub use quadratic::Quadratic;
pub use rigid::Rigid;
pub use similarity::Similarity;
pub use translation::Translation;
