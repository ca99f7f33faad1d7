//! The rule for the count of models.
//!
//! A fit's *fitness* is its log-likelihood less the length of its description. Its *score* also pays
//! for naming each row's model, more where that is in doubt or where two models are one creased surface.
//! Likelihood counts for less where neighbouring rows share their errors. See `docs/method.md`.

use super::context::Context;
use super::em::Fit;
use super::likeness;
use super::redundancy::serial_gain;
use crate::model::{Covariance, Mixture, Model, Source};
use crate::numeric::simd::{self, vectorized};

/// The nats by which a further model must win. The search can always find a few outliers that nearly pay for one.
const EACH_MODEL: f64 = 3.0;
/// The credit for each nat that wandering errors would gain. Below 1, since they can mimic any gentle bend.
const SERIAL: f64 = 0.6;
/// The charge for each nat of doubt about a row's model. Below 1, so that models may cross and touch.
const DOUBT: f64 = 0.6;
/// Outliers could stand in for a wide model, so doubt about them counts too: by this much, at twice the usual share.
const OUTLIER_DOUBT: f64 = 0.5;
/// A share of outliers that needs no explanation.
const USUAL_OUTLIERS: f64 = 0.14;

/// Where some model must exist, this many imaginary rows follow one, so that a few rows in line cannot disown the rest.
const PRIOR_INLIERS: f64 = 10.0;

/// What a count of models pays for each nat that it takes to name the rows' models. Real models are
/// never exact, so likelihood alone keeps splitting them; these say how much a split must bring.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Charges {
    /// For telling any two models apart.
    pub naming: f64,
    /// On top of that, for two models that lie side by side and agree where they meet.
    pub crease: f64,
    /// The share of their parameters that all models have in common, which is paid for only once.
    pub common: f64,
}

impl Charges {
    /// Leaves fits of one count to be compared by their likelihood.
    pub const NONE: Self = Self { naming: 0.0, crease: 0.0, common: 0.0 };
}

impl Default for Charges {
    fn default() -> Self {
        Self { naming: 0.05, crease: 0.5, common: 0.0 }
    }
}

/// The nats that describe a model to the precision that `mass` rows give it: each parameter is one of
/// so many distinguishable values across the spread of the responses, which is 1.
pub(super) fn model_cost(context: &Context, model: &Model, mass: f64) -> f64 {
    let rows = (mass / context.redundancy).max(1.0);
    let values = (rows / std::f64::consts::TAU).sqrt() / model.noise.typical();
    let scales = match (model.noise.dimensions(), model.family.covariance()) {
        _ if context.settings.shared_noise => 0.0,
        (1, _) | (_, Covariance::Round) => 1.0,
        (_, Covariance::Across(_)) => 2.0,
        (_, Covariance::Full) => 3.0,
    };
    model.family.freedom() as f64 * values.ln_1p() + 0.5 * scales * rows.ln_1p()
}

/// Decides whether the search goes on.
pub(super) fn fitness(context: &Context, fit: &Fit) -> f64 {
    let (mixture, rows) = (&fit.mixture, (context.mass / context.redundancy).max(2.0));
    let costs = mixture.models.iter().zip(&fit.masses).map(|(m, &mass)| model_cost(context, m, mass));
    let common = context.problem.charges.common;
    let models = (1.0 - common) * costs.clone().sum::<f64>() + common * costs.fold(0.0, f64::max);
    let has_outliers = fit.count() > 0 && mixture.outliers > Mixture::DORMANT_OUTLIERS;
    let tied = context.problem.coupling.map_or(0, |coupling| coupling.constraints(fit.count()));
    let numbers =
        f64::from(has_outliers) + f64::from(fit.shape(context) != context.first_shape()) - tied as f64;
    let cost = models + mixture.gate.cost(fit.count(), rows) + 0.5 * numbers * rows.ln();
    let surprise = ((1.0 - mixture.outliers) / (1.0 - USUAL_OUTLIERS)).ln().min(0.0);
    let prior = if context.problem.may_be_empty { 0.0 } else { PRIOR_INLIERS * surprise };
    fit.posterior.log_likelihood / context.redundancy - cost + prior
}

