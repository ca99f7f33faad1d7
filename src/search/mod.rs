//! The engine: finds the models, their count and their rows. It names no concrete family.
//!
//! 1. `sample` picks a few thousand rows by their content.
//! 2. `climb` adds and removes models on them, by `extraction` of the dominant unexplained model and
//!    the other `moves`, with `em` after each. It also starts from `pieces` and from `restarts`.
//! 3. `count` judges what was tried, by the `likeness` of its models and the `redundancy` of the rows.
//!    `prune` merges models while that pays, and `selection` picks the count and the noise.
//! 4. `finish` refits on all rows, and looks there for small models and `regimes` that the sample missed.

mod climb;
mod context;
mod count;
mod em;
mod extraction;
mod finish;
mod hypotheses;
mod likeness;
mod moves;
mod pieces;
mod prune;
mod redundancy;
mod regimes;
mod restarts;
mod sample;
mod selection;
mod settings;
mod sums;
mod variants;

use std::sync::Arc;

use context::Context;
pub use count::Charges;
pub use settings::{MOST_MODELS, NoiseChoice, Settings};
pub(crate) use variants::{Variant, Variants};

use crate::model::{Family, GateKind, Mixture, Model, Source};
use crate::{Error, Result, Runtime};

/// Breaks get this much cheaper, at most, to reach a count of models that was asked for.
const LEAST_BREAK_SHARE: f64 = 1.0 / 16.0;

/// Ties models together in the M-step, as when pieces must meet.
pub trait Coupling: Sync {
    /// Adjusts a mixture whose models were refitted apart. `moments` are the families' sums, each
    /// divided by its model's noise variance. The gate is the coupling's to move. `turn` counts
    /// the iterations, so that steps can shrink.
    fn tie(&self, mixture: &mut Mixture, moments: &[Vec<f64>], turn: usize);

    /// How many free parameters the ties take from this many models.
    fn constraints(&self, models: usize) -> usize;
}

/// What to search.
#[derive(Clone)]
pub struct Problem<'a> {
    /// The rows, in standard units.
    pub source: &'a dyn Source,
    /// The forms that a model may take. Each model takes the one that suits it.
    pub families: Vec<Arc<dyn Family>>,
    /// The gates to try. The search starts with the first.
    pub gates: Vec<GateKind>,
    /// The step to which responses were rounded, or 0. No noise is much finer.
    pub resolution: f64,
    /// Whether the answer may be that every row is an outlier.
    pub may_be_empty: bool,
    /// How much a split must bring.
    pub charges: Charges,
    /// Ties between the models.
    pub coupling: Option<&'a dyn Coupling>,
}

impl<'a> Problem<'a> {
    /// Overlapping models of one family.
    pub fn new(source: &'a dyn Source, family: impl Family + 'static) -> Self {
        Self {
            source,
            families: vec![Arc::new(family)],
            gates: vec![GateKind::Constant],
            resolution: 0.0,
            may_be_empty: false,
            charges: Charges::default(),
            coupling: None,
        }
    }
}

/// How the best fit with some count of models compares with the chosen one.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct CountScore {
    /// The count.
    pub models: usize,
    /// Its score less the chosen count's, in nats.
    pub score: f64,
    /// Whether its models all differ, and are large enough. If not, it cannot be chosen.
    pub eligible: bool,
}

/// The result of a search.
#[derive(Clone, Debug)]
pub struct Found {
    /// The fit. Labelled models come first, in the order of their labels.
    pub mixture: Mixture,
    /// Of all rows, in the source's units.
    pub log_likelihood: f64,
    /// The counts that were tried, in rising order.
    pub counts: Vec<CountScore>,
    /// How many rows were worth one independent row: above 1 if neighbours share their errors.
    pub redundancy: f64,
    /// The rows that were searched: all distinct ones, or a fair sample.
    pub searched_rows: Vec<usize>,
    keys: sample::Keys,
}

impl Found {
    /// About `size` of the source's rows with all their copies, chosen and ordered by their content.
    pub(crate) fn fair_rows(&self, size: usize) -> Vec<usize> {
        self.keys.least(0..self.keys.rows(), size.min(self.keys.rows()))
    }
}

