//! Picks the count, the noise and whether there are outliers, from what the search tried.

use std::collections::BTreeMap;

use super::CountScore;
use super::context::{Context, EXACT};
use super::count::{fitness, is_eligible, neighbouring_shapes, score};
use super::em::{Effort, Fit};
use super::sample::Sample;
use crate::Result;
use crate::model::{Mixture, Shape};

/// The best fit with one count.
struct Entry {
    fit: Fit,
    eligible: bool,
    score: f64,
    /// Whether its noise and outliers have been chosen.
    finalist: bool,
}

impl Entry {
    fn new(context: &Context, fit: Fit, finalist: bool) -> Self {
        Self { eligible: is_eligible(context, &fit), score: score(context, &fit), fit, finalist }
    }
}

/// The chosen fit, and how each count compares with it. `None` if no count in range was reached.
pub(super) fn choose(context: &Context, mut tried: Vec<Fit>) -> Result<Option<(Fit, Vec<CountScore>)>> {
    tried.retain(|fit| fit.count() > 0 || context.fewest_models() == 0);
    tried.sort_by(|a, b| fitness(context, b).total_cmp(&fitness(context, a)));
    let mut entries: BTreeMap<usize, Entry> = BTreeMap::new();
    for fit in tried {
        let standing = entries.get(&fit.count()).map(|entry| entry.eligible);
        if standing != Some(true) {
            let entry = Entry::new(context, fit, false);
            if standing.is_none() || entry.eligible {
                entries.insert(entry.fit.count(), entry);
            }
        }
    }

    let range = context.fewest_models()..=context.most_models();
    let chosen = loop {
        context.runtime.checkpoint("choosing the noise", None)?;
        let order = |a: &Entry, b: &Entry| a.eligible.cmp(&b.eligible).then(a.score.total_cmp(&b.score));
        let Some((&leader, entry)) = entries.range(range.clone()).rev().max_by(|a, b| order(a.1, b.1)) else {
            return Ok(None);
        };
        // Heavier tails come before more models, so a lower count that is near gets its best noise too.
        let near = |other: &Entry| other.score > entry.score - 0.25 * context.mass / context.redundancy;
        let lower = entries.range(*range.start()..leader).next_back().filter(|(_, other)| near(other));
        let pending = [(&leader, entry)].into_iter().chain(lower).find(|(_, entry)| !entry.finalist);
        let Some(entry) = pending.map(|(&count, _)| count).and_then(|count| entries.remove(&count)) else {
            break leader;
        };
        let finalist = Entry::new(context, with_best_noise(context, entry.fit), true);
        if entries.get(&finalist.fit.count()).is_none_or(|other| order(&finalist, other).is_gt()) {
            entries.insert(finalist.fit.count(), finalist);
        }
    };
    let top = entries[&chosen].score;
    let compare =
        |(&models, e): (&usize, &Entry)| CountScore { models, score: e.score - top, eligible: e.eligible };
    let counts = entries.iter().map(compare).collect();
    Ok(entries.remove(&chosen).map(|entry| (entry.fit, counts)))
}

/// Tries heavier and lighter tails, and doing without outliers, for as long as that pays.
fn with_best_noise(context: &Context, fit: Fit) -> Fit {
    let mut best = fit.refined(context, Effort::FINALIST);
    let count = best.count();
    let is_better =
        |other: &Fit, best: &Fit| other.count() == count && fitness(context, other) > fitness(context, best);
    let mut seen = vec![best.shape(context)];
    loop {
        let mut shapes = neighbouring_shapes(context, best.shape(context));
        shapes.retain(|shape| !seen.contains(shape));
        seen.extend(&shapes);
        let effort = Effort { iterations: 10, ..Effort::FINALIST };
        let cost = 5 * count * context.effort();
        let others =
            context.runtime.map(shapes, cost, |shape| best.reshaped(context, shape).refined(context, effort));
        let before = best.shape(context);
        best =
            others.into_iter().fold(best, |best, other| if is_better(&other, &best) { other } else { best });
        if best.shape(context) == before {
            break;
        }
    }
    // A class that holds a tenth of the rows has plainly earned its place.
    if (Mixture::DORMANT_OUTLIERS..0.1).contains(&best.mixture.outliers) {
        let dormant = Mixture { outliers: Mixture::DORMANT_OUTLIERS, ..best.mixture.clone() };
        let dormant = Fit::new(context, dormant).refined(context, Effort::FINALIST);
        if is_better(&dormant, &best) {
            best = dormant;
        }
    }
    best
}

/// Whole numbers that lie exactly on their models were not rounded. If every scale sits on the
/// rounding floor and can go lower without shedding rows, this is the context without that floor.
pub(super) fn without_rounding<'a>(context: &Context<'a>, fit: &Fit) -> Option<(Context<'a>, Fit)> {
    let on_floor = fit.mixture.models.iter().all(|model| model.noise.sigma < 1.5 * context.floor);
    if context.floor <= EXACT || !on_floor || fit.shape(context) != Shape::Gaussian {
        return None;
    }
    let mut exact = context.on(Sample { samples: context.samples.clone(), rows: context.rows.clone() });
    exact.floor = EXACT;
    let freed = fit.clone().refined(&exact, Effort::FINALIST);
    let held = |fit: &Fit| fit.masses.iter().sum::<f64>();
    (freed.count() == fit.count() && held(&freed) > held(fit) - 0.5 - 0.1 * (context.mass - held(fit)))
        .then_some((exact, freed))
}
