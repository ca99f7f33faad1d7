//! The steps from one fit to a neighbouring one. Each edits the models and a guess at their rows.

use super::context::Context;
use super::count::{Judged, model_cost, naming};
use super::em::{Fit, least_squares};
use super::extraction::Extracted;
use crate::model::{GateKind, Model, Rows, Samples, Source};
use crate::numeric::kernels::{self, argmax};
use crate::numeric::robust;

/// Cuts are tried along this many domain columns at most.
const MOST_CUT_COLUMNS: usize = 4;
/// Models that this many rows determine are found by drawing rows; larger ones by splitting.
const FEW_ROWS: usize = 8;

/// A change to a fit.
pub(super) enum Move {
    Add(Extracted),
    /// Two models in the place of one; the second takes the rows where `side` is true.
    Split {
        model: usize,
        halves: [Model; 2],
        side: Vec<bool>,
    },
    /// One model in the place of two.
    Merge {
        kept: usize,
        gone: usize,
        merged: Model,
    },
    /// A model's rows go to whichever other class explains them best.
    Drop(usize),
    /// Another model for the same rows.
    Replace(usize, Model),
}

impl Move {
    pub fn apply(self, context: &Context, fit: &Fit) -> Fit {
        let (mut models, mut classes) = (fit.mixture.models.clone(), fit.posterior.membership.clone());
        match self {
            Self::Add(Extracted { candidate, membership }) => {
                let left: Vec<f32> = membership.iter().map(|taken| 1.0 - taken).collect();
                classes.iter_mut().for_each(|class| *class = kernels::product(class, &left));
                models.push(candidate.model);
                classes.push(membership);
            }
            Self::Split { model, halves: [first, second], side } => {
                let part = |wanted: bool| {
                    classes[model + 1]
                        .iter()
                        .zip(&side)
                        .map(|(&p, &s)| if s == wanted { p } else { 0.0 })
                        .collect()
                };
                let (staying, leaving) = (part(false), part(true));
                (models[model], classes[model + 1]) = (first, staying);
                models.push(second);
                classes.push(leaving);
            }
            Self::Merge { kept, gone, merged } => {
                models[kept] = merged;
                models.remove(gone);
                let freed = classes.remove(gone + 1);
                classes[kept + 1].iter_mut().zip(freed).for_each(|(p, freed)| *p += freed);
            }
            Self::Drop(gone) => {
                models.remove(gone);
                let freed = classes.remove(gone + 1);
                let others: Vec<_> =
                    fit.posterior.evidence.iter().enumerate().filter(|(c, _)| *c != gone + 1).collect();
                for (row, freed) in freed.into_iter().enumerate().filter(|(_, freed)| *freed > 0.0) {
                    classes[argmax(others.iter().map(|(_, evidence)| evidence[row]))][row] += freed;
                }
            }
            Self::Replace(m, model) => models[m] = model,
        }
        Fit::start(context, models, classes, fit.kind())
    }
}

/// The rows that some models hold, apart from the rest so that refits cost only as much as they are many.
struct Members {
    rows: Vec<usize>,
    samples: Samples,
}

impl Members {
    fn of(context: &Context, fit: &Fit, models: &[usize]) -> Self {
        let mut held = vec![0.0; context.samples.rows()];
        for &m in models {
            held.iter_mut().zip(&fit.posterior.membership[m + 1]).for_each(|(held, p)| *held += p);
        }
        let rows: Vec<usize> = (0..held.len()).filter(|&row| held[row] > 0.05).collect();
        let mut samples = context.samples.take(&Rows::List(&rows));
        samples.weights = Some(samples.weighted(&Rows::List(&rows).of(&held)));
        Self { rows, samples }
    }

    /// A model like `like` for the chosen rows, and their log-likelihood less its cost.
    fn refit(&self, context: &Context, like: &Model, chosen: impl Fn(usize) -> bool) -> Option<(Model, f64)> {
        let membership: Vec<f32> = self.rows.iter().map(|&row| f32::from(chosen(row))).collect();
        let mass = self.samples.total(&membership);
        if mass < context.least_rows(&*like.family) {
            return None;
        }
        let model = least_squares(context, &like.family, like.noise.shape, &self.samples, &membership)?;
        let value = value(context, &model, mass);
        Some((model, value))
    }
}

/// Up to a constant for each row, the log-likelihood of the rows that a model was fitted to, less its cost.
fn value(context: &Context, model: &Model, mass: f64) -> f64 {
    mass * model.noise.log_peak() / context.redundancy - model_cost(context, model, mass)
}

fn best(options: impl Iterator<Item = (f64, Move)>) -> Option<Move> {
    options.reduce(|a, b| if b.0 > a.0 { b } else { a }).map(|(_, option)| option)
}

