//! The categories of a factor, and the rows that belong to each.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::expression::Expression;
use super::terms::Factor;
use crate::data::column::{is_same_word, number_in};
use crate::data::{Categories, Column, Table, listed, parse_time, quoted};
use crate::{Error, Result};

const MAX_CATEGORIES: usize = 200;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Levels {
    /// The first is the reference.
    pub levels: Vec<String>,
    /// Labels met only in incomplete training rows. They have no coefficient, and count as missing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    unused: Vec<String>,
}

impl Levels {
    pub(super) fn learn(factor: &Factor, table: &Table, complete: &[bool]) -> Result<Self> {
        let (column, label) = (cells(factor, table)?, quoted(&factor.label));
        if column.has_more_values_than(MAX_CATEGORIES) {
            return Err(Error::Limit(format!(
                "{label} has more than the limit of {MAX_CATEGORIES} categories; \
                 if it is an ID column, leave it out of the formula"
            )));
        }
        let Categories { levels, codes } = column.categories();
        let mut is_used = vec![false; levels.len()];
        for (&code, _) in codes.iter().zip(complete).filter(|(_, complete)| **complete) {
            is_used[code as usize] = true;
        }
        let mut learned = Self { levels: Vec::new(), unused: Vec::new() };
        for (level, is_used) in levels.into_iter().zip(is_used) {
            if is_used { &mut learned.levels } else { &mut learned.unused }.push(level);
        }
        if let [only] = &learned.levels[..] {
            let only = quoted(only);
            return Err(Error::Formula(format!("{label} is constant: it is {only} in every complete row")));
        }
        Ok(learned)
    }

    pub(super) fn is_valid(&self) -> bool {
        let mut seen = HashSet::new();
        self.levels.len() >= 2
            && self.levels.len() + self.unused.len() <= MAX_CATEGORIES
            && self.levels.iter().chain(&self.unused).all(|level| seen.insert(level))
    }

    /// For each level, 1 in its rows, 0 in the others and NaN where the cell is missing.
    pub(super) fn indicators(&self, factor: &Factor, table: &Table) -> Result<Vec<Vec<f64>>> {
        let column = cells(factor, table)?;
        let found = column.categories();
        let identify = |(code, label): (usize, &String)| {
            self.position(label, &column).ok_or_else(|| {
                let row = found.codes.iter().take_while(|&&other| other as usize != code).count();
                let (place, label, name) = (table.place(row), quoted(label), quoted(&factor.label));
                let known = listed(&self.levels);
                Error::Data(format!("{place}: {label} is a new category of {name}; the model knows {known}"))
            })
        };
        let positions = found.levels.iter().enumerate().map(identify).collect::<Result<Vec<_>>>()?;
        let indicator = |level: usize| {
            let value = |&code: &u32| match positions.get(code as usize) {
                Some(&position) if position < self.levels.len() => f64::from(position == level),
                _ => f64::NAN,
            };
            found.codes.iter().map(value).collect()
        };
        Ok((0..self.levels.len()).map(indicator).collect())
    }

    /// The index of a label among the levels, and then the unused ones. The level "01" of a text column
    /// arrives as "1" from a table in which that column happens to hold only numbers.
    fn position(&self, label: &str, column: &Column) -> Option<usize> {
        let known = || self.levels.iter().chain(&self.unused);
        let value = if matches!(column, Column::Times(_)) { parse_time } else { number_in };
        known().position(|level| level == label).or_else(|| {
            let wanted = value(label);
            let is_equal =
                |level: &String| is_same_word(level, label) || wanted.is_some() && value(level) == wanted;
            let mut equal = known().enumerate().filter(|(_, level)| is_equal(level));
            equal.next().filter(|_| equal.next().is_none()).map(|(position, _)| position)
        })
    }
}

fn cells<'t>(factor: &Factor, table: &'t Table) -> Result<Cow<'t, Column>> {
    Ok(match &factor.input {
        Expression::Column(name) => Cow::Borrowed(table.column(name)?),
        computed => Cow::Owned(Column::Numbers(computed.evaluate(table)?.into_owned())),
    })
}
