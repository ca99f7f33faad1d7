//! Weighted multinomial logistic regression with soft targets, by damped Newton steps.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::dots::{add_dot_products, add_moments, add_multiple, combine_columns};
use super::simd::{LANES, at_least, exp, ln, vectorized};

/// Rows that are summed in f32 before the sum moves to f64. Their columns stay in the first cache.
const TILE: usize = 512;
/// The intercepts' share of the ridge: too little to bias them, enough to hold a class with no mass.
const INTERCEPT_RIDGE: f64 = 0.01;
/// A gain in log-likelihood for each unit of mass that f32 sums can barely resolve.
const RESOLUTION: f64 = 1e-6;
/// Floor on the factors of a row's curvature, whose product would otherwise be a slow subnormal number.
const NEGLIGIBLE: f32 = 1e-10;
/// Relative additions to the Hessian's diagonal, tried in turn until rounding leaves it positive definite.
const DAMPING: [f64; 4] = [1e-7, 1e-5, 1e-3, 1.0];
/// Enough halvings to tame a step from a saturated start, where the curvature is [`NEGLIGIBLE`].
const MAX_HALVINGS: i32 = 50;
/// Far above any fitted coefficient, and far below what overflows an f32 score.
const LARGEST: f64 = 1e20;

/// Class probabilities proportional to `exp(intercept + slopes . features)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Softmax {
    /// One row for each class: the intercept, then one slope for each feature.
    /// Adding the same row to all of them changes nothing.
    pub coefficients: Vec<Vec<f64>>,
}

impl Softmax {
    /// Equal probabilities everywhere.
    pub fn uniform(classes: usize, features: usize) -> Self {
        Self { coefficients: vec![vec![0.0; features + 1]; classes] }
    }

    /// Takes at most `steps` Newton steps from the present coefficients, and returns the log-likelihood
    /// `sum(target * ln probability)`.
    ///
    /// `features` are roughly standardised columns, without an intercept. `targets` has one column of
    /// non-negative masses for each class; they carry the row weights. No step lowers the log-likelihood less
    /// `ridge / 2` times the squared distance of the slopes from their mean over the classes.
    ///
    /// # Panics
    /// If the columns differ in length, or their counts do not match the coefficients.
    pub fn improve(&mut self, features: &[&[f32]], targets: &[&[f32]], ridge: f64, steps: usize) -> f64 {
        assert_eq!(targets.len(), self.coefficients.len(), "one target column for each class");
        assert!(self.coefficients.iter().all(|row| row.len() == features.len() + 1));
        if targets.len() < 2 {
            return 0.0;
        }
        let mut problem = Problem::new(features, targets, ridge);
        let mut current = self.contrasts();
        let mut likelihood = problem.log_likelihood(current.as_slice());
        let resolution = RESOLUTION * problem.mass;
        let mut last_promised = 0.0_f64;
        for _ in 0..steps {
            let Some((direction, promised)) = problem.newton_direction(&current) else { break };
            let to_beat = likelihood - problem.penalty(current.as_slice());
            let accepted = (0..MAX_HALVINGS)
                .map(|halvings| 0.5_f64.powi(halvings))
                .take_while(|&length| length == 1.0 || length * promised > resolution)
                .find_map(|length| {
                    let trial = current.zip_map(&direction, |from, by| from + length * by);
                    let found = problem.log_likelihood(trial.as_slice());
                    (found - problem.penalty(trial.as_slice()) >= to_beat).then_some((trial, found, length))
                });
            let Some((better, found, length)) = accepted else { break };
            (current, likelihood) = (better, found);
            // While whole steps succeed, the next gain shrinks by at least the factor that this one did.
            let next =
                if length == 1.0 { promised * promised / last_promised.max(promised) } else { promised };
            if next <= resolution || promised <= resolution {
                break;
            }
            last_promised = if length == 1.0 { promised } else { 0.0 };
        }
        self.coefficients[0].fill(0.0);
        for (row, contrast) in self.coefficients[1..].iter_mut().zip(current.as_slice().chunks(problem.width))
        {
            row.copy_from_slice(contrast);
        }
        likelihood
    }