fn split(context: &Context, fit: &Fit, m: usize, members: &Members, side: Vec<bool>) -> Option<(f64, Move)> {
    let like = &fit.mixture.models[m];
    let (first, first_value) = members.refit(context, like, |row| !side[row])?;
    let (second, second_value) = members.refit(context, like, |row| side[row])?;
    let gain = first_value + second_value - value(context, like, fit.masses[m]);
    Some((gain, Move::Split { model: m, halves: [first, second], side }))
}

/// The cut through a model's domain that gains most.
pub(super) fn cut(context: &Context, fit: &Fit) -> Option<Move> {
    let cuts_of = |m: usize| {
        let members = Members::of(context, fit, &[m]);
        let mut options = Vec::new();
        // Models that coincide share their rows, so that none is one model's own.
        if members.samples.rows() == 0 {
            return options;
        }
        for (own, column) in members.samples.domain.iter().zip(&context.samples.domain).take(MOST_CUT_COLUMNS)
        {
            for cut in robust::quantiles(&mut own.clone(), [0.25, 0.5, 0.75]) {
                options.extend(split(context, fit, m, &members, column.iter().map(|&x| x > cut).collect()));
            }
        }
        options
    };
    best((0..fit.count()).filter(|&m| fit.masses[m] >= 1.0).flat_map(cuts_of))
}

/// Splits of a model that hides two: into the rows above and below the one whose errors are flattest,
/// and across the widest one if it has many inputs, since the errors of two such models look normal.
pub(super) fn layers(context: &Context, fit: &Fit) -> Vec<Move> {
    let flatness = |m: usize| {
        let weights = context.samples.weighted(&fit.posterior.membership[m + 1]);
        let squares = kernels::product(&fit.posterior.errors[m].first, &fit.posterior.errors[m].first);
        let weighted = kernels::product(&squares, &weights);
        let kurtosis = fit.masses[m] * kernels::dot(&weighted, &squares) / kernels::sum(&weighted).powi(2);
        if kurtosis.is_finite() { (3.0 - kurtosis) * fit.masses[m].sqrt() } else { f64::MIN }
    };
    let flattest = argmax((0..fit.count()).map(flatness));
    let models = &fit.mixture.models;
    let widest = argmax(models.iter().zip(&fit.masses).map(|(model, mass)| mass * model.noise.sigma));
    let has_many_inputs = models.get(widest).is_some_and(|model| model.family.minimal_rows() > FEW_ROWS);
    let crossed = (has_many_inputs && context.samples.responses == 1).then(|| across(context, fit, widest));
    above_and_below(context, fit, flattest).into_iter().chain(crossed.flatten()).collect()
}

/// If model `m` is the mean of two, its errors r are largest where their difference d is. So d is the
/// leading eigenfunction of "multiply by r squared and project", found here by power iteration.
fn across(context: &Context, fit: &Fit, m: usize) -> Option<Move> {
    const TURNS: usize = 6;
    let (members, like) = (Members::of(context, fit, &[m]), &fit.mixture.models[m]);
    let errors = like.residuals(&members.samples);
    let mut leaning: Vec<f32> = (0..errors.len()).map(|row| f32::from(row % 2 == 0)).collect();
    for _ in 0..TURNS {
        let half = least_squares(context, &like.family, like.noise.shape, &members.samples, &leaning)?;
        let products: Vec<f64> =
            errors.iter().zip(half.residuals(&members.samples)).map(|(r, own)| r * (r - own)).collect();
        let size = 8.0 * products.iter().map(|product| product.abs()).sum::<f64>() / products.len() as f64;
        leaning = products.iter().map(|product| (0.5 + product / size).clamp(0.0, 1.0) as f32).collect();
    }
    let mut side = vec![false; context.samples.rows()];
    members.rows.iter().zip(leaning).for_each(|(&row, leaning)| side[row] = leaning > 0.5);
    split(context, fit, m, &members, side).map(|(_, split)| split)
}

fn above_and_below(context: &Context, fit: &Fit, m: usize) -> Option<Move> {
    let errors = &fit.posterior.errors.get(m)?.first;
    let mut side: Vec<bool> = errors.iter().map(|&z| z > 0.0).collect();
    if let Some(groups) = &context.samples.groups {
        let mut totals = std::collections::HashMap::new();
        groups
            .iter()
            .zip(errors)
            .for_each(|(group, z)| *totals.entry(group).or_insert(0.0) += z.clamp(-3.0, 3.0));
        side = groups.iter().map(|group| totals[group] > 0.0).collect();
    }
    split(context, fit, m, &Members::of(context, fit, &[m]), side).map(|(_, split)| split)
}

