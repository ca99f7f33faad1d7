//! The labelled rows as the procedures see them.

use crate::numeric::robust::Scaling;
use crate::numeric::simd::LANES;

/// Standardised inputs are clamped to this size, so that no f32 sum of them can overflow.
const FARTHEST: f64 = 1e4;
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

/// An input in standard units, as the procedures take it.
pub(super) fn standardised(value: f64, scaling: Scaling) -> f32 {
    scaling.apply(value).clamp(-FARTHEST, FARTHEST) as f32
}
