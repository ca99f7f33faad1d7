//! What a formula's factors take from the training rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Formula;
use super::basis::{Polynomials, Splines};
use super::expression::Expression;
use super::levels::Levels;
use super::terms::{Factor, Kind};
use crate::data::{Table, find_column, quoted};
use crate::{Error, Result};

/// The levels, knots and polynomial recurrences that a formula took from its training rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Learned(BTreeMap<String, Lesson>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Lesson {
    Categories(Levels),
    Polynomials(Polynomials),
    Splines(Splines),
}

impl Learned {
    /// Whether the formula needed nothing from its rows.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn about(&self, factor: &Factor) -> Option<&Lesson> {
        self.0.get(&factor.label)
    }

    pub(super) fn from_rows(formula: &Formula, table: &Table) -> Result<Self> {
        for name in formula.response.columns().into_iter().chain(formula.inputs()) {
            if table.is_blank(find_column(table.names(), &name)?) {
                return Err(Error::Data(format!("column {} has no values", quoted(&name))));
            }
        }
        let mut complete = None;
        let mut lessons = BTreeMap::new();
        for factor in formula.used_factors() {
            let is_category = match (&factor.kind, &factor.input) {
                (Kind::Plain, Expression::Column(name))
                    if table.holds_labels(find_column(table.names(), name)?) =>
                {
                    true
                }
                (Kind::Plain | Kind::Polynomial { raw: true, .. }, input) => {
                    input.columns().iter().try_for_each(|name| table.numbers(name).map(drop))?;
                    continue;
                }
                (kind, _) => *kind == Kind::Category,
            };
            let complete = match &mut complete {
                Some(known) => known,
                unknown => unknown.insert(complete_rows(formula, table)?),
            };
            let lesson = if is_category {
                Lesson::Categories(Levels::learn(factor, table, complete)?)
            } else {
                learn_basis(factor, table, complete)?
            };
            lessons.insert(factor.label.clone(), lesson);
        }
        Ok(Self(lessons))
    }

    /// Fails unless this holds just what the formula's factors need.
    pub(super) fn check(&self, formula: &Formula) -> Result<()> {
        let problem =
            |label: &str, problem| Err(Error::Model(format!("the term {} {problem}", quoted(label))));
        for factor in formula.used_factors() {
            let fits = match (&factor.kind, self.about(factor)) {
                (Kind::Plain | Kind::Polynomial { raw: true, .. }, None) => true,
                (_, None) => {
                    let advice = "needs what a fit learns from its rows; in a model typed by hand, \
                                  use numeric columns and terms such as I(x^2)";
                    return problem(&factor.label, advice);
                }
                (Kind::Plain | Kind::Category, Some(Lesson::Categories(levels))) => levels.is_valid(),
                (Kind::Polynomial { degree, raw: false }, Some(Lesson::Polynomials(basis))) => {
                    basis.is_valid(*degree)
                }
                (Kind::Spline { knots, .. }, Some(Lesson::Splines(basis))) => basis.is_valid(knots),
                _ => false,
            };
            if !fits {
                return problem(
                    &factor.label,
                    "does not agree with the levels, knots or recurrence saved for it",
                );
            }
        }
        match self.0.keys().find(|label| formula.used_factors().all(|factor| factor.label != **label)) {
            Some(label) => problem(label, "is saved with the model, but is not in its formula"),
            None => Ok(()),
        }
    }
}

fn complete_rows(formula: &Formula, table: &Table) -> Result<Vec<bool>> {
    let mut complete = vec![true; table.rows()];
    for name in formula.response.columns().into_iter().chain(formula.inputs()) {
        let column = table.column(&name)?;
        complete.iter_mut().enumerate().for_each(|(row, complete)| *complete &= !column.is_missing(row));
    }
    if !complete.contains(&true) {
        return Err(Error::Data("no row has a value in every column of the formula".into()));
    }
    Ok(complete)
}

fn learn_basis(factor: &Factor, table: &Table, complete: &[bool]) -> Result<Lesson> {
    let values = factor.input.evaluate(table)?;
    let mut sorted: Vec<f64> = values.iter().zip(complete).filter(|row| *row.1).map(|row| *row.0).collect();
    // Sorting also makes every sum independent of the order of the rows.
    sorted.sort_unstable_by(f64::total_cmp);
    let (lesson, need) = match &factor.kind {
        Kind::Spline { knots, .. } => (
            Splines::learn(&sorted, knots).map(Lesson::Splines),
            "its knots to lie strictly between the least and the greatest value",
        ),
        Kind::Polynomial { degree, .. } => (
            Polynomials::learn(&sorted, *degree).map(Lesson::Polynomials),
            "more distinct values than its degree, of moderate size,",
        ),
        Kind::Plain | Kind::Category => (None, "categories"),
    };
    lesson.ok_or_else(|| Error::Formula(format!("{} needs {need} in {}", factor.label, factor.input)))
}
