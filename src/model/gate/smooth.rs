//! A gate that is a softmax of linear or quadratic functions of the domain.

use serde::{Deserialize, Serialize};

use super::{Lesson, are_valid, standardised};
use crate::model::{Samples, Source};
use crate::numeric::robust::Scaling;
use crate::numeric::softmax::Softmax;

/// Weak enough to allow a boundary as sharp as the spacing of the rows, and keeps it finite.
const RIDGE: f64 = 1e-3;
/// Newton steps from a uniform gate.
const FIRST_STEPS: usize = 4;
/// Standardised columns are clipped here, so that one wild row cannot dominate the curvature.
const FARTHEST: f64 = 8.0;

/// With quadratic terms it is the gate of Gaussian domains, and can enclose a region.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Smooth {
    pub(super) quadratic: bool,
    pub(super) hard: bool,
    pub(super) scalings: Vec<Scaling>,
    #[serde(flatten)]
    pub(super) softmax: Softmax,
}

impl Smooth {
    pub(super) fn learn(quadratic: bool, hard: bool, lesson: &Lesson) -> Self {
        let features = feature_count(lesson.samples.domain.len(), quadratic);
        let mut gate = Self {
            quadratic,
            hard,
            scalings: Vec::new(),
            softmax: Softmax::uniform(lesson.posterior.errors.len(), features),
        };
        gate.improve(lesson, FIRST_STEPS);
        gate
    }

    pub(super) fn improve(&mut self, lesson: &Lesson, steps: usize) {
        let features = self.features(lesson.samples);
        let targets: Vec<_> =
            lesson.posterior.membership[1..].iter().map(|m| lesson.samples.weighted(m)).collect();
        self.softmax.improve(&slices(&features), &slices(&targets), RIDGE, steps);
    }

    pub(super) fn probabilities(&self, samples: &Samples) -> Vec<Vec<f32>> {
        let (models, rows) = (self.softmax.coefficients.len(), samples.rows());
        let mut flat = vec![0.0; models * rows];
        self.softmax.probabilities(&slices(&self.features(samples)), &mut flat);
        (0..models).map(|m| flat[m * rows..][..rows].to_vec()).collect()
    }

    pub(crate) fn numbers_per_model(&self) -> usize {
        self.softmax.coefficients.first().map_or(0, Vec::len)
    }

    pub(super) fn is_consistent(&self, models: usize, columns: usize) -> bool {
        let width = 1 + feature_count(columns, self.quadratic);
        let is_whole = |row: &Vec<f64>| row.len() == width && row.iter().all(|b| b.abs() < 1e12);
        are_valid(&self.scalings, columns)
            && self.softmax.coefficients.len() == models
            && self.softmax.coefficients.iter().all(is_whole)
    }

    pub(crate) fn features(&self, samples: &Samples) -> Vec<Vec<f32>> {
        let clipped =
            |column: &Vec<f64>| column.iter().map(|v| v.clamp(-FARTHEST, FARTHEST) as f32).collect();
        let mut features: Vec<Vec<f32>> =
            standardised(&samples.domain, &self.scalings).iter().map(clipped).collect();
        if self.quadratic {
            for j in 0..samples.domain.len() {
                for k in 0..=j {
                    features.push(crate::numeric::kernels::product(&features[j], &features[k]));
                }
            }
        }
        features
    }
}

fn feature_count(columns: usize, quadratic: bool) -> usize {
    if quadratic { columns * (columns + 3) / 2 } else { columns }
}

fn slices(columns: &[Vec<f32>]) -> Vec<&[f32]> {
    columns.iter().map(Vec::as_slice).collect()
}
