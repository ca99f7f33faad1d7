//! The weighted products of every two columns, in double precision.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};

/// Rows in one vector.
const ABREAST: usize = 8;
/// Rows whose columns fit the first-level cache together.
const BLOCK: usize = 256;
/// From this many columns on, packing the rows that have weight is cheaper than multiplying zeros.
const WORTH_PACKING: usize = 8;

type Lanes = [f64; ABREAST];

/// The symmetric matrix of `sum_i weights[i] * columns[j][i] * columns[k][i]`, row after row.
pub fn gram(columns: &[&[f64]], weights: &[f32]) -> Vec<f64> {
    let width = columns.len();
    let kept = (width >= WORTH_PACKING && weights.contains(&0.0)).then(|| rows_above(weights, 0.0));
    let rows = kept.as_ref().map_or(weights.len(), Vec::len);
    let stride = BLOCK.min(rows).div_ceil(ABREAST).max(1);
    let mut matrix = vec![0.0; width * width];
    // The roots of the weights, and then each column times them. Rows past the last are zero.
    let mut scratch = vec![[0.0; ABREAST]; (1 + width) * stride];
    let (roots, scaled) = scratch.split_at_mut(stride);
    let roots = roots.as_flattened_mut();
    dispatch!(Level::new(), simd => for start in (0..rows).step_by(BLOCK) {
        let span = start..rows.min(start + BLOCK);
        let blocks = scaled.chunks_exact_mut(stride).map(<[Lanes]>::as_flattened_mut).zip(columns);
        if let Some(kept) = &kept {
            let kept = &kept[span.clone()];
            roots.iter_mut().zip(kept).for_each(|(root, &row)| *root = f64::from(weights[row].sqrt()));
            for (block, column) in blocks {
                for ((out, &row), root) in block.iter_mut().zip(kept).zip(&*roots) {
                    *out = column[row] * root;
                }
            }
        } else {
            let weights = &weights[span.clone()];
            if !weights.iter().fold(false, |any, &weight| any | (weight > 0.0)) {
                continue;
            }
            roots.iter_mut().zip(weights).for_each(|(root, weight)| *root = f64::from(weight.sqrt()));
            for (block, column) in blocks {
                for ((out, value), root) in block.iter_mut().zip(&column[span.clone()]).zip(&*roots) {
                    *out = value * root;
                }
            }
        }
        let length = span.len().div_ceil(ABREAST);
        if start > 0 && span.len() < BLOCK {
            scaled.chunks_exact_mut(stride).for_each(|block| block.as_flattened_mut()[span.len()..].fill(0.0));
        }
        // Four columns stay in the cache while the others pass. A row's last group may hold fewer.
        for first in (0..width).step_by(4) {
            let others = &scaled[first * stride..];
            for j in first..width {
                let (own, totals) = (&scaled[j * stride..][..length], &mut matrix[j * width + first..]);
                match j - first {
                    0 => add_products::<_, 1>(simd, own, others, stride, totals),
                    1 => add_products::<_, 2>(simd, own, others, stride, totals),
                    2 => add_products::<_, 3>(simd, own, others, stride, totals),
                    _ => add_products::<_, 4>(simd, own, others, stride, totals),
                }
            }
        }
    });
    for j in 0..width {
        for k in 0..j {
            matrix[k * width + j] = matrix[j * width + k];
        }
    }
    matrix
}

/// Adds the products of `own` with N columns that lie `stride` apart. N sums at a time hide the latency of an addition.
#[inline(always)]
fn add_products<S: Simd, const N: usize>(
    simd: S,
    own: &[Lanes],
    others: &[Lanes],
    stride: usize,
    totals: &mut [f64],
) {
    let mut columns = [own; N];
    for (index, column) in columns.iter_mut().enumerate() {
        *column = &others[index * stride..][..own.len()];
    }
    let mut sums = [f64x8::splat(simd, 0.0); N];
    for (at, values) in own.iter().enumerate() {
        let values = f64x8::load_array_ref(simd, values);
        for index in 0..N {
            sums[index] += values * f64x8::load_array_ref(simd, &columns[index][at]);
        }
    }
    for index in 0..N {
        totals[index] += sums[index].reduce_sum();
    }
}

/// The rows whose weight exceeds `least`. Written without a branch, which would be mispredicted half the time.
pub fn rows_above(weights: &[f32], least: f32) -> Vec<usize> {
    let mut rows = vec![0; weights.len() + 1];
    let mut count = 0;
    for (row, &weight) in weights.iter().enumerate() {
        rows[count] = row;
        count += usize::from(weight > least);
    }
    rows.truncate(count);
    rows
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn gram_equals_its_definition_at_every_size() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for (rows, width) in [(0, 2), (3, 2), (17, 3), (700, 3), (700, 9)] {
            let columns: Vec<Vec<f64>> =
                (0..width).map(|_| (0..rows).map(|_| rng.random()).collect()).collect();
            let weights: Vec<f32> = (0..rows).map(|_| (rng.random::<f32>() - 0.4).max(0.0)).collect();
            let found = gram(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), &weights);
            for (at, value) in found.iter().enumerate() {
                let (a, b) = (&columns[at / width], &columns[at % width]);
                let wanted: f64 = (0..rows).map(|i| f64::from(weights[i]) * a[i] * b[i]).sum();
                assert!((value - wanted).abs() <= 1e-6 * wanted);
            }
        }
    }
}