/// The merge that loses least.
pub(super) fn cheapest_merge(context: &Context, fit: &Fit) -> Option<Move> {
    best(mergeable(context, fit, Vec::new()).into_iter().filter_map(|pair| merge(context, fit, pair)))
}

/// The merge that loses least, once the charges that it saves are counted.
pub(super) fn charged_merge(context: &Context, judged: &Judged) -> Option<Move> {
    let (fit, creases) = (&judged.fit, &judged.creases);
    let charged = |pair: [usize; 2]| {
        let crease = creases.iter().find(|crease| crease.0 == pair).map_or(0.0, |crease| crease.1);
        let saved = context.problem.charges.naming * naming(&pair.map(|m| fit.masses[m])) + crease;
        merge(context, fit, pair).map(|(gain, merge)| (gain + saved / context.redundancy, merge))
    };
    let pairs = mergeable(context, fit, creases.iter().map(|crease| crease.0).collect());
    best(pairs.into_iter().filter_map(charged))
}

/// These pairs, each model with the one that best explains its rows and, along one column, with its neighbours.
fn mergeable(context: &Context, fit: &Fit, mut pairs: Vec<[usize; 2]>) -> Vec<[usize; 2]> {
    if let crate::model::Gate::Intervals(gate) = &fit.mixture.gate {
        pairs.extend(gate.owners().windows(2).map(|pair| [pair[0], pair[1]]));
    }
    if fit.kind() != GateKind::Intervals(crate::model::Sharing::Chain) {
        let squares: Vec<Vec<f32>> = fit.posterior.errors.iter().map(|errors| errors.squares()).collect();
        for (m, membership) in fit.posterior.membership[1..].iter().enumerate() {
            let closeness = |other: usize| {
                let distance = kernels::dot(&squares[other], membership)
                    * fit.mixture.models[other].noise.typical().powi(2);
                if other == m { f64::NEG_INFINITY } else { -distance }
            };
            pairs.push([m, argmax((0..fit.count()).map(closeness))]);
        }
    }
    pairs.iter_mut().for_each(|pair| pair.sort_unstable());
    pairs.retain(|&[kept, gone]| kept != gone && gone >= context.labelled);
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

/// One model for the rows of two, and about what that gains.
pub(super) fn merge(context: &Context, fit: &Fit, [kept, gone]: [usize; 2]) -> Option<(f64, Move)> {
    let models = &fit.mixture.models;
    let richer = [kept, gone][usize::from(models[gone].family.freedom() > models[kept].family.freedom())];
    let (merged, together) =
        Members::of(context, fit, &[kept, gone]).refit(context, &models[richer], |_| true)?;
    let apart: f64 = [kept, gone].map(|m| value(context, &models[m], fit.masses[m])).iter().sum();
    Some((together - apart, Move::Merge { kept, gone, merged }))
}

/// Drops the model whose rows would miss it least.
pub(super) fn least_missed(context: &Context, fit: &Fit) -> Option<Move> {
    let evidence = &fit.posterior.evidence;
    let (mut first, mut second) = (evidence[0].clone(), evidence[0].clone());
    for class in &evidence[1..] {
        for ((first, second), &log) in first.iter_mut().zip(&mut second).zip(class) {
            (*first, *second) = (first.max(log), second.max(first.min(log)));
        }
    }
    let option = |m: usize| {
        let lead: Vec<f32> =
            evidence[m + 1].iter().zip(&second).map(|(own, second)| (own - second).max(0.0)).collect();
        let loss = context.samples.total(&kernels::product(&lead, &fit.posterior.membership[m + 1]));
        (
            model_cost(context, &fit.mixture.models[m], fit.masses[m]) - loss / context.redundancy,
            Move::Drop(m),
        )
    };
    best((context.labelled..fit.count()).map(option))
}

/// The family that would suit model `m` best, if it is not its own.
pub(super) fn other_form(context: &Context, fit: &Fit, m: usize) -> Option<Move> {
    let mut members = Members::of(context, fit, &[m]);
    let own = &fit.mixture.models[m];
    // Heavy tails must not decide it, so rows keep the weights that the model's noise gives them.
    own.noise.reweight(&own.errors(&members.samples), members.samples.weights.as_mut()?);
    let refit = |family: &std::sync::Arc<_>| {
        members.refit(context, &Model { family: std::sync::Arc::clone(family), ..own.clone() }, |_| true)
    };
    let families = &context.problem.families;
    let (model, _) = families.iter().filter_map(refit).max_by(|a, b| a.1.total_cmp(&b.1))?;
    (model.family_among(families) != own.family_among(families)).then_some(Move::Replace(m, model))
}
