//! Multiple-model estimation: how many models, which, and whose samples.

pub mod assign;
pub mod classify;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod data;
mod error;
#[cfg(feature = "files")]
pub mod io;
pub mod mixing;
pub mod model;
pub mod motion;
pub mod numeric;
pub mod regression;
#[cfg(feature = "files")]
pub mod report;
pub mod risk;
mod runtime;
pub mod search;
pub mod simulate;
pub mod uncertainty;

pub use error::{Error, Result};
pub use runtime::{Progress, Runtime};
