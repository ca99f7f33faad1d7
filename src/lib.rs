//! Multiple-model estimation: how many models, which, and whose samples.

pub mod classify;
pub mod data;
mod error;
#[cfg(feature = "files")]
pub mod io;
pub mod mixing;
pub mod numeric;
mod runtime;

pub use error::{Error, Result};
pub use runtime::{Progress, Runtime};
