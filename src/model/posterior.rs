//! The E-step: each row's density under a mixture, and its probability of each class.

use std::collections::HashMap;

use super::noise::Errors;
use super::{Gate, Mixture, Samples, Source};
use crate::numeric::kernels;
use crate::numeric::simd::{self, vectorized};

/// Stands for the logarithm of zero: below any log density, and safe to add up.
const IMPOSSIBLE: f32 = -1e30;
/// The least log probability of a label.
const LEAST_DRAW: f32 = -8.0;
/// A class this far below the best in log density gets probability 0, so that later sums skip it.
const NEGLIGIBLE: f32 = -18.0;

/// What a mixture says of a set of rows. Class 0 is the outliers, and class m + 1 is model m.
#[derive(Clone, Debug)]
pub(crate) struct Posterior {
    /// For each model.
    pub errors: Vec<Errors>,
    /// For each class, each row's log density if it belongs to that class.
    pub evidence: Vec<Vec<f32>>,
    /// For each class, each row's probability of it.
    pub membership: Vec<Vec<f32>>,
    /// Each row's log density.
    pub log_density: Vec<f32>,
    pub log_likelihood: f64,
    /// What the models' weights are in proportion to, where it is not their membership.
    pub votes: Option<Vec<f64>>,
}

impl Posterior {
    pub fn new(mixture: &Mixture, samples: &Samples) -> Self {
        let mut posterior = Self::unweighed(mixture, samples, &samples.background);
        posterior.weigh(mixture, samples);
        posterior
    }

    /// For one model that would join a mixture, whose log density `others` takes the place of the outliers'.
    pub fn of_newcomer(newcomer: &Mixture, samples: &Samples, others: &[f32]) -> Self {
        let mut posterior = Self::unlabelled(newcomer, samples, others);
        if let Some(labels) = &samples.labels {
            let labelled = posterior.evidence[1].iter_mut().zip(labels).filter(|(_, label)| label.is_some());
            labelled.for_each(|(evidence, _)| *evidence = IMPOSSIBLE);
        }
        posterior.weigh_rows(newcomer, samples);
        posterior
    }

    /// The errors and the evidence only.
    pub fn unweighed(mixture: &Mixture, samples: &Samples, background: &[f32]) -> Self {
        let mut posterior = Self::unlabelled(mixture, samples, background);
        if let Some(labels) = &samples.labels {
            rule_out_other_classes(&mut posterior.evidence, labels, mixture);
        }
        posterior
    }

    fn unlabelled(mixture: &Mixture, samples: &Samples, background: &[f32]) -> Self {
        let errors: Vec<_> = mixture.models.iter().map(|model| model.errors(samples)).collect();
        let noises =
            mixture.models.iter().zip(&errors).map(|(model, errors)| model.noise.log_densities(errors));
        let evidence = std::iter::once(background.to_vec()).chain(noises).collect();
        Self {
            errors,
            evidence,
            membership: Vec::new(),
            log_density: Vec::new(),
            log_likelihood: 0.0,
            votes: None,
        }
    }

    /// Applies the mixture's priors to the evidence, which must be of the same models.
    pub fn weigh(&mut self, mixture: &Mixture, samples: &Samples) {
        match &samples.groups {
            Some(groups) if !mixture.models.is_empty() => self.weigh_groups(mixture, samples, groups),
            _ => self.weigh_rows(mixture, samples),
        }
    }

    fn weigh_rows(&mut self, mixture: &Mixture, samples: &Samples) {
        let inliers = 1.0 - mixture.outliers;
        let mut joint = vec![shifted(&self.evidence[0], mixture.outliers)];
        if matches!(mixture.gate, Gate::Constant) {
            let models = self.evidence[1..].iter().zip(&mixture.weights);
            joint.extend(models.map(|(evidence, weight)| shifted(evidence, inliers * weight)));
            self.votes = None;
        } else {
            let mut gates = mixture.gates(samples);
            self.votes = Some(gates.iter().map(|gate| samples.total(gate)).collect());
            let offset = log_of(inliers);
            for (gate, evidence) in gates.iter_mut().zip(&self.evidence[1..]) {
                vectorized!(for (gate, evidence) in gate.iter_mut().zip(evidence) {
                    *gate = evidence + if *gate > 0.0 { offset + simd::ln(*gate) } else { IMPOSSIBLE };
                });
            }
            joint.extend(gates);
        }
        self.log_density = normalise(&mut joint);
        self.membership = joint;
        self.log_likelihood = samples.total(&self.log_density);
    }

