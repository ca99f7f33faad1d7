//! The rule for the count of models.
//!
//! A fit's *fitness* is its log-likelihood less the length of its description. Its *score* also pays
//! for the labels, by a charge for each row that grows with the doubt about its model. Likelihood
//! counts for less where neighbouring rows share their errors. See `docs/method.md`.

use super::context::Context;
use super::em::Fit;
use crate::model::{Covariance, Mixture, Model, Shape, Source};
use crate::numeric::kernels;
use crate::numeric::simd::{self, vectorized};

pub(crate) fn tune(name: &str, default: f64) -> f64 {
    static VALUES: std::sync::OnceLock<std::collections::HashMap<String, f64>> = std::sync::OnceLock::new();
    let values = VALUES.get_or_init(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("T_")?.to_owned(), v.parse().ok()?)))
            .collect()
    });
    values.get(name).copied().unwrap_or(default)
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

/// Decides between fits with the same count, and whether the search goes on.
pub(super) fn fitness(context: &Context, fit: &Fit) -> f64 {
    let (mixture, rows) = (&fit.mixture, (context.mass / context.redundancy).max(2.0));
    let models: f64 =
        mixture.models.iter().zip(&fit.masses).map(|(m, &mass)| model_cost(context, m, mass)).sum();
    let has_outliers = fit.count() > 0 && mixture.outliers > Mixture::DORMANT_OUTLIERS;
    let tied = context.problem.coupling.map_or(0, |coupling| coupling.constraints(fit.count()));
    let numbers =
        f64::from(has_outliers) + f64::from(fit.shape(context) != context.first_shape()) - tied as f64;
    let cost = models + mixture.gate.cost(fit.count(), rows) + 0.5 * numbers * rows.ln();
    fit.posterior.log_likelihood / context.redundancy - cost
}

/// Decides between counts.
pub(super) fn score(context: &Context, fit: &Fit) -> f64 {
    let total: f64 = fit.masses.iter().sum();
    let naming: f64 =
        fit.masses.iter().filter(|&&mass| mass > 0.0).map(|mass| mass * (total / mass).ln()).sum();
    fitness(context, fit)
        - (tune("NAMING", 0.05) * naming + tune("DOUBT", 0.6) * doubt(context, fit)) / context.redundancy
}

/// The entropy of the rows' models, given that they are not outliers.
fn doubt(context: &Context, fit: &Fit) -> f64 {
    let mut entropy = vec![0.0_f32; context.samples.rows()];
    vectorized!({
        for (entropy, outlying) in entropy.iter_mut().zip(&fit.posterior.membership[0]) {
            let inlying = simd::at_least(1.0 - outlying, 0.0);
            *entropy = inlying * simd::ln(inlying);
        }
        for class in &fit.posterior.membership[1..] {
            for (entropy, &p) in entropy.iter_mut().zip(class) {
                *entropy -= p * simd::ln(p);
            }
        }
    });
    context.samples.total(&entropy)
}

/// Whether every model is large enough, and no two are one curve with two levels of noise.
pub(super) fn is_eligible(context: &Context, fit: &Fit) -> bool {
    let (models, samples) = (&fit.mixture.models, &context.samples);
    let least = context.settings.min_share * context.mass;
    if fit.count() > 1 && fit.masses[context.labelled..].iter().any(|&mass| mass < least) {
        return false;
    }
    let residuals: Vec<Vec<f64>> = models.iter().map(|model| model.residuals(samples)).collect();
    let differ = |a: usize, b: usize| {
        let wider = [a, b][usize::from(models[b].noise.typical() > models[a].noise.typical())];
        let gaps: Vec<f64> = residuals[a].iter().zip(&residuals[b]).map(|(a, b)| a - b).collect();
        let squares = models[wider].noise.standardise(&gaps).squares();
        let mean_square = |m: usize| {
            samples.total(&kernels::product(&squares, &fit.posterior.membership[m + 1])) / fit.masses[m]
        };
        // Pieces of different regions cannot hide each other's rows, so a smaller step tells them apart.
        let shared = kernels::dot(&fit.posterior.membership[a + 1], &fit.posterior.membership[b + 1]);
        let least = if shared > 0.02 * fit.masses[a].min(fit.masses[b]) {
            tune("APART", 1.0)
        } else {
            tune("STEP", 0.4)
        };
        mean_square(a).max(mean_square(b)) > least * least
    };
    (context.labelled..fit.count()).all(|a| (0..a).all(|b| differ(a, b)))
}

/// How many rows carry the evidence of one independent row: the variance of the errors' sums over
/// compact blocks of rows, against what independent errors would give. It is 1 unless that is
/// clearly beyond chance.
pub(super) fn redundancy(context: &Context, fit: &Fit) -> f64 {
    const FEWEST_BLOCKS: usize = 16;
    /// Standard errors by which the ratio is discounted.
    const CAUTION: f64 = 3.0;
    let samples = &context.samples;
    if samples.domain.is_empty() {
        return 1.0;
    }
    let (mut terms, mut independent) = (Vec::new(), 0.0);
    for (errors, membership) in fit.posterior.errors.iter().zip(&fit.posterior.membership[1..]) {
        for errors in [&errors.first, &errors.second].into_iter().filter(|errors| !errors.is_empty()) {
            let term: Vec<f32> = errors.iter().zip(membership).map(|(z, p)| p * z.clamp(-2.0, 2.0)).collect();
            // Errors far inside the least scale are rounding, whose pattern means nothing.
            independent +=
                samples.total(&kernels::product(&term, &term)).max(0.25 * samples.total(membership));
            terms.push(samples.weighted(&term));
        }
    }
    let ratio = |blocks: usize| {
        let size = samples.rows().div_ceil(blocks);
        let sums = terms.iter().flat_map(|term| term.chunks(size)).map(|block| block.iter().sum::<f32>());
        let squares: f64 = sums.map(|sum| f64::from(sum * sum)).sum();
        squares / independent / (1.0 + CAUTION * (2.0 / blocks as f64).sqrt())
    };
    let levels = std::iter::successors(Some(FEWEST_BLOCKS), |blocks| Some(2 * blocks));
    levels.take_while(|&blocks| blocks < samples.rows()).map(ratio).fold(1.0, f64::max)
}

/// The shapes next to one, on the way from light tails to heavy.
pub(super) fn neighbouring_shapes(context: &Context, shape: Shape) -> Vec<Shape> {
    use super::NoiseChoice::{Auto, StudentT};
    const DEGREES: [f64; 7] = [2.0, 3.0, 4.0, 6.0, 10.0, 20.0, 50.0];
    match (context.settings.noise, shape) {
        (Auto, Shape::Gaussian) => vec![Shape::StudentT(6.0)],
        (Auto | StudentT, Shape::StudentT(degrees)) => {
            let at = DEGREES.partition_point(|&other| other < degrees);
            let next = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| DEGREES.get(at));
            next.map(|&degrees| Shape::StudentT(degrees))
                .chain((context.settings.noise == Auto).then_some(Shape::Laplace))
                .collect()
        }
        _ => Vec::new(),
    }
}
