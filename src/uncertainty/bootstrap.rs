//! Refits to resampled rows, each starting from the fit itself.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::sample::{fair_rows, group_spans};
use crate::model::{Mixture, Rows, Samples, Source};
use crate::search::{self, Found, Problem, Settings};
use crate::{Error, Result, Runtime};

/// The counts of resamples that a bootstrap may have.
pub const RESAMPLES: RangeInclusive<usize> = 10..=100_000;
/// Roughly what a refit takes for each row, in nanoseconds.
const ROW_COST: usize = 500;

/// Rows that are ready to be resampled.
pub(crate) struct Bootstrap<'a> {
    problem: &'a Problem<'a>,
    settings: &'a Settings,
    samples: Samples,
    /// The fit to these rows as they are.
    pub centre: Mixture,
    /// Their share of all rows.
    pub share: f64,
}

impl<'a> Bootstrap<'a> {
    /// Takes about `most_rows` of the problem's rows, or all.
    pub fn new(
        problem: &'a Problem<'a>,
        settings: &'a Settings,
        found: &Found,
        most_rows: usize,
        runtime: &Runtime,
    ) -> Result<Self> {
        let samples = problem.source.take(&Rows::List(&fair_rows(problem.source, found, most_rows)));
        let share = samples.rows() as f64 / problem.source.rows() as f64;
        let mut bootstrap = Self { problem, settings, samples, centre: found.mixture.clone(), share };
        if share < 1.0 {
            bootstrap.centre = bootstrap.refit(&bootstrap.samples, runtime)?;
        }
        Ok(bootstrap)
    }

    /// `summary` of each of `count` refits. They keep the order of the models.
    pub fn run<T: Send>(
        &self,
        count: usize,
        summary: impl Fn(Mixture) -> T + Sync,
        runtime: &Runtime,
    ) -> Result<Vec<T>> {
        let started = AtomicUsize::new(0);
        let job = |index: usize| {
            let done = started.fetch_add(1, Ordering::Relaxed) as f64 / count as f64;
            runtime.checkpoint("refitting resamples", Some(done))?;
            let stream = (index as u64 + 1).wrapping_mul(0xD1B5_4A32_D192_ED03);
            let resample = self.resample(&mut Xoshiro256PlusPlus::seed_from_u64(self.settings.seed ^ stream));
            self.refit(&resample, &Runtime::new(1)).map(&summary)
        };
        runtime.map(0..count, ROW_COST * self.samples.rows(), job).into_iter().collect()
    }

    fn refit(&self, samples: &Samples, runtime: &Runtime) -> Result<Mixture> {
        let problem = Problem { source: samples, ..self.problem.clone() };
        Ok(search::refit(&problem, self.settings, self.centre.clone(), runtime)?.0)
    }

    /// Rows get exponential weights (Rubin's bootstrap), so that no small model loses all of its own.
    /// Groups are drawn with replacement, since a weight on its rows does not repeat a group.
    fn resample(&self, rng: &mut Xoshiro256PlusPlus) -> Samples {
        let Some(groups) = &self.samples.groups else {
            let draw = |_| -(1.0 - rng.random::<f64>()).ln() as f32 + f32::EPSILON;
            let mut resample = self.samples.clone();
            resample.weights =
                Some(self.samples.weighted(&(0..resample.rows()).map(draw).collect::<Vec<_>>()));
            return resample;
        };
        let members = group_spans(groups);
        let drawn: Vec<_> =
            members.iter().map(|_| members[rng.random_range(0..members.len())].clone()).collect();
        let mut resample =
            self.samples.take(&Rows::List(&drawn.iter().cloned().flatten().collect::<Vec<_>>()));
        let numbers =
            drawn.iter().zip(0..).flat_map(|(rows, number)| std::iter::repeat_n(number, rows.len()));
        resample.groups = Some(numbers.collect());
        resample
    }
}

/// Fails if a count of resamples is out of range.
pub(crate) fn check_resamples(count: Option<usize>) -> Result<()> {
    match count {
        Some(count) if !RESAMPLES.contains(&count) => {
            let (fewest, most) = RESAMPLES.into_inner();
            Err(Error::Settings(format!("a bootstrap takes {fewest} to {most} resamples, not {count}")))
        }
        _ => Ok(()),
    }
}

/// The mean and the standard deviation; the latter is 0 for one value.
pub(crate) fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}
