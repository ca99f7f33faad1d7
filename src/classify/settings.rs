//! What to mix, and how.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::de::value::{Error as NameError, StrDeserializer};
use serde::{Deserialize, Serialize};

use crate::mixing::Modification;
use crate::{Error, Result};

/// A procedure, or a family of them, to offer as candidates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum CandidateKind {
    /// Logistic regression on all the terms.
    Logistic,
    /// Logistic regressions on the first 1, 2, ... terms.
    Nested,
    /// Logistic regression on smooth curves of single inputs.
    Splines,
    /// Splines with smooth surfaces of pairs of inputs too.
    Interactions,
    /// A histogram on a pruned tree of cuts.
    Tree,
    /// A neural net with one hidden layer.
    Net,
}

/// How the candidates get their weights.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Mix by held-out likelihood, averaged over random halves of the rows.
    #[default]
    Acm,
    /// Mix by how well each row is predicted from the rows before it.
    Sequential,
    /// Average the sequential mixtures over the last sample sizes.
    Averaged,
    /// Choose the one with the least AIC.
    Aic,
    /// Choose the one with the least BIC.
    Bic,
    /// Choose the one with the fewest errors in cross-validation.
    Cv,
}

/// Reads and writes an enum by its name in a model file.
macro_rules! named {
    ($($kind:ty),*) => {$(
        impl FromStr for $kind {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                let name: StrDeserializer<NameError> = name.into_deserializer();
                Self::deserialize(name).map_err(|error| Error::Settings(error.to_string()))
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(out)
            }
        }
    )*};
}
named!(CandidateKind, Method);

/// The settings of [`Classifier::fit`](super::Classifier::fit).
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// By default logistic, splines, interactions, tree and net, as far as the inputs allow them.
    pub candidates: Vec<CandidateKind>,
    /// By default ACM.
    pub method: Method,
    /// For the mixing methods: a positive weight for each candidate, each nested one too. Equal by default.
    pub prior: Option<Vec<f64>>,
    /// For the mixing methods: keep each label with this probability and draw the others at random (section 3C).
    pub rho: Option<f64>,
    /// For ACM. By default 100 up to 2,000 rows, falling to 10 at 20,000 rows, and to 5 with many
    /// inputs or classes.
    pub permutations: Option<usize>,
    /// For ACM: stop once no weight has a standard error above this.
    pub tolerance: Option<f64>,
    /// For the averaged estimator: how many sample sizes to average. By default half the rows.
    pub window: Option<usize>,
    /// For cross-validation. By default one for each row up to 200 rows, and otherwise 10.
    pub folds: Option<usize>,
    /// Seeds the order of the rows, the splits and the net.
    pub seed: u64,
}

impl Settings {
    /// Fails on settings that are wrong whatever the data.
    pub fn check(&self) -> Result<()> {
        let mixes = matches!(self.method, Method::Acm | Method::Sequential | Method::Averaged);
        for (name, is_given, is_used) in [
            ("prior", self.prior.is_some(), mixes),
            ("rho", self.rho.is_some(), mixes),
            ("permutations", self.permutations.is_some(), self.method == Method::Acm),
            ("tolerance", self.tolerance.is_some(), self.method == Method::Acm),
            ("window", self.window.is_some(), self.method == Method::Averaged),
            ("folds", self.folds.is_some(), self.method == Method::Cv),
        ] {
            if is_given && !is_used {
                return Err(Error::Settings(format!("the method {} does not use '{name}'", self.method)));
            }
        }
        let kinds = &self.candidates;
        if let Some(index) = (1..kinds.len()).find(|&index| kinds[..index].contains(&kinds[index])) {
            return Err(Error::Settings(format!("the candidate {} is named twice", kinds[index])));
        }
        self.modification().map(drop)
    }

    pub(super) fn modification(&self) -> Result<Option<Modification>> {
        self.rho.map(Modification::new).transpose()
    }
}
