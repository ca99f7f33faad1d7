//! Turns a design's columns into uncorrelated ones of unit size. A rescaled or shifted input then gives
//! the same columns, and so the same search.

use crate::numeric::kernels;
use crate::numeric::robust::{self, Scaling};
use crate::numeric::simd::vectorized;
use crate::{Error, Result, Runtime};

/// A term is collinear if the earlier ones leave less than this share of its variance.
const LEAST_NEW_VARIANCE: f64 = 1e-12;
/// Values beyond this many spreads are clipped while moments are taken, so that one wild row does
/// not squash all the others together.
const FENCE: f64 = 100.0;
/// Rows that give a first idea of a column.
const GLIMPSE: usize = 256;
/// Rows in one job.
const BLOCK: usize = 4096;

/// Some of the rows of a column.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub values: &'a [f64],
    pub rows: Option<&'a [usize]>,
}

impl View<'_> {
    pub fn len(&self) -> usize {
        self.rows.map_or(self.values.len(), <[usize]>::len)
    }

    pub fn take(&self, rows: &crate::model::Rows) -> Vec<f64> {
        match self.rows {
            None => rows.of(self.values),
            Some(kept) => rows.of(kept).into_iter().map(|row| self.values[row]).collect(),
        }
    }

    pub fn all(&self) -> Vec<f64> {
        self.take(&crate::model::Rows::Span(0..self.len()))
    }

    fn extent(&self) -> [f64; 2] {
        if self.rows.is_none() { robust::extent(self.values) } else { robust::extent(&self.all()) }
    }
}

/// Where a column lies.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub extent: [f64; 2],
    fences: [f64; 2],
    /// A value among the bulk. It may depend on the order of the rows, so it must matter only to rounding.
    middle: f64,
}

impl Bounds {
    pub fn of(column: View) -> Self {
        let extent = column.extent();
        let stride: Vec<usize> = (0..column.len()).step_by(column.len().div_ceil(GLIMPSE)).collect();
        let rough = Scaling::of(&mut column.take(&crate::model::Rows::List(&stride)));
        let mut fences = extent;
        if extent.iter().any(|&end| rough.apply(end).abs() > FENCE / 4.0) {
            let exact = Scaling::of(&mut column.all());
            fences = [exact.undo(-FENCE).max(extent[0]), exact.undo(FENCE).min(extent[1])];
        }
        Self { extent, fences, middle: rough.centre }
    }

    fn is_constant(&self) -> bool {
        self.extent[1] - self.extent[0] <= 4.0 * f64::EPSILON * self.middle.abs()
    }

    /// A size for the column's values about `origin`, which keeps their squares in range.
    fn size(&self, origin: f64) -> f64 {
        (self.fences[0] - origin).abs().max((self.fences[1] - origin).abs()).max(f64::MIN_POSITIVE)
    }
}

/// The mean products of columns that are clipped to their fences and then scaled.
fn moments(columns: &[(View, Bounds, Scaling)], runtime: &Runtime) -> Vec<f64> {
    let (rows, width) = (columns[0].0.len(), columns.len());
    let parts = runtime.map((0..rows).step_by(BLOCK), BLOCK.min(rows) * width * (8 + width) / 8, |start| {
        let span = crate::model::Rows::Span(start..rows.min(start + BLOCK));
        let scaled = |(view, bounds, scaling): &(View, Bounds, Scaling)| {
            let (mut values, [low, high], scaling) = (view.take(&span), bounds.fences, *scaling);
            vectorized!(values.iter_mut().for_each(|value| *value = scaling.apply(value.max(low).min(high))));
            values
        };
        let scaled: Vec<Vec<f64>> = columns.iter().map(scaled).collect();
        kernels::gram(&scaled.iter().map(Vec::as_slice).collect::<Vec<_>>(), &vec![1.0; scaled[0].len()])
    });
    let mut total = vec![0.0; width * width];
    parts.iter().for_each(|part| kernels::accumulate(&mut total, part));
    total.iter().map(|sum| sum / rows as f64).collect()
}

/// A domain column's mean and standard deviation, within its fences.
pub(super) fn standard_scaling(column: View, bounds: Bounds) -> Scaling {
    let rough = Scaling { centre: bounds.middle, unit: bounds.size(bounds.middle) };
    let ([low, high], rows) = (bounds.fences, column.len());
    let mut sums = [0.0; 2];
    for start in (0..rows).step_by(BLOCK) {
        let mut values = column.take(&crate::model::Rows::Span(start..rows.min(start + BLOCK)));
        vectorized!({
            values.iter_mut().for_each(|value| *value = rough.apply(value.max(low).min(high)));
            sums[0] += kernels::sum_pairs(&values, &values, |a, _| a);
            sums[1] += kernels::sum_pairs(&values, &values, |a, b| a * b);
        });
    }
    let [mean, square] = sums.map(|sum| sum / rows as f64);
    let unit = (square - mean * mean).sqrt() * rough.unit;
    Scaling { centre: rough.undo(mean), unit: if unit.is_normal() { unit } else { 1.0 } }
}

