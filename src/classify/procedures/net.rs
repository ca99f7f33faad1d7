//! Section 6A(ii): a net with one hidden layer of sigmoids and a softmax output, trained by Adam.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::classify::sample::{Columns, Sample};
use crate::numeric::dots::{add_dot_products, add_multiple, combine_columns};
use crate::numeric::simd::{LANES, exp, vectorized};
use crate::numeric::softmax::{Softmax, normalise};

const BATCH: usize = 128;
/// Steps of Adam: enough for `PASSES` over the rows, within these bounds.
const STEPS: (usize, usize) = (300, 20_000);
const PASSES: usize = 20;
/// Hidden units: a third of the root of the rows, within these bounds.
const UNITS: (usize, usize) = (3, 16);
/// The first step size, which falls linearly to zero.
const RATE: f32 = 0.1;
/// The weights have a normal prior of this precision. The biases have a flat one.
const DECAY: f32 = 0.3;
/// How long Adam remembers the gradient and its square.
const MEMORY: [f32; 2] = [0.9, 0.99];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(in crate::classify) struct Net {
    /// For each unit: a bias, then one weight for each input.
    hidden: Vec<Vec<f32>>,
    output: Softmax,
}

impl Net {
    pub fn fit(sample: &Sample, rows: &[usize], seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (width, units) = (sample.inputs.len(), (rows.len().isqrt() / 3).clamp(UNITS.0, UNITS.1));
        let mut hidden = Layer::random(units, width, &mut rng);
        let mut output = Layer::random(sample.classes, units, &mut rng);
        let steps = (PASSES * rows.len() / BATCH).clamp(STEPS.0, STEPS.1);
        // Batches of equal size, so that every row counts alike.
        let size = rows.len().div_ceil(rows.len().div_ceil(BATCH));
        let length = size.next_multiple_of(LANES);
        let batches: Vec<_> =
            rows.chunks(size).take(steps).map(|rows| (rows, sample.gather(width, rows, length))).collect();

        let (mut active, mut blame) = (Columns::zeros(units, length), Columns::zeros(units, length));
        let mut errors = Columns::zeros(sample.classes, length);
        vectorized!(for (step, (batch, inputs)) in batches.iter().cycle().take(steps).enumerate() {
            weighted_sums(&hidden.weights, inputs, &mut active);
            squash(&mut active);
            weighted_sums(&output.weights, &active, &mut errors);
            normalise(&mut errors.values, length, 0..length, &mut [0.0; BATCH], &mut [0.0; BATCH]);
            // The log loss changes with a class's score as its probability less its indicator.
            for (at, &row) in batch.iter().enumerate() {
                errors.values[sample.labels[row] * length + at] -= 1.0;
            }
            blame.values.fill(0.0);
            for (error, weights) in errors.iter_mut().zip(&output.weights) {
                error[batch.len()..].fill(0.0);
                for (unit, &weight) in blame.iter_mut().zip(&weights[1..]) {
                    add_multiple(unit, weight, error);
                }
            }
            for (blame, active) in blame.values.iter_mut().zip(&active.values) {
                *blame *= 1.0 - active * active;
            }
            let rate = RATE * (1.0 - step as f32 / steps as f32);
            let decay = DECAY * batch.len() as f32 / rows.len() as f32;
            output.descend(&errors, &active, rate, decay);
            hidden.descend(&blame, inputs, rate, decay);
        });
        let coefficients =
            output.weights.iter().map(|row| row.iter().map(|&w| f64::from(w)).collect()).collect();
        Self { hidden: hidden.weights, output: Softmax { coefficients } }
    }

    pub fn probabilities(&self, inputs: &Columns, out: &mut Columns) {
        let inputs = inputs.padded();
        let mut active = Columns::zeros(self.hidden.len(), inputs.rows);
        weighted_sums(&self.hidden, &inputs, &mut active);
        vectorized!(squash(&mut active));
        self.output.probabilities(&active.slices(), &mut out.values);
    }

    pub fn parameters(&self, classes: usize) -> usize {
        self.hidden.iter().map(Vec::len).sum::<usize>() + (classes - 1) * (self.hidden.len() + 1)
    }

    pub fn is_valid(&self, classes: usize, width: usize) -> bool {
        self.hidden.len() <= UNITS.1
            && self.hidden.iter().all(|unit| unit.len() == width + 1)
            && self.output.is_valid(classes, self.hidden.len())
    }
}

/// Weights in training, with Adam's running means of each one's gradient and squared gradient.
struct Layer {
    weights: Vec<Vec<f32>>,
    means: Vec<Vec<[f32; 2]>>,
    /// The share of each running mean that is still its starting zero.
    unfilled: [f32; 2],
    gradient: Vec<f64>,
}

impl Layer {
    /// Weights that give standardised inputs a sum of variance about 1.
    fn random(outputs: usize, inputs: usize, rng: &mut Xoshiro256PlusPlus) -> Self {
        let reach = (3.0 / (inputs + 1) as f32).sqrt();
        let weights =
            (0..outputs).map(|_| (0..=inputs).map(|_| rng.random_range(-reach..reach)).collect()).collect();
        let (means, gradient) = (vec![vec![[0.0; 2]; inputs + 1]; outputs], vec![0.0; inputs + 1]);
        Self { weights, means, unfilled: [1.0; 2], gradient }
    }

    /// One step, given the derivative of the loss by each of this layer's sums.
    #[inline(always)]
    fn descend(&mut self, derivatives: &Columns, inputs: &Columns, rate: f32, decay: f32) {
        // Keeps the division finite for a weight with no gradient.
        const TINY: f32 = 1e-12;
        self.unfilled = [0, 1].map(|moment| {
            if self.unfilled[moment] > TINY { self.unfilled[moment] * MEMORY[moment] } else { 0.0 }
        });
        let rate = rate * (1.0 - self.unfilled[1]).sqrt() / (1.0 - self.unfilled[0]);
        for (output, (weights, means)) in self.weights.iter_mut().zip(&mut self.means).enumerate() {
            self.gradient.fill(0.0);
            add_dot_products(derivatives.column(output), &[1.0; BATCH], &mut self.gradient[..1]);
            add_dot_products(derivatives.column(output), &inputs.values, &mut self.gradient[1..]);
            for (index, ((weight, [mean, square]), sum)) in
                weights.iter_mut().zip(means).zip(&self.gradient).enumerate()
            {
                let gradient = *sum as f32 + if index > 0 { decay * *weight } else { 0.0 };
                *mean += (1.0 - MEMORY[0]) * (gradient - *mean);
                *square += (1.0 - MEMORY[1]) * (gradient * gradient + TINY - *square);
                *weight -= rate * *mean / square.sqrt();
            }
        }
    }
}

fn weighted_sums(weights: &[Vec<f32>], inputs: &Columns, out: &mut Columns) {
    for (sums, weights) in out.iter_mut().zip(weights) {
        combine_columns(weights[0], &weights[1..], &inputs.values, sums);
    }
}

/// The hyperbolic tangent.
#[inline(always)]
fn squash(columns: &mut Columns) {
    for value in &mut columns.values {
        *value = 1.0 - 2.0 / (1.0 + exp(2.0 * *value));
    }
}