    /// Writes each class's probabilities in turn to `out`, whose length is classes times rows. None is zero.
    pub fn probabilities(&self, features: &[&[f32]], out: &mut [f32]) {
        let rows = out.len() / self.coefficients.len().max(1);
        let reference = self.coefficients.first().map_or(&[][..], Vec::as_slice);
        vectorized!(for start in (0..rows).step_by(TILE) {
            let tile = start..rows.min(start + TILE);
            for (class, coefficients) in out.chunks_exact_mut(rows).zip(&self.coefficients) {
                let scores = &mut class[tile.clone()];
                scores.fill((coefficients[0] - reference[0]) as f32);
                for (index, feature) in features.iter().enumerate() {
                    let slope = coefficients[index + 1] - reference[index + 1];
                    add_multiple(scores, slope as f32, &feature[tile.clone()]);
                }
            }
            normalise(out, rows, tile, &mut [0.0; TILE], &mut [0.0; TILE]);
        });
    }

    /// Whether this has the given shape, and coefficients small enough to use in f32.
    pub(crate) fn is_valid(&self, classes: usize, features: usize) -> bool {
        self.coefficients.len() == classes
            && self.coefficients.iter().all(|row| row.len() == features + 1)
            && self.coefficients.iter().flatten().all(|value| value.abs() < LARGEST)
    }

    /// The free parameters: each later class's coefficients less those of the first.
    fn contrasts(&self) -> DVector<f64> {
        let (first, rest) = (&self.coefficients[0], &self.coefficients[1..]);
        let differences = rest.iter().flat_map(|row| row.iter().zip(first).map(|(own, base)| own - base));
        DVector::from_iterator(rest.len() * first.len(), differences)
    }
}

/// The data in tiles whose columns are padded with zeros to whole vectors, and room to work.
struct Problem {
    classes: usize,
    /// Columns of the design, with the intercept.
    width: usize,
    ridge: f64,
    mass: f64,
    /// For each tile: the design's columns, the targets' columns, and the rows' total masses.
    tiles: Vec<f32>,
    /// For each tile: the classes' columns at the last call of `log_likelihood`.
    probabilities: Vec<f32>,
    scratch: Vec<f32>,
    /// The contrasts in f32.
    rounded: Vec<f32>,
}

impl Problem {
    fn new(features: &[&[f32]], targets: &[&[f32]], ridge: f64) -> Self {
        let (classes, width, rows) = (targets.len(), features.len() + 1, targets[0].len());
        assert!(features.iter().chain(targets).all(|column| column.len() == rows));
        let padded = rows.next_multiple_of(LANES);
        let mut tiles = Vec::with_capacity(padded * (width + classes + 1));
        let mut mass = [0.0];
        for start in (0..rows).step_by(TILE) {
            let tile = start..rows.min(start + TILE);
            let mut totals = [0.0; TILE];
            let totals = &mut totals[..tile.len()];
            targets.iter().for_each(|target| add_multiple(totals, 1.0, &target[tile.clone()]));
            let given = features.iter().chain(targets).map(|column| &column[tile.clone()]);
            for column in [&[1.0; TILE][..tile.len()]].into_iter().chain(given).chain([&*totals]) {
                tiles.extend_from_slice(column);
                tiles.resize(tiles.len().next_multiple_of(LANES), 0.0);
            }
            add_dot_products(
                &tiles[tiles.len() - tile.len().next_multiple_of(LANES)..],
                &[1.0; TILE],
                &mut mass,
            );
        }
        let (probabilities, scratch) = (vec![0.0; padded * classes], vec![0.0; 3 * padded.min(TILE)]);
        Self { classes, width, ridge, mass: mass[0], tiles, probabilities, scratch, rounded: Vec::new() }
    }

