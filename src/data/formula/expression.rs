//! Arithmetic on columns, as it stands inside `I(...)`, a function or the response.

use std::borrow::Cow;
use std::fmt;

use super::lexer::spelling;
use crate::data::{Table, quoted};
use crate::{Error, Result};

type Function = fn(f64) -> f64;

pub(super) const FUNCTIONS: [(&str, Function); 10] = [
    ("I", std::convert::identity),
    ("log", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("log1p", f64::ln_1p),
    ("exp", f64::exp),
    ("sqrt", f64::sqrt),
    ("abs", f64::abs),
    ("sin", f64::sin),
    ("cos", f64::cos),
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expression {
    Number(f64),
    Pi,
    Column(String),
    Negative(Box<Self>),
    Brackets(Box<Self>),
    /// The function is an index into [`FUNCTIONS`].
    Call(usize, Box<Self>),
    Binary(Box<Self>, &'static str, Box<Self>),
}

impl Expression {
    /// Appends the columns that it reads and that `names` lacks.
    pub(super) fn add_columns(&self, names: &mut Vec<String>) {
        match self {
            Self::Column(name) if !names.contains(name) => names.push(name.clone()),
            Self::Number(_) | Self::Pi | Self::Column(_) => {}
            Self::Negative(inner) | Self::Brackets(inner) | Self::Call(_, inner) => inner.add_columns(names),
            Self::Binary(left, _, right) => {
                left.add_columns(names);
                right.add_columns(names);
            }
        }
    }

    pub(super) fn columns(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.add_columns(&mut names);
        names
    }

    /// Its value in each row: NaN where a cell is missing, and otherwise finite.
    pub(super) fn evaluate<'t>(&self, table: &'t Table) -> Result<Cow<'t, [f64]>> {
        Ok(match self {
            Self::Number(value) => vec![*value; table.rows()].into(),
            Self::Pi => vec![std::f64::consts::PI; table.rows()].into(),
            Self::Column(name) => {
                let values = table.numbers(name)?;
                check_bounded(values, table, || format!("column {}", quoted(name)))?;
                values.into()
            }
            Self::Brackets(inner) => inner.evaluate(table)?,
            Self::Negative(inner) => self.apply(inner, table, |_, value| -value)?,
            Self::Call(function, inner) => {
                self.apply(inner, table, |_, value| FUNCTIONS[*function].1(value))?
            }
            Self::Binary(left, "^", right) if **right == Self::Number(2.0) => {
                self.apply(left, table, |_, value| value * value)?
            }
            Self::Binary(left, symbol, right) => {
                let (right, operation) = (right.evaluate(table)?, operation(symbol));
                let combine =
                    |row: usize, value| (!right[row].is_nan()).then(|| operation(value, right[row]));
                self.apply(left, table, combine)?
            }
        })
    }

    /// Maps the rows in which `operand` is present. A result of `None` is missing.
    fn apply<'t, R: Into<Option<f64>>>(
        &self,
        operand: &Self,
        table: &'t Table,
        function: impl Fn(usize, f64) -> R,
    ) -> Result<Cow<'t, [f64]>> {
        let mut values = operand.evaluate(table)?.into_owned();
        for (row, value) in values.iter_mut().enumerate().filter(|(_, value)| !value.is_nan()) {
            *value = match function(row, *value).into() {
                Some(result) if !result.is_finite() => return Err(self.undefined(table, row)),
                result => result.unwrap_or(f64::NAN),
            };
        }
        Ok(values.into())
    }

    fn undefined(&self, table: &Table, row: usize) -> Error {
        let cell = |name: &String| Some(format!("{name} is {}", table.numbers(name).ok()?[row]));
        let cells: Vec<String> = self.columns().iter().filter_map(cell).collect();
        let cause = if cells.is_empty() { String::new() } else { format!(", as {}", cells.join(" and ")) };
        Error::Data(format!("{}: {self} has no finite value{cause}", table.place(row)))
    }
}

/// Fails at the first infinite value.
pub(super) fn check_bounded(values: &[f64], table: &Table, what: impl Fn() -> String) -> Result<()> {
    // A fold vectorises, which a search that stops early does not.
    if !values.iter().fold(false, |found, value| found | value.is_infinite()) {
        return Ok(());
    }
    let row = values.iter().take_while(|value| !value.is_infinite()).count();
    Err(Error::Data(format!("{}: {} is infinite", table.place(row), what())))
}

fn operation(symbol: &str) -> fn(f64, f64) -> f64 {
    match symbol {
        "+" => |a, b| a + b,
        "-" => |a, b| a - b,
        "*" => |a, b| a * b,
        "/" => |a, b| a / b,
        "^" => f64::powf,
        "<" => |a, b| (a < b).into(),
        "<=" => |a, b| (a <= b).into(),
        ">" => |a, b| (a > b).into(),
        ">=" => |a, b| (a >= b).into(),
        "==" => |a, b| (a == b).into(),
        _ => |a, b| (a != b).into(),
    }
}

/// Spaced as R prints it, so that coefficients have R's names.
impl fmt::Display for Expression {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => write!(out, "{value}"),
            Self::Pi => write!(out, "pi"),
            Self::Column(name) => write!(out, "{}", spelling(name)),
            Self::Negative(inner) => write!(out, "-{inner}"),
            Self::Brackets(inner) => write!(out, "({inner})"),
            Self::Call(function, inner) => write!(out, "{}({inner})", FUNCTIONS[*function].0),
            Self::Binary(left, symbol @ ("^" | "/"), right) => write!(out, "{left}{symbol}{right}"),
            Self::Binary(left, symbol, right) => write!(out, "{left} {symbol} {right}"),
        }
    }
}
