//! Vector kernels, least squares, neighbours and pairing.

pub(crate) mod dots;
mod gram;
pub mod kernels;
pub mod least_squares;
pub mod neighbours;
pub mod pairing;
pub mod robust;
pub mod simd;
pub mod softmax;
