//! Vector kernels, least squares, neighbours and pairing.

pub mod simd;
pub mod softmax;