    /// A group draws one model, and each of its rows may still be an outlier.
    fn weigh_groups(&mut self, mixture: &Mixture, samples: &Samples, groups: &[u32]) {
        let mut numbers = HashMap::new();
        let mut number = |group: &u32| {
            let next = numbers.len();
            *numbers.entry(*group).or_insert(next)
        };
        let groups: Vec<usize> = groups.iter().map(&mut number).collect();
        let add_up = |value: &dyn Fn(usize) -> f32| {
            let mut totals = vec![0.0_f64; numbers.len()];
            for (row, &group) in groups.iter().enumerate() {
                totals[group] += f64::from(samples.weight(row) * value(row));
            }
            totals
        };
        let (mut fitting, mut totals) = (Vec::new(), Vec::new());
        for (evidence, weight) in self.evidence[1..].iter().zip(&mixture.weights) {
            let mut joint =
                [shifted(&self.evidence[0], mixture.outliers), shifted(evidence, 1.0 - mixture.outliers)];
            let log_density = normalise(&mut joint);
            totals.push(
                add_up(&|row| log_density[row]).iter().map(|sum| sum + weight.ln()).collect::<Vec<_>>(),
            );
            fitting.push(std::mem::take(&mut joint[1]));
        }
        let best = |group: usize| totals.iter().map(|total| total[group]).fold(f64::MIN, f64::max);
        let peaks: Vec<f64> = (0..numbers.len()).map(best).collect();
        let below_peak =
            |total: &Vec<f64>| total.iter().zip(&peaks).map(|(t, peak)| (t - peak) as f32).collect();
        let mut chosen: Vec<Vec<f32>> = totals.iter().map(below_peak).collect();
        let above_peak = normalise(&mut chosen);
        let likelihoods: Vec<f64> =
            peaks.iter().zip(above_peak).map(|(peak, rest)| peak + f64::from(rest)).collect();

        let mut outlying = vec![0.0_f32; samples.rows()];
        for (fits, chosen) in fitting.iter_mut().zip(&chosen) {
            for ((fit, outlying), &group) in fits.iter_mut().zip(&mut outlying).zip(&groups) {
                *outlying += chosen[group] * (1.0 - *fit);
                *fit *= chosen[group];
            }
        }
        let sizes = add_up(&|_| 1.0);
        self.membership = std::iter::once(outlying).chain(fitting).collect();
        self.log_density = groups.iter().map(|&group| (likelihoods[group] / sizes[group]) as f32).collect();
        self.log_likelihood = likelihoods.iter().sum();
        self.votes = Some(chosen.iter().map(|chosen| kernels::sum(chosen)).collect());
    }
}

/// A row labelled with a model can still be an outlier, so that a wild value does not bend it.
fn rule_out_other_classes(evidence: &mut [Vec<f32>], labels: &[Option<u8>], mixture: &Mixture) {
    let outliers_allowed = mixture.outliers > 0.0;
    // As an outlier it still has to draw its label.
    let draws: Vec<f32> = std::iter::once(1.0).chain(mixture.weights.iter().copied()).map(log_of).collect();
    for (value, label) in evidence[0].iter_mut().zip(labels) {
        *value +=
            label.and_then(|label| draws.get(usize::from(label))).map_or(0.0, |draw| draw.max(LEAST_DRAW));
    }
    for (class, evidence) in evidence.iter_mut().enumerate().skip(1) {
        for (value, label) in evidence.iter_mut().zip(labels) {
            if label.is_some_and(|label| usize::from(label) != class && (label > 0 || outliers_allowed)) {
                *value = IMPOSSIBLE;
            }
        }
    }
}

fn log_of(probability: f64) -> f32 {
    (probability.ln() as f32).max(IMPOSSIBLE)
}

fn shifted(logs: &[f32], prior: f64) -> Vec<f32> {
    let (mut out, offset) = (logs.to_vec(), log_of(prior));
    vectorized!(out.iter_mut().for_each(|log| *log += offset));
    out
}

/// Turns columns of log joint densities into probabilities, and returns the log of each row's total.
pub(super) fn normalise(classes: &mut [Vec<f32>]) -> Vec<f32> {
    let mut peaks = classes[0].clone();
    let mut totals = vec![0.0_f32; peaks.len()];
    vectorized!({
        for class in &classes[1..] {
            for (peak, &log) in peaks.iter_mut().zip(class) {
                *peak = simd::at_least(log, *peak);
            }
        }
        for class in classes.iter_mut() {
            for ((value, peak), total) in class.iter_mut().zip(&peaks).zip(&mut totals) {
                let below = *value - peak;
                *value = if below > NEGLIGIBLE { simd::exp(below) } else { 0.0 };
                *total += *value;
            }
        }
        for (peak, total) in peaks.iter_mut().zip(&mut totals) {
            *peak += simd::ln(*total);
            *total = 1.0 / *total;
        }
        for class in classes.iter_mut() {
            for (value, inverse) in class.iter_mut().zip(&totals) {
                *value *= inverse;
            }
        }
    });
    peaks
}
