//! Walks up and down the counts of models, under each kind of gate, and keeps what it tried.

use super::context::Context;
use super::count::{fitness, naming};
use super::em::{Effort, Fit, least_squares};
use super::extraction::extract;
use super::moves::{self, Move};
use super::{pieces, restarts};
use crate::Result;
use crate::model::{GateKind, Sharing, Source};

/// Times that one climb may turn round.
const ROUNDS: usize = 4;
/// A fit must be this much fitter to count as another, and not the same one converged further.
pub(super) const MARGIN: f64 = 0.5;
/// Among this many regions, a model that does not pay may clear the way for one that does.
const CROWDED: usize = 4;
/// Extracted candidates that get a joint refinement.
const FINALISTS: usize = 2;

/// Every fit that was worth a full refinement.
pub(super) fn explore(context: &Context) -> Result<Vec<Fit>> {
    let mut walk = Walk { context, tried: Vec::new(), steps: 0, is_thorough: true };
    for (turn, &kind) in context.problem.gates.iter().enumerate() {
        let is_pieces = matches!(kind, GateKind::Intervals(Sharing::Exclusive | Sharing::Chain));
        if is_pieces && context.labelled == 0 {
            walk.pieces(kind)?;
        } else if turn == 0 {
            walk.first(kind)?;
        } else {
            walk.switch_to(kind)?;
        }
    }
    walk.restart()?;
    Ok(walk.tried)
}

/// The fits of one way up, under the first gate.
pub(super) fn sketch(context: &Context) -> Result<Vec<Fit>> {
    let mut walk = Walk { context, tried: Vec::new(), steps: 0, is_thorough: false };
    walk.first(context.problem.gates[0])?;
    Ok(walk.tried)
}

/// Fitness less half the charge for naming, so that the climb goes only a little past the rule's count.
/// Counts outside the settings' range come below all others.
pub(super) fn rank(context: &Context, fit: &Fit) -> f64 {
    let astray = fit.count().abs_diff(fit.count().clamp(context.fewest_models(), context.most_models()));
    let charge = 0.5 * context.problem.charges.naming * naming(&fit.masses) / context.redundancy;
    fitness(context, fit) - charge - 1e9 * astray as f64
}

pub(super) fn fittest<F: std::borrow::Borrow<Fit>>(
    context: &Context,
    fits: impl Iterator<Item = F>,
) -> Option<F> {
    fits.map(|fit| (rank(context, fit.borrow()), fit))
        .reduce(|a, b| if b.0 > a.0 { b } else { a })
        .map(|best| best.1)
}

struct Walk<'a> {
    context: &'a Context<'a>,
    tried: Vec<Fit>,
    /// Numbers the extractions, so that each draws anew.
    steps: usize,
    /// Whether climbs turn round, and go on past a setback.
    is_thorough: bool,
}

