//! The models that a search found, refitted under other gates and other tails.

use super::context::Context;
use super::count::{Judged, fitness};
use super::em::{Effort, Fit};
use super::{Found, Problem, Settings, finish};
use crate::model::{GateKind, Mixture, Shape};
use crate::{Result, Runtime};

/// A gate that suits the rows is learned in a few iterations, and one that does not is not worth more.
const EFFORT: Effort = Effort { iterations: 10, tolerance: 0.1, ..Effort::FINALIST };

/// Other fits that are refined, to see whether one is a better start than the search's own.
const RIVALS: usize = 3;

/// A kind of gate, and a shape of noise.
pub(crate) type Variant = (GateKind, Shape);

/// Refits one search's models. None is added, so a variant that loses one gives `None`.
pub(crate) struct Variants<'a> {
    context: Context<'a>,
    found: &'a Found,
    start: Fit,
}

impl<'a> Variants<'a> {
    /// `found` is from a search of `problem`, and `settings` allow its count alone.
    pub fn new(problem: &'a Problem, settings: &'a Settings, found: &'a Found, runtime: &'a Runtime) -> Self {
        let mut context = Context::new(problem, settings, runtime, found.keys.search_sample(problem));
        context.redundancy = found.redundancy;
        Self { start: Fit::new(&context, found.mixture.clone()), context, found }
    }

    /// Starts from one of `rivals` instead, if it leads to a fitter mixture of as many models.
    #[must_use]
    pub fn challenged(mut self, rivals: &[Mixture]) -> Self {
        let (context, count) = (&self.context, self.start.count());
        let mut rivals: Vec<Fit> = rivals.iter().map(|rival| Fit::new(context, rival.clone())).collect();
        rivals.sort_by(|a, b| b.posterior.log_likelihood.total_cmp(&a.posterior.log_likelihood));
        rivals.truncate(RIVALS);
        let refined = context.runtime.map(rivals, self.cost(), |rival| rival.refined(context, EFFORT));
        for rival in refined.into_iter().filter(|rival| rival.count() == count) {
            let rival = Judged::new(context, rival);
            if rival.eligible && fitness(context, &rival.fit) > fitness(context, &self.start) {
                self.start = rival.fit;
            }
        }
        self
    }

    /// Each variant on the searched rows. Neighbours in the list that have one gate learn it once.
    pub fn fit(&self, variants: &[Variant]) -> Vec<Option<Mixture>> {
        let Self { context, start, .. } = self;
        let with_one_gate = |variants: &[Variant]| {
            let gated = self.regated(variants[0].0);
            let reshaped = |&(_, shape): &Variant| {
                if shape == gated.shape(context) {
                    gated.mixture.clone()
                } else {
                    gated.reshaped(context, shape).refined(context, EFFORT).mixture
                }
            };
            variants.iter().map(reshaped).collect::<Vec<_>>()
        };
        let fits = context.runtime.map(variants.chunk_by(|a, b| a.0 == b.0), self.cost(), with_one_gate);
        fits.into_iter().flatten().map(|fit| (fit.models.len() == start.count()).then_some(fit)).collect()
    }

    /// One of those fits on all rows, with its log-likelihood.
    pub fn finish(&self, mixture: Mixture) -> Result<(Mixture, f64)> {
        finish::finish(&self.context, &self.found.keys, Fit::new(&self.context, mixture))
    }

    /// About how many nanoseconds one refit takes.
    fn cost(&self) -> usize {
        EFFORT.iterations * self.start.count() * self.context.effort()
    }

    fn regated(&self, kind: GateKind) -> Fit {
        let Self { context, start, .. } = self;
        if kind == start.kind() {
            return start.clone();
        }
        let fresh =
            Fit::start(context, start.mixture.models.clone(), start.posterior.membership.clone(), kind);
        // An outlier class that had not earned its place stays dormant until it does.
        Fit::new(context, Mixture { outliers: start.mixture.outliers, ..fresh.mixture })
            .refined(context, EFFORT)
    }
}
