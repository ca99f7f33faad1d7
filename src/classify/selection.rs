//! Choosing one candidate, as section 7B does for comparison with mixing.

use super::procedures::{Estimate, Learner};
use super::sample::Columns;
use crate::mixing::{Attempts, Combination, Member, Procedure, ROW_COST};
use crate::{Result, Runtime};

/// What the chosen candidate has least of.
#[derive(Clone, Copy)]
pub(super) enum Criterion {
    /// The negative log-likelihood, plus this for each parameter.
    Penalty(f64),
    /// The rows that are misclassified when each of this many folds is held out.
    Folds(usize),
}

/// The best candidate's fit to all rows, with a weight of 1. Of equals the first wins.
pub(super) fn select(
    learners: &[Learner],
    rows: usize,
    criterion: Criterion,
    seed: u64,
    runtime: &Runtime,
) -> Result<Combination<Estimate>> {
    let (all, attempts): (Vec<usize>, _) = ((0..rows).collect(), Attempts::default());
    let judge = |learner: &Learner| {
        runtime.checkpoint("comparing the candidates", None)?;
        let estimate = learner.fit(&all, seed)?;
        let loss = match criterion {
            Criterion::Penalty(penalty) => {
                let likelihood: f64 = learner.log_likelihoods(&estimate, &all)?.iter().sum();
                penalty * estimate.parameters(learner.sample.classes, learner.sample.inputs.len()) as f64
                    - likelihood
            }
            Criterion::Folds(folds) => held_out_errors(learner, &all, folds, seed, runtime)? as f64,
        };
        Ok((loss, estimate))
    };
    let cost = rows * ROW_COST * if let Criterion::Folds(folds) = criterion { folds } else { 1 };
    let judged =
        runtime.map(learners.iter().enumerate(), cost, |(k, learner)| attempts.allow(k, judge(learner)));
    let judged = judged.into_iter().collect::<Result<Vec<_>>>()?;
    let failures = judged.iter().map(|found| usize::from(found.is_none())).collect();
    let fitted = judged.into_iter().enumerate().filter_map(|(candidate, found)| Some((candidate, found?)));
    let best = fitted.min_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b));
    let member = best.map(|(candidate, (_, estimate))| Member { candidate, weight: 1.0, estimate });
    Combination::new(member.into_iter().collect(), failures).ok_or_else(|| attempts.all_failed())
}

fn held_out_errors(
    learner: &Learner,
    all: &[usize],
    folds: usize,
    seed: u64,
    runtime: &Runtime,
) -> Result<usize> {
    let is_wrong = |probabilities: &Columns, at: usize, class: usize| {
        let of = |class: usize| probabilities.column(class)[at];
        (0..probabilities.count()).any(|other| other != class && of(other) >= of(class))
    };
    let errors = runtime.map(0..folds, all.len() * ROW_COST, |fold| {
        runtime.checkpoint("comparing the candidates", None)?;
        let (held_out, training): (Vec<usize>, Vec<usize>) = all.iter().partition(|&row| row % folds == fold);
        let estimate = learner.fit(&training, seed)?;
        Ok(learner.judge(&estimate, &held_out, is_wrong).into_iter().filter(|&wrong| wrong).count())
    });
    errors.into_iter().sum()
}
