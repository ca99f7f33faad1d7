//! The M-step, from sums that add up over rows.

use super::context::Context;
use crate::model::{Covariance, Errors, Mixture, Model, Noise, Posterior, Rows, Samples, Shape, Source};
use crate::numeric::kernels;
use crate::numeric::simd::vectorized;

/// An outlier's weight in each model's fit, before a factor that falls with its error. It settles
/// only what a model's own rows leave open, such as the coefficient of a category that it has lost.
const OUTLIER_VOICE: f32 = 1e-4;
/// A row with less weight than this cannot move a motion.
const NEGLIGIBLE_WEIGHT: f32 = 1e-5;
/// A dormant outlier class wakes when it holds about a whole row.
const WAKING_MASS: f64 = 0.9;
/// During the search, a model finer than the others counts this many rows of their usual noise.
const BORROWED_ROWS: f64 = 0.5;
/// That noise counts as at most this many times the model's own variance, so that an exact model stays exact.
const MOST_BORROWED: f64 = 400.0;

#[derive(Clone, Debug, Default)]
pub(super) struct ModelSums {
    moments: Vec<f64>,
    /// Of the errors' products xx, xy and yy.
    squares: [f64; 3],
    /// What `squares` is divided by.
    divisor: f64,
    /// The rows that the model holds.
    pub mass: f64,
}

impl ModelSums {
    fn new(
        model: &Model,
        errors: &Errors,
        membership: &[f32],
        outlying: Option<&[f32]>,
        samples: &Samples,
    ) -> Self {
        let mut weights = samples.weighted(membership);
        let mass = kernels::sum(&weights);
        model.noise.reweight(errors, &mut weights);
        let squares = model.noise.unstandardised(errors.moments(&weights));
        // For Student's t this has the same fixed point as the mass, and gets there sooner.
        let divisor =
            if matches!(model.noise.shape, Shape::StudentT(_)) { kernels::sum(&weights) } else { mass };
        if let Some(outlying) = outlying {
            let squares = errors.squares();
            vectorized!(for ((weight, outlying), square) in weights.iter_mut().zip(outlying).zip(&squares) {
                *weight += if *outlying > 0.5 { OUTLIER_VOICE / (1.0 + square) } else { 0.0 };
            });
        }
        let previous = Some(model.parameters.as_slice());
        let moments = if samples.responses > 1 && mass < 0.5 * samples.rows() as f64 {
            // A motion's sums are costly, and heavy tails leave no weight at exactly zero.
            let rows = kernels::rows_above(&weights, NEGLIGIBLE_WEIGHT);
            let columns: Vec<Vec<f64>> =
                samples.columns.iter().map(|column| Rows::List(&rows).of(column)).collect();
            model.family.moments(previous, &columns, &Rows::List(&rows).of(&weights))
        } else {
            model.family.moments(previous, &samples.columns, &weights)
        };
        Self { moments, squares, divisor, mass }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sums {
    pub log_likelihood: f64,
    pub models: Vec<ModelSums>,
    pub outlying: f64,
    votes: Vec<f64>,
}

/// How the scales are estimated.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scales {
    /// Less a row for each parameter, and drawn towards the other models', so that a few rows cannot pass for a precise model.
    Unbiased,
    /// By maximum likelihood.
    Likeliest,
}

impl Sums {
    pub fn new(mixture: &Mixture, posterior: &Posterior, samples: &Samples) -> Self {
        let outlying = samples.total(&posterior.membership[0]);
        let sums = |(m, model): (usize, &Model)| {
            // A line or a level has no direction that its rows could leave open.
            let listens = outlying > WAKING_MASS && samples.responses == 1 && model.family.freedom() > 2;
            let voices = listens.then_some(posterior.membership[0].as_slice());
            ModelSums::new(model, &posterior.errors[m], &posterior.membership[m + 1], voices, samples)
        };
        let models: Vec<ModelSums> = mixture.models.iter().enumerate().map(sums).collect();
        let votes = posterior.votes.clone().unwrap_or_else(|| models.iter().map(|sums| sums.mass).collect());
        Self { log_likelihood: posterior.log_likelihood, models, outlying, votes }
    }

    /// These sums, of the models with a share of rows that weigh `total`, as sums of all the models.
    pub fn widened(self, shares: &[f64], total: f64) -> Self {
        let mut present = self.models.into_iter();
        let own = |&share: &f64| {
            if share > 0.0 { present.next().unwrap_or_default() } else { ModelSums::default() }
        };
        Self {
            models: shares.iter().map(own).collect(),
            votes: shares.iter().map(|share| share * total).collect(),
            ..self
        }
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.log_likelihood += other.log_likelihood;
        self.outlying += other.outlying;
        kernels::accumulate(&mut self.votes, &other.votes);
        for (own, other) in self.models.iter_mut().zip(other.models) {
            own.moments.resize(own.moments.len().max(other.moments.len()), 0.0);
            kernels::accumulate(&mut own.moments, &other.moments);
            kernels::accumulate(&mut own.squares, &other.squares);
            own.divisor += other.divisor;
            own.mass += other.mass;
        }
        self
    }

