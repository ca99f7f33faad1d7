//! The contract that candidates meet, and the convex combination that mixing makes of them.

use std::ops::Deref;
use std::sync::Mutex;

use crate::{Error, Result};

/// A way to estimate the distribution of an outcome from any subset of the rows of one data set.
///
/// The procedure holds the data; mixing knows only row numbers. An error, other than [`Error::Cancelled`],
/// means that the procedure cannot use these rows, and mixing goes on without it there.
///
/// ```
/// use plurifit::mixing::{Acm, Procedure};
/// use plurifit::{Result, Runtime};
///
/// /// The share of heads, pulled towards a half by imaginary tosses.
/// struct Coin<'a> { heads: &'a [bool], imaginary: f64 }
///
/// impl Procedure for Coin<'_> {
///     type Estimate = f64;
///     fn fit(&self, rows: &[usize], _seed: u64) -> Result<f64> {
///         let heads = rows.iter().filter(|&&row| self.heads[row]).count() as f64;
///         Ok((heads + self.imaginary / 2.0) / (rows.len() as f64 + self.imaginary))
///     }
///     fn log_likelihoods(&self, p: &f64, rows: &[usize]) -> Result<Vec<f64>> {
///         Ok(rows.iter().map(|&row| if self.heads[row] { p.ln() } else { (1.0 - p).ln() }).collect())
///     }
/// }
///
/// let heads: Vec<bool> = (0..100).map(|toss| toss % 10 > 0).collect();
/// let coins = [1.0, 1000.0].map(|imaginary| Coin { heads: &heads, imaginary });
/// let mixed = Acm::default().combine(&coins, heads.len(), &Runtime::default())?;
/// assert!((mixed.average(|&p| vec![p])[0] - 0.9).abs() < 0.01);
/// # Ok::<(), plurifit::Error>(())
/// ```
pub trait Procedure: Sync {
    /// What a fit gives.
    type Estimate: Send;

    /// Fits on `rows` and nothing else. Any randomness comes from `seed`.
    fn fit(&self, rows: &[usize], seed: u64) -> Result<Self::Estimate>;

    /// For each of `rows`, the log probability or log density that `estimate` gives its observed outcome.
    fn log_likelihoods(&self, estimate: &Self::Estimate, rows: &[usize]) -> Result<Vec<f64>>;
}

/// Lets procedures of different types share a list.
impl<P: Procedure + ?Sized> Procedure for Box<P> {
    type Estimate = P::Estimate;

    fn fit(&self, rows: &[usize], seed: u64) -> Result<Self::Estimate> {
        self.deref().fit(rows, seed)
    }

    fn log_likelihoods(&self, estimate: &Self::Estimate, rows: &[usize]) -> Result<Vec<f64>> {
        self.deref().log_likelihoods(estimate, rows)
    }
}

/// [`Procedure::log_likelihoods`], with what it returns checked.
pub(crate) fn held_out_log_likelihoods<P: Procedure>(
    procedure: &P,
    estimate: &P::Estimate,
    rows: &[usize],
) -> Result<Vec<f64>> {
    let found = procedure.log_likelihoods(estimate, rows)?;
    if found.len() != rows.len() {
        return Err(Error::Data(format!("it gave {} log-likelihoods for {} rows", found.len(), rows.len())));
    }
    if !found.iter().all(|&value| value < f64::INFINITY) {
        return Err(Error::Data("it gave a likelihood that is infinite or not a number".into()));
    }
    Ok(found)
}

/// Lets candidates fail, and keeps a cause to report if they all do.
#[derive(Default)]
pub(crate) struct Attempts {
    /// The least by candidate and then by text, which does not depend on the order of the threads.
    cause: Mutex<Option<(usize, String)>>,
}

impl Attempts {
    /// `None` for a failure of this candidate. Only cancellation stays an error.
    pub(crate) fn allow<T>(&self, candidate: usize, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            Err(error) => {
                if let Ok(mut cause) = self.cause.lock() {
                    *cause = cause.take().into_iter().chain([(candidate, error.to_string())]).min();
                }
                Ok(None)
            }
        }
    }

    /// The error for when no candidate is left.
    pub(crate) fn all_failed(&self) -> Error {
        let cause = self.cause.lock().ok().and_then(|cause| cause.clone());
        let cause = cause.map(|(candidate, cause)| format!(" (candidate {}: {cause})", candidate + 1));
        Error::Data(format!("no candidate could be fitted and scored{}", cause.unwrap_or_default()))
    }
}

/// One estimate in a [`Combination`].
#[derive(Clone, Debug)]
pub struct Member<E> {
    /// The position of its procedure in the list of candidates.
    pub candidate: usize,
    /// Its share of the combination.
    pub weight: f64,
    /// The fit.
    pub estimate: E,
}

/// A convex combination of estimates. A candidate may have none, or one for each of several sample sizes.
#[derive(Clone, Debug)]
pub struct Combination<E> {
    members: Vec<Member<E>>,
    failures: Vec<usize>,
}

impl<E> Combination<E> {
    /// A member this light changes no printed digit, so it is neither fitted nor kept.
    pub(crate) const NEGLIGIBLE: f64 = 1e-9;

    /// Scales the weights to sum to 1. `None` if there are none.
    pub(crate) fn new(mut members: Vec<Member<E>>, failures: Vec<usize>) -> Option<Self> {
        let total: f64 = members.iter().map(|member| member.weight).sum();
        members.retain(|member| member.weight > Self::NEGLIGIBLE * total);
        let total: f64 = members.iter().map(|member| member.weight).sum();
        members.iter_mut().for_each(|member| member.weight /= total);
        (!members.is_empty()).then_some(Self { members, failures })
    }

    /// The estimates, whose weights sum to 1.
    pub fn members(&self) -> &[Member<E>] {
        &self.members
    }

    /// The estimates, by value.
    pub fn into_members(self) -> Vec<Member<E>> {
        self.members
    }

    /// Each candidate's total weight.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.failures.len()];
        self.members.iter().for_each(|member| weights[member.candidate] += member.weight);
        weights
    }

    /// For each candidate, how many of its fits failed.
    pub fn failures(&self) -> &[usize] {
        &self.failures
    }

    /// The weighted mean of what `predict` gives for each estimate: the combined estimator.
    pub fn average(&self, mut predict: impl FnMut(&E) -> Vec<f64>) -> Vec<f64> {
        let mut mean = Vec::new();
        for member in &self.members {
            let values = predict(&member.estimate);
            mean.resize(mean.len().max(values.len()), 0.0);
            mean.iter_mut().zip(values).for_each(|(mean, value)| *mean += member.weight * value);
        }
        mean
    }
}
