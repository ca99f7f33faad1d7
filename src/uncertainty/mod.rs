//! How far a fit can be trusted. `docs/uncertainty.md` gives the method and its coverage.
//!
//! 1. `scores` sums the information in some of the rows, allowing for their uncertain models.
//! 2. `spread` inverts it.
//! 3. `breaks` walks each jump past the rows around it, which no derivative can describe.
//! 4. `bootstrap` refits to resampled rows instead, on request.

mod bootstrap;
mod breaks;
mod gate;
mod groups;
mod interval;
mod piece;
mod sample;
mod scores;
mod spread;

use std::ops::Range;

pub use bootstrap::RESAMPLES;
pub(crate) use bootstrap::{Bootstrap, check_resamples, mean_and_deviation};
pub use interval::{Interval, LEVEL};
pub(crate) use interval::{NORMAL_QUANTILE, t_quantile};
pub(crate) use sample::enough_rows;
pub(crate) use spread::Spread;

use crate::search::{Found, Problem, Settings};

/// The errors of a fit, given its count of models, its layout and the shape of its noise.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Uncertainty {
    /// For each model, those of its coefficients, in the order of its design's terms.
    pub coefficients: Vec<Vec<Interval>>,
    /// For each model, its share of all rows, outliers included.
    pub shares: Vec<Interval>,
    /// The share of outliers, if the fit found any.
    pub outliers: Option<Interval>,
    /// The breaks along one column, in rising order.
    pub breaks: Vec<Interval>,
    /// The refits behind the errors; 0 if they come from the likelihood.
    pub resamples: usize,
}

/// A finished search whose models are linear in their parameters.
pub(crate) struct Fitted<'a> {
    pub problem: &'a Problem<'a>,
    pub settings: &'a Settings,
    pub found: &'a Found,
    /// For each model, the columns that its parameters multiply. They are white over all rows.
    pub terms: Vec<Range<usize>>,
}
