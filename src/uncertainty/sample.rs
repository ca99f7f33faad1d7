//! Some of the rows, standing for all.

use crate::model::{Mixture, Rows, Samples, Source};
use crate::search::Found;

/// Enough to know a standard error to a few per cent.
const LEAST_ROWS: usize = 2048;
/// The rows that even the smallest model should have, for each of its parameters and its scale.
const ROWS_PER_PARAMETER: f64 = 32.0;
/// Groups vary more than rows do, and the shares rest on their count.
const LEAST_GROUPS: usize = 512;

/// How many rows show how a fit to any number of them varies.
pub(crate) fn enough_rows(mixture: &Mixture) -> usize {
    let models = mixture.models.iter().zip(&mixture.weights);
    let needs = models.map(|(model, weight)| {
        ROWS_PER_PARAMETER * (model.family.freedom() + 1) as f64 / (weight * (1.0 - mixture.outliers))
    });
    (needs.fold(0.0, f64::max) as usize).max(LEAST_ROWS)
}

/// About `size` rows, or all, in whole groups. Their order in the source decides neither which are
/// taken nor their order here.
pub(super) fn fair_sample(source: &dyn Source, found: &Found, size: usize) -> Samples {
    let Some(groups) = source.groups() else {
        return source.take(&Rows::List(&found.fair_rows(size)));
    };
    let all: Vec<usize> = (0..groups.len()).collect();
    let mut members: Vec<&[usize]> = all.chunk_by(|&a, &b| groups[a] == groups[b]).collect();
    let wanted = (members.len() * size.min(all.len())).div_ceil(all.len()).max(LEAST_GROUPS);
    // Fibonacci hashing scatters the choice over the groups' numbers.
    members.sort_by_key(|rows| groups[rows[0]].wrapping_mul(0x9E37_79B9));
    members.truncate(wanted);
    source.take(&Rows::List(&members.concat()))
}
