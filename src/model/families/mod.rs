//! The parametric forms, one to a file.

mod linear;

pub use linear::Linear;
