//! Vector kernels, least squares, neighbours and pairing.

pub mod simd;
