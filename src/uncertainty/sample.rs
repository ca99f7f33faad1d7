//! Some of the rows, standing for all.

use std::ops::Range;

use super::Fitted;
use crate::model::{Mixture, Rows, Source};
use crate::numeric::kernels::sum_pairs;
use crate::numeric::simd::vectorized;
use crate::search::Found;

/// Enough to know a standard error to a few per cent.
const LEAST_ROWS: usize = 2048;
/// The rows that even the smallest model should have, for each of its parameters and its scale.
const ROWS_PER_PARAMETER: f64 = 32.0;
/// Groups vary more than rows do, and the shares rest on their count.
const LEAST_GROUPS: usize = 400;
/// The rows that should carry each term, for each model.
const ROWS_PER_TERM: f64 = 16.0;

/// How many rows show how a fit to any number of them varies.
pub(crate) fn enough_rows(mixture: &Mixture) -> usize {
    let models = mixture.models.iter().zip(&mixture.weights);
    let needs = models.map(|(model, weight)| {
        ROWS_PER_PARAMETER * (model.family.freedom() + 1) as f64 / (weight * (1.0 - mixture.outliers))
    });
    (needs.fold(0.0, f64::max) as usize).max(LEAST_ROWS)
}

/// All rows, or at least about `size` that show every term as all do. A rare category or a
/// long-tailed input needs more rows than a plain one.
pub(super) fn representative_rows(fitted: &Fitted, mut size: usize) -> Vec<usize> {
    let source = fitted.problem.source;
    let is_shown = |term: &Vec<f64>| {
        let squares = vectorized!(sum_pairs(term, term, |a, b| a * b));
        let carriers = squares * squares / vectorized!(sum_pairs(term, term, |a, b| (a * b) * (a * b)));
        // Over all rows a white term's mean square is 1.
        (0.7..1.4).contains(&(squares / term.len() as f64))
            && carriers >= ROWS_PER_TERM * fitted.terms.len() as f64
    };
    while size + size / 4 < source.rows() {
        let rows = fair_rows(source, fitted.found, size);
        if rows.len() == source.rows() {
            break;
        }
        if source.take(&Rows::List(&rows)).columns.iter().rev().skip(1).all(is_shown) {
            return rows;
        }
        size *= 4;
    }
    (0..source.rows()).collect()
}

/// About `size` rows, or all, in whole groups. Their order in the source decides neither which are
/// taken nor their order here.
pub(super) fn fair_rows(source: &dyn Source, found: &Found, size: usize) -> Vec<usize> {
    let Some(groups) = source.groups() else { return found.fair_rows(size) };
    let mut members = group_spans(groups);
    let wanted = (members.len() * size.min(groups.len())).div_ceil(groups.len()).max(LEAST_GROUPS);
    // Fibonacci hashing scatters the choice over the groups' numbers.
    let key = |rows: &Range<usize>| groups[rows.start].wrapping_mul(0x9E37_79B9);
    if wanted < members.len() {
        members.select_nth_unstable_by_key(wanted, key);
        members.truncate(wanted);
    }
    members.sort_unstable_by_key(key);
    members.into_iter().flatten().collect()
}

/// The consecutive rows of each group.
pub(super) fn group_spans(groups: &[u32]) -> Vec<Range<usize>> {
    let span = |end: &mut usize, rows: &[u32]| Some(std::mem::replace(end, *end + rows.len())..*end);
    groups.chunk_by(|a, b| a == b).scan(0, span).collect()
}
