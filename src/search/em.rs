//! Joint refinement of all models on the searched rows, by expectation and maximisation.

use std::sync::Arc;

use super::context::Context;
use super::sums::{Scales, Sums, admissible_noise};
use crate::model::{
    Family, Gate, GateKind, Lesson, Mixture, Model, Noise, Posterior, Samples, Shape, Sharing, Source,
};
use crate::numeric::kernels;

/// A fresh start gives the outliers at least this share, so that they can grow if they are needed.
const FIRST_OUTLIERS: f64 = 0.01;

/// How long to iterate.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    pub iterations: usize,
    /// The gain in log-likelihood below which it stops.
    pub tolerance: f64,
    pub scales: Scales,
    /// Whether the problem's coupling applies.
    pub tied: bool,
}

impl Effort {
    /// Enough to tell a promising move from a poor one.
    pub const GLANCE: Self = Self { iterations: 4, tolerance: 0.3, scales: Scales::Unbiased, tied: false };
    /// Enough to compare fits.
    pub const SETTLE: Self = Self { iterations: 40, tolerance: 0.1, ..Self::GLANCE };
    /// For fits that may be the answer.
    pub const FINALIST: Self = Self { tolerance: 0.03, tied: true, ..Self::SETTLE };
    /// For the answer.
    pub const CONVERGE: Self =
        Self { iterations: 300, tolerance: 2e-5, scales: Scales::Likeliest, tied: true };
}

/// A mixture, and what it says of the searched rows.
#[derive(Clone, Debug)]
pub(super) struct Fit {
    pub mixture: Mixture,
    pub posterior: Posterior,
    /// The rows that each model holds.
    pub masses: Vec<f64>,
}

impl Fit {
    pub fn new(context: &Context, mixture: Mixture) -> Self {
        let posterior = Posterior::new(&mixture, &context.samples);
        Self::of(context, mixture, posterior)
    }

    fn of(context: &Context, mixture: Mixture, posterior: Posterior) -> Self {
        let masses =
            posterior.membership[1..].iter().map(|membership| context.samples.total(membership)).collect();
        Self { mixture, posterior, masses }
    }

    /// No models: every row is an outlier.
    pub fn empty(context: &Context) -> Self {
        Self::new(
            context,
            Mixture { models: Vec::new(), weights: Vec::new(), gate: Gate::Constant, outliers: 1.0 },
        )
    }

    /// Starts from models and a guess at the rows of each class, outliers first. The gate learns from the guess.
    pub fn start(
        context: &Context,
        mut models: Vec<Model>,
        mut membership: Vec<Vec<f32>>,
        kind: GateKind,
    ) -> Self {
        if models.is_empty() {
            return Self::empty(context);
        }
        let samples = &context.samples;
        if kind == GateKind::Intervals(Sharing::Chain) {
            let middle = |class: &Vec<f32>| {
                let moment: f64 = class.iter().enumerate().map(|(row, &p)| row as f64 * f64::from(p)).sum();
                moment / kernels::sum(class)
            };
            let mut pieces: Vec<_> =
                membership.drain(1..).zip(models).map(|(p, model)| (middle(&p), p, model)).collect();
            pieces.sort_by(|a, b| a.0.total_cmp(&b.0));
            let classes: Vec<_>;
            (classes, models) = pieces.into_iter().map(|(_, class, model)| (class, model)).unzip();
            membership.extend(classes);
        }
        let masses: Vec<f64> = membership.iter().map(|class| samples.total(class).max(1e-3)).collect();
        let weights = masses[1..].iter().map(|mass| mass / masses[1..].iter().sum::<f64>()).collect();
        let outliers = (masses[0] / masses.iter().sum::<f64>()).clamp(FIRST_OUTLIERS, 1.0 - FIRST_OUTLIERS);
        let outliers = if context.settings.outliers { outliers } else { 0.0 };
        let mut mixture = Mixture { models, weights, gate: Gate::Constant, outliers };
        let mut posterior = Posterior::unweighed(&mixture, samples, &samples.background);
        if kind != GateKind::Constant {
            posterior.membership = membership;
            mixture.gate = kind.learn(&lesson(context, &posterior, outliers));
        }
        posterior.weigh(&mixture, samples);
        Self::of(context, mixture, posterior)
    }

