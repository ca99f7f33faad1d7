//! What a user may fix about a search.

use std::ops::RangeInclusive;

use crate::{Error, Result};

/// The most models in one mixture.
pub const MOST_MODELS: usize = 64;

/// The shape of the noise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum NoiseChoice {
    /// Whichever the data favour
    #[default]
    Auto,
    /// Normal
    Gaussian,
    /// Student's t, with its degrees of freedom from the data
    StudentT,
    /// Double exponential
    Laplace,
}

/// The choices that every kind of fit shares. The defaults leave them all to the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The counts of models to consider.
    pub models: RangeInclusive<usize>,
    /// The least share of the rows that a model may hold.
    pub min_share: f64,
    /// The shape of the noise.
    pub noise: NoiseChoice,
    /// Whether all models have one scale.
    pub shared_noise: bool,
    /// Whether rows may follow no model.
    pub outliers: bool,
    /// Seeds the search.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            models: 0..=24,
            min_share: 0.0,
            noise: NoiseChoice::Auto,
            shared_noise: false,
            outliers: true,
            seed: 0,
        }
    }
}

impl Settings {
    /// Fails if a setting is out of range.
    pub fn check(&self) -> Result<()> {
        let (fewest, most) = (*self.models.start(), *self.models.end());
        if most > MOST_MODELS {
            return Err(Error::Limit(format!("{most} models is past the limit of {MOST_MODELS}")));
        }
        if most < fewest.max(1) {
            return Err(Error::Settings(format!(
                "the range of models {fewest}..{most} must rise, to 1 or more"
            )));
        }
        if !(0.0..=1.0).contains(&self.min_share) {
            return Err(Error::Settings(format!(
                "the least share must be from 0 to 1, not {}",
                self.min_share
            )));
        }
        if self.min_share * fewest as f64 > 1.0 {
            return Err(Error::Settings(format!(
                "{fewest} models cannot each hold a share of {}",
                self.min_share
            )));
        }
        Ok(())
    }
}
