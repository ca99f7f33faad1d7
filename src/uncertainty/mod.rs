//! How far a fit can be trusted.

mod bootstrap;
mod sample;

pub(crate) use bootstrap::{Bootstrap, mean_and_deviation};
pub(crate) use sample::enough_rows;