    /// The models' weights c_m.
    pub fn weights(&self) -> Vec<f64> {
        let votes = || self.votes.iter().map(|vote| vote.max(1e-12));
        votes().map(|vote| vote / votes().sum::<f64>()).collect()
    }

    /// Replaces everything in the mixture but its gate.
    pub fn maximise(&self, mixture: &mut Mixture, context: &Context, scales: Scales) {
        mixture.weights = self.weights();
        let dormant = mixture.outliers <= Mixture::DORMANT_OUTLIERS && self.outlying < WAKING_MASS;
        if mixture.outliers > 0.0 && !dormant {
            let total = self.outlying + self.models.iter().map(|sums| sums.mass).sum::<f64>();
            mixture.outliers = (self.outlying / total).clamp(Mixture::DORMANT_OUTLIERS, 1.0 - 1e-9);
        }

        let divisor = |model: &Model, sums: &ModelSums| {
            let spent = if scales == Scales::Unbiased { model.family.minimal_rows() as f64 } else { 0.0 };
            (sums.divisor * (1.0 - spent / sums.mass).max(0.1)).max(1e-12)
        };
        let divisors: Vec<f64> =
            mixture.models.iter().zip(&self.models).map(|(m, sums)| divisor(m, sums)).collect();
        let mut pooled = [0.0; 3];
        self.models.iter().for_each(|sums| kernels::accumulate(&mut pooled, &sums.squares));
        let pooled = pooled.map(|square| square / divisors.iter().sum::<f64>());
        let logs = mixture.models.iter().zip(&mixture.weights).map(|(model, c)| c * model.noise.sigma.ln());
        let usual = (2.0 * logs.sum::<f64>()).exp();
        let borrowed =
            if scales == Scales::Unbiased && mixture.models.len() > 1 { BORROWED_ROWS } else { 0.0 };
        for ((model, sums), divisor) in mixture.models.iter_mut().zip(&self.models).zip(divisors) {
            let mut own = sums.squares.map(|square| square / divisor);
            let lacking = borrowed
                * (usual - own[0]).clamp(0.0, MOST_BORROWED * own[0].max(context.floor.powi(2)))
                / (divisor + borrowed);
            (own[0], own[2]) = (own[0] + lacking, own[2] + lacking);
            let matrix = if context.settings.shared_noise { pooled } else { own };
            model.noise = admissible_noise(model, matrix, sums.mass, context.floor);
            if let Some(parameters) = model.family.solve(Some(&model.parameters), &sums.moments) {
                model.parameters = parameters;
            }
        }
    }

    /// Applies the problem's coupling, after [`maximise`](Self::maximise).
    pub fn tie(&self, mixture: &mut Mixture, context: &Context, turn: usize) {
        let Some(coupling) = context.problem.coupling else { return };
        let precise = |(sums, model): (&ModelSums, &Model)| {
            sums.moments.iter().map(|moment| moment / model.noise.sigma.powi(2)).collect()
        };
        let moments: Vec<Vec<f64>> = self.models.iter().zip(&mixture.models).map(precise).collect();
        coupling.tie(mixture, &moments, turn);
    }
}

/// The noise of the family's form that is nearest to a scale matrix measured on `mass` rows.
pub(super) fn admissible_noise(model: &Model, [xx, xy, yy]: [f64; 3], mass: f64, floor: f64) -> Noise {
    /// An ellipse is mixed with this many rows of a circle, since a few errors often line up by chance.
    const ROUND_ROWS: f64 = 1.0;
    let least = floor * floor;
    let mean = xx.midpoint(yy);
    let matrix = match (model.noise.dimensions(), model.family.covariance()) {
        (1, _) => [xx.max(least), 0.0, 0.0],
        (_, Covariance::Round) => [mean.max(least), 0.0, mean.max(least)],
        (_, Covariance::Across(along)) => [xx.max(least), 0.0, yy.max(along * along)],
        (_, Covariance::Full) => {
            let round = (ROUND_ROWS / (ROUND_ROWS + mass)).max(1e-4);
            let added = (round * mean).max(least);
            [(1.0 - round) * xx + added, (1.0 - round) * xy, (1.0 - round) * yy + added]
        }
    };
    Noise::from_matrix(model.noise.shape, matrix, model.noise.dimensions())
}
