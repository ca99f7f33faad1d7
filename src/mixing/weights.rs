//! Equation 1: each candidate's prior times its likelihood so far, normalised.

use crate::{Error, Result};

/// Weights that sum to 1. They are kept as logarithms, so that one can recover from any depth.
#[derive(Clone, Debug)]
pub struct Weights {
    logs: Vec<f64>,
}

impl Weights {
    /// The paper's lambda: `prior` scaled to sum to 1, or else equal weights.
    pub fn prior(candidates: usize, prior: Option<&[f64]>) -> Result<Self> {
        if candidates == 0 {
            return Err(Error::Settings("there are no candidates to mix".into()));
        }
        let logs: Vec<f64> =
            prior.map_or(vec![0.0; candidates], |prior| prior.iter().map(|p| p.ln()).collect());
        if logs.len() != candidates {
            let given = logs.len();
            return Err(Error::Settings(format!(
                "{given} prior weights were given for {candidates} candidates"
            )));
        }
        if !logs.iter().all(|log| log.is_finite()) {
            return Err(Error::Settings("every prior weight must be a positive number".into()));
        }
        let total = log_sum_exp(logs.iter().copied());
        Ok(Self { logs: logs.iter().map(|log| log - total).collect() })
    }

    /// The weights, in the candidates' order.
    pub fn values(&self) -> Vec<f64> {
        self.logs.iter().map(|log| log.exp()).collect()
    }

    /// The weights among the candidates that are `present` alone. `None` if they have no weight.
    pub fn among(&self, present: impl Fn(usize) -> bool) -> Option<Vec<f64>> {
        let logs =
            self.logs.iter().enumerate().map(|(j, &log)| if present(j) { log } else { f64::NEG_INFINITY });
        let total = log_sum_exp(logs.clone());
        total.is_finite().then(|| logs.map(|log| (log - total).exp()).collect())
    }

    /// Multiplies each weight by that candidate's likelihood of new outcomes, and returns the mixture's
    /// log-likelihood of them.
    ///
    /// A candidate with `None` (or NaN, or plus infinity) is taken to agree with the mixture of the others,
    /// so it keeps its weight. If no candidate allows the outcomes, nothing changes and the result is `None`.
    pub fn update(&mut self, log_likelihoods: &[Option<f64>]) -> Option<f64> {
        let usable = log_likelihoods.iter().map(|found| found.filter(|&value| value < f64::INFINITY));
        let present = self.logs.iter().zip(usable.clone()).filter_map(|(&log, found)| Some((log, found?)));
        let mixture = log_sum_exp(present.clone().map(|(log, found)| log + found))
            - log_sum_exp(present.map(|(log, _)| log));
        if !mixture.is_finite() {
            return None;
        }
        for (log, found) in self.logs.iter_mut().zip(usable) {
            *log += found.map_or(0.0, |found| found - mixture);
        }
        Some(mixture)
    }
}

fn log_sum_exp(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if top.is_finite() { top + logs.map(|log| (log - top).exp()).sum::<f64>().ln() } else { top }
}
