//! The labelled rows as the procedures see them.

use serde::{Deserialize, Serialize};

use crate::numeric::simd::LANES;

/// Standardised inputs are clamped to this size, so that no f32 sum of them can overflow.
const FARTHEST: f64 = 1e4;
/// Rows that are enough to place an input's deciles.
const QUANTILE_ROWS: usize = 4096;
/// The distance from the first to the last decile of a standard normal.
const NORMAL_DECILE_RANGE: f64 = 2.563;
/// Jeffreys' prior: half an imaginary row of each class.
pub(super) const IMAGINARY: f32 = 0.5;

/// Standardised inputs and the class of each row. The rows are in random order.
pub(super) struct Sample {
    pub inputs: Vec<Vec<f32>>,
    pub labels: Vec<usize>,
    pub classes: usize,
}

impl Sample {
    /// The first `width` inputs at `rows`, column after column. Zeros pad each column to `length`.
    pub fn gather(&self, width: usize, rows: &[usize], length: usize) -> Columns {
        let mut columns = Columns::zeros(width, length);
        for (column, input) in columns.iter_mut().zip(&self.inputs) {
            column.iter_mut().zip(rows).for_each(|(value, &row)| *value = input[row]);
        }
        columns
    }

    /// Inputs and targets for a softmax fit. A last, imaginary row at the inputs' centre has some of
    /// every class, so that one that these rows lack is unlikely but not impossible.
    pub fn training(&self, width: usize, rows: &[usize]) -> (Columns, Columns) {
        let mut targets = Columns::zeros(self.classes, rows.len() + 1);
        for (class, target) in targets.iter_mut().enumerate() {
            target.iter_mut().zip(rows).for_each(|(mass, &row)| *mass = f32::from(self.labels[row] == class));
            target[rows.len()] = IMAGINARY;
        }
        (self.gather(width, rows, rows.len() + 1), targets)
    }
}

/// Columns of one positive length, end to end.
#[derive(Clone)]
pub(super) struct Columns {
    pub values: Vec<f32>,
    pub rows: usize,
}

impl Columns {
    pub fn zeros(count: usize, rows: usize) -> Self {
        Self { values: vec![0.0; count * rows], rows }
    }

    /// A copy whose columns zeros pad to whole vectors.
    pub fn padded(&self) -> Self {
        let mut padded = Self::zeros(self.count(), self.rows.next_multiple_of(LANES));
        padded.iter_mut().zip(self.slices()).for_each(|(to, from)| to[..from.len()].copy_from_slice(from));
        padded
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.rows
    }

    pub fn column(&self, index: usize) -> &[f32] {
        &self.values[index * self.rows..][..self.rows]
    }

    pub fn slices(&self) -> Vec<&[f32]> {
        self.values.chunks_exact(self.rows).collect()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.rows)
    }
}

/// Takes an input from the user's units to a centre of 0 and a spread of about 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Scaling {
    centre: f64,
    spread: f64,
}

impl Scaling {
    /// The median and the decile range, so that a wild value cannot squash the rest. `values` are in
    /// random order, and there is at least one.
    pub fn learn(values: &[f64]) -> Self {
        let mut sorted = values[..values.len().min(QUANTILE_ROWS)].to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let (centre, tail) = (sorted[sorted.len() / 2], sorted.len() / 10);
        let deciles =
            sorted[sorted.len() - 1 - tail] / NORMAL_DECILE_RANGE - sorted[tail] / NORMAL_DECILE_RANGE;
        // A rare indicator has equal deciles.
        let farthest = || values.iter().fold(0.0, |most, value| (value - centre).abs().max(most));
        let spread = if deciles > 0.0 { deciles } else { farthest() };
        Self { centre, spread: if spread.is_normal() { spread } else { 1.0 } }
    }

    pub fn apply(self, value: f64) -> f32 {
        ((value - self.centre) / self.spread).clamp(-FARTHEST, FARTHEST) as f32
    }

    pub fn is_valid(self) -> bool {
        self.centre.is_finite() && self.spread.is_normal()
    }
}
