//! From a table to a design matrix.

use std::borrow::Cow;

use super::expression::{Expression, check_bounded};
use super::learned::Lesson;
use super::parser::{Scope, parse};
use super::terms::{Factor, Kind};
use super::{Formula, Learned};
use crate::data::{Table, find_column, quoted};
use crate::{Error, Result};

const MAX_COEFFICIENTS: usize = 1_000;
const INTERCEPT: &str = "(Intercept)";

/// A formula together with what it learned from the training rows. It gives any table the same columns.
#[derive(Clone, Debug)]
pub struct Design {
    formula: Formula,
    learned: Learned,
    response_name: String,
    names: Vec<String>,
    term_of_column: Vec<usize>,
    /// Each column of the matrix as a product of (factor, column of that factor). The intercept's is empty.
    products: Vec<Vec<(usize, usize)>>,
}

impl Design {
    /// Binds a formula to the complete rows of a table. `.` skips the `reserved` columns.
    pub fn learn(formula: &Formula, table: &Table, reserved: &[&str]) -> Result<Self> {
        let names = table.names();
        let response = formula.response.columns();
        let taken = response.iter().map(String::as_str).chain(reserved.iter().copied());
        let taken: Vec<usize> = taken.filter_map(|name| find_column(names, name).ok()).collect();
        let is_other =
            |index: &usize| !taken.contains(index) && !table.is_row_index(*index) && !table.is_blank(*index);
        let others: Vec<String> =
            (0..names.len()).filter(is_other).map(|index| names[index].clone()).collect();

        let mut bound = parse(&formula.text, Some(Scope { names, others: &others }))?;
        if bound.has_dot || bound.columns() != formula.columns() {
            bound = Formula::parse(&bound.expanded())?;
        }
        let response = bound.response.to_string();
        if bound.terms.iter().any(|term| matches!(term[..], [only] if bound.factors[only].label == response))
        {
            return Err(Error::Formula(format!("the response {} is also a term", quoted(&response))));
        }
        let learned = Learned::from_rows(&bound, table)?;
        Self::new(bound, learned)
    }

    /// The design whose [`formula`](Self::formula) and [`learned`](Self::learned) these are. A formula of
    /// numeric columns and their functions needs nothing learned.
    pub fn restore(formula_text: &str, learned: Learned) -> Result<Self> {
        let formula = Formula::parse(formula_text)?;
        if formula.has_dot {
            return Err(Error::Model("a model's formula must name its terms, and cannot use '.'".into()));
        }
        learned.check(&formula)?;
        Self::new(formula, learned)
    }

    fn new(formula: Formula, learned: Learned) -> Result<Self> {
        let suffixes: Vec<_> = formula.factors.iter().map(|factor| suffixes(factor, &learned)).collect();
        let is_category =
            |factor: usize| matches!(learned.about(&formula.factors[factor]), Some(Lesson::Categories(_)));
        let mut products = vec![Vec::new(); formula.intercept.into()];
        let mut term_of_column = vec![0; products.len()];
        let mut spans_constant = formula.intercept;
        for (index, term) in formula.terms.iter().enumerate() {
            let mut columns = vec![Vec::new()];
            for &factor in term {
                // R's rule: a category drops its first level if the rest of the term came before. Without
                // an intercept, the first category keeps all its levels.
                let holds_rest =
                    |earlier: &Vec<usize>| term.iter().all(|f| *f == factor || earlier.contains(f));
                let drops_first = is_category(factor)
                    && std::mem::replace(&mut spans_constant, true)
                    && (term.len() == 1 || formula.terms[..index].iter().any(holds_rest));
                let parts = usize::from(drops_first)..suffixes[factor].len();
                if products.len() + columns.len() * parts.len() > MAX_COEFFICIENTS {
                    let message =
                        format!("the formula has more than the limit of {MAX_COEFFICIENTS} coefficients");
                    return Err(Error::Limit(message));
                }
                let times =
                    |part| columns.iter().map(move |so_far| [&so_far[..], &[(factor, part)]].concat());
                columns = parts.flat_map(times).collect();
            }
            products.append(&mut columns);
            term_of_column.resize(products.len(), index + 1);
        }

        let part_name = |&(factor, part): &(usize, usize)| {
            formula.factors[factor].label.clone() + &suffixes[factor][part]
        };
        let name = |product: &Vec<_>| match &product[..] {
            [] => INTERCEPT.to_owned(),
            parts => parts.iter().map(part_name).collect::<Vec<_>>().join(":"),
        };
        let names: Vec<String> = products.iter().map(name).collect();
        if let Some(index) = (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
            let name = quoted(&names[index]);
            return Err(Error::Formula(format!(
                "two coefficients would be named {name}; write the category as C(...)"
            )));
        }
        let response_name = match &formula.response {
            Expression::Column(name) => name.clone(),
            computed => computed.to_string(),
        };
        Ok(Self { formula, learned, response_name, names, term_of_column, products })
    }

    /// What the formula took from the training rows.
    pub fn learned(&self) -> &Learned {
        &self.learned
    }

    /// The formula's text, with `.` written out.
    pub fn formula(&self) -> String {
        self.formula.to_string()
    }

    /// Whether the first column is the intercept.
    pub fn has_intercept(&self) -> bool {
        self.formula.intercept
    }

