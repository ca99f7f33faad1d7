//! Domains as boxes: the paper's X_m.

use crate::model::{Samples, Source};
use crate::numeric::kernels::argmax;

/// A union of boxes, each with the least and greatest value of every domain column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region(pub Vec<Vec<[f64; 2]>>);

impl Region {
    /// The distance from a row to the nearest box, with each column in its own unit.
    pub fn distance(&self, domain: &[Vec<f64>], row: usize, units: &[f64]) -> f64 {
        let square = |sides: &Vec<[f64; 2]>| {
            let beyond = |((&[low, high], column), unit): ((&[f64; 2], &Vec<f64>), &f64)| {
                ((low - column[row]).max(column[row] - high).max(0.0) / unit).powi(2)
            };
            sides.iter().zip(domain).zip(units).map(beyond).sum::<f64>()
        };
        self.0.iter().map(square).fold(f64::MAX, f64::min).sqrt()
    }
}

/// Each model's inputs are uniform over its region. Where regions meet, the gate is in proportion to
/// weight over volume; outside them all, the nearest takes the row.
#[derive(Clone, Debug)]
pub struct Boxes {
    /// One for each model. A side may be infinite.
    pub regions: Vec<Region>,
}

impl Boxes {
    pub(super) fn probabilities(&self, weights: &[f64], samples: &Samples) -> Vec<Vec<f32>> {
        // An open side counts as the span of all the closed ones.
        let spans: Vec<f64> = (0..samples.domain.len()).map(|column| self.span(column)).collect();
        let share = |sides: &Vec<[f64; 2]>| {
            sides
                .iter()
                .zip(&spans)
                .map(|([low, high], span)| ((high - low) / span).min(1.0))
                .product::<f64>()
        };
        let volume = |region: &Region| region.0.iter().map(share).sum::<f64>();
        let levels: Vec<f64> =
            self.regions.iter().zip(weights).map(|(region, c)| c / volume(region)).collect();
        let mut gates = vec![vec![0.0; samples.rows()]; weights.len()];
        for row in 0..samples.rows() {
            let distances: Vec<f64> =
                self.regions.iter().map(|r| r.distance(&samples.domain, row, &spans)).collect();
            let least = distances[argmax(distances.iter().map(|distance| -distance))];
            let level = |m: usize| if distances[m] <= least { levels[m] } else { 0.0 };
            let total: f64 = (0..weights.len()).map(level).sum();
            gates.iter_mut().enumerate().for_each(|(m, gate)| gate[row] = (level(m) / total) as f32);
        }
        gates
    }

    fn span(&self, column: usize) -> f64 {
        let ends = self.regions.iter().flat_map(|region| &region.0).flat_map(|sides| sides[column]);
        let [low, high] =
            crate::numeric::robust::extent(&ends.filter(|end| end.is_finite()).collect::<Vec<_>>());
        if high > low { high - low } else { 1.0 }
    }
}
