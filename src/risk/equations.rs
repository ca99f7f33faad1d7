//! Equations 9-15, from sums over the test rows. `k` is a true model and `m` an estimated one.

use super::Settings;
use crate::numeric::kernels::{accumulate, argmax};
use crate::numeric::pairing::cheapest_pairing;
use crate::{Error, Result};

/// One true model's sums over the rows, each weighted by its gate `g_k(x)`.
#[derive(Clone, Debug)]
pub(super) struct ModelSums {
    /// Of 1.
    pub mass: f64,
    /// For each m, of the loss (11) between `f_m(x)` and `t_k(x)`.
    pub loss: Vec<f64>,
    /// For each m, of the probability `P(m | k, x)` that the rule picks it.
    pub sent: Vec<f64>,
    /// For each m, of that loss times that probability: (12) and (13).
    pub cost: Vec<f64>,
    /// Of the probability that the outliers' class would win.
    pub rejected: f64,
}

/// The sums of each true model.
#[derive(Clone, Debug)]
pub(super) struct Sums(pub Vec<ModelSums>);

/// The figures that have the unit of a loss.
pub(super) struct Parts {
    pub per_model: Vec<f64>,
    /// Estimation, misclassification, total and realised.
    pub overall: [f64; 4],
}

impl ModelSums {
    pub fn zero(models: usize) -> Self {
        let zeros = vec![0.0; models];
        Self { mass: 0.0, loss: zeros.clone(), sent: zeros.clone(), cost: zeros, rejected: 0.0 }
    }

    /// The mean over this model's own inputs; 0 if the test set has none.
    fn mean(&self, sum: f64) -> f64 {
        if self.mass > 0.0 { sum / self.mass } else { 0.0 }
    }
}

impl Sums {
    pub fn add(&mut self, other: &Self) {
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            own.mass += other.mass;
            own.rejected += other.rejected;
            accumulate(&mut own.loss, &other.loss);
            accumulate(&mut own.sent, &other.sent);
            accumulate(&mut own.cost, &other.cost);
        }
    }

    /// The mean over all rows of what `sum` gives for each true model.
    fn mean(&self, sum: impl Fn(usize, &ModelSums) -> f64) -> f64 {
        let total: f64 = self.0.iter().enumerate().map(|(k, sums)| sum(k, sums)).sum();
        // Adding zero turns the -0 of an empty sum into 0.
        total / self.0.iter().map(|sums| sums.mass).sum::<f64>() + 0.0
    }

    /// The priors c_k on these rows.
    pub fn shares(&self) -> Vec<f64> {
        (0..self.0.len()).map(|own| self.mean(|k, sums| if k == own { sums.mass } else { 0.0 })).collect()
    }

    /// The one-to-one pairing with the least estimation risk. A true model left over takes its nearest.
    pub fn pairing(&self) -> Result<Vec<usize>> {
        if !self.0.iter().flat_map(|sums| &sums.loss).all(|loss| loss.is_finite()) {
            return Err(Error::Data("the models are too far apart on these rows for a finite risk".into()));
        }
        let nearest = |sums: &ModelSums| argmax(sums.loss.iter().map(|loss| -loss));
        let costs: Vec<Vec<f64>> = self.0.iter().map(|sums| sums.loss.clone()).collect();
        let paired = cheapest_pairing(&costs).into_iter().zip(&self.0);
        Ok(paired.map(|(m, sums)| m.unwrap_or_else(|| nearest(sums))).collect())
    }

    /// Equation 9: the mean loss of each true model's estimate over that model's inputs.
    fn model_risks(&self, pairing: &[usize]) -> Vec<f64> {
        self.0.iter().zip(pairing).map(|(sums, &m)| sums.mean(sums.loss[m])).collect()
    }

    /// Equation 10: the sum of `c_k R_k`.
    fn estimation(&self, pairing: &[usize]) -> f64 {
        self.mean(|k, sums| sums.loss[pairing[k]])
    }

    /// Equation 14: the loss of the rows that go to any model but their own.
    fn misclassification(&self, pairing: &[usize]) -> f64 {
        self.mean(|k, sums| (0..sums.cost.len()).filter(|&m| m != pairing[k]).map(|m| sums.cost[m]).sum())
    }

    /// The mean of equation 11 over all rows.
    fn realised(&self) -> f64 {
        self.mean(|_, sums| sums.cost.iter().sum())
    }

    /// Equation 15, averaged over each true model's inputs.
    pub fn confusion(&self) -> Vec<Vec<f64>> {
        self.0.iter().map(|sums| sums.sent.iter().map(|&sent| sums.mean(sent)).collect()).collect()
    }

    pub fn rejected(&self) -> f64 {
        self.mean(|_, sums| sums.rejected)
    }

    pub fn parts(&self, pairing: &[usize], settings: &Settings) -> Parts {
        let (estimation, misclassification) = (self.estimation(pairing), self.misclassification(pairing));
        let total =
            settings.estimation_weight * estimation + settings.misclassification_weight * misclassification;
        Parts {
            per_model: self.model_risks(pairing),
            overall: [estimation, misclassification, total, self.realised()],
        }
    }
}
