//! A fitted classifier, and its saved form.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize, Serializer};

use super::Method;
use super::procedures::{BLOCK, Estimate};
use super::sample::{Columns, standardised};
use crate::data::{Categories, Column, Design, Learned, Table};
use crate::mixing::{Modification, ROW_COST};
use crate::numeric::kernels::argmax;
use crate::numeric::robust::Scaling;
use crate::{Error, Result, Runtime};

/// More classes than this are almost surely measurements or names.
pub(super) const MAX_CLASSES: usize = 100;
/// How far from 1 the sum of a file's weights may be.
const ROUNDING: f64 = 1e-6;

/// A weighted average of fitted procedures. Deserialising checks it, so that using it cannot panic.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Saved")]
pub struct Classifier {
    design: Design,
    saved: Saved,
}

/// One of the procedures that a classifier was offered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Candidate {
    /// What it is, such as `tree` or `logistic: x1 + x2`.
    pub name: String,
    /// Its share of the classifier.
    pub weight: f64,
    /// How many of its fits failed.
    pub failures: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Saved {
    pub formula: String,
    #[serde(default, skip_serializing_if = "Learned::is_empty")]
    pub learned: Learned,
    pub classes: Vec<String>,
    pub counts: Vec<usize>,
    pub method: Method,
    pub candidates: Vec<Candidate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rho: Option<Modification>,
    /// One for each column of the design but the intercept.
    pub scalings: Vec<Scaling>,
    pub members: Vec<Weighted>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Weighted {
    pub weight: f64,
    pub estimate: Estimate,
}

impl Classifier {
    /// The classes' labels: numbers by size, then text by the alphabet.
    pub fn classes(&self) -> &[String] {
        &self.saved.classes
    }

    /// The training rows of each class.
    pub fn counts(&self) -> &[usize] {
        &self.saved.counts
    }

    /// Every candidate, in the order given. The weights sum to 1.
    pub fn candidates(&self) -> &[Candidate] {
        &self.saved.candidates
    }

    /// How the weights were found.
    pub fn method(&self) -> Method {
        self.saved.method
    }

    /// The formula, bound to its columns.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// One column of probabilities for each class. A row that lacks an input has NaN.
    pub fn probabilities(&self, table: &Table, runtime: &Runtime) -> Result<Vec<Vec<f64>>> {
        let inputs = inputs(&self.design, table)?;
        let blocks = runtime.map((0..table.rows()).step_by(BLOCK), BLOCK * ROW_COST, |start| {
            runtime.checkpoint("predicting", Some(start as f64 / table.rows() as f64))?;
            let block: Vec<_> =
                inputs.iter().map(|input| &input[start..input.len().min(start + BLOCK)]).collect();
            Ok(self.block_probabilities(&block))
        });
        let mut columns = vec![Vec::with_capacity(table.rows()); self.classes().len()];
        for block in blocks {
            let block: Vec<f64> = block?;
            for (class, column) in columns.iter_mut().enumerate() {
                column.extend(block[class..].iter().step_by(self.classes().len()));
            }
        }
        Ok(columns)
    }

    /// The names of the columns that [`predict`](Self::predict) gives: `.class`, then `.p<class>` for each class.
    pub fn column_names(&self) -> Vec<String> {
        [".class".into()].into_iter().chain(self.classes().iter().map(|class| format!(".p{class}"))).collect()
    }

    /// The likeliest class of each row, then the probabilities. Of equal classes the first wins.
    pub fn predict(&self, table: &Table, runtime: &Runtime) -> Result<Vec<Column>> {
        let probabilities = self.probabilities(table, runtime)?;
        let code = |row: usize| match probabilities[0][row].is_nan() {
            true => Categories::MISSING,
            false => argmax(probabilities.iter().map(|class| class[row])) as u32,
        };
        let likeliest =
            Categories { levels: self.classes().to_vec(), codes: (0..table.rows()).map(code).collect() };
        Ok([Column::Text(likeliest)]
            .into_iter()
            .chain(probabilities.into_iter().map(Column::Numbers))
            .collect())
    }

    /// The probabilities of a few rows, row after row.
    fn block_probabilities(&self, inputs: &[&[f64]]) -> Vec<f64> {
        let Saved { classes, scalings, members, rho, .. } = &self.saved;
        let (classes, rows) = (classes.len(), inputs[0].len());
        let mut scaled = Columns::zeros(inputs.len(), rows);
        for ((column, input), scaling) in scaled.iter_mut().zip(inputs).zip(scalings) {
            column
                .iter_mut()
                .zip(*input)
                .for_each(|(scaled, &value)| *scaled = standardised(value, *scaling));
        }
        let mut mixed = vec![0.0; rows * classes];
        for Weighted { weight, estimate } in members {
            for (class, column) in
                estimate.probabilities(&scaled, classes, *rho).slices().into_iter().enumerate()
            {
                let sums = mixed[class..].iter_mut().step_by(classes);
                sums.zip(column).for_each(|(sum, &p)| *sum += weight * f64::from(p));
            }
        }
        for (row, probabilities) in mixed.chunks_exact_mut(classes).enumerate() {
            if let Some(modification) = rho {
                modification.restore(probabilities);
            }
            let is_complete = inputs.iter().all(|input| !input[row].is_nan());
            let total = if is_complete { probabilities.iter().sum() } else { f64::NAN };
            probabilities.iter_mut().for_each(|p| *p /= total);
        }
        mixed
    }
}

/// The design's columns without the intercept.
pub(super) fn inputs<'t>(design: &Design, table: &'t Table) -> Result<Vec<Cow<'t, [f64]>>> {
    Ok(design.matrix(table)?.split_off(design.has_intercept().into()))
}

impl TryFrom<Saved> for Classifier {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self> {
        let design = Design::restore(&saved.formula, saved.learned.clone())?;
        let (classes, width) =
            (saved.classes.len(), design.names().len() - usize::from(design.has_intercept()));
        let sum_to_one = |weights: Vec<f64>| {
            weights.iter().all(|&weight| weight >= 0.0)
                && (weights.iter().sum::<f64>() - 1.0).abs() < ROUNDING
        };
        let checks = [
            ((2..=MAX_CLASSES).contains(&classes), "has too few or too many classes"),
            (saved.classes.iter().collect::<HashSet<_>>().len() == classes, "names a class twice"),
            (saved.counts.len() == classes, "needs one count for each class"),
            (
                width > 0
                    && saved.scalings.len() == width
                    && saved.scalings.iter().all(|one| one.centre.is_finite() && one.unit.is_normal()),
                "needs one valid scaling for each input",
            ),
            (
                sum_to_one(saved.members.iter().map(|member| member.weight).collect())
                    && sum_to_one(saved.candidates.iter().map(|candidate| candidate.weight).collect()),
                "has weights that are negative or do not sum to 1",
            ),
            (
                saved.members.iter().all(|member| member.estimate.is_valid(classes, width)),
                "has an estimate that does not agree with its classes and inputs",
            ),
        ];
        match checks.iter().find(|(holds, _)| !holds) {
            Some((_, problem)) => Err(Error::Model(format!("the classifier {problem}"))),
            None => Ok(Self { design, saved }),
        }
    }
}

impl Serialize for Classifier {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.saved.serialize(serializer)
    }
}
