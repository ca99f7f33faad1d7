//! Picks the count, the noise and whether there are outliers, from what the search tried.

use std::collections::BTreeMap;

use super::CountScore;
use super::context::{Context, EXACT};
use super::count::{Judged, fitness, outlier_entropy};
use super::em::{Effort, Fit};
use super::moves;
use super::sample::Sample;
use crate::Result;
use crate::model::{Mixture, Model, Shape};

/// The chosen fit, and how each count compares with it. `None` if no count in range was reached.
pub(super) fn choose(context: &Context, tried: Vec<Judged>) -> Result<Option<(Fit, Vec<CountScore>)>> {
    // The best fit of each count, and whether its noise and outliers have been chosen.
    let mut entries: BTreeMap<usize, (Judged, bool)> = BTreeMap::new();
    let enter = |entries: &mut BTreeMap<usize, (Judged, bool)>, judged: Judged, is_final: bool| {
        let beats = |other: &Judged| (judged.eligible, judged.merit) > (other.eligible, other.merit);
        if entries.get(&judged.fit.count()).is_none_or(|(other, _)| beats(other)) {
            entries.insert(judged.fit.count(), (judged, is_final));
        }
    };
    let is_possible = |judged: &Judged| judged.fit.count() > 0 || context.fewest_models() == 0;
    tried.into_iter().filter(is_possible).for_each(|judged| enter(&mut entries, judged, false));

    let range = context.fewest_models()..=context.most_models();
    let chosen = loop {
        context.runtime.checkpoint("choosing the noise", None)?;
        let leading = entries.range(range.clone()).rev().max_by(|a, b| a.1.0.compare(&b.1.0));
        let Some((&leader, entry)) = leading else { return Ok(None) };
        // Heavier tails come before more models, so a lower count that is near gets its best noise too.
        // Tails cannot stand in for a model that is plainly apart from normal ones.
        let is_plain = entry.0.fit.shape(context) == Shape::Gaussian && entry.0.doubt < 0.008 * context.mass;
        let reach = if is_plain { 20.0 } else { 0.25 * context.mass / context.redundancy };
        let near = |other: &Judged| other.score > entry.0.score - reach;
        let lower = entries.range(*range.start()..leader).next_back().filter(|(_, other)| near(&other.0));
        let pending = [(&leader, entry)].into_iter().chain(lower).find(|(_, (_, is_final))| !is_final);
        let Some((judged, _)) = pending.map(|(&count, _)| count).and_then(|count| entries.remove(&count))
        else {
            break leader;
        };
        enter(&mut entries, Judged::new(context, with_best_noise(context, judged.fit)), true);
    };
    let top = entries[&chosen].0.score;
    let compare = |(&models, (judged, _)): (&usize, &(Judged, bool))| CountScore {
        models,
        score: judged.score - top,
        eligible: judged.eligible,
    };
    let counts = entries.iter().map(compare).collect();
    Ok(entries.remove(&chosen).map(|(judged, _)| (judged.fit, counts)))
}

/// The count that was asked for, by splitting the models of a smaller fit, where EM starves every spare model.
pub(super) fn forced(context: &Context, mut fit: Fit) -> Option<(Fit, Vec<CountScore>)> {
    while fit.count() < context.fewest_models() {
        fit = moves::layers(context, &fit).into_iter().next()?.apply(context, &fit);
    }
    let is_fed = |(model, &mass): (&Model, &f64)| mass >= context.least_rows(&*model.family);
    let counts = vec![CountScore { models: fit.count(), score: 0.0, eligible: false }];
    fit.mixture.models.iter().zip(&fit.masses).all(is_fed).then_some((fit, counts))
}

/// The fit with the tails that suit it, and with outliers only if it needs them.
fn with_best_noise(context: &Context, fit: Fit) -> Fit {
    let best = with_best_tails(context, fit);
    without_outliers(context, &best).unwrap_or(best)
}

/// Tries heavier and lighter tails for as long as that pays.
fn with_best_tails(context: &Context, fit: Fit) -> Fit {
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
    best
}

/// The fit without outliers, if they have not earned their place. They must gain more than their doubt
/// costs, since a flat background can always flatter a noise that is not quite normal.
fn without_outliers(context: &Context, fit: &Fit) -> Option<Fit> {
    const DOUBT: f64 = 0.3;
    /// A first look that loses this many nats a row needs no second.
    const PLAINLY: f64 = 0.2;
    /// In scales.
    const GROSS: f32 = 12.0;
    if fit.mixture.outliers <= Mixture::DORMANT_OUTLIERS || fit.count() == 0 {
        return None;
    }
    let to_beat = fitness(context, fit) - DOUBT * outlier_entropy(context, fit) / context.redundancy;
    let plain =
        Fit::new(context, Mixture { outliers: 0.0, ..fit.mixture.clone() }).refined(context, Effort::GLANCE);
    if fitness(context, &plain) < to_beat - PLAINLY * context.mass / context.redundancy - 20.0 {
        return None;
    }
    let plain = with_best_tails(context, plain);
    // Heavy tails may fit a gross outlier, but whoever looks at it will want it named.
    let squares: Vec<Vec<f32>> = plain.posterior.errors.iter().map(|errors| errors.squares()).collect();
    let is_gross =
        |(row, &p): (usize, &f32)| p > 0.9 && squares.iter().all(|squares| squares[row] > GROSS * GROSS);
    if fit.posterior.membership[0].iter().enumerate().any(is_gross) {
        return None;
    }
    let dormant = Fit::new(context, Mixture { outliers: Mixture::DORMANT_OUTLIERS, ..plain.mixture });
    (dormant.count() == fit.count() && fitness(context, &dormant) > to_beat).then_some(dormant)
}

/// Whole numbers that lie exactly on their models were not rounded. If the steps are fine, every scale
/// sits on the rounding floor and no row is an outlier without it, this is the context without that floor.
pub(super) fn without_rounding<'a>(context: &Context<'a>, fit: &Fit) -> Option<(Context<'a>, Fit)> {
    /// With a floor above this share of the spread, as for ratings, rows fall on lines by chance.
    const COARSE: f64 = 0.1;
    let on_floor = fit.mixture.models.iter().all(|model| model.noise.sigma < 1.5 * context.floor);
    if !(2.0 * EXACT..COARSE).contains(&context.floor) || !on_floor || fit.shape(context) != Shape::Gaussian {
        return None;
    }
    let mut exact = context.on(Sample { samples: context.samples.clone(), rows: context.rows.clone() });
    exact.floor = EXACT;
    let freed = fit.clone().refined(&exact, Effort::FINALIST);
    (freed.count() == fit.count() && freed.masses.iter().sum::<f64>() > context.mass - 0.5)
        .then_some((exact, freed))
}

/// The shapes next to one, on the way from light tails to heavy.
fn neighbouring_shapes(context: &Context, shape: Shape) -> Vec<Shape> {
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
