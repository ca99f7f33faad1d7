//! Multiple-model estimation: how many models the data hold, each one's fit, and which sample belongs to which.
//!
//! ```
//! use plurifit::assign::{Rule, assign};
//! use plurifit::data::Table;
//! use plurifit::{Runtime, regression};
//!
//! let x: Vec<f64> = (0..100).map(f64::from).collect();
//! let y: Vec<f64> = x.iter().map(|x| if x % 3.0 == 0.0 { 80.0 - x } else { 2.0 * x }).collect();
//! let table = Table::from_numbers([("x", &x), ("y", &y)])?;
//! let fit = regression::fit(&table, &["y ~ x".parse()?], &Default::default(), &Runtime::default())?;
//! let rows = assign(&fit.model, &table, &Rule::default())?;
//! assert_eq!(rows.class[..4], [Some(2), Some(1), Some(1), Some(2)]);
//! # Ok::<(), plurifit::Error>(())
//! ```
//!
//! | To | Start from |
//! |---|---|
//! | Fit regressions, overlapping or in pieces | [`regression::fit`] |
//! | Segment point matches or two frames | [`motion::segment_matches`], [`motion::images`] |
//! | Assign new samples, predict, or measure risk | [`assign`], [`risk`] |
//! | Mix classifiers | [`classify`], [`mixing`] |
//! | Fit a family of your own | [`model::Family`], [`search::find_models`] |
//! | Choose threads, follow progress or cancel | [`Runtime`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `files` | The modules `io` and `report`: table, image and model files, summaries and pictures |
//! | `parquet` (default) | Parquet tables |
//! | `cli` (default) | The `plurifit` command |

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
// Public only for the benchmarks.
#[doc(hidden)]
pub mod numeric;
#[cfg(feature = "python")]
mod python;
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

#[cfg(doctest)]
#[doc = include_str!("../docs/regression.md")]
struct RegressionPage;
