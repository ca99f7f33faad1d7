//! The procedures of Yang's sections 6 and 7, behind the contract of [`crate::mixing`].

mod logistic;
mod net;
mod splines;
mod tree;

use serde::{Deserialize, Serialize};

use super::sample::{Columns, Sample};
use crate::Result;
use crate::mixing::{Modification, Procedure};
use crate::numeric::simd::ln;
use logistic::Logistic;
use net::Net;
use splines::Splines;
use tree::Tree;

/// Rows predicted at once, so that an estimate's intermediate columns stay small.
pub(super) const BLOCK: usize = 4096;

/// What one candidate fits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Recipe {
    /// Logistic regression on the first `width` inputs.
    Logistic {
        width: usize,
    },
    Splines {
        interactions: bool,
    },
    Tree,
    Net,
}

impl Recipe {
    /// Fails if the sample as a whole does not suit this recipe.
    pub fn check(self, sample: &Sample) -> Result<()> {
        match self {
            Self::Logistic { width } => logistic::check_size(sample.classes, width),
            Self::Splines { interactions } => Splines::check(sample, interactions),
            Self::Tree | Self::Net => Ok(()),
        }
    }
}

/// A fitted candidate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Estimate {
    Logistic(Logistic),
    Splines(Splines),
    Tree(Tree),
    Net(Net),
}

impl Estimate {
    /// One column for each class. Under section 3C's modification they are projected to its range.
    pub fn probabilities(
        &self,
        inputs: &Columns,
        classes: usize,
        modification: Option<Modification>,
    ) -> Columns {
        let mut out = Columns::zeros(classes, inputs.rows);
        match self {
            Self::Logistic(logistic) => logistic.probabilities(inputs, &mut out),
            Self::Splines(splines) => splines.probabilities(inputs, &mut out),
            Self::Tree(tree) => tree.probabilities(inputs, &mut out),
            Self::Net(net) => net.probabilities(inputs, &mut out),
        }
        if let Some(modification) = modification {
            let mut g = vec![0.0; classes];
            for row in 0..inputs.rows {
                g.iter_mut().enumerate().for_each(|(class, g)| *g = f64::from(out.column(class)[row]));
                modification.project(&mut g);
                out.iter_mut().zip(&g).for_each(|(class, &g)| class[row] = g as f32);
            }
        }
        out
    }

    /// The count of free parameters, for AIC and BIC.
    pub fn parameters(&self, classes: usize, width: usize) -> usize {
        match self {
            Self::Logistic(logistic) => (classes - 1) * (logistic.width() + 1),
            Self::Splines(splines) => splines.parameters(classes, width),
            Self::Tree(tree) => tree.parameters(classes),
            Self::Net(net) => net.parameters(classes),
        }
    }

    /// Whether `probabilities` can use this, which may have come from a file.
    pub fn is_valid(&self, classes: usize, width: usize) -> bool {
        match self {
            Self::Logistic(logistic) => logistic.is_valid(classes, width),
            Self::Splines(splines) => splines.is_valid(classes, width),
            Self::Tree(tree) => tree.is_valid(classes, width),
            Self::Net(net) => net.is_valid(classes, width),
        }
    }
}

/// A recipe applied to a sample.
pub(super) struct Learner<'a> {
    pub recipe: Recipe,
    pub sample: &'a Sample,
    pub modification: Option<Modification>,
}

impl Learner<'_> {
    /// For each of `rows`, what `read` makes of the estimate's probabilities, its position there and its class.
    pub fn judge<T>(
        &self,
        estimate: &Estimate,
        rows: &[usize],
        read: impl Fn(&Columns, usize, usize) -> T,
    ) -> Vec<T> {
        let Sample { inputs, labels, classes } = self.sample;
        let width = if let Recipe::Logistic { width } = self.recipe { width } else { inputs.len() };
        let mut found = Vec::with_capacity(rows.len());
        for rows in rows.chunks(BLOCK) {
            let inputs = self.sample.gather(width, rows, rows.len());
            let probabilities = estimate.probabilities(&inputs, *classes, self.modification);
            found.extend(rows.iter().enumerate().map(|(at, &row)| read(&probabilities, at, labels[row])));
        }
        found
    }
}

impl Procedure for Learner<'_> {
    type Estimate = Estimate;

    fn fit(&self, rows: &[usize], seed: u64) -> Result<Estimate> {
        Ok(match self.recipe {
            Recipe::Logistic { width } => Estimate::Logistic(Logistic::fit(self.sample, width, rows)),
            Recipe::Splines { interactions } => {
                Estimate::Splines(Splines::fit(self.sample, interactions, rows))
            }
            Recipe::Tree => Estimate::Tree(Tree::fit(self.sample, rows)),
            Recipe::Net => Estimate::Net(Net::fit(self.sample, rows, seed)),
        })
    }

    fn log_likelihoods(&self, estimate: &Estimate, rows: &[usize]) -> Result<Vec<f64>> {
        Ok(self
            .judge(estimate, rows, |probabilities, at, class| f64::from(ln(probabilities.column(class)[at]))))
    }
}
