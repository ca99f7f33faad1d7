//! Algorithm ACM of section 7: Adaptive Classification by Mixing.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

use super::{Attempts, Combination, Member, Procedure, Weights, held_out_log_likelihoods};
use crate::{Error, Result, Runtime};

/// Fewer permutations than this say too little about their own spread for the stopping rule.
const FEWEST_BEFORE_STOPPING: usize = 10;
/// Permutations handed to the threads at once when there is no stopping rule.
const BATCH: usize = 1024;
/// A low guess at the nanoseconds that one candidate spends on one row.
pub(crate) const ROW_COST: usize = 100;

/// The settings of ACM.
#[derive(Clone, Debug)]
pub struct Acm {
    /// The paper's M; 100 by default.
    pub permutations: usize,
    /// One positive weight for each candidate; equal by default.
    pub prior: Option<Vec<f64>>,
    /// Stop early, after ten permutations or more, once no averaged weight has a standard error above this.
    pub tolerance: Option<f64>,
    /// Each permutation splits a fresh sample of at most this many rows.
    pub max_rows: Option<usize>,
    /// Seeds the permutations and the fits.
    pub seed: u64,
}

impl Default for Acm {
    fn default() -> Self {
        Self { permutations: 100, prior: None, tolerance: None, max_rows: None, seed: 0 }
    }
}

/// The two halves of one permutation.
#[derive(Clone, Copy, Debug)]
pub struct Split<'a> {
    /// The rows to fit on, in random order. This half has the odd row.
    pub training: &'a [usize],
    /// The rows to score.
    pub held_out: &'a [usize],
    /// A seed for the fits on this split.
    pub seed: u64,
}

/// What steps 1 to 4 find.
#[derive(Clone, Debug)]
pub struct AcmWeights {
    /// The averaged weights, which sum to 1.
    pub weights: Vec<f64>,
    /// How many permutations were averaged.
    pub permutations: usize,
    /// For each candidate, the splits on which it failed.
    pub failures: Vec<usize>,
}

impl AcmWeights {
    /// Step 5: the weights above `least` go to fits on all the rows, which `fit` makes of the candidates
    /// that it is given, in rising order. Should all those fail, the lighter ones get their turn.
    pub(crate) fn combine<E>(
        mut self,
        least: f64,
        fit: impl Fn(&[usize]) -> Result<Vec<Option<E>>>,
    ) -> Result<Option<Combination<E>>> {
        let (heavy, light): (Vec<usize>, Vec<usize>) =
            (0..self.weights.len()).partition(|&k| self.weights[k] > least);
        for chosen in [heavy, light] {
            let mut members = Vec::new();
            for (&candidate, fit) in chosen.iter().zip(fit(&chosen)?) {
                let weight = self.weights[candidate].max(f64::MIN_POSITIVE);
                self.failures[candidate] += usize::from(fit.is_none());
                members.extend(fit.map(|estimate| Member { candidate, weight, estimate }));
            }
            if let Some(combination) = Combination::new(members, self.failures.clone()) {
                return Ok(Some(combination));
            }
        }
        Ok(None)
    }
}

impl Acm {
    /// Steps 1 to 5 on the rows `0..rows`.
    pub fn combine<P: Procedure>(
        &self,
        procedures: &[P],
        rows: usize,
        runtime: &Runtime,
    ) -> Result<Combination<P::Estimate>> {
        let attempts = Attempts::default();
        let score = |split: Split| {
            let likelihood = |procedure: &P| {
                let estimate = procedure.fit(split.training, split.seed)?;
                Ok(held_out_log_likelihoods(procedure, &estimate, split.held_out)?.iter().sum())
            };
            procedures
                .iter()
                .enumerate()
                .map(|(k, procedure)| attempts.allow(k, likelihood(procedure)))
                .collect()
        };
        let weighed =
            self.average(procedures.len(), rows, runtime, score)?.ok_or_else(|| attempts.all_failed())?;
        let all: Vec<usize> = (0..rows).collect();
        let fit = |&k: &usize| {
            runtime.checkpoint("fitting on all rows", None)?;
            attempts.allow(k, procedures[k].fit(&all, self.seed))
        };
        let fit_all = |chosen: &[usize]| runtime.map(chosen, rows * ROW_COST, fit).into_iter().collect();
        weighed.combine(Combination::<P::Estimate>::NEGLIGIBLE, fit_all)?.ok_or_else(|| attempts.all_failed())
    }

