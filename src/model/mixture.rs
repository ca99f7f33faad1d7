//! Fitted models, and the mixture that they form.

use std::sync::Arc;

use super::noise::Errors;
use super::{Family, Gate, Noise, Samples, Source};

/// One of the paper's models (3): a function and its noise.
#[derive(Clone, Debug)]
pub struct Model {
    /// The parametric form.
    pub family: Arc<dyn Family>,
    /// The parameters, laid out as the family chooses.
    pub parameters: Vec<f64>,
    /// The density of its errors.
    pub noise: Noise,
}

impl Model {
    /// Each row's error `y - f(x)`; with two responses, all the first errors and then all the second.
    pub fn residuals(&self, samples: &Samples) -> Vec<f64> {
        let mut out = vec![0.0; samples.rows() * samples.responses];
        self.family.residuals(&self.parameters, &samples.columns, &mut out);
        out
    }

    /// Each row's improved response `f(x)`, laid out like the residuals.
    pub fn fitted(&self, samples: &Samples) -> Vec<f64> {
        let mut out = vec![0.0; samples.rows() * samples.responses];
        self.family.fitted(&self.parameters, &samples.columns, &mut out);
        out
    }

    pub(crate) fn errors(&self, samples: &Samples) -> Errors {
        self.noise.standardise(&self.residuals(samples))
    }

    /// The position of this model's family in `families`.
    pub fn family_among(&self, families: &[Arc<dyn Family>]) -> usize {
        families.iter().position(|family| Arc::ptr_eq(family, &self.family)).unwrap_or(0)
    }
}

/// Models, where each applies, and the share of rows that follow none.
#[derive(Clone, Debug)]
pub struct Mixture {
    /// The models.
    pub models: Vec<Model>,
    /// The paper's c_m: each model's mean gate over the training rows. They sum to 1.
    pub weights: Vec<f64>,
    /// Where each model applies.
    pub gate: Gate,
    /// The prior probability of an outlier.
    pub outliers: f64,
}

impl Mixture {
    /// The prior of outliers in a fit that found none. It leaves ordinary rows alone, up to about
    /// six standard deviations, and still catches a wild row that comes later.
    pub const DORMANT_OUTLIERS: f64 = 1e-8;

    /// Each model's probability at each row, from the domain columns alone.
    pub fn gates(&self, samples: &Samples) -> Vec<Vec<f32>> {
        self.gate.probabilities(&self.weights, samples)
    }

    /// The models' positions, heaviest first.
    pub fn by_falling_weight(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.models.len()).collect();
        order.sort_by(|&a, &b| self.weights[b].total_cmp(&self.weights[a]));
        order
    }

    /// The mixture whose model `m` is this one's `order[m]`.
    #[must_use]
    pub fn reordered(&self, order: &[usize]) -> Self {
        Self {
            models: order.iter().map(|&m| self.models[m].clone()).collect(),
            weights: order.iter().map(|&m| self.weights[m]).collect(),
            gate: self.gate.reordered(order),
            outliers: self.outliers,
        }
    }
}
