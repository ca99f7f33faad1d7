//! Equation 6: a distance in x and a distance in y, weighted by beta.

use std::fmt::Debug;
use std::sync::Arc;

use crate::model::{Estimate, Member, Samples, Source};
use crate::numeric::simd::vectorized;
use crate::{Error, Result};

/// A class whose probability is below e to this power has none.
const NEGLIGIBLE: f64 = -36.0;

/// A caller's own two distances for equation 6. Models count from 0.
pub trait Distances: Debug + Send + Sync {
    /// From the domain columns of a row to the domain of a model.
    fn input(&self, model: usize, position: &[f64]) -> f64;

    /// From a row's response to the model's, given their difference: one number or two.
    fn response(&self, model: usize, residual: &[f64]) -> f64;
}

/// What equation 6 measures.
#[derive(Clone, Debug, Default)]
pub enum Distance {
    /// Negative log densities, with the outliers as a class of their own.
    #[default]
    Density,
    /// The distance from x to the model's domain, and the absolute residual, each in robust units.
    Geometric,
    /// The caller's.
    Custom(Arc<dyn Distances>),
}

/// How rows are assigned. The default is Bayes' rule.
#[derive(Clone, Debug, Default)]
pub struct Rule {
    /// The weight of x against y: 0 gives equations 7-8, and 1 uses x alone. By default a half.
    pub beta: Option<f64>,
    /// The distances.
    pub distance: Distance,
}

impl Rule {
    /// Fails if beta is out of range.
    pub fn check(&self) -> Result<()> {
        match self.beta {
            Some(beta) if !(0.0..=1.0).contains(&beta) => {
                Err(Error::Settings(format!("beta must be from 0 to 1, not {beta}")))
            }
            _ => Ok(()),
        }
    }
}

/// A rule applied to fixed inputs, ready for any responses.
pub(crate) struct Scorer<'a> {
    estimate: &'a Estimate,
    rule: &'a Rule,
    /// For each member, class and row, the part of minus the score that the responses do not change.
    from_inputs: Vec<Vec<Vec<f64>>>,
}

/// `coefficient * log`, where a term whose coefficient is zero is dropped.
fn term(coefficient: f64, log: f64) -> f64 {
    if coefficient == 0.0 { 0.0 } else { coefficient * log }
}

impl<'a> Scorer<'a> {
    pub fn new(estimate: &'a Estimate, samples: &Samples, rule: &'a Rule) -> Self {
        let mut scorer = Self { estimate, rule, from_inputs: Vec::new() };
        scorer.from_inputs =
            estimate.members.iter().map(|member| scorer.input_part(member, samples)).collect();
        scorer
    }

    /// The weights of x and of y, divided by the larger so that the scores are log posteriors.
    fn weights(&self, member: &Member) -> (f64, f64) {
        let beta = self.rule.beta.unwrap_or(member.beta);
        (beta / beta.max(1.0 - beta), (1.0 - beta) / beta.max(1.0 - beta))
    }

    fn input_part(&self, member: &Member, samples: &Samples) -> Vec<Vec<f64>> {
        let (mixture, rows, (weight, _)) = (&member.mixture, 0..samples.rows(), self.weights(member));
        let by_distance = |distance: &dyn Fn(usize, usize) -> f64| {
            let model = |m: usize| rows.clone().map(|row| term(weight, -distance(m, row))).collect();
            let outliers = vec![f64::NEG_INFINITY; rows.len()];
            std::iter::once(outliers).chain((0..mixture.models.len()).map(model)).collect()
        };
        match &self.rule.distance {
            Distance::Density => {
                let model = |(gate, &c): (Vec<f32>, &f64)| {
                    let prior = ((1.0 - mixture.outliers) * c).ln();
                    // Most gates take few values, so the last logarithm usually serves again.
                    let mut last = (c as f32, 0.0);
                    let part = |gate: f32| {
                        if gate != last.0 {
                            last = (gate, term(weight, (f64::from(gate) / c).ln()));
                        }
                        prior + last.1
                    };
                    gate.into_iter().map(part).collect()
                };
                let models = mixture.gates(samples).into_iter().zip(&mixture.weights).map(model);
                std::iter::once(vec![mixture.outliers.ln(); rows.len()]).chain(models).collect()
            }
            Distance::Geometric => {
                let units: Vec<f64> = self.estimate.domain.iter().map(|column| column.unit).collect();
                by_distance(&|m, row| self.estimate.regions[m].distance(&samples.domain, row, &units))
            }
            Distance::Custom(own) => by_distance(&|m, row| {
                own.input(m, &samples.domain.iter().map(|x| x[row]).collect::<Vec<_>>())
            }),
        }
    }

