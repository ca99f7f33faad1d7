//! Section 6A(iii): logistic regression on tensor products of B-splines, chosen stepwise by AIC.
//!
//! Every input enters linearly. Each step adds the curve of one input, or the surface of two, that best
//! matches the residuals. The first is always kept, so that this candidate never repeats the logistic one.

mod menu;
mod screen;

use menu::Menu;
use serde::{Deserialize, Serialize};

use super::logistic::{NEWTON_STEPS, check_size};
use crate::classify::sample::{Columns, Sample};
use crate::data::{self, Knots};
use crate::numeric::simd::LANES;
use crate::numeric::softmax::Softmax;
use crate::{Error, Result};

/// The degree and the count of interior knots of each basis, from a straight line to a fine curve.
const RESOLUTIONS: [(usize, usize); 4] = [(1, 0), (2, 1), (2, 4), (2, 10)];
/// A prior spread of about 4.5 on the log odds that one spline adds.
const RIDGE: f64 = 0.1;
/// No term is added once the splines have this many coefficients.
const ENOUGH_COEFFICIENTS: usize = 150;
const MAX_TERMS: usize = 12;
/// The terms are chosen on at most this many rows, and fitted on at most that many.
const CHOOSING_ROWS: usize = 10_000;
const FITTING_ROWS: usize = 100_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::classify) struct Splines {
    /// Each term is the product of one or two bases: equation 9.
    terms: Vec<Vec<Basis>>,
    /// On the inputs, and then each term's columns.
    softmax: Softmax,
}

impl Splines {
    /// Fails if the inputs are too many, or leave no term to choose.
    pub fn check(sample: &Sample, interactions: bool) -> Result<()> {
        check_size(sample.classes, sample.inputs.len())?;
        let mut bases =
            sample.inputs.iter().map(|input| Basis::learn(0, &input[..input.len().min(CHOOSING_ROWS)]).len());
        if interactions && bases.clone().filter(|&count| count > 0).nth(1).is_none() {
            Err(Error::Data("the candidate interactions needs two inputs that vary".into()))
        } else if !interactions && bases.all(|count| count < 2) {
            Err(Error::Data(
                "the candidate splines needs an input with at least four different values".into(),
            ))
        } else {
            Ok(())
        }
    }

    pub fn fit(sample: &Sample, interactions: bool, rows: &[usize]) -> Self {
        let (classes, width) = (sample.classes, sample.inputs.len());
        let chosen_on = &rows[..rows.len().min(CHOOSING_ROWS)];
        let (mut design, targets) = sample.training(width, chosen_on);
        let mut menu = Menu::new(&design, interactions);
        let mut fit = Self { terms: Vec::new(), softmax: Softmax::uniform(classes, width) };
        let mut likelihood = fit.improve(&design, &targets);
        let cost_of_choice = (menu.len() as f64).ln();

        while fit.terms.len() < MAX_TERMS && (design.count() - width) * (classes - 1) < ENOUGH_COEFFICIENTS {
            let order = (interactions && fit.terms.is_empty()).then_some(2);
            let Some(term) = menu.take_best(&fit.residuals(&design, &targets), order) else { break };
            let (mut wider, cost) = (fit.clone(), ((classes - 1) * freedom(&term)) as f64 + cost_of_choice);
            append_term(&mut design, &term);
            wider.terms.push(term);
            wider.softmax.coefficients.iter_mut().for_each(|row| row.resize(design.count() + 1, 0.0));
            let found = wider.improve(&design, &targets);
            if found - likelihood < cost && !fit.terms.is_empty() {
                break;
            }
            (fit, likelihood) = (wider, found);
        }
        if rows.len() > chosen_on.len() {
            let (inputs, targets) = sample.training(width, &rows[..rows.len().min(FITTING_ROWS)]);
            fit.improve(&fit.design(inputs), &targets);
        }
        fit
    }

    pub fn probabilities(&self, inputs: &Columns, out: &mut Columns) {
        self.softmax.probabilities(&self.design(inputs.clone()).slices(), &mut out.values);
    }

    pub fn parameters(&self, classes: usize, width: usize) -> usize {
        (classes - 1) * (1 + width + self.terms.iter().map(|term| freedom(term)).sum::<usize>())
    }

