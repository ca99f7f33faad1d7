//! Draws candidate models from a few rows each, and scores them by what they would add to a mixture.

use std::sync::Arc;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use super::context::Context;
use crate::model::{Covariance, Family, Model, Noise, Rows, Shape, Source};
use crate::numeric::simd::{self, LANES, vectorized};

/// Neighbourhoods mean little with more domain columns than this.
const MOST_LOCAL_COLUMNS: usize = 3;
/// The share that a candidate is given while its scale is chosen, and the others then tried.
const SHARES: [f32; 3] = [0.08, 0.02, 0.3];
/// The kernel (1 - z²/9)³ has unit variance, and stands in for a Gaussian. Its peaks in one and two dimensions.
const PEAKS: [f64; 2] = [35.0 / 96.0, 4.0 / (9.0 * std::f64::consts::PI)];
/// Rows are scored four vectors at a time, with one logarithm for the four.
const STRIDE: usize = 4 * LANES;

/// A model with a guess at its noise and its share of the rows.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub model: Model,
    pub share: f64,
    /// The rise in log-likelihood less the cost of the parameters.
    pub gain: f64,
}

/// Rows to draw from.
pub(super) struct Pool {
    pub rows: Vec<usize>,
    contains: Vec<bool>,
}

impl Pool {
    pub fn new(contains: Vec<bool>) -> Self {
        Self { rows: (0..contains.len()).filter(|&row| contains[row]).collect(), contains }
    }

    /// Parameters fitted to a few rows: from anywhere in the pool, or from around one of them.
    pub fn draw(
        &self,
        context: &Context,
        family: &dyn Family,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Option<Vec<f64>> {
        let (samples, minimal) = (&context.samples, family.minimal_rows());
        // The more rows a sample needs, the less likely that rows from anywhere share a model.
        let local = rng.random_range(0..minimal + 2) >= 2;
        let centre = *self.rows.choose(rng)?;
        let rows: Vec<usize> = match &samples.groups {
            Some(groups) if local => (0..groups.len()).filter(|&row| groups[row] == groups[centre]).collect(),
            None if local && samples.domain.len() <= MOST_LOCAL_COLUMNS => {
                let position: Vec<f64> =
                    context.joint_columns().iter().map(|column| column[centre]).collect();
                let (reach, mut found) = (minimal + rng.random_range(3..=2 * minimal + 8), Vec::new());
                context.joint_tree().nearest(&position, reach, -1.0, &mut found);
                let near: Vec<usize> =
                    found.iter().map(|found| found.1).filter(|&row| self.contains[row]).collect();
                let size = rng.random_range(minimal..=near.len().max(minimal));
                near.sample(rng, size).copied().collect()
            }
            _ => Vec::new(),
        };
        if rows.len() < minimal {
            self.draw_anywhere(context, family, rng)
        } else {
            through(context, family, &rows)
        }
    }

    /// Parameters through a minimal sample.
    pub fn draw_anywhere(
        &self,
        context: &Context,
        family: &dyn Family,
        rng: &mut Xoshiro256PlusPlus,
    ) -> Option<Vec<f64>> {
        through(context, family, &self.rows.sample(rng, family.minimal_rows()).copied().collect::<Vec<_>>())
    }
}

fn through(context: &Context, family: &dyn Family, rows: &[usize]) -> Option<Vec<f64>> {
    let columns: Vec<Vec<f64>> =
        context.samples.columns.iter().map(|column| Rows::List(rows).of(column)).collect();
    family.solve(None, &family.moments(None, &columns, &vec![1.0; rows.len()]))
}

/// Scores candidates against the density that a mixture already gives each row.
pub(super) struct Scorer<'a> {
    context: &'a Context<'a>,
    /// One over that density, padded with zeros to whole strides.
    surprise: Vec<f32>,
    scales: Vec<f64>,
}

impl<'a> Scorer<'a> {
    /// `finest` is the least scale among the mixture's models.
    pub fn new(context: &'a Context, log_density: &[f32], finest: f64) -> Self {
        const WIDEST: f64 = 0.15;
        const MOST_SCALES: f64 = 8.0;
        let mut surprise: Vec<f32> = log_density.iter().map(|log| simd::exp(-log)).collect();
        surprise.resize(log_density.len().next_multiple_of(STRIDE), 0.0);
        let narrowest = (finest / 6.0).min(0.002).max(context.floor);
        let span = (WIDEST / narrowest).max(1.0).ln();
        let steps = span.ceil().clamp(1.0, MOST_SCALES - 1.0);
        let scales =
            (0..=steps as usize).map(|step| narrowest * (span * step as f64 / steps).exp()).collect();
        Self { context, surprise, scales }
    }

