//! What a mixture is made of, and what it says of each row.
//!
//! ```text
//! p(y | x) = e * background(y) + (1 - e) * sum over m of gate_m(x) * noise_m(y - f_m(x))
//! ```
//!
//! A [`Family`] gives `f_m`, a [`Noise`] its errors, and a [`Gate`] where each model applies.

mod background;
mod estimate;
pub mod families;
mod family;
mod gate;
mod mixture;
mod noise;
mod posterior;
mod precision;
mod regions;
mod samples;

pub use background::{Background, Keypoints, Plateau};
pub(crate) use estimate::encode;
pub use estimate::{DomainColumn, Estimate, Layout, Member, TableModel};
pub use family::{Covariance, Family};
pub(crate) use gate::Lesson;
pub use gate::{Boxes, Gate, GateKind, Intervals, Neighbours, Region, Sharing, Smooth};
pub use mixture::{Mixture, Model};
pub(crate) use noise::Errors;
pub use noise::{Noise, Shape};
pub(crate) use posterior::Posterior;
pub use precision::Precision;
pub(crate) use regions::regions;
pub use samples::{Rows, Samples, Source};
