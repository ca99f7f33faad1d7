//! Formulas in the notation of R and patsy, and the design matrices that they describe.

mod basis;
mod design;
mod expression;
mod learned;
mod levels;
mod lexer;
mod parser;
mod terms;

use std::fmt;
use std::str::FromStr;

pub(crate) use basis::Splines;
pub use design::Design;
use expression::Expression;
pub use learned::Learned;
use lexer::spelling;
pub(crate) use terms::Knots;
use terms::{Factor, Term};

use super::{Column, Table, listed};
use crate::{Error, Result};

/// A response and its terms, such as `log(y) ~ x + I(x^2) + group`.
#[derive(Clone, Debug)]
pub struct Formula {
    text: String,
    response: Expression,
    /// Every factor that is mentioned, also in a term that is then removed.
    factors: Vec<Factor>,
    /// Main effects first, then interactions by their order.
    terms: Vec<Term>,
    intercept: bool,
    has_dot: bool,
}

impl Formula {
    /// Reads a formula. Its names are looked up later, by [`Design::learn`].
    pub fn parse(text: &str) -> Result<Self> {
        parser::parse(text, None)
    }

    /// The formula of a table that has just two columns of numbers or times: the second on the first,
    /// unless their names are x and y or only one is a time.
    pub fn infer(table: &Table) -> Result<Self> {
        let (names, columns) = (table.names(), table.columns());
        let is_time = |index: usize| matches!(columns[index], Column::Times(_));
        let is_named = |index: usize, name| names[index].eq_ignore_ascii_case(name);
        let mut numeric: Vec<usize> =
            (0..names.len()).filter(|&index| !table.holds_labels(index) && !table.is_blank(index)).collect();
        if numeric.len() > 2 {
            numeric.retain(|&index| !table.is_row_index(index));
        }
        let (input, response) = match numeric[..] {
            [a, b] if is_named(a, "y") || is_named(b, "x") || (is_time(b) && !is_time(a)) => (b, a),
            [a, b] => (a, b),
            _ => {
                let example = match numeric[..] {
                    [first, .., last] => format!("{} ~ {}", spelling(&names[last]), spelling(&names[first])),
                    _ => "y ~ x".to_owned(),
                };
                let (count, names) = (numeric.len(), listed(names));
                return Err(Error::Formula(format!(
                    "give a formula, such as '{example}': one can be left out only with two numeric columns, \
                     and this table has {count}. Its columns are {names}"
                )));
            }
        };
        Self::parse(&format!("{} ~ {}", spelling(&names[response]), spelling(&names[input])))
    }

    /// Every column that it names, the response's first; `None` if it has a `.`, and so may read any.
    pub fn columns(&self) -> Option<Vec<String>> {
        let mut names = self.response.columns();
        self.factors.iter().for_each(|factor| factor.input.add_columns(&mut names));
        (!self.has_dot).then_some(names)
    }

    fn used_factors(&self) -> impl Iterator<Item = &Factor> {
        let is_used = |index: &usize| self.terms.iter().any(|term| term.contains(index));
        (0..self.factors.len()).filter(is_used).map(|index| &self.factors[index])
    }

    fn inputs(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.used_factors().for_each(|factor| factor.input.add_columns(&mut names));
        names
    }

    /// The same formula as a plain sum of terms.
    fn expanded(&self) -> String {
        let label = |&factor: &usize| self.factors[factor].label.as_str();
        let terms: Vec<_> =
            self.terms.iter().map(|term| term.iter().map(label).collect::<Vec<_>>().join(":")).collect();
        let sum = if terms.is_empty() { "1".to_owned() } else { terms.join(" + ") };
        format!("{} ~ {sum}{}", self.response, if self.intercept { "" } else { " - 1" })
    }
}

impl FromStr for Formula {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text)
    }
}

/// The text that it was read from.
impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}
