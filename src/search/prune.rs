//! From the fittest fit down to the count that the rule wants.

use super::climb::{MARGIN, rank, settled};
use super::context::Context;
use super::count::{Judged, fitness};
use super::em::{Effort, Fit};
use super::moves::{self, Move};
use crate::Result;

/// Counts in a row that may score below the best before the merging stops.
const PATIENCE: usize = 2;
/// Further merges may win back this share of the best fit's charges, and this many nats.
const HOPE: (f64, f64) = (0.25, 20.0);

/// Judges what was tried, and merges the fittest fit's models for as long as the rule may want fewer.
pub(super) fn prune(context: &Context, mut tried: Vec<Fit>) -> Result<Vec<Judged>> {
    tried.sort_by(|a, b| rank(context, b).total_cmp(&rank(context, a)));
    tried.dedup_by(|a, b| a.count() == b.count() && rank(context, b) - rank(context, a) < MARGIN);
    let cost = 2 * tried.first().map_or(0, Fit::count) * context.effort();
    let mut judged = context.runtime.map(tried, cost, |fit| Judged::new(context, fit));
    let Some(mut current) = judged.first().cloned() else { return Ok(judged) };
    let (mut best, mut failures) = (current.clone(), 0);
    while current.fit.count() > context.fewest_models().max(1) && failures < PATIENCE {
        context.runtime.checkpoint("merging models", None)?;
        let Some(next) = one_fewer(context, &current) else { break };
        let hope = HOPE.0 * (fitness(context, &best.fit) - best.score) + HOPE.1;
        if best.eligible && next.score + hope < best.score {
            judged.push(next);
            break;
        }
        current = Judged::new(context, settled(context, next.fit));
        judged.push(current.clone());
        if current.compare(&best).is_gt() || !best.eligible {
            (best, failures) = (current.clone(), 0);
        } else {
            failures += 1;
        }
    }
    Ok(judged)
}

/// A glance at the best fit with a model fewer. Twins merge before all else.
fn one_fewer(context: &Context, judged: &Judged) -> Option<Judged> {
    let fit = &judged.fit;
    let options: Vec<Move> = match judged.twins.and_then(|twins| moves::merge(context, fit, twins)) {
        Some((_, merge)) => vec![merge],
        None => moves::charged_merge(context, judged)
            .into_iter()
            .chain(moves::least_missed(context, fit))
            .collect(),
    };
    let glance =
        |option: Move| Judged::new(context, option.apply(context, fit).refined(context, Effort::GLANCE));
    let glanced = context.runtime.map(options, 3 * Effort::GLANCE.iterations * context.effort(), glance);
    glanced.into_iter().max_by(|a, b| a.merit.total_cmp(&b.merit))
}