    fn log_likelihood(&mut self, contrasts: &[f64]) -> f64 {
        let (classes, width) = (self.classes, self.width);
        let tiles = self.tiles.chunks(TILE * (width + classes + 1));
        self.rounded.clear();
        self.rounded.extend(contrasts.iter().map(|&contrast| contrast as f32));
        let mut sum = [0.0];
        vectorized!(for (tile, scores) in tiles.zip(self.probabilities.chunks_mut(TILE * classes)) {
            let rows = scores.len() / classes;
            let (design, targets, masses) = split_tile(tile, width, rows);
            scores[..rows].fill(0.0);
            for (class, factors) in scores[rows..].chunks_exact_mut(rows).zip(self.rounded.chunks(width)) {
                combine_columns(0.0, factors, design, class);
            }
            // Each row adds sum(target * (score - top)) - mass * ln sum(exp(score - top)).
            let [tops, totals, terms] = split_scratch(&mut self.scratch, rows);
            find_tops(scores, rows, 0..rows, tops);
            terms.fill(0.0);
            for (class, target) in scores.chunks_exact(rows).zip(targets.chunks_exact(rows)) {
                for (((term, target), score), top) in terms.iter_mut().zip(target).zip(class).zip(&*tops) {
                    *term += target * (score - top);
                }
            }
            exponentiate(scores, rows, 0..rows, tops, totals);
            for ((term, mass), total) in terms.iter_mut().zip(masses).zip(&*totals) {
                *term -= mass * ln(*total);
            }
            add_dot_products(terms, design, &mut sum);
        });
        sum[0]
    }

    /// The penalty's second derivative between two contrasts of one column.
    fn coupling(&self, class: usize, other: usize, column: usize) -> f64 {
        let ridge = if column == 0 { INTERCEPT_RIDGE * self.ridge } else { self.ridge };
        ridge * (f64::from(class == other) - 1.0 / self.classes as f64)
    }

    /// Every non-zero second derivative of the penalty, with the positions of its two contrasts.
    fn couplings(&self, mut visit: impl FnMut(usize, usize, f64)) {
        for class in 0..self.classes - 1 {
            for other in 0..self.classes - 1 {
                for column in 0..self.width {
                    let coupling = self.coupling(class, other, column);
                    visit(class * self.width + column, other * self.width + column, coupling);
                }
            }
        }
    }

    fn penalty(&self, contrasts: &[f64]) -> f64 {
        let mut sum = 0.0;
        self.couplings(|a, b, coupling| sum += coupling * contrasts[a] * contrasts[b]);
        sum / 2.0
    }

    /// The Newton step from the point last given to `log_likelihood`, and the gain that it promises.
    fn newton_direction(&mut self, contrasts: &DVector<f64>) -> Option<(DVector<f64>, f64)> {
        let (mut gradient, moments) = self.derivatives();
        let mut penalised = None;
        for damping in DAMPING {
            let mut hessian = self.hessian(&moments);
            self.couplings(|a, b, coupling| hessian[(a, b)] += coupling);
            for index in 0..gradient.len() {
                hessian[(index, index)] += damping * (hessian[(index, index)] + f64::from(NEGLIGIBLE));
            }
            penalised = hessian.cholesky();
            if penalised.is_some() {
                break;
            }
        }
        self.couplings(|a, b, coupling| gradient[a] -= coupling * contrasts[b]);
        let direction = penalised?.solve(&gradient);
        let promised = direction.dot(&gradient) / 2.0;
        promised.is_finite().then_some((direction, promised))
    }

    /// The gradient, and for each pair of classes the lower triangle of `sum(mass * p_k * p_l * x x')`.
    fn derivatives(&mut self) -> (DVector<f64>, Vec<f64>) {
        let (classes, width) = (self.classes, self.width);
        let mut gradient = vec![0.0; (classes - 1) * width];
        let mut moments = vec![0.0; classes * (classes - 1) / 2 * width * width];
        let tiles = self.tiles.chunks(TILE * (width + classes + 1));
        vectorized!(for (tile, probabilities) in tiles.zip(self.probabilities.chunks(TILE * classes)) {
            let rows = probabilities.len() / classes;
            let (design, targets, masses) = split_tile(tile, width, rows);
            let [residuals, weights, weighted] = split_scratch(&mut self.scratch, rows);
            let mut pairs = moments.chunks_exact_mut(width * width);
            for class in 1..classes {
                let (own, target) =
                    (&probabilities[class * rows..][..rows], &targets[class * rows..][..rows]);
                for (((residual, target), mass), p) in residuals.iter_mut().zip(target).zip(masses).zip(own) {
                    *residual = target - mass * p;
                }
                add_dot_products(residuals, design, &mut gradient[(class - 1) * width..][..width]);
                for (other, moment) in probabilities.chunks_exact(rows).take(class).zip(&mut pairs) {
                    for (((weight, &mass), &p), &q) in weights.iter_mut().zip(masses).zip(own).zip(other) {
                        *weight =
                            at_least(mass, NEGLIGIBLE) * at_least(p, NEGLIGIBLE) * at_least(q, NEGLIGIBLE);
                    }
                    add_moments(weights, design, weighted, moment);
                }
            }
        });
        (DVector::from_vec(gradient), moments)
    }