    pub fn count(&self) -> usize {
        self.mixture.models.len()
    }

    pub fn kind(&self) -> GateKind {
        self.mixture.gate.kind()
    }

    pub fn shape(&self, context: &Context) -> Shape {
        self.mixture.models.first().map_or(context.first_shape(), |model| model.noise.shape)
    }

    /// Runs EM. Models that lose their rows on the way are dropped.
    #[must_use]
    pub fn refined(mut self, context: &Context, effort: Effort) -> Self {
        let tied = effort.tied && context.problem.coupling.is_some();
        let mut calm = 0;
        for iteration in 0..effort.iterations {
            self = self.without_starved(context);
            if self.count() == 0 {
                break;
            }
            let before = self.posterior.log_likelihood;
            let Self { mut mixture, mut posterior, .. } = self;
            if !tied {
                mixture.gate.improve(&lesson(context, &posterior, mixture.outliers));
                // New breaks move whole rows, which the models should see at once.
                if matches!(mixture.gate, Gate::Intervals(_)) && iteration > 0 {
                    posterior.weigh(&mixture, &context.samples);
                }
            }
            let sums = Sums::new(&mixture, &posterior, &context.samples);
            sums.maximise(&mut mixture, context, effort.scales);
            if tied {
                sums.tie(&mut mixture, context, iteration);
            }
            self = Self::new(context, mixture);
            // A scale follows its model one step late, so one calm step proves nothing.
            let gain = self.posterior.log_likelihood - before;
            calm = if gain < effort.tolerance && (!tied || gain > -effort.tolerance) { calm + 1 } else { 0 };
            if calm == 2 {
                break;
            }
        }
        self.without_starved(context)
    }

    fn without_starved(mut self, context: &Context) -> Self {
        loop {
            let is_fed = |m: &usize| {
                *m < context.labelled
                    || self.masses[*m] >= context.least_rows(&*self.mixture.models[*m].family)
            };
            let kept: Vec<usize> = (0..self.count()).filter(is_fed).collect();
            if kept.len() == self.count() {
                return self;
            }
            let models = kept.iter().map(|&m| self.mixture.models[m].clone()).collect();
            let classes = std::iter::once(0).chain(kept.iter().map(|m| m + 1));
            let membership =
                classes.map(|class| std::mem::take(&mut self.posterior.membership[class])).collect();
            self = Self::start(context, models, membership, self.kind());
        }
    }

    /// The same fit with other tails, and the same density at each model's centre.
    pub fn reshaped(&self, context: &Context, shape: Shape) -> Self {
        let mut mixture = self.mixture.clone();
        mixture.models.iter_mut().for_each(|model| model.noise = model.noise.reshaped(shape));
        Self::new(context, mixture)
    }
}

pub(super) fn lesson<'a>(context: &'a Context, posterior: &'a Posterior, outliers: f64) -> Lesson<'a> {
    let break_cost =
        context.break_share * context.redundancy * (context.mass / context.redundancy).max(2.0).ln();
    Lesson { samples: &context.samples, posterior, outliers, break_cost }
}

/// The weighted least-squares model of some rows, with the noise that they show.
pub(super) fn least_squares(
    context: &Context,
    family: &Arc<dyn Family>,
    shape: Shape,
    samples: &Samples,
    membership: &[f32],
) -> Option<Model> {
    let weights = samples.weighted(membership);
    let parameters = family.solve(None, &family.moments(None, &samples.columns, &weights))?;
    let noise = Noise::round(Shape::Gaussian, 1.0, samples.responses);
    let mut model = Model { family: Arc::clone(family), parameters, noise };
    let mass = kernels::sum(&weights);
    let divisor = (mass - family.minimal_rows() as f64).max(0.1 * mass);
    let matrix = model.errors(samples).moments(&weights).map(|square| square / divisor);
    model.noise = admissible_noise(&model, matrix, mass, context.floor).reshaped(shape);
    (samples.rows() > 0 && matrix[0].is_finite()).then_some(model)
}