    pub fn is_valid(&self, classes: usize, width: usize) -> bool {
        let sound =
            |term: &Vec<Basis>| matches!(term.len(), 1 | 2) && term.iter().all(|basis| basis.is_valid(width));
        self.terms.len() <= MAX_TERMS
            && self.terms.iter().all(sound)
            && self.softmax.is_valid(classes, width + self.terms.iter().map(|term| size(term)).sum::<usize>())
    }

    fn design(&self, mut inputs: Columns) -> Columns {
        self.terms.iter().for_each(|term| append_term(&mut inputs, term));
        inputs
    }

    fn improve(&mut self, design: &Columns, targets: &Columns) -> f64 {
        self.softmax.improve(&design.slices(), &targets.slices(), RIDGE, NEWTON_STEPS)
    }

    /// Each class's indicator less its probability, without the imaginary last row, padded with zeros.
    fn residuals(&self, design: &Columns, targets: &Columns) -> Columns {
        let mut fitted = Columns::zeros(targets.count(), design.rows);
        self.softmax.probabilities(&design.slices(), &mut fitted.values);
        let mut residuals = Columns::zeros(targets.count(), design.rows.next_multiple_of(LANES));
        for (class, residuals) in residuals.iter_mut().enumerate() {
            let pairs = targets.column(class).iter().zip(fitted.column(class)).take(design.rows - 1);
            residuals.iter_mut().zip(pairs).for_each(|(residual, (target, p))| *residual = target - p);
        }
        residuals
    }
}

fn size(term: &[Basis]) -> usize {
    term.iter().map(Basis::size).product()
}

/// What a term adds to the intercept and the straight lines.
fn freedom(term: &[Basis]) -> usize {
    size(term).saturating_sub(1 + term.len())
}

/// Appends a term's columns to a design that starts with the inputs.
fn append_term(design: &mut Columns, term: &[Basis]) {
    let mut product = Columns { values: vec![1.0; design.rows], rows: design.rows };
    for basis in term {
        let splines = basis.columns(design, design.rows);
        let mut values = Vec::with_capacity(product.values.len() * splines.count());
        for so_far in product.slices() {
            for spline in splines.slices() {
                values.extend(so_far.iter().zip(spline).map(|(a, b)| a * b));
            }
        }
        product.values = values;
    }
    design.values.append(&mut product.values);
}

/// The B-splines of one input. They are constant beyond their boundary.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Basis {
    input: usize,
    resolution: usize,
    splines: data::Splines,
}

impl Basis {
    /// The bases of one input, as far as it has the distinct values to tell their splines apart.
    fn learn(input: usize, values: &[f32]) -> Vec<Self> {
        let mut distinct: Vec<f64> = values.iter().map(|&value| f64::from(value)).collect();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        // The outer hundredths would stretch the end pieces.
        let inner = &distinct[distinct.len() / 100..distinct.len() - distinct.len() / 100];
        let basis = |(resolution, &(_, knots)): (usize, &(usize, usize))| {
            let splines = data::Splines::learn(inner, &Knots::Quantiles(knots))?;
            Some(Self { input, resolution, splines }).filter(|basis| basis.size() <= inner.len())
        };
        RESOLUTIONS.iter().enumerate().map_while(basis).collect()
    }

    fn size(&self) -> usize {
        let (degree, knots) = RESOLUTIONS[self.resolution];
        degree + knots + 1
    }

    fn is_valid(&self, width: usize) -> bool {
        let knots = RESOLUTIONS.get(self.resolution).map(|&(_, knots)| Knots::Quantiles(knots));
        self.input < width && knots.is_some_and(|knots| self.splines.is_valid(&knots))
    }

    /// The splines at the rows of `inputs`, in columns that zeros pad to `length`.
    fn columns(&self, inputs: &Columns, length: usize) -> Columns {
        let [low, high] = self.splines.boundary();
        let values: Vec<f64> =
            inputs.column(self.input).iter().map(|&x| f64::from(x).clamp(low, high)).collect();
        let mut columns = Columns::zeros(self.size(), length);
        // A formula's basis leaves out the first spline, which is 1 less the others.
        let (first, others) = columns.values.split_at_mut(length);
        first[..values.len()].fill(1.0);
        let exact = self.splines.columns(RESOLUTIONS[self.resolution].0, &values);
        for (column, exact) in others.chunks_exact_mut(length).zip(exact) {
            for ((value, first), exact) in column.iter_mut().zip(&mut *first).zip(exact) {
                *value = exact as f32;
                *first -= *value;
            }
        }
        columns
    }
}