    /// The lower triangle of the negative Hessian. `diag(p) - p p'` is the sum over pairs of classes of
    /// `p_k p_l (e_k - e_l)(e_k - e_l)'`, a form that does not cancel when a probability is near 1.
    fn hessian(&self, moments: &[f64]) -> DMatrix<f64> {
        let (width, size) = (self.width, (self.classes - 1) * self.width);
        let mut hessian = DMatrix::zeros(size, size);
        let pairs = (1..self.classes).flat_map(|class| (0..class).map(move |other| (class, other)));
        for ((class, other), moment) in pairs.zip(moments.chunks_exact(width * width)) {
            let own = (class - 1) * width;
            for i in 0..width {
                for (j, &value) in moment[i * width..][..=i].iter().enumerate() {
                    hessian[(own + i, own + j)] += value;
                    if other > 0 {
                        let other = (other - 1) * width;
                        hessian[(other + i, other + j)] += value;
                        hessian[(own + i, other + j)] = -value;
                        hessian[(own + j, other + i)] = -value;
                    }
                }
            }
        }
        hessian
    }
}

/// A tile's design, targets and masses.
#[inline(always)]
fn split_tile(tile: &[f32], width: usize, rows: usize) -> (&[f32], &[f32], &[f32]) {
    let (design, rest) = tile.split_at(width * rows);
    let (targets, masses) = rest.split_at(rest.len() - rows);
    (design, targets, &masses[..rows])
}

#[inline(always)]
fn split_scratch(scratch: &mut [f32], rows: usize) -> [&mut [f32]; 3] {
    let (first, rest) = scratch.split_at_mut(rows);
    let (second, rest) = rest.split_at_mut(rows);
    [first, second, &mut rest[..rows]]
}

/// Turns the scores of the rows in `tile` into probabilities. Each class has `stride` scores.
#[inline(always)]
pub(crate) fn normalise(
    scores: &mut [f32],
    stride: usize,
    tile: Range<usize>,
    tops: &mut [f32],
    totals: &mut [f32],
) {
    find_tops(scores, stride, tile.clone(), tops);
    exponentiate(scores, stride, tile, tops, totals);
}

#[inline(always)]
fn find_tops(scores: &[f32], stride: usize, tile: Range<usize>, tops: &mut [f32]) {
    tops.fill(f32::MIN);
    for class in scores.chunks_exact(stride) {
        for (top, &score) in tops.iter_mut().zip(&class[tile.clone()]) {
            *top = top.max(score);
        }
    }
}

/// Replaces scores by `exp(score - top) / total`, and keeps the totals.
#[inline(always)]
fn exponentiate(scores: &mut [f32], stride: usize, tile: Range<usize>, tops: &[f32], totals: &mut [f32]) {
    totals.fill(0.0);
    for class in scores.chunks_exact_mut(stride) {
        for ((score, top), total) in class[tile.clone()].iter_mut().zip(tops).zip(&mut *totals) {
            *score = exp(*score - top);
            *total += *score;
        }
    }
    for class in scores.chunks_exact_mut(stride) {
        for (score, total) in class[tile.clone()].iter_mut().zip(&*totals) {
            *score /= total;
        }
    }
}

#[cfg(test)]
mod tests;
