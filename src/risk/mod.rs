//! Prediction risk on a test set: equations 9-15. `docs/assignment-and-risk.md` sets them beside the code.

mod equations;
mod integral;
mod nodes;
mod stand_in;

use equations::Sums;
use integral::{Effort, TestRows, Truth};
pub use stand_in::{Refit, StandIn, estimate};

use crate::assign::Rule;
use crate::data::Table;
use crate::model::TableModel;
use crate::{Error, Result, Runtime};

/// What a difference between a model and the truth costs. With two responses it is a distance in the plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// Its square
    #[default]
    Squared,
    /// Its size
    Absolute,
}

/// Which risk to compute. The default is the paper's: squared loss, with both parts in full.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How rows are assigned.
    pub rule: Rule,
    /// The loss in equations 9 and 11.
    pub loss: Loss,
    /// The weight of equation 10 in the total.
    pub estimation_weight: f64,
    /// The weight of equation 14 in the total.
    pub misclassification_weight: f64,
    /// Without a truth: a column of the rows' true models, empty where unknown.
    pub label: Option<String>,
    /// Without a truth: seeds the refit and its resamples.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            rule: Rule::default(),
            loss: Loss::Squared,
            estimation_weight: 1.0,
            misclassification_weight: 1.0,
            label: None,
            seed: 0,
        }
    }
}

impl Settings {
    /// Fails if a setting is out of range.
    pub fn check(&self) -> Result<()> {
        let weights = [self.estimation_weight, self.misclassification_weight];
        match weights.into_iter().find(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            Some(weight) => {
                Err(Error::Settings(format!("a part's weight must be a number from 0 up, not {weight}")))
            }
            None => self.rule.check(),
        }
    }
}

/// A risk, with its standard error if it is an estimate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// An estimate of a risk near zero can be negative, since it is unbiased.
    pub value: f64,
    /// `None` if the figure was integrated from a known truth.
    pub standard_error: Option<f64>,
}

impl Figure {
    /// Standard errors within which an estimate cannot be told from zero.
    const DOUBT: f64 = 2.0;

    /// If the test set cannot tell this figure from zero, the most that it is likely to be.
    pub fn unresolved_below(&self) -> Option<f64> {
        let margin = Self::DOUBT * self.standard_error?;
        (self.value < margin).then(|| self.value.max(0.0) + margin)
    }
}

/// The risk of a set of models. Without a truth, the "true" models are those of the stand-in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Risk {
    /// Equation 9, for each true model.
    pub per_model: Vec<Figure>,
    /// Equation 10.
    pub estimation: Figure,
    /// Equation 14.
    pub misclassification: Figure,
    /// The weighted sum of the two, which charges a misassigned row twice.
    pub total: Figure,
    /// The mean of equation 11 over all rows, whichever model they go to.
    pub realised: Figure,
    /// Equation 15: for each true model, the probability that its row goes to each estimated model.
    pub confusion: Vec<Vec<f64>>,
    /// For each true model, the estimated model that stands for it, from 0.
    pub pairing: Vec<usize>,
    /// Each true model's share of the test rows that are not outliers.
    pub shares: Vec<f64>,
    /// The label that each true model stands for, if any.
    pub names: Vec<Option<String>>,
    /// The share of those rows that would be rejected as outliers. The risks give each its likeliest model.
    pub rejected: f64,
    /// The mean of `-log p(y | x)` over the test rows, which needs no truth.
    pub log_loss: Figure,
    /// Rows that were used.
    pub rows: usize,
    /// Rows left out for a missing cell.
    pub dropped: usize,
}

/// Integrates the risk of `model` against the models that generate the data. The table gives the
/// distribution of the inputs, and its responses serve only the log loss.
pub fn against(
    model: &dyn TableModel,
    truth: &dyn TableModel,
    table: &Table,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Risk> {
    check(model, settings)?;
    check(truth, settings)?;
    let [own, other] = [model, truth].map(|model| model.response_names().join(", "));
    if own.to_lowercase() != other.to_lowercase() {
        return Err(Error::Model(format!("the model's response is `{own}`, but the truth's is `{other}`")));
    }
    integrated(&TestRows::new(model, truth, table)?, truth, settings, runtime)
}

/// The mean of `-log p(y | x)` over a test set's complete rows. It needs neither a truth nor a refit.
pub fn log_loss(model: &dyn TableModel, table: &Table, runtime: &Runtime) -> Result<Figure> {
    Ok(TestRows::new(model, model, table)?.log_loss(runtime))
}

fn check(model: &dyn TableModel, settings: &Settings) -> Result<()> {
    settings.check()?;
    if model.estimate().mixture().models.is_empty() {
        return Err(Error::Model("risk needs at least one model, and there is none".into()));
    }
    model.check_predicts()
}

fn integrated(
    rows: &TestRows,
    truth: &dyn TableModel,
    settings: &Settings,
    runtime: &Runtime,
) -> Result<Risk> {
    let mixture = truth.estimate().mixture();
    let only = |samples: &_| vec![Truth { models: &mixture.models, gates: mixture.gates(samples) }];
    let sums: Sums = rows.integrate(mixture, &only, Effort::FULL, settings, runtime)?.remove(0);
    let pairing = sums.pairing()?;
    let parts = sums.parts(&pairing, settings);
    let exact = |value: f64| Figure { value, standard_error: None };
    let [estimation, misclassification, total, realised] = parts.overall.map(exact);
    Ok(Risk {
        per_model: parts.per_model.into_iter().map(exact).collect(),
        estimation,
        misclassification,
        total,
        realised,
        confusion: sums.confusion(),
        pairing,
        shares: sums.shares(),
        names: truth.estimate().names.clone(),
        rejected: sums.rejected(),
        log_loss: rows.log_loss(runtime),
        rows: rows.count(),
        dropped: rows.dropped,
    })
}
