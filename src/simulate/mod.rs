//! Data with a known truth: the paper's three figures, and harder cases.

mod scenarios;

use std::f64::consts::TAU;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
pub use scenarios::{Scenario, Truth};

use crate::data::{Column, Table};
use crate::model::{Background, Noise, Shape, TableModel, encode};
use crate::{Error, Result};

/// The most rows in one simulated table.
pub const MOST_ROWS: usize = 10_000_000;

impl Scenario {
    /// Rows with the inputs, the responses and `label`: each row's true model from 1, or 0 for an outlier.
    pub fn draw(self, rows: usize, seed: u64) -> Result<Table> {
        if rows > MOST_ROWS {
            return Err(Error::Limit(format!("{rows} rows is past the limit of {MOST_ROWS}")));
        }
        let (truth, mut rng) = (self.truth(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let names = truth.model().columns().0;
        let points: Vec<[f64; 2]> = (0..rows).map(|_| self.input(&mut rng)).collect();
        let column = |(j, name)| (name, Column::Numbers(points.iter().map(|point| point[j]).collect()));
        let inputs = Table::new(names.into_iter().enumerate().map(column).collect())?;
        respond(truth.model(), &inputs, rng.random())
    }
}

/// The inputs, with responses drawn from any models by equation 3, and their `label`. Outliers are
/// uniform over the flat part of the background. A response must be a plain column, such as `y`.
pub fn respond(truth: &dyn TableModel, inputs: &Table, seed: u64) -> Result<Table> {
    truth.check_predicts()?;
    let (estimate, encoded) = (truth.estimate(), encode(truth, inputs, false)?);
    let (mixture, samples, rows) = (estimate.mixture(), &encoded.samples, encoded.rows.len());
    let gates = mixture.gates(samples);
    let targets: Vec<Vec<f64>> = mixture.models.iter().map(|model| model.fitted(samples)).collect();
    let frame = estimate.background.as_ref().map_or(&[][..], Background::frame);

    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut columns = vec![vec![0.0; rows]; samples.responses + 1];
    let (responses, labels) = columns.split_at_mut(samples.responses);
    for row in 0..rows {
        if rng.random::<f64>() < mixture.outliers {
            for (column, side) in responses.iter_mut().zip(frame) {
                column[row] = rng.random_range(side.low..side.high);
            }
            continue;
        }
        let mut left = rng.random::<f32>();
        let is_drawn = |gate: &Vec<f32>| {
            left -= gate[row];
            left < 0.0
        };
        let m = gates.iter().position(is_drawn).unwrap_or(gates.len() - 1);
        for (j, (column, error)) in
            responses.iter_mut().zip(error(&mixture.models[m].noise, &mut rng)).enumerate()
        {
            column[row] = targets[m][j * rows + row] + error;
        }
        labels[0][row] = (m + 1) as f64;
    }
    let names = truth.response_names().into_iter().chain(["label".to_owned()]);
    let drawn = names.zip(columns.into_iter().map(|column| Column::Numbers(encoded.spread(column))));
    Table::new(inputs.names().iter().cloned().zip(inputs.columns().iter().cloned()).chain(drawn).collect())
}

/// A radius and a direction in the plane. One coordinate of a round Gaussian or Student's t has the same shape.
fn error(noise: &Noise, rng: &mut Xoshiro256PlusPlus) -> [f64; 2] {
    let mut exponential = || -(1.0 - rng.random::<f64>()).ln();
    let radius = match (noise.shape, noise.second) {
        (Shape::Gaussian, _) => (2.0 * exponential()).sqrt(),
        (Shape::StudentT(df), _) => (df * (2.0 * exponential() / df).exp_m1()).sqrt(),
        (Shape::Laplace, None) => return [noise.sigma * (exponential() - exponential()), 0.0],
        (Shape::Laplace, Some(_)) => exponential() + exponential(),
    };
    let (sine, cosine) = (TAU * rng.random::<f64>()).sin_cos();
    let [lean, other] = noise.second.unwrap_or_default();
    [noise.sigma * radius * cosine, radius * (lean * cosine + other * sine)]
}
