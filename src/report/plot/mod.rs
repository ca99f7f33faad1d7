//! Pictures of results, as SVG or PNG.
//!
//! ```
//! use plurifit::data::{Column, Table};
//! use plurifit::{Runtime, regression, report};
//!
//! let x: Vec<f64> = (0..60).map(f64::from).collect();
//! let y = x.iter().map(|&x| if x % 2.0 == 0.0 { x } else { 80.0 - x }).collect();
//! let table = Table::new(vec![("x".into(), Column::Numbers(x)), ("y".into(), Column::Numbers(y))])?;
//!
//! let runtime = Runtime::default();
//! let fit = regression::fit(&table, &[], &regression::Settings::default(), &runtime)?;
//! let picture = report::plot::regression(&fit.model, &table, &runtime)?;
//! assert!(picture.svg().contains("y = 80 − 1 x"));
//! # Ok::<(), plurifit::Error>(())
//! ```

mod assigned;
mod classifier;
mod draw;
mod layers;
mod matches;
pub(super) mod mixture;
mod outlines;
mod palette;
mod picture;
mod regression;
mod risk;

pub(super) use assigned::Assigned;
pub(super) use classifier::Classified;
pub use classifier::classifier;
pub(super) use draw::escape;
pub(super) use layers::Layered;
pub use layers::layers;
pub(super) use matches::Matched;
pub use matches::matches;
pub use palette::Colour;
pub use picture::{Format, Picture};
pub(super) use regression::Scene;
pub use regression::regression;
pub use risk::risk;
