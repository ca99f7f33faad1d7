//! Vector kernels, least squares, neighbours and pairing.

pub(crate) mod dots;
pub mod simd;
pub mod softmax;
