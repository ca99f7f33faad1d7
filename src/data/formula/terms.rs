//! The algebra of a formula's right side (Wilkinson and Rogers' notation).

use super::expression::Expression;
use crate::{Error, Result};

const MAX_TERMS: usize = 500;

/// The smallest part of a right side: a column, a function of columns, or a basis.
#[derive(Clone, Debug)]
pub(super) struct Factor {
    /// How it is written; two factors are the same if their labels are.
    pub label: String,
    pub input: Expression,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// A number or, for a bare column of text, a category.
    Plain,
    Category,
    Polynomial {
        degree: usize,
        raw: bool,
    },
    Spline {
        degree: usize,
        knots: Knots,
    },
}

/// A spline's interior knots.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Knots {
    Quantiles(usize),
    At(Vec<f64>),
}

/// A product of factors, as ascending indices into the formula's list of them.
pub(super) type Term = Vec<usize>;

/// A sum of distinct terms.
#[derive(Clone, Debug, Default)]
pub(super) struct Terms {
    pub list: Vec<Term>,
    /// What `1` or `0` last said about the intercept.
    pub intercept: Option<bool>,
}

impl Terms {
    pub(super) fn of(factor: usize) -> Self {
        Self { list: vec![vec![factor]], intercept: None }
    }

    /// `a + b`
    pub(super) fn plus(mut self, other: Self) -> Result<Self> {
        self.intercept = other.intercept.or(self.intercept);
        other.list.into_iter().try_for_each(|term| self.insert(term))?;
        Ok(self)
    }

    /// `a - b`
    pub(super) fn minus(mut self, other: &Self) -> Self {
        self.intercept = other.intercept.map(|wanted| !wanted).or(self.intercept);
        self.list.retain(|term| !other.list.contains(term));
        self
    }

    /// `a:b`
    pub(super) fn interact(&self, other: &Self) -> Result<Self> {
        let mut products = Self::default();
        for left in &self.list {
            for right in &other.list {
                products.insert(product([left, right]))?;
            }
        }
        Ok(products)
    }

    /// `a * b`, which is `a + b + a:b`.
    pub(super) fn cross(self, other: Self) -> Result<Self> {
        let products = self.interact(&other)?;
        self.plus(other)?.plus(products)
    }

    /// `a / b`, which is `a`, and `b` within all of `a`.
    pub(super) fn nest(self, other: &Self) -> Result<Self> {
        let within = Self { list: vec![product(&self.list)], intercept: None }.interact(other)?;
        self.plus(within)
    }

    /// `(a + b + c)^order`: every interaction up to that order.
    pub(super) fn power(self, order: usize) -> Result<Self> {
        let mut all = self.clone();
        for _ in 1..order {
            let before = all.list.len();
            all.list = self.interact(&all)?.list;
            if all.list.len() == before {
                break;
            }
        }
        Ok(all)
    }

    fn insert(&mut self, term: Term) -> Result<()> {
        if !self.list.contains(&term) {
            self.list.push(term);
        }
        if self.list.len() > MAX_TERMS {
            return Err(Error::Limit(format!("the formula has more than the limit of {MAX_TERMS} terms")));
        }
        Ok(())
    }
}

fn product<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Term {
    let mut factors: Term = terms.into_iter().flatten().copied().collect();
    factors.sort_unstable();
    factors.dedup();
    factors
}
