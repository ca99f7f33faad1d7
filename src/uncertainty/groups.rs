//! The scores of rows that come in groups.

use std::ops::Range;

use super::sample::group_spans;
use super::scores::gram;
use crate::model::{Mixture, Posterior, Samples};

/// Rows that share their model.
pub(super) struct Groups {
    pub spans: Vec<Range<usize>>,
    /// For each model, each group's probability of it.
    pub chosen: Vec<Vec<f64>>,
}

impl Groups {
    pub fn new(groups: &[u32], posterior: &Posterior, mixture: &Mixture, samples: &Samples) -> Self {
        let mut groups = Self { spans: group_spans(groups), chosen: Vec::new() };
        // A group of nothing but outliers keeps the prior.
        let masses = |(membership, prior): (&Vec<f32>, &f64)| {
            let masses: Vec<f64> = membership.iter().map(|&r| f64::from(r) + 1e-9 * prior).collect();
            groups.totals(&masses, samples)
        };
        groups.chosen = posterior.membership[1..].iter().zip(&mixture.weights).map(masses).collect();
        for group in 0..groups.spans.len() {
            let total: f64 = groups.chosen.iter().map(|masses| masses[group]).sum();
            groups.chosen.iter_mut().for_each(|masses| masses[group] /= total);
        }
        groups
    }

    pub fn totals(&self, values: &[f64], samples: &Samples) -> Vec<f64> {
        let total =
            |rows: &Range<usize>| rows.clone().map(|row| f64::from(samples.weight(row)) * values[row]).sum();
        self.spans.iter().map(total).collect()
    }

    /// Turns a model's scores into those of the groups. Returns what its information has beyond their
    /// products: those of the rows less those of the groups, each over the group's probability.
    pub fn regroup(
        &self,
        m: usize,
        scores: &mut Vec<Vec<f64>>,
        samples: &Samples,
    ) -> impl Fn(usize, usize) -> f64 + use<> {
        let inverses: Vec<f32> =
            self.chosen[m].iter().map(|&p| if p > 1e-7 { 1.0 / p as f32 } else { 0.0 }).collect();
        let by_row =
            self.spans.iter().zip(&inverses).flat_map(|(rows, &inverse)| rows.clone().map(move |_| inverse));
        let of_rows = gram(scores, &samples.weighted(&by_row.collect::<Vec<_>>()));
        *scores = scores.iter().map(|column| self.totals(column, samples)).collect();
        let difference = of_rows - gram(scores, &inverses);
        move |j, k| difference[(j, k)]
    }
}
