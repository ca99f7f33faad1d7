//! The two estimators of section 2, which score each row by fits to the rows before it.

use super::acm::ROW_COST;
use super::{Attempts, Combination, Member, Procedure, Weights, held_out_log_likelihoods};
use crate::{Error, Result, Runtime};

/// The settings of the sequential and the averaged estimator.
///
/// Both take the rows in the order of their numbers, which must say nothing about the outcome.
/// A candidate that fails on the first rows keeps its weight until it can be fitted.
#[derive(Clone, Debug, Default)]
pub struct Sequential {
    /// The paper's lambda: one positive weight for each candidate; equal by default.
    pub prior: Option<Vec<f64>>,
    /// Fit each candidate at most this many times, at sample sizes that grow by a constant factor, and
    /// use the latest fit in between. By default, as in the paper, every row brings a new fit.
    pub max_fits: Option<usize>,
    /// Seeds the fits.
    pub seed: u64,
}

impl Sequential {
    /// The sequential estimator, delta_*: the fits to all n rows, with the weights of equation 1 from `i_0 = 2`.
    pub fn last<P: Procedure>(
        &self,
        procedures: &[P],
        rows: usize,
        runtime: &Runtime,
    ) -> Result<Combination<P::Estimate>> {
        self.run(procedures, 1, rows, rows, runtime)
    }

    /// The averaged estimator, delta^*: the mean of the mixtures at the last `window` sample sizes, with
    /// `i_0 = n - window + 2`. `window` is the paper's `N_n`.
    pub fn averaged<P: Procedure>(
        &self,
        procedures: &[P],
        rows: usize,
        window: usize,
        runtime: &Runtime,
    ) -> Result<Combination<P::Estimate>> {
        if !(2..=rows).contains(&window) {
            return Err(Error::Settings(format!(
                "the window must be from 2 to the {rows} rows, not {window}"
            )));
        }
        let first = rows - window + 1;
        self.run(procedures, first, first, rows, runtime)
    }

    /// Starts from the prior at the sample size `first`, which is `i_0 - 1`, and averages the mixtures
    /// at the sizes `first_kept..=rows`.
    fn run<P: Procedure>(
        &self,
        procedures: &[P],
        first: usize,
        first_kept: usize,
        rows: usize,
        runtime: &Runtime,
    ) -> Result<Combination<P::Estimate>> {
        let mut beta = Weights::prior(procedures.len(), self.prior.as_deref())?;
        let sizes = self.sample_sizes(first, rows)?;
        let order: Vec<usize> = (0..rows).collect();
        let attempts = Attempts::default();

        // The fit to `size` rows serves at the sizes `size..next`, and so scores the rows with those numbers.
        let stages: Vec<_> =
            sizes.iter().copied().zip(sizes[1..].iter().copied().chain([rows + 1])).collect();
        let jobs = stages.iter().flat_map(|&stage| (0..procedures.len()).map(move |j| (stage, j)));
        let fits = runtime.map(jobs, rows * ROW_COST, |((size, next), j)| {
            runtime.checkpoint("weighing the candidates", None)?;
            let fit = procedures[j].fit(&order[..size], self.seed).and_then(|estimate| {
                let scores = match &order[size..next.min(rows)] {
                    [] => Vec::new(),
                    ahead => held_out_log_likelihoods(&procedures[j], &estimate, ahead)?,
                };
                Ok(((next > first_kept).then_some(estimate), scores))
            });
            attempts.allow(j, fit)
        });

        let (mut fits, mut members, mut failures) = (fits.into_iter(), Vec::new(), vec![0; procedures.len()]);
        for (size, next) in stages {
            let stage = fits.by_ref().take(procedures.len()).collect::<Result<Vec<_>>>()?;
            let (mut shares, mut scores) = (vec![0.0; stage.len()], Vec::new());
            for i in size..next {
                // The mixture at size i is the sum over j of beta_{j,i} f_{j,i}.
                if let Some(weights) = (i >= first_kept).then(|| beta.among(|j| stage[j].is_some())).flatten()
                {
                    shares.iter_mut().zip(weights).for_each(|(share, weight)| *share += weight);
                }
                // Equation 1, from beta_{j,i} to beta_{j,i+1}.
                scores.clear();
                scores.extend(stage.iter().map(|fit| fit.as_ref()?.1.get(i - size).copied()));
                beta.update(&scores);
            }
            for (candidate, (fit, weight)) in stage.into_iter().zip(shares).enumerate() {
                failures[candidate] += usize::from(fit.is_none());
                members.extend(fit.and_then(|fit| fit.0).map(|estimate| Member {
                    candidate,
                    weight,
                    estimate,
                }));
            }
        }
        Combination::new(members, failures).ok_or_else(|| attempts.all_failed())
    }

    /// The sizes at which the candidates are fitted, from `first` to `rows`.
    fn sample_sizes(&self, first: usize, rows: usize) -> Result<Vec<usize>> {
        if rows == 0 {
            return Err(Error::Data("mixing needs at least one row".into()));
        }
        let fits = match self.max_fits {
            Some(0 | 1) => {
                return Err(Error::Settings("a sequential estimator needs at least 2 fits".into()));
            }
            Some(fits) if fits <= rows - first => fits,
            _ => return Ok((first..=rows).collect()),
        };
        let mut sizes = vec![first];
        for left in (1..fits).rev() {
            let last = sizes[sizes.len() - 1];
            let grown = last as f64 * (rows as f64 / last as f64).powf(1.0 / left as f64);
            sizes.push((grown.round() as usize).clamp(last + 1, rows + 1 - left));
        }
        Ok(sizes)
    }
}