impl Walk<'_> {
    /// Starts from the known labels, or else from one model.
    fn first(&mut self, kind: GateKind) -> Result<()> {
        let context = self.context;
        let (samples, shape) = (&context.samples, context.first_shape());
        let members = |class: usize| match &samples.labels {
            Some(labels) if context.labelled > 0 => {
                labels.iter().map(|&l| f32::from(l == Some(class as u8))).collect()
            }
            _ => vec![f32::from(class > 0); samples.rows()],
        };
        let classes: Vec<Vec<f32>> = (0..=context.labelled.max(1)).map(members).collect();
        let family = &context.problem.families[0];
        let models = classes[1..].iter().map(|class| least_squares(context, family, shape, samples, class));
        let mut starts: Vec<Fit> = Vec::new();
        starts.extend(
            models.collect::<Option<_>>().map(|models| Fit::start(context, models, classes.clone(), kind)),
        );
        if context.labelled == 0 && context.settings.outliers {
            let empty = Fit::empty(context);
            starts.extend(extract(context, &empty, 0).into_iter().take(1).map(|dominant| {
                let outlying = dominant.membership.iter().map(|p| 1.0 - p).collect();
                Fit::start(context, vec![dominant.candidate.model], vec![outlying, dominant.membership], kind)
            }));
            self.tried.push(empty);
        }
        match self.best_of(starts, |start| start) {
            Some(start) if start.count() > 0 => self.climb(start),
            _ => Ok(()),
        }
    }

    /// Starts from far too many pieces, unless even those fall well short of the best fit so far.
    fn pieces(&mut self, kind: GateKind) -> Result<()> {
        /// The nats a row by which the first pieces may still improve.
        const SLACK: f64 = 0.1;
        let context = self.context;
        let start = pieces::start(context, kind).refined(context, Effort::GLANCE);
        let reach = start.posterior.log_likelihood + SLACK * context.mass;
        if self.tried.iter().any(|fit| rank(context, fit) > reach) { Ok(()) } else { self.climb(start) }
    }

    /// Gives the best fit so far another gate, and climbs on from there if that looks promising.
    fn switch_to(&mut self, kind: GateKind) -> Result<()> {
        let context = self.context;
        let Some(best) = fittest(context, self.tried.iter()).filter(|fit| fit.count() > 0) else {
            return Ok(());
        };
        // Shared intervals are best found from models that overlap, even where pieces fit better.
        let overlapping = fittest(context, self.tried.iter().filter(|fit| fit.kind() == GateKind::Constant));
        let overlapping = overlapping.filter(|fit| fit.count() > 1 && !std::ptr::eq(*fit, best));
        let regate = |fit: &Fit| {
            Fit::start(context, fit.mixture.models.clone(), fit.posterior.membership.clone(), kind)
        };
        let starts = [best].into_iter().chain(overlapping).map(regate).collect::<Vec<_>>();
        let to_beat = rank(context, best);
        let glanced = starts.into_iter().map(|start| start.refined(context, Effort::GLANCE));
        let Some(mut start) = fittest(context, glanced) else { return Ok(()) };
        // Regions that differ only slightly hide in one model until a gate can cut it.
        if rank(context, &start) < to_beat + MARGIN && matches!(kind, GateKind::Smooth { .. }) {
            let cut = moves::cut(context, &start).map(|cut| cut.apply(context, &start));
            start = fittest(
                context,
                cut.map(|cut| cut.refined(context, Effort::GLANCE)).into_iter().chain([start.clone()]),
            )
            .unwrap_or(start);
        }
        // A gate that is still being learned may make up about this much.
        let hope = 0.5 * start.mixture.gate.cost(start.count(), context.mass).min(10.0);
        if rank(context, &start) + hope > to_beat {
            start = start.refined(context, Effort::SETTLE);
        }
        if rank(context, &start) > to_beat + MARGIN { self.climb(start) } else { Ok(()) }
    }

    fn climb(&mut self, start: Fit) -> Result<()> {
        self.tried.push(start.clone());
        let (mut best, mut top) = (start.clone(), start);
        for round in 0..if self.is_thorough { ROUNDS } else { 1 } {
            if !self.descend(top, &mut best)? && round > 0 {
                break;
            }
            top = self.ascend(&mut best)?;
        }
        Ok(())
    }

    /// Adds models while that pays, and one more. Returns the last fit.
    fn ascend(&mut self, best: &mut Fit) -> Result<Fit> {
        let context = self.context;
        let mut setback: Option<Fit> = None;
        for _ in 0..2 * context.most_models() {
            let from = setback.as_ref().unwrap_or(best);
            context.runtime.checkpoint("adding models", None)?;
            self.steps += 1;
            let added = extract(context, from, self.steps).into_iter().take(FINALISTS).map(Move::Add);
            let mut options: Vec<Move> = added.collect();
            if from.kind() != GateKind::Constant {
                options.extend(moves::cut(context, from));
            }
            if !matches!(from.kind(), GateKind::Intervals(Sharing::Exclusive | Sharing::Chain)) {
                options.extend(moves::layers(context, from));
            }
            let Some(next) = self.best_of(options, |option| option.apply(context, from)) else { break };
            self.tried.push(next.clone());
            if rank(context, &next) > rank(context, best) + MARGIN {
                (*best, setback) = (next, None);
            } else if self.is_thorough
                && setback.is_none()
                && best.count() >= CROWDED
                && matches!(best.kind(), GateKind::Neighbours { .. })
            {
                setback = Some(next);
            } else {
                return Ok(next);
            }
        }
        Ok(best.clone())
    }

    /// Removes models until that loses fitness. Returns whether `best` improved.
    fn descend(&mut self, mut fit: Fit, best: &mut Fit) -> Result<bool> {
        let context = self.context;
        let mut improved = false;
        while fit.count() > context.fewest_models().max(1) {
            context.runtime.checkpoint("removing models", None)?;
            let options = [moves::cheapest_merge(context, &fit), moves::least_missed(context, &fit)];
            let options = options.into_iter().flatten().collect();
            let Some(next) = self.best_of(options, |option| option.apply(context, &fit)) else { break };
            self.tried.push(next.clone());
            if rank(context, &next) > rank(context, best) + MARGIN {
                (*best, improved) = (next.clone(), true);
            } else if next.count() <= best.count() {
                break;
            }
            fit = next;
        }
        Ok(improved)
    }

    /// Few rows leave many optima and take little time, so they get fresh starts too.
    fn restart(&mut self) -> Result<()> {
        let context = self.context;
        let Some(best) = fittest(context, self.tried.iter()) else { return Ok(()) };
        let to_beat = rank(context, best) + MARGIN;
        match fittest(context, restarts::fits(context, best).into_iter()) {
            Some(fit) if rank(context, &fit) > to_beat => self.climb(settled(context, fit)),
            _ => Ok(()),
        }
    }

    /// Glances at each option, and settles the best.
    fn best_of<T: Send>(&self, options: Vec<T>, start: impl Fn(T) -> Fit + Send + Sync) -> Option<Fit> {
        let context = self.context;
        let effort = 3 * Effort::GLANCE.iterations * context.effort();
        let glanced =
            context.runtime.map(options, effort, |option| start(option).refined(context, Effort::GLANCE));
        Some(settled(context, fittest(context, glanced.into_iter())?))
    }
}

/// Refines a fit, with each model in the form that suits it.
pub(super) fn settled(context: &Context, fit: Fit) -> Fit {
    let mut fit = fit.refined(context, Effort::SETTLE);
    for m in 0..if context.problem.families.len() > 1 { fit.count() } else { 0 } {
        let Some(change) = (m < fit.count()).then(|| moves::other_form(context, &fit, m)).flatten() else {
            continue;
        };
        let changed = change.apply(context, &fit).refined(context, Effort::SETTLE);
        if rank(context, &changed) > rank(context, &fit) {
            fit = changed;
        }
    }
    fit
}
