//! Sums and products over columns.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

pub use super::gram::{gram, rows_above};
use super::simd::{LANES, vectorized};

/// Vectors whose terms are added in single precision, before their sum is added in double.
const RUN: usize = 16;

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

/// The inner product.
pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    dispatch!(Level::new(), simd => sum_products::<_, true>(simd, a, &b[..a.len()]))
}

/// The sum.
pub fn sum(values: &[f32]) -> f64 {
    dispatch!(Level::new(), simd => sum_products::<_, false>(simd, values, values))
}

#[inline(always)]
fn sum_products<S: Simd, const TIMES: bool>(simd: S, a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total =
        f64::from(a_rest.iter().zip(b_rest).map(|(a, b)| if TIMES { a * b } else { *a }).sum::<f32>());
    for (a, b) in a.chunks(RUN).zip(b.chunks(RUN)) {
        let mut sums = f32x16::splat(simd, 0.0);
        for (a, b) in a.iter().zip(b) {
            let a = f32x16::load_array_ref(simd, a);
            sums += if TIMES { a * f32x16::load_array_ref(simd, b) } else { a };
        }
        total += f64::from(sums.reduce_sum());
    }
    total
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

/// Adds `part` to `whole`, element by element.
pub fn accumulate(whole: &mut [f64], part: &[f64]) {
    whole.iter_mut().zip(part).for_each(|(whole, part)| *whole += part);
}

/// The position of the first largest value, or 0 if there is none.
pub fn argmax<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> usize {
    let best = values.into_iter().enumerate().reduce(|best, next| if next.1 > best.1 { next } else { best });
    best.map_or(0, |(at, _)| at)
}