    /// The coefficients' names, as R gives them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The index of a coefficient whose name was typed by hand, perhaps as `Intercept` or `I(x ** 2)`.
    pub fn position(&self, name: &str) -> Option<usize> {
        let plain = |name: &str| {
            let name = name.replace([' ', '`'], "").replace("**", "^").replace("np.", "").to_lowercase();
            let mut parts: Vec<String> =
                name.replace("(intercept)", "intercept").split(':').map(Into::into).collect();
            parts.sort();
            parts
        };
        self.names.iter().position(|known| known == name).or_else(|| {
            let wanted = plain(name);
            let mut alike = (0..self.names.len()).filter(|&index| plain(&self.names[index]) == wanted);
            alike.next().filter(|_| alike.next().is_none())
        })
    }

    /// The term that each column belongs to: 0 for the intercept, and from 1 for the others.
    pub fn term_of_column(&self) -> &[usize] {
        &self.term_of_column
    }

    /// The left side, such as `y` or `log(y)`.
    pub fn response_name(&self) -> &str {
        &self.response_name
    }

    /// The table's columns that the left side reads.
    pub fn response_columns(&self) -> Vec<String> {
        self.formula.response.columns()
    }

    /// The table's columns that the right side reads.
    pub fn inputs(&self) -> Vec<String> {
        self.formula.inputs()
    }

    /// Whether a term takes this column's own values as categories.
    pub fn reads_as_category(&self, column: &str) -> bool {
        self.formula.used_factors().any(|factor| {
            matches!(&factor.input, Expression::Column(name) if name == column)
                && matches!(self.learned.about(factor), Some(Lesson::Categories(_)))
        })
    }

    /// The left side in each row; NaN where a cell is missing.
    pub fn response<'t>(&self, table: &'t Table) -> Result<Cow<'t, [f64]>> {
        self.formula.response.evaluate(table)
    }

    /// One column for each name. A column holds NaN where a cell that it reads is missing.
    pub fn matrix<'t>(&self, table: &'t Table) -> Result<Vec<Cow<'t, [f64]>>> {
        let mut uses: Vec<Vec<usize>> = vec![Vec::new(); self.formula.factors.len()];
        for &(factor, part) in self.products.iter().flatten() {
            let length = uses[factor].len().max(part + 1);
            uses[factor].resize(length, 0);
            uses[factor][part] += 1;
        }
        let evaluate = |(factor, uses): (&Factor, &Vec<usize>)| {
            if uses.is_empty() { Ok(Vec::new()) } else { self.columns_of(factor, table) }
        };
        let mut parts = self.formula.factors.iter().zip(&uses).map(evaluate).collect::<Result<Vec<_>>>()?;

        let column = |(product, name): (&Vec<(usize, usize)>, &String)| {
            let Some((&(factor, part), rest)) = product.split_first() else {
                return Ok(vec![1.0; table.rows()].into());
            };
            product.iter().for_each(|&(factor, part)| uses[factor][part] -= 1);
            let first = &mut parts[factor][part];
            let mut column = if uses[factor][part] == 0 { std::mem::take(first) } else { first.clone() };
            for &(factor, part) in rest {
                column.to_mut().iter_mut().zip(&*parts[factor][part]).for_each(|(value, by)| *value *= by);
                check_bounded(&column, table, || quoted(name))?;
            }
            Ok(column)
        };
        self.products.iter().zip(&self.names).map(column).collect()
    }

    fn columns_of<'t>(&self, factor: &Factor, table: &'t Table) -> Result<Vec<Cow<'t, [f64]>>> {
        let lesson = self.learned.about(factor);
        if let Some(Lesson::Categories(levels)) = lesson {
            return Ok(levels.indicators(factor, table)?.into_iter().map(Cow::Owned).collect());
        }
        let values = factor.input.evaluate(table)?;
        let columns = match (lesson, &factor.kind) {
            (Some(Lesson::Polynomials(basis)), _) => basis.columns(&values),
            (Some(Lesson::Splines(basis)), Kind::Spline { degree, .. }) => basis.columns(*degree, &values),
            (_, Kind::Polynomial { degree, .. }) => {
                let next = |power: &Vec<f64>| Some(power.iter().zip(&*values).map(|(p, x)| p * x).collect());
                std::iter::successors(Some(values.to_vec()), next).take(*degree).collect()
            }
            _ => return Ok(vec![values]),
        };
        // An overflow can end as NaN, which would pass for a missing cell.
        let overflow =
            |column: &Vec<f64>| column.iter().zip(&*values).position(|(p, x)| !p.is_finite() && !x.is_nan());
        match columns.iter().find_map(overflow) {
            Some(row) => {
                Err(Error::Data(format!("{}: {} has no finite value", table.place(row), factor.label)))
            }
            None => Ok(columns.into_iter().map(Cow::Owned).collect()),
        }
    }
}

/// What follows a factor's label in the name of each of its columns.
fn suffixes(factor: &Factor, learned: &Learned) -> Vec<String> {
    let width = match (learned.about(factor), &factor.kind) {
        (Some(Lesson::Categories(categories)), _) => return categories.levels.clone(),
        (Some(Lesson::Splines(basis)), Kind::Spline { degree, .. }) => basis.width(*degree),
        (_, Kind::Polynomial { degree, .. }) => *degree,
        _ => 1,
    };
    (1..=width).map(|number| if width == 1 { String::new() } else { number.to_string() }).collect()
}
