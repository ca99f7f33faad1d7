//! What a saved model remembers of its own errors.

use serde::{Deserialize, Serialize};

/// How well the training rows determined one model whose response is linear in its coefficients.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Precision {
    /// Independent errors of the coefficients, one standard deviation each: their covariance is the sum
    /// of `d d'`. The covariance itself would lose its digits where terms nearly cancel, as powers of a date do.
    pub deviations: Vec<Vec<f64>>,
    /// The noise's scale, with the bias of maximum likelihood taken out.
    pub sigma: f64,
    /// The degrees of freedom of both.
    pub df: f64,
}

impl Precision {
    /// Whether one from a file suits a model with this many coefficients.
    pub fn is_consistent(&self, coefficients: usize) -> bool {
        self.sigma > 0.0
            && self.df >= 1.0
            && self.deviations.len() <= 2 * coefficients
            && self.deviations.iter().all(|deviation| deviation.len() == coefficients)
    }
}
