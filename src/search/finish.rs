//! From the searched rows to all of them.

use std::ops::Range;

use super::context::Context;
use super::count::{Judged, model_cost};
use super::em::{Effort, Fit, lesson};
use super::extraction::{self, Extracted};
use super::hypotheses::Candidate;
use super::moves::Move;
use super::regimes;
use super::sample::{Keys, tiles};
use super::selection::without_rounding;
use super::sums::{Scales, Sums};
use crate::Result;
use crate::model::{Gate, Intervals, Mixture, Posterior, Rows, Samples, Source};

/// Passes over all rows, at most.
const MOST_PASSES: usize = 60;
/// The log-likelihood that may be left ungained. Sampling error is worth half a nat for each parameter.
const TOLERANCE: f64 = 0.05;
/// Tiles in one job.
const TILES_PER_JOB: usize = 8;
/// Searched rows on each side of a break, between which all rows get a say in its place.
const BREAK_REACH: usize = 12;
/// Rows that a smooth gate finally learns from.
const GATE_ROWS: usize = 16_384;
/// Outliers searched for a model that the sample missed.
const LEFTOVER_ROWS: usize = 1024;
/// The nats for each of its rows by which such a model must beat the outlier class.
const CLEAR_GAIN: f64 = 1.0;

/// A mixture, and what one pass over all rows says of it.
pub(super) struct Polished {
    pub mixture: Mixture,
    pub sums: Sums,
    outliers: Vec<usize>,
}

impl Polished {
    pub fn into_parts(mut self) -> (Mixture, f64) {
        if !matches!(self.mixture.gate, Gate::Constant) {
            self.mixture.weights = self.sums.weights();
        }
        (self.mixture, self.sums.log_likelihood)
    }
}

/// The final mixture and its log-likelihood.
pub(super) fn finish(context: &Context, keys: &Keys, fit: Fit) -> Result<(Mixture, f64)> {
    if let Some((exact, freed)) = without_rounding(context, &fit) {
        return finish(&exact, keys, freed);
    }
    let mut best = polish(context, keys, fit.mixture)?;
    if !context.has_most_rows() && best.mixture.models.len() < context.most_models() {
        best = regimes::separate(context, keys, best)?;
    }
    while context.rows.len() < context.problem.source.rows()
        && best.mixture.models.len() < context.most_models()
    {
        let Some(grown) = with_missed_model(context, keys, &best) else { break };
        let next = polish(context, keys, grown)?;
        let (Some(model), Some(sums)) = (next.mixture.models.last(), next.sums.models.last()) else { break };
        let gain = (next.sums.log_likelihood - best.sums.log_likelihood - CLEAR_GAIN * sums.mass)
            / context.redundancy;
        let rows = context.problem.source.rows() as f64;
        if gain < model_cost(context, model, sums.mass) + rows.ln()
            || sums.mass < context.settings.min_share * rows
        {
            break;
        }
        best = next;
    }
    Ok(best.into_parts())
}

/// EM on all rows.
pub(super) fn polish(context: &Context, keys: &Keys, mut mixture: Mixture) -> Result<Polished> {
    let source = context.problem.source;
    if context.has_most_rows() {
        let whole = (context.rows.len() < source.rows()
            || source.take(&Rows::List(&context.rows)).weights != context.samples.weights)
            .then(|| context.on(keys.arrange(source, (0..source.rows()).collect())));
        let whole = whole.as_ref().unwrap_or(context);
        let converged = Fit::new(whole, mixture.clone()).refined(whole, Effort::CONVERGE);
        // Maximum likelihood must not starve a model that the search has chosen.
        if converged.count() == mixture.models.len() {
            mixture = converged.mixture;
        }
        return Ok(pass(context, mixture));
    }
    if context.problem.coupling.is_none() {
        sharpen_gate(context, keys, &mut mixture);
    }
    let (mut latest, mut last_gain) = (pass(context, mixture), 0.0);
    for turn in 0..MOST_PASSES {
        context.runtime.checkpoint("refitting on all rows", None)?;
        let mut mixture = latest.mixture.clone();
        latest.sums.maximise(&mut mixture, context, Scales::Likeliest);
        latest.sums.tie(&mut mixture, context, turn);
        let next = pass(context, mixture);
        let gain = (next.sums.log_likelihood - latest.sums.log_likelihood).abs();
        latest = next;
        // Gains fall by a steady ratio, which tells how much is left.
        let ratio = (gain / last_gain).min(0.9);
        if turn > 0 && (gain < TOLERANCE || gain * ratio / (1.0 - ratio) < TOLERANCE) {
            break;
        }
        last_gain = gain;
    }
    Ok(latest)
}

fn pass(context: &Context, mixture: Mixture) -> Polished {
    let source = context.problem.source;
    let tiles = tiles(source);
    let per_job = TILES_PER_JOB.min(tiles.len().div_ceil(TILES_PER_JOB));
    let visit = |tiles: &[Range<usize>]| match &mixture.gate {
        Gate::Intervals(gate) if gate.breaks.len() > 1 && tiles.len() > 1 && context.labelled == 0 => {
            by_interval(source, &mixture, gate, tiles[0].start..tiles[tiles.len() - 1].end)
        }
        _ => {
            let visit =
                |tile: &Range<usize>| tally(&mixture, &source.take(&Rows::Span(tile.clone())), tile.clone());
            tiles.iter().map(visit).reduce(merge)
        }
    };
    let parts =
        context.runtime.map(tiles.chunks(per_job), per_job * mixture.models.len() * context.effort(), visit);
    let (sums, outliers) = parts.into_iter().flatten().reduce(merge).expect("a search has rows");
    Polished { mixture, sums, outliers }
}