/// `white = L^-1 scaled`, where L is the Cholesky factor of the scaled columns' mean products.
#[derive(Clone, Debug)]
pub(super) struct Whitening {
    scalings: Vec<Scaling>,
    /// Row j holds the first j + 1 entries of L.
    factor: Vec<Vec<f64>>,
}

impl Whitening {
    /// Fails, naming the term, if one is constant or follows from those before it.
    pub fn new(columns: &[View], names: &[String], has_intercept: bool, runtime: &Runtime) -> Result<Self> {
        let bounds = runtime.map(columns.iter().copied(), columns[0].len(), Bounds::of);
        let scaling = |(j, bounds): (usize, &Bounds)| {
            let centre = if has_intercept && j > 0 { bounds.middle } else { 0.0 };
            Scaling { centre, unit: bounds.size(centre) }
        };
        let scalings: Vec<Scaling> = bounds.iter().enumerate().map(scaling).collect();
        let described: Vec<_> = (0..columns.len()).map(|j| (columns[j], bounds[j], scalings[j])).collect();
        let (products, width) = (moments(&described, runtime), columns.len());

        let mut factor: Vec<Vec<f64>> = Vec::new();
        for j in 0..width {
            let mut row: Vec<f64> = Vec::new();
            for (k, above) in factor.iter().enumerate() {
                let known: f64 = row.iter().zip(above).map(|(a, b)| a * b).sum();
                row.push((products[j * width + k] - known) / above[k]);
            }
            let left = products[j * width + j] - row.iter().map(|entry| entry * entry).sum::<f64>();
            if bounds[j].is_constant() && ((has_intercept && j > 0) || bounds[j].middle == 0.0) {
                let name = &names[j];
                return Err(Error::Formula(format!(
                    "the term `{name}` is constant over the rows used; remove it"
                )));
            }
            if left.is_nan() || left <= LEAST_NEW_VARIANCE * products[j * width + j] {
                return Err(collinear(&Self { scalings, factor }, row, names));
            }
            row.push(left.sqrt());
            factor.push(row);
        }
        Ok(Self { scalings, factor })
    }

    /// Whitens the design's columns in place.
    pub fn apply(&self, columns: &mut [Vec<f64>]) {
        for (j, (row, &scaling)) in self.factor.iter().zip(&self.scalings).enumerate() {
            let (done, rest) = columns.split_at_mut(j);
            let scaling = Scaling { unit: scaling.unit * row[j], ..scaling };
            vectorized!(rest[0].iter_mut().for_each(|value| *value = scaling.apply(*value)));
            kernels::add_columns(&mut rest[0], done, row.iter().map(|entry| -entry / row[j]));
        }
    }

    /// Solves `L' b = white`: the coefficients of the scaled columns.
    fn unwhitened(&self, mut values: Vec<f64>) -> Vec<f64> {
        for (j, row) in self.factor.iter().enumerate().rev() {
            let solved = values[j] / row[j];
            values[..j].iter_mut().zip(row).for_each(|(value, entry)| *value -= entry * solved);
            values[j] = solved;
        }
        values
    }

    /// The coefficients in the user's units, from those of white columns and a response in standard units.
    pub fn coefficients(&self, white: &[f64], response: Scaling) -> Vec<f64> {
        let mut coefficients = self.changes(white, response.unit);
        coefficients[0] += response.centre;
        coefficients
    }

    /// How the user's coefficients change with the white ones, for a response in this unit.
    pub fn changes(&self, white: &[f64], unit: f64) -> Vec<f64> {
        // A term that an exact model lacks is left with rounding error, which would print as 1e-17.
        let tidy = |b: f64| if b.abs() < 1e-14 { 0.0 } else { b };
        let scaled = self.unwhitened(white.to_vec()).into_iter().map(tidy).zip(&self.scalings);
        let mut changes: Vec<f64> = scaled.map(|(b, scaling)| b * unit / scaling.unit).collect();
        // Centres are zero unless the first term is the intercept.
        changes[0] -= changes.iter().zip(&self.scalings).map(|(b, scaling)| b * scaling.centre).sum::<f64>();
        changes
    }
}

/// `row` holds the next term's products with the white columns so far.
fn collinear(so_far: &Whitening, row: Vec<f64>, names: &[String]) -> Error {
    let term = &names[row.len()];
    let weights = so_far.unwhitened(row);
    let involved =
        weights.iter().zip(names).filter(|(weight, name)| weight.abs() > 1e-6 && *name != "(Intercept)");
    let others: Vec<String> = involved.map(|(_, name)| format!("`{name}`")).collect();
    let others = if others.is_empty() { "the intercept".to_owned() } else { others.join(", ") };
    Error::Formula(format!(
        "the term `{term}` is collinear with {others}, so their coefficients cannot be told apart; remove one"
    ))
}
