//! A quick first look at every pair of inputs, so that only a few need their surfaces scored.

use crate::classify::sample::Columns;
use crate::numeric::kernels::argmax;
use crate::numeric::simd::{LANES, vectorized};

/// The most bins of one input.
const BINS: usize = 4;

/// Each row's bin along one input.
pub(super) struct Bins(Vec<u8>);

impl Bins {
    /// A row falls in the bin of the spline that is highest there.
    pub fn of(splines: &Columns, rows: usize) -> Self {
        let splines = splines.slices();
        Self((0..rows).map(|row| argmax(splines.iter().take(BINS).map(|spline| spline[row])) as u8).collect())
    }
}

/// For each pair, how much of the residuals' squares the means of its cells explain, beyond what
/// chance would give so many cells.
pub(super) fn explained(pairs: &[[&Bins; 2]], residuals: &Columns) -> Vec<f32> {
    let mut totals = vec![0.0; pairs.len()];
    // One vector holds a row's residuals of several classes, and a 1 that counts the row.
    for classes in residuals.slices().chunks(LANES - 1) {
        let mut rows = vec![[0.0_f32; LANES]; residuals.rows];
        for (lane, class) in classes.iter().enumerate() {
            rows.iter_mut().zip(*class).for_each(|(row, &residual)| row[lane + 1] = residual);
        }
        rows.iter_mut().for_each(|row| row[0] = 1.0);
        let square = |sums: &[f32; LANES]| sums[1..].iter().map(|sum| sum * sum).sum::<f32>();
        let by_chance = rows.iter().map(square).sum::<f32>() / rows.len() as f32;
        vectorized!(for (total, [first, second]) in totals.iter_mut().zip(pairs) {
            let mut cells = [[0.0_f32; LANES]; BINS * BINS];
            for ((&a, &b), row) in first.0.iter().zip(&second.0).zip(&rows) {
                let cell = &mut cells[(usize::from(a) * BINS + usize::from(b)) % (BINS * BINS)];
                *cell = std::array::from_fn(|lane| cell[lane] + row[lane]);
            }
            let filled = cells.iter().filter(|cell| cell[0] > 0.0);
            *total += filled.map(|cell| square(cell) / cell[0] - by_chance).sum::<f32>();
        });
    }
    totals
}
