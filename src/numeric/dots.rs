//! Products of a matrix of f32 columns with vectors.
//!
//! A matrix is its columns end to end. Their length is a positive multiple of [`LANES`]. The vectors are
//! explicit here, because the compiler does not keep several running sums in registers by itself.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::simd::LANES;

type Lanes = [f32; LANES];

/// Sets `out` to `offset` plus each column times its factor.
pub(crate) fn combine_columns(offset: f32, factors: &[f32], columns: &[f32], out: &mut [f32]) {
    let (columns, out) = (columns.as_chunks::<LANES>().0, out.as_chunks_mut::<LANES>().0);
    let length = out.len();
    dispatch!(Level::new(), simd => for (block, out) in out.iter_mut().enumerate() {
        let mut sum = f32x16::splat(simd, offset);
        for (index, &factor) in factors.iter().enumerate() {
            sum += f32x16::load_array_ref(simd, &columns[index * length + block]) * factor;
        }
        sum.store_array(out);
    });
}

/// Adds to each total the dot product of `vector` with the column of that number.
pub(crate) fn add_dot_products(vector: &[f32], columns: &[f32], totals: &mut [f64]) {
    dispatch!(Level::new(), simd => add_dots(simd, vector.as_chunks().0, columns.as_chunks().0, totals));
}

/// Adds the lower triangle of `columns' diag(weights) columns` to `moments`, which is square and stored by rows.
/// `scratch` is as long as a column.
pub(crate) fn add_moments(weights: &[f32], columns: &[f32], scratch: &mut [f32], moments: &mut [f64]) {
    let (weights, columns) = (weights.as_chunks::<LANES>().0, columns.as_chunks::<LANES>().0);
    let (weighted, width) = (scratch.as_chunks_mut::<LANES>().0, columns.len() / weights.len());
    dispatch!(Level::new(), simd => for index in 0..width {
        for ((product, weight), value) in weighted.iter_mut().zip(weights).zip(&columns[index * weights.len()..]) {
            (f32x16::load_array_ref(simd, weight) * f32x16::load_array_ref(simd, value)).store_array(product);
        }
        add_dots(simd, weighted, columns, &mut moments[index * width..][..=index]);
    });
}

#[inline(always)]
fn add_dots<S: Simd>(simd: S, vector: &[Lanes], columns: &[Lanes], totals: &mut [f64]) {
    // Four sums at a time hide the latency of an addition.
    let (fours, rest) = totals.as_chunks_mut::<4>();
    for (index, totals) in fours.iter_mut().enumerate() {
        add_block(simd, vector, &columns[4 * index * vector.len()..], totals);
    }
    for (index, total) in (4 * fours.len()..).zip(rest) {
        add_block(simd, vector, &columns[index * vector.len()..], std::array::from_mut(total));
    }
}

#[inline(always)]
fn add_block<S: Simd, const N: usize>(simd: S, vector: &[Lanes], columns: &[Lanes], totals: &mut [f64; N]) {
    let mut own = [vector; N];
    for (index, column) in own.iter_mut().enumerate() {
        *column = &columns[index * vector.len()..][..vector.len()];
    }
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (block, values) in vector.iter().enumerate() {
        let values = f32x16::load_array_ref(simd, values);
        for index in 0..N {
            sums[index] += values * f32x16::load_array_ref(simd, &own[index][block]);
        }
    }
    for index in 0..N {
        totals[index] += f64::from(simd.reduce_sum_f32x16(sums[index]));
    }
}

/// Adds a multiple of one column to another, of any length. For use inside `vectorized!`.
#[inline(always)]
pub(crate) fn add_multiple(sums: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