/// The sums of some rows, and those of them that are outliers.
type Tally = (Sums, Vec<usize>);

fn tally(mixture: &Mixture, samples: &Samples, rows: impl Iterator<Item = usize>) -> Tally {
    let posterior = Posterior::new(mixture, samples);
    let sums = Sums::new(mixture, &posterior, samples);
    let outliers = rows.zip(&posterior.membership[0]).filter(|(_, p)| **p > 0.5).map(|(row, _)| row);
    let outliers = if sums.outlying > 0.5 { outliers.collect() } else { Vec::new() };
    (sums, outliers)
}

fn merge((sums, mut outliers): Tally, (other, more): Tally) -> Tally {
    outliers.extend(more);
    (sums.merge(other), outliers)
}

/// Shows each interval's rows only to the models that it holds, so that time does not grow with their count.
fn by_interval(
    source: &dyn Source,
    mixture: &Mixture,
    gate: &Intervals,
    span: Range<usize>,
) -> Option<Tally> {
    let mut samples = source.take(&Rows::Span(span.clone()));
    let groups = gate.rows_by_interval(&std::mem::take(&mut samples.domain)[0]);
    let visit = |(rows, shares): (&Vec<usize>, &Vec<f64>)| {
        let present: Vec<usize> = (0..shares.len()).filter(|&m| shares[m] > 0.0).collect();
        let local = Mixture {
            models: present.iter().map(|&m| mixture.models[m].clone()).collect(),
            weights: Rows::List(&present).of(shares),
            gate: Gate::Constant,
            outliers: mixture.outliers,
        };
        let own = samples.take(&Rows::List(rows));
        let (sums, outliers) = tally(&local, &own, rows.iter().map(|row| span.start + row));
        (sums.widened(shares, own.total_weight()), outliers)
    };
    groups.iter().zip(&gate.shares).map(visit).reduce(merge)
}

/// Shows the gate more rows than were searched, where they matter to it.
fn sharpen_gate(context: &Context, keys: &Keys, mixture: &mut Mixture) {
    let source = context.problem.source;
    let (mut rows, steps) = match &mixture.gate {
        Gate::Intervals(gate) if !gate.breaks.is_empty() => {
            let sorted = &context.samples.domain[0];
            let around = |&at: &f64| {
                let row = sorted.partition_point(|&x| x <= at);
                [sorted[row.saturating_sub(BREAK_REACH)], sorted[(row + BREAK_REACH).min(sorted.len() - 1)]]
            };
            let windows: Vec<[f64; 2]> = gate.breaks.iter().map(around).collect();
            let near = context.runtime.map(tiles(source), context.effort(), |tile| {
                let samples = source.take(&Rows::Span(tile.clone()));
                let is_near =
                    |x: f64| windows.iter().fold(false, |near, &[low, high]| near | (low <= x) & (x <= high));
                tile.zip(&samples.domain[0])
                    .filter(|(_, x)| is_near(**x))
                    .map(|(row, _)| row)
                    .collect::<Vec<_>>()
            });
            (near.concat(), 1)
        }
        Gate::Smooth(_) => (keys.least(0..source.rows(), GATE_ROWS), 4),
        _ => return,
    };
    rows.extend(&context.rows);
    let closer = context.on(keys.arrange(source, rows));
    let mut sharper = mixture.clone();
    for _ in 0..steps {
        let posterior = Posterior::new(&sharper, &closer.samples);
        sharper.gate.improve(&lesson(&closer, &posterior, sharper.outliers));
    }
    let keeps_all = match &sharper.gate {
        Gate::Intervals(gate) => {
            (0..mixture.models.len()).all(|m| gate.shares.iter().any(|shares| shares[m] > 0.0))
        }
        _ => true,
    };
    if keeps_all {
        *mixture = sharper;
    }
}

/// The mixture with the dominant model of its outliers added, if they have one.
fn with_missed_model(context: &Context, keys: &Keys, polished: &Polished) -> Option<Mixture> {
    let source = context.problem.source;
    let minimal = context.problem.families.iter().map(|family| family.minimal_rows()).max()?;
    let mut rows = keys.least(polished.outliers.iter().copied(), LEFTOVER_ROWS);
    if rows.len() < 4 * (minimal + 1) || source.groups().is_some() || context.problem.coupling.is_some() {
        return None;
    }
    let mut leftovers = context.on(keys.fold(source, rows.clone(), LEFTOVER_ROWS));
    (leftovers.labelled, leftovers.samples.labels) = (0, None);
    let mut newcomer = extraction::dominant(&leftovers)?;
    let alone = Fit::new(&leftovers, newcomer.clone());
    let rise = alone.posterior.log_likelihood - leftovers.samples.total(&leftovers.samples.background);
    if rise < 0.5 * CLEAR_GAIN * alone.masses[0] {
        return None;
    }

    rows.extend(&context.rows);
    let both = context.on(keys.fold(source, rows, usize::MAX));
    let fit = Fit::new(&both, polished.mixture.clone());
    let share = 1.0 - newcomer.outliers;
    let claimed =
        Posterior::of_newcomer(&newcomer, &both.samples, &both.samples.background).membership.pop()?;
    let membership = crate::numeric::kernels::product(&claimed, &fit.posterior.membership[0]);
    let mut model = newcomer.models.pop()?;
    model.noise = model.noise.reshaped(fit.shape(context));
    let extracted = Extracted { candidate: Candidate { model, share, gain: rise }, membership };
    let grown = Move::Add(extracted).apply(&both, &fit).refined(&both, Effort::GLANCE);
    let grown = Judged::new(&both, grown);
    (grown.fit.count() > fit.count() && grown.twins.is_none()).then_some(grown.fit.mixture)
}