    /// The candidate at its best scale and share.
    pub fn score(&self, family: &Arc<dyn Family>, parameters: Vec<f64>, shape: Shape) -> Candidate {
        let samples = &self.context.samples;
        let rows = samples.rows();
        let mut model = Model {
            family: Arc::clone(family),
            parameters,
            noise: Noise::round(shape, 1.0, samples.responses),
        };
        let residuals = model.residuals(samples);
        let (first, second) = residuals.split_at(rows);
        let mut squares = vec![0.0_f32; self.surprise.len()];
        vectorized!(squares.iter_mut().zip(first).for_each(|(square, &r)| *square = (r * r) as f32));
        let mut surprise = std::borrow::Cow::from(&self.surprise);
        let along = match family.covariance() {
            Covariance::Across(along) if !second.is_empty() => Some(along),
            _ => None,
        };
        if let Some(along) = along {
            let (peak, inverse, surprise) =
                ((PEAKS[0] / along) as f32, 1.0 / (9.0 * along * along), surprise.to_mut());
            vectorized!(for (surprise, &r) in surprise.iter_mut().zip(second) {
                *surprise *= peak * kernel((r * r * inverse) as f32);
            });
        } else {
            vectorized!(squares.iter_mut().zip(second).for_each(|(square, &r)| *square += (r * r) as f32));
        }

        let dimensions = if along.is_some() { 1 } else { samples.responses };
        let gain = |scale: f64, share: f32| {
            let peak = PEAKS[dimensions - 1] / scale.powi(dimensions as i32);
            let odds = share / (1.0 - share);
            let rise = log_sum(&squares, &surprise, (1.0 / (9.0 * scale * scale)) as f32, odds * peak as f32);
            // The rows that drew the candidate fit it at any scale.
            rise + rows as f64 * f64::from(1.0 - share).ln() + family.freedom() as f64 * scale.min(1.0).ln()
        };
        let best = |options: &mut dyn Iterator<Item = (f64, f32)>, so_far: (f64, f64, f32)| {
            options
                .map(|(scale, share)| (gain(scale, share), scale, share))
                .fold(so_far, |a, b| if b.0 > a.0 { b } else { a })
        };
        let scaled =
            best(&mut self.scales.iter().map(|&scale| (scale, SHARES[0])), (f64::MIN, 1.0, SHARES[0]));
        let (gain, scale, share) = best(&mut SHARES[1..].iter().map(|&share| (scaled.1, share)), scaled);
        model.noise =
            Noise { second: model.noise.second.map(|_| [0.0, along.unwrap_or(scale)]), sigma: scale, shape };
        Candidate { model, share: f64::from(share), gain }
    }
}

#[inline(always)]
fn kernel(square: f32) -> f32 {
    let inside = simd::at_least(1.0 - square, 0.0);
    inside * inside * inside
}

/// The sum of ln(1 + height * surprise * kernel(square * inverse)), over whole strides.
fn log_sum(squares: &[f32], surprise: &[f32], inverse: f32, height: f32) -> f64 {
    /// Four such factors cannot overflow.
    const MOST: f32 = 1e9;
    let mut lanes = [0.0_f32; LANES];
    vectorized!({
        let mut sums = [0.0_f32; LANES];
        for (squares, surprise) in
            squares.as_chunks::<STRIDE>().0.iter().zip(surprise.as_chunks::<STRIDE>().0)
        {
            for (lane, sum) in sums.iter_mut().enumerate() {
                let mut product = 1.0;
                for at in [lane, lane + LANES, lane + 2 * LANES, lane + 3 * LANES] {
                    product *=
                        1.0 + simd::at_most(height * surprise[at], MOST) * kernel(squares[at] * inverse);
                }
                *sum += simd::ln(product);
            }
        }
        lanes = sums;
    });
    lanes.iter().map(|&sum| f64::from(sum)).sum()
}
