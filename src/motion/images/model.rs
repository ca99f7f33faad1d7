//! The layers as a mixture of motions, which can be saved and applied to other points.

use super::{Layer, Layers};
use crate::Result;
use crate::model::{Gate, GateKind, Lesson, Member, Mixture, Model, Noise, Posterior, Shape};
use crate::motion::prepared::Prepared;
use crate::motion::{MotionKind, Motions};

/// Matching errors have heavy tails.
const TAILS: Shape = Shape::StudentT(3.0);
/// No match is better than this many pixels.
const LEAST_ERROR: f64 = 0.02;
/// Rounds in which the matches vote for the layers around them.
const ROUNDS: usize = 2;

impl Layers {
    /// The layers' motions in their order, with the noise and the regions that their matches show.
    pub fn model(&self) -> Result<Motions> {
        // With no layers every match is wrong, and the frame's corners say where such matches land.
        let [right, bottom] = self.labels().size().map(|side| (side - 1) as f64);
        let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]].map(|[x, y]| [x, y, x, y]);
        let matches = if self.layers().is_empty() { &corners } else { self.matches() };
        let mut prepared = Prepared::new(matches, Some(MotionKind::Translation))?;
        prepared.kinds = MotionKind::ALL.to_vec();
        let families = MotionKind::ALL.map(MotionKind::family).to_vec();

        let model = |layer: &Layer| {
            let (parameters, unit) = prepared.in_standard_units(&layer.motion);
            let sigma = layer.error.max(LEAST_ERROR) / TAILS.radius(0.5, 2) / unit;
            Model {
                family: families[layer.motion.kind as usize].clone(),
                parameters,
                noise: Noise::round(TAILS, sigma, 2),
            }
        };
        let explained: usize = self.layers().iter().map(|layer| layer.matches).sum();
        let mut mixture = Mixture {
            models: self.layers().iter().map(model).collect(),
            weights: self.layers().iter().map(|layer| layer.weight).collect(),
            gate: Gate::Constant,
            outliers: 1.0 - explained.min(matches.len()) as f64 / (matches.len() + 1) as f64,
        };
        let samples = &prepared.samples;
        for _ in 0..if mixture.models.len() > 1 { ROUNDS } else { 0 } {
            let posterior = &Posterior::new(&mixture, samples);
            let lesson = Lesson { samples, posterior, outliers: mixture.outliers, break_cost: 0.0 };
            mixture.gate = GateKind::Neighbours { hard: false }.learn(&lesson);
        }
        let rows: Vec<usize> = (0..samples.columns[0].len()).collect();
        Ok(prepared.motions(vec![Member::alone(mixture)], families, &rows).0)
    }
}
