//! Sums and products over columns.

use super::simd::{LANES, vectorized};

/// Rows whose columns fit the first-level cache together.
const BLOCK: usize = 256;
/// From this many columns on, packing the rows that have weight is cheaper than multiplying zeros.
const WORTH_PACKING: usize = 6;

/// The sum of `term(a[i], b[i])`, in an order that no instruction set changes.
#[inline(always)]
pub fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest += term(a, b);
    }
    if a_chunks.is_empty() {
        return rest;
    }
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    rest + total(&lanes)
}

/// Out of line, since the optimiser otherwise narrows the caller's loop to suit this sum.
#[inline(never)]
fn total(lanes: &[f64; LANES]) -> f64 {
    let quarter = |at: usize| (lanes[at] + lanes[at + 4]) + (lanes[at + 8] + lanes[at + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

/// The inner product, summed in double precision.
pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    vectorized!(sum_pairs(a, b, |a, b| f64::from(a * b)))
}

/// The sum, in double precision.
pub fn sum(values: &[f32]) -> f64 {
    vectorized!(sum_pairs(values, values, |a, _| f64::from(a)))
}

/// The product, element by element.
pub fn product(a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut out = a.to_vec();
    vectorized!(out.iter_mut().zip(b).for_each(|(a, b)| *a *= b));
    out
}

/// Adds `factors[j] * columns[j]` to `out`, for every j.
pub fn add_columns(out: &mut [f64], columns: &[impl AsRef<[f64]>], factors: impl IntoIterator<Item = f64>) {
    for (column, factor) in columns.iter().zip(factors) {
        let column = column.as_ref();
        vectorized!(for (out, value) in out.iter_mut().zip(column) {
            *out += factor * value;
        });
    }
}

/// The symmetric matrix of `sum_i weights[i] * columns[j][i] * columns[k][i]`, row after row.
pub fn gram(columns: &[&[f64]], weights: &[f32]) -> Vec<f64> {
    let width = columns.len();
    let stride = BLOCK.min(weights.len()).max(1);
    let mut matrix = vec![0.0; width * width];
    let mut scaled = vec![0.0; width * stride];
    let mut roots = vec![0.0; stride];
    let mut kept = Vec::new();
    if width >= WORTH_PACKING && weights.contains(&0.0) {
        kept = positive_rows(weights);
    }
    let packing = !kept.is_empty();
    let rows = if packing { kept.len() } else { weights.len() };
    for start in (0..rows).step_by(stride) {
        let span = start..rows.min(start + stride);
        let count = span.len();
        let blocks = scaled.chunks_exact_mut(stride).zip(columns);
        if packing {
            let kept = &kept[span];
            roots.iter_mut().zip(kept).for_each(|(root, &row)| *root = f64::from(weights[row].sqrt()));
            for (block, column) in blocks {
                for ((out, &row), root) in block.iter_mut().zip(kept).zip(&roots) {
                    *out = column[row] * root;
                }
            }
        } else {
            vectorized!({
                for (root, weight) in roots.iter_mut().zip(&weights[span.clone()]) {
                    *root = f64::from(weight.sqrt());
                }
                for (block, column) in blocks {
                    for ((out, value), root) in block.iter_mut().zip(&column[span.clone()]).zip(&roots) {
                        *out = value * root;
                    }
                }
            });
        }
        vectorized!(for j in 0..width {
            for k in j..width {
                let (a, b) = (&scaled[j * stride..][..count], &scaled[k * stride..][..count]);
                matrix[j * width + k] += sum_pairs(a, b, |a, b| a * b);
            }
        });
    }
    for j in 0..width {
        for k in 0..j {
            matrix[j * width + k] = matrix[k * width + j];
        }
    }
    matrix
}

/// Written without a branch, which would be mispredicted half the time.
fn positive_rows(weights: &[f32]) -> Vec<usize> {
    let mut rows = vec![0; weights.len() + 1];
    let mut count = 0;
    for (row, &weight) in weights.iter().enumerate() {
        rows[count] = row;
        count += usize::from(weight > 0.0);
    }
    rows.truncate(count);
    rows
}

/// Adds `part` to `whole`, element by element.
pub fn accumulate(whole: &mut [f64], part: &[f64]) {
    whole.iter_mut().zip(part).for_each(|(whole, part)| *whole += part);
}

/// The position of the first largest value, or 0 if there is none.
pub fn argmax<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let best = values.into_iter().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(at, _)| at)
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
