//! Dominant-model extraction: the model that would most raise the likelihood of a mixture.

use super::context::Context;
use super::count::model_cost;
use super::em::Fit;
use super::hypotheses::{Candidate, Pool, Scorer};
use super::sums::{Scales, Sums};
use crate::model::{Gate, Mixture, Posterior, Source};
use crate::numeric::robust;

/// Draws from the unexplained rows in one extraction. As many again come from the models' rows.
const DRAWS: usize = 48;
/// More parameters need more draws, up to where minimal samples are hopeless and polishing does the work.
const DRAWS_PER_ROW: usize = 8;
const HOPELESS_ROWS: usize = 10;
/// Candidates polished, from each of the two sources.
const POLISHED: usize = 3;
/// Polishing takes a turn more for each row of a minimal sample, up to this. Past it, splitting finds the models.
const MOST_TURNS: usize = 24;
/// Draws in one job.
const BATCH: usize = 16;

/// A candidate fitted with the other models held fixed.
pub(super) struct Extracted {
    pub candidate: Candidate,
    /// Each row's probability of it.
    pub membership: Vec<f32>,
}

/// The best candidates to add to `fit`, best first. `step` selects the random numbers.
pub(super) fn extract(context: &Context, fit: &Fit, step: usize) -> Vec<Extracted> {
    let families = &context.problem.families;
    let minimal = families.iter().map(|family| family.minimal_rows()).max().unwrap_or(1);
    let draws = if minimal > HOPELESS_ROWS { BATCH } else { DRAWS + DRAWS_PER_ROW * minimal };
    let (unexplained, explained) = pools(fit, minimal);
    let finest = fit.mixture.models.iter().map(|model| model.noise.sigma).fold(1.0, f64::min);
    let (density, shape) = (&fit.posterior.log_density, fit.shape(context));
    let scorer = Scorer::new(context, density, finest);

    let batches = draws.div_ceil(BATCH);
    let sources = [&unexplained, if explained.is_empty() { &unexplained } else { &explained }];
    let drawn = context.runtime.map(0..2 * batches, BATCH * context.effort() / 2, |job| {
        let (pools, mut rng) = (sources[job / batches], context.rng(step, job));
        let draw = |index: usize| {
            let (pool, family) =
                (&pools[index % pools.len()], &families[index / pools.len() % families.len()]);
            Some(scorer.score(family, pool.draw(context, &**family, &mut rng)?, shape))
        };
        (job * BATCH..(job + 1) * BATCH).filter_map(draw).collect::<Vec<_>>()
    });
    let promising = drawn.chunks(batches).flat_map(|source| {
        let mut candidates: Vec<&Candidate> = source.iter().flatten().collect();
        candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        candidates.into_iter().take(if minimal > MOST_TURNS { 1 } else { POLISHED })
    });
    let iterations = 5 + minimal.min(MOST_TURNS);
    let polished = context
        .runtime
        .map(promising, iterations * context.effort(), |c| polish(context, fit, c, iterations));
    let mut polished: Vec<Extracted> = polished.into_iter().flatten().collect();
    polished.sort_by(|a, b| b.candidate.gain.total_cmp(&a.candidate.gain));
    distinct(polished)
}

/// The best model against the background alone, if it is worth its parameters.
pub(super) fn dominant(context: &Context) -> Option<Mixture> {
    let best = extract(context, &Fit::empty(context), 0).into_iter().next()?.candidate;
    (best.gain > 0.0).then(|| alone(&best))
}

/// Pools of rows that no model explains well, and of each model's rows.
fn pools(fit: &Fit, minimal: usize) -> (Vec<Pool>, Vec<Pool>) {
    let members = |class: &Vec<f32>| Pool::new(class.iter().map(|&p| p > 0.5).collect());
    let density = &fit.posterior.log_density;
    let mut sorted: Vec<f64> = density.iter().map(|&log| f64::from(log)).collect();
    let share = (4.0 * minimal as f64 / sorted.len() as f64).clamp(0.1, 1.0);
    let [low] = robust::quantiles(&mut sorted, [share]);
    let worst = Pool::new(density.iter().map(|&log| f64::from(log) <= low).collect());
    let outliers = members(&fit.posterior.membership[0]);
    let unexplained = if outliers.rows.len() > minimal + 1 { outliers } else { worst };
    let explained =
        fit.posterior.membership[1..].iter().map(members).filter(|pool| pool.rows.len() > minimal + 1);
    (vec![unexplained], explained.collect())
}

fn alone(candidate: &Candidate) -> Mixture {
    let (models, outliers) = (vec![candidate.model.clone()], 1.0 - candidate.share);
    Mixture { models, weights: vec![1.0], gate: Gate::Constant, outliers }
}

/// EM for the candidate alone, with the whole of `fit` in the place of the outliers.
fn polish(context: &Context, fit: &Fit, candidate: &Candidate, iterations: usize) -> Option<Extracted> {
    let (samples, others) = (&context.samples, &fit.posterior.log_density);
    let mut mixture = alone(candidate);
    let mut posterior = Posterior::of_newcomer(&mixture, samples, others);
    for _ in 0..iterations {
        let before = posterior.log_likelihood;
        Sums::new(&mixture, &posterior, samples).maximise(&mut mixture, context, Scales::Unbiased);
        posterior = Posterior::of_newcomer(&mixture, samples, others);
        if (posterior.log_likelihood - before).abs() < 0.1 {
            break;
        }
    }
    let (model, membership) = (mixture.models.pop()?, posterior.membership.pop()?);
    let mass = samples.total(&membership);
    let rise = (posterior.log_likelihood - fit.posterior.log_likelihood) / context.redundancy;
    let gain = rise - model_cost(context, &model, mass) - 0.5 * (samples.rows() as f64).ln();
    (mass >= context.least_rows(&*model.family) && gain.is_finite()).then_some(Extracted {
        candidate: Candidate { model, share: 1.0 - mixture.outliers, gain },
        membership,
    })
}

/// Drops candidates that hold much the same rows as a better one.
fn distinct(candidates: Vec<Extracted>) -> Vec<Extracted> {
    let mut kept: Vec<Extracted> = Vec::new();
    for candidate in candidates {
        let product =
            |a: &Extracted, b: &Extracted| crate::numeric::kernels::dot(&a.membership, &b.membership);
        let is_twin = |better: &Extracted| {
            product(better, &candidate)
                > 0.8 * (product(better, better) * product(&candidate, &candidate)).sqrt()
        };
        if !kept.iter().any(is_twin) {
            kept.push(candidate);
        }
    }
    kept
}