/// A fit, and what the rule says of it.
#[derive(Clone)]
pub(super) struct Judged {
    pub fit: Fit,
    /// Fitness less the charges for naming each row's model. Decides between fits of one count.
    pub merit: f64,
    /// Merit less the charges for doubt and for each model, with a credit for errors that wander. Decides between counts.
    pub score: f64,
    /// The entropy of the rows' models.
    pub doubt: f64,
    pub eligible: bool,
    /// The two models that are most alike, if they are too alike to be two.
    pub twins: Option<[usize; 2]>,
    /// The pairs that have a crease between them, with the charge that merging them would save.
    pub creases: Vec<([usize; 2], f64)>,
}

impl Judged {
    pub fn new(context: &Context, fit: Fit) -> Self {
        let (mut pairs, charges) = (likeness::pairs(context, &fit), context.problem.charges);
        let closest = pairs.iter().min_by(|a, b| a.apart.total_cmp(&b.apart));
        let twins = closest.filter(|pair| pair.apart.is_nan() || pair.apart < 1.0).map(|pair| pair.models);
        let least = context.settings.min_share * context.mass;
        let large = fit.count() < 2 || fit.masses[context.labelled..].iter().all(|&mass| mass >= least);

        // The entropy of the names splits over any tree of the models, so creases pay for their joins.
        pairs.sort_by(|a, b| b.crease.total_cmp(&a.crease));
        let (mut cluster, mut masses): (Vec<usize>, _) = ((0..fit.count()).collect(), fit.masses.clone());
        let (mut charge, mut creases) = (charges.naming * naming(&fit.masses), Vec::new());
        for pair in pairs.iter().filter(|pair| pair.crease > 0.0) {
            let [a, b] = pair.models.map(|m| cluster[m]);
            let rate = charges.crease * pair.crease;
            if a != b {
                charge += rate * naming(&[masses[a], masses[b]]);
                creases.push((pair.models, rate * naming(&pair.models.map(|m| fit.masses[m]))));
                masses[a] += masses[b];
                cluster.iter_mut().filter(|c| **c == b).for_each(|c| *c = a);
            }
        }
        let merit = fitness(context, &fit) - charge / context.redundancy;
        let (doubt, serial) = (doubt(context, &fit), serial_gain(context, &fit));
        let score =
            merit - EACH_MODEL * fit.count() as f64 + (SERIAL * serial - DOUBT * doubt) / context.redundancy;
        Self { fit, merit, score, doubt, eligible: large && twins.is_none(), twins, creases }
    }

    /// Any eligible fit comes above any other.
    pub fn compare(&self, other: &Self) -> std::cmp::Ordering {
        self.eligible.cmp(&other.eligible).then(self.score.total_cmp(&other.score))
    }
}

/// The nats that name each row's model, if the models hold these many rows.
pub(super) fn naming(masses: &[f64]) -> f64 {
    let total: f64 = masses.iter().sum();
    masses.iter().filter(|&&mass| mass > 0.0).map(|mass| mass * (total / mass).ln()).sum()
}

/// The entropy of the rows' models given that they are not outliers, and a part of the entropy of that.
fn doubt(context: &Context, fit: &Fit) -> f64 {
    let part = OUTLIER_DOUBT * (fit.mixture.outliers / USUAL_OUTLIERS - 1.0).clamp(0.0, 1.0);
    entropy(context, &fit.posterior.membership) - (1.0 - part) * outlier_entropy(context, fit)
}

/// The doubt about which rows are outliers, in nats.
pub(super) fn outlier_entropy(context: &Context, fit: &Fit) -> f64 {
    let outlying = &fit.posterior.membership[0];
    entropy(context, &[outlying.clone(), outlying.iter().map(|p| simd::at_least(1.0 - p, 0.0)).collect()])
}

fn entropy(context: &Context, classes: &[Vec<f32>]) -> f64 {
    let mut entropy = vec![0.0_f32; context.samples.rows()];
    vectorized!(for class in classes {
        entropy.iter_mut().zip(class).for_each(|(entropy, &p)| *entropy -= p * simd::ln(p));
    });
    context.samples.total(&entropy)
}