    /// Steps 1 to 4, for candidates that share work or whose final fits the caller has already.
    ///
    /// `score` fits every candidate on a split's training rows, and gives each one's log-likelihood of the
    /// held-out rows. `None` is a failure, which has no weight on that split. A split on which all fail is
    /// left out of the average. An error from `score` ends the call.
    pub fn weights(
        &self,
        candidates: usize,
        rows: usize,
        runtime: &Runtime,
        score: impl Fn(Split) -> Result<Vec<Option<f64>>> + Sync,
    ) -> Result<AcmWeights> {
        self.average(candidates, rows, runtime, score)?.ok_or_else(|| Attempts::default().all_failed())
    }

    fn average(
        &self,
        candidates: usize,
        rows: usize,
        runtime: &Runtime,
        score: impl Fn(Split) -> Result<Vec<Option<f64>>> + Sync,
    ) -> Result<Option<AcmWeights>> {
        let prior = Weights::prior(candidates, self.prior.as_deref())?;
        let used = self.checked_rows(rows)?;
        let mut seeds = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let one_permutation = |(index, seed): (usize, u64)| {
            runtime.checkpoint("weighing the candidates", Some(index as f64 / self.permutations as f64))?;
            // Step 1.
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let order = index::sample(&mut rng, rows, used).into_vec();
            let (training, held_out) = order.split_at(used.div_ceil(2));
            // Step 2.
            score(Split { training, held_out, seed: rng.random() })
        };

        let mut tally = Tally::new(candidates);
        // The rule is applied in order and later results are dropped, so the batch size changes nothing.
        let batch = if self.tolerance.is_some() { runtime.threads() } else { BATCH };
        'permutations: for start in (0..self.permutations).step_by(batch) {
            let jobs = (start..self.permutations.min(start + batch)).map(|index| (index, seeds.random()));
            for scores in runtime.map(jobs, used * candidates * ROW_COST, one_permutation) {
                tally.add(&prior, scores?)?;
                if self.tolerance.is_some_and(|tolerance| tally.has_settled(tolerance)) {
                    break 'permutations;
                }
            }
        }
        Ok(tally.mean())
    }

    /// The rows in each permutation.
    fn checked_rows(&self, rows: usize) -> Result<usize> {
        let refuse = |message: &str| Err(Error::Settings(message.into()));
        if self.permutations == 0 {
            refuse("mixing needs at least one permutation")
        } else if self.tolerance.is_some_and(|tolerance| !(tolerance > 0.0 && tolerance < 1.0)) {
            refuse("the tolerance on the weights must be between 0 and 1")
        } else if self.max_rows.is_some_and(|cap| cap < 2) {
            refuse("a split needs at least 2 rows")
        } else if rows < 2 {
            Err(Error::Data("mixing needs at least 2 rows: one to fit on and one to hold out".into()))
        } else {
            Ok(rows.min(self.max_rows.unwrap_or(rows)))
        }
    }
}

/// Sums of the weights and of their squares over the permutations.
struct Tally {
    count: usize,
    sums: Vec<f64>,
    squares: Vec<f64>,
    failures: Vec<usize>,
}

impl Tally {
    fn new(candidates: usize) -> Self {
        let zeros = vec![0.0; candidates];
        Self { count: 0, sums: zeros.clone(), squares: zeros, failures: vec![0; candidates] }
    }

    /// Step 3: `W_k` is proportional to the prior times the held-out likelihood.
    fn add(&mut self, prior: &Weights, mut scores: Vec<Option<f64>>) -> Result<()> {
        if scores.len() != self.sums.len() {
            let (given, candidates) = (scores.len(), self.sums.len());
            return Err(Error::Settings(format!("a split gave {given} scores for {candidates} candidates")));
        }
        for (score, failures) in scores.iter_mut().zip(&mut self.failures) {
            let usable = score.filter(|&value| value < f64::INFINITY);
            *failures += usize::from(usable.is_none());
            *score = usable.or(Some(f64::NEG_INFINITY));
        }
        let mut weights = prior.clone();
        if weights.update(&scores).is_some() {
            self.count += 1;
            for (k, weight) in weights.values().into_iter().enumerate() {
                self.sums[k] += weight;
                self.squares[k] += weight * weight;
            }
        }
        Ok(())
    }

    fn has_settled(&self, tolerance: f64) -> bool {
        let count = self.count as f64;
        let variance_of_mean =
            |(sum, square): (&f64, &f64)| (square - sum * sum / count) / (count * (count - 1.0));
        self.count >= FEWEST_BEFORE_STOPPING
            && self.sums.iter().zip(&self.squares).map(variance_of_mean).all(|v| v <= tolerance * tolerance)
    }

    /// Step 4.
    fn mean(self) -> Option<AcmWeights> {
        let total: f64 = self.sums.iter().sum();
        let weights = self.sums.iter().map(|sum| sum / total).collect();
        (self.count > 0).then_some(AcmWeights { weights, permutations: self.count, failures: self.failures })
    }
}