    /// For each class and row, a member's log posterior up to a constant for the row.
    fn log_joint(&self, index: usize, samples: &Samples) -> Vec<Vec<f64>> {
        let (member, rows) = (&self.estimate.members[index], samples.rows());
        let (mut joint, (_, weight)) = (self.from_inputs[index].clone(), self.weights(member));
        joint[0]
            .iter_mut()
            .zip(&samples.background)
            .for_each(|(joint, &log)| *joint += weight * f64::from(log));
        for (m, (joint, model)) in joint[1..].iter_mut().zip(&member.mixture.models).enumerate() {
            let (residuals, peak) = (model.residuals(samples), model.noise.log_peak());
            let errors =
                (0..rows).map(|row| [residuals[row], residuals.get(rows + row).copied().unwrap_or(0.0)]);
            let pairs = joint.iter_mut().zip(errors);
            match &self.rule.distance {
                Distance::Density => {
                    pairs.for_each(|(joint, error)| *joint += weight * (peak - model.noise.fall(error)))
                }
                Distance::Geometric => pairs.for_each(|(joint, [a, b])| {
                    *joint -= term(weight, (a * a + b * b).sqrt() / self.estimate.response_unit);
                }),
                Distance::Custom(own) => pairs.for_each(|(joint, error)| {
                    *joint -= term(weight, own.response(m, &error[..samples.responses]));
                }),
            }
        }
        joint
    }

    /// For each class and row, its posterior: equation 8, normalised, and averaged over the members.
    /// `samples` must have the inputs that the scorer was made with.
    pub fn posteriors(&self, samples: &Samples) -> Vec<Vec<f64>> {
        let mut mixed: Vec<Vec<f64>> = Vec::new();
        for (index, member) in self.estimate.members.iter().enumerate() {
            let mut own = self.log_joint(index, samples);
            softmax(&mut own, member.weight);
            if index == 0 {
                mixed = own;
            } else {
                mixed
                    .iter_mut()
                    .zip(&own)
                    .for_each(|(mixed, own)| crate::numeric::kernels::accumulate(mixed, own));
            }
        }
        mixed
    }

    /// For each row, the likeliest model from 0, and whether an outlier is likelier still.
    pub fn decisions(&self, samples: &Samples) -> Vec<(usize, bool)> {
        let leader = self.log_joint(0, samples);
        let mut decisions = winners(&leader);
        if self.estimate.members.len() > 1 {
            let mixed = self.posteriors(samples);
            for (row, (decision, (m, is_rejected))) in decisions.iter_mut().zip(winners(&mixed)).enumerate() {
                // Far from all models their posteriors round to zero, and only the logs tell them apart.
                *decision = (if mixed[m + 1][row] > 0.0 { m } else { decision.0 }, is_rejected);
            }
        }
        decisions
    }
}

/// For each row, the model with the largest value, and whether class 0 has as much.
fn winners(classes: &[Vec<f64>]) -> Vec<(usize, bool)> {
    let (mut peaks, mut best) = (vec![f64::NEG_INFINITY; classes[0].len()], vec![0; classes[0].len()]);
    vectorized!(for (m, class) in classes[1..].iter().enumerate() {
        for ((peak, best), &value) in peaks.iter_mut().zip(&mut best).zip(class) {
            (*peak, *best) = if value > *peak { (value, m) } else { (*peak, *best) };
        }
    });
    best.into_iter().zip(peaks).zip(&classes[0]).map(|((m, peak), &outlying)| (m, outlying >= peak)).collect()
}

/// Turns each row's logs into probabilities that sum to `total`. A row that no class can explain is an outlier.
fn softmax(classes: &mut [Vec<f64>], total: f64) {
    let mut peaks = vec![f64::MIN; classes[0].len()];
    classes
        .iter()
        .for_each(|class| peaks.iter_mut().zip(class).for_each(|(peak, log)| *peak = peak.max(*log)));
    let mut sums = vec![0.0; peaks.len()];
    for class in classes.iter_mut() {
        for ((value, peak), sum) in class.iter_mut().zip(&peaks).zip(&mut sums) {
            let below = *value - peak;
            *value = if below == 0.0 {
                1.0
            } else if below > NEGLIGIBLE {
                below.exp()
            } else {
                0.0
            };
            *sum += *value;
        }
    }
    for (outlying, sum) in classes[0].iter_mut().zip(&mut sums).filter(|(_, sum)| **sum == 0.0) {
        (*outlying, *sum) = (1.0, 1.0);
    }
    classes
        .iter_mut()
        .for_each(|class| class.iter_mut().zip(&sums).for_each(|(value, sum)| *value *= total / sum));
}