/// Finds the models, their count, their noise and the outliers.
pub fn find_models(problem: &Problem, settings: &Settings, runtime: &Runtime) -> Result<Found> {
    let (mut context, keys) = Context::sampled(problem, settings, runtime)?;
    let Some((fit, counts)) = runtime.enter(context.search_effort(), || search(&mut context))? else {
        let wanted = (*settings.models.start()).max(1);
        if wanted == 1 && settings.outliers {
            // The outliers took every row, as they can where the inputs explain nothing.
            let mut found = find_models(problem, &Settings { outliers: false, ..settings.clone() }, runtime)?;
            found.mixture.outliers = Mixture::DORMANT_OUTLIERS;
            return Ok(found);
        }
        return Err(Error::Data(format!(
            "the rows do not support {wanted} model{}; ask for fewer, or use fewer terms",
            if wanted == 1 { "" } else { "s" }
        )));
    };
    let searched_count = fit.count();
    let (mixture, log_likelihood) = finish::finish(&context, &keys, fit)?;
    // The sample's scores say nothing of models that only all rows show.
    let models = mixture.models.len();
    let counts = if models == searched_count {
        counts
    } else {
        vec![CountScore { models, score: 0.0, eligible: true }]
    };
    Ok(Found {
        mixture,
        log_likelihood,
        counts,
        redundancy: context.redundancy,
        searched_rows: context.rows,
        keys,
    })
}

/// The best fit to the searched rows, and how the other counts compare.
fn search(context: &mut Context) -> Result<Option<(em::Fit, Vec<CountScore>)>> {
    let has_breaks = context.problem.gates.iter().any(|gate| matches!(gate, GateKind::Intervals(_)));
    loop {
        let tried = climb::explore(context)?;
        let richest = climb::fittest(context, tried.iter());
        context.redundancy = richest.map_or(1.0, |fit| redundancy::redundancy(context, fit));
        let too_few = richest.filter(|fit| (1..context.fewest_models()).contains(&fit.count())).cloned();
        let last_resort = too_few.or_else(|| tried.iter().rfind(|fit| fit.count() == 1).cloned());
        let chosen = choose(context, tried)?;
        if chosen.is_some() || !has_breaks || context.break_share <= LEAST_BREAK_SHARE {
            return Ok(chosen.or_else(|| selection::forced(context, last_resort?)));
        }
        // The pieces that were asked for do not pay for their breaks.
        (context.break_share, context.redundancy) = (0.5 * context.break_share, 1.0);
    }
}

/// Too many pieces hide how far their errors wander, so the redundancy is measured again on each choice.
fn choose(context: &mut Context, mut tried: Vec<em::Fit>) -> Result<Option<(em::Fit, Vec<CountScore>)>> {
    /// The rise in redundancy that is worth choosing again.
    const RISE: f64 = 1.2;
    if context.redundancy <= 1.0 {
        return selection::choose(context, prune::prune(context, tried)?);
    }
    loop {
        let judged = prune::prune(context, tried)?;
        tried = judged.iter().map(|judged| judged.fit.clone()).collect();
        let chosen = selection::choose(context, judged)?;
        let series = chosen.as_ref().filter(|(fit, _)| redundancy::is_series(fit));
        let Some((fit, _)) = series else { return Ok(chosen) };
        let again = redundancy::redundancy(context, fit);
        if again < RISE * context.redundancy {
            return Ok(chosen);
        }
        context.redundancy = again;
    }
}

/// Every model that is worth its parameters on a sample of the rows. There is no
/// charge for names or creases: this is for a caller that has better evidence to choose by.
pub(crate) fn propose_models(
    problem: &Problem,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Option<Mixture>> {
    let (context, _) = Context::sampled(problem, settings, runtime)?;
    let tried = runtime.enter(context.search_effort(), || climb::sketch(&context))?;
    Ok(climb::fittest(&context, tried.into_iter()).map(|fit| fit.mixture))
}

/// Refits a mixture to the problem's rows, from where it stands: no model is added or removed.
/// Returns it with its log-likelihood.
pub fn refit(
    problem: &Problem,
    settings: &Settings,
    start: Mixture,
    runtime: &Runtime,
) -> Result<(Mixture, f64)> {
    let (context, keys) = Context::sampled(problem, settings, runtime)?;
    Ok(finish::polish(&context, &keys, start)?.into_parts())
}

/// Extracts the one model that explains the rows best when all others count as outliers, with the
/// share of rows that it holds. That share may be far below a half. `None` if no model is worth its
/// parameters.
pub fn dominant_model(
    problem: &Problem,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Option<(Model, f64)>> {
    let (context, keys) = Context::sampled(problem, settings, runtime)?;
    let Some(dominant) = extraction::dominant(&context) else { return Ok(None) };
    let (mut mixture, _) = finish::polish(&context, &keys, dominant)?.into_parts();
    Ok(mixture.models.pop().map(|model| (model, 1.0 - mixture.outliers)))
}
