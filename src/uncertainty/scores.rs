//! The information in some rows, by Louis's identity: what they would tell if their models were
//! known, less the variance of that over the models that they may have.
//!
//! With memberships `r_m`, and `u_m` and `-H_m` the first and second derivatives of model m's log
//! density, a row's score is `s = sum of r_m u_m` and its information `s s' + sum of r_m (H_m - u_m u_m')`.
//! Coefficients are in units of their model's sigma, scales are logs, and shares are logits.

use std::ops::Range;

use nalgebra::DMatrix;

use super::Fitted;
use super::gate::{GateParameter, GateRows, GateSums, gate_parameters};
use super::groups::Groups;
use crate::model::{Gate, Mixture, Posterior, Samples, Shape, Source};
use crate::numeric::kernels::{self, sum_pairs};
use crate::numeric::simd::vectorized;

/// Where each parameter lies in the information matrix.
pub(super) struct Places {
    pub coefficients: Vec<Range<usize>>,
    /// For each model; all the same if the noise is shared.
    scales: Vec<usize>,
    /// It has a place even if there are no outliers.
    pub outliers: usize,
    /// These follow it.
    pub gate: Vec<GateParameter>,
}

impl Places {
    pub fn new(fitted: &Fitted) -> Self {
        let span =
            |end: &mut usize, terms: &Range<usize>| Some(std::mem::replace(end, *end + terms.len())..*end);
        let coefficients: Vec<Range<usize>> = fitted.terms.iter().scan(0, span).collect();
        let first = fitted.terms.iter().map(Range::len).sum::<usize>();
        let scale = |m: usize| if fitted.settings.shared_noise { first } else { first + m };
        let scales: Vec<usize> = (0..coefficients.len()).map(scale).collect();
        let outliers = scales[scales.len() - 1] + 1;
        Self { coefficients, scales, outliers, gate: gate_parameters(&fitted.found.mixture) }
    }

    pub fn count(&self) -> usize {
        self.outliers + 1 + self.gate.len()
    }

    /// Adds a matrix over one model's coefficients and scale to one over all parameters.
    fn add(&self, m: usize, whole: &mut DMatrix<f64>, entry: impl Fn(usize, usize) -> f64) {
        let places: Vec<usize> = self.coefficients[m].clone().chain([self.scales[m]]).collect();
        for (j, &row) in places.iter().enumerate() {
            for (k, &column) in places[..=j].iter().enumerate() {
                whole[(row, column)] += entry(j, k);
                whole[(column, row)] = whole[(row, column)];
            }
        }
    }
}

/// What one model holds of the rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Holding {
    /// The sum of the rows' weights times their membership.
    pub mass: f64,
    /// Of the weights' squares times the membership.
    pub squares: f64,
    /// The mass of the rows whose error is within the model's window.
    pub central: f64,
    pub groups: f64,
}

/// Sums over rows.
pub(super) struct Scores {
    /// The information without `curvature`. It has the same expectation, and varies more.
    pub products: DMatrix<f64>,
    /// The sum of `r (H - u u')`.
    pub curvature: DMatrix<f64>,
    /// The variance of the total score, as the weighted rows or the groups show it.
    pub scatter: Option<DMatrix<f64>>,
    pub holdings: Vec<Holding>,
    pub gate: GateSums,
}

/// Minus the derivative of a log density at a standardised error.
#[inline(always)]
pub(super) fn pull(shape: Shape, z: f64) -> f64 {
    match shape {
        Shape::Gaussian => z,
        Shape::StudentT(df) => (df + 1.0) * z / (df + z * z),
        Shape::Laplace => 1.0_f64.copysign(z),
    }
}

/// The derivative of [`pull`]. Laplace's is a spike at zero, so its mean stands for it.
#[inline(always)]
fn stiffness(shape: Shape, z: f64) -> f64 {
    match shape {
        Shape::Gaussian | Shape::Laplace => 1.0,
        Shape::StudentT(df) => (df + 1.0) * (df - z * z) / (df + z * z).powi(2),
    }
}

impl Scores {
    /// `windows` holds the standardised error within which each model's rows count as central.
    pub fn new(fitted: &Fitted, places: &Places, windows: &[f64], samples: &Samples) -> Self {
        let mixture = &fitted.found.mixture;
        let posterior = Posterior::new(mixture, samples);
        let gate = GateRows::new(mixture, samples);
        let zeros = DMatrix::zeros(places.count(), places.count());
        let mut sums = Self {
            products: zeros.clone(),
            curvature: zeros,
            scatter: None,
            holdings: Vec::new(),
            gate: gate.sums(mixture, &places.gate, samples),
        };
        let groups =
            samples.groups.as_deref().map(|groups| Groups::new(groups, &posterior, mixture, samples));

        let mut columns = vec![Vec::new(); places.outliers];
        for (m, model) in mixture.models.iter().enumerate() {
            let (membership, errors) = (&posterior.membership[m + 1], &posterior.errors[m].first);
            let terms = &samples.columns[fitted.terms[m].clone()];
            let (shape, masses) = (model.noise.shape, samples.weighted(membership));
            let (window, chosen) = (windows[m] as f32, groups.as_ref().map(|groups| &groups.chosen[m]));
            sums.holdings.push(Holding {
                mass: kernels::sum(&masses),
                squares: samples.total(&masses),
                central: vectorized!(sum_pairs(&masses, errors, |r, z| f64::from(if z.abs() < window {
                    r
                } else {
                    0.0
                }))),
                groups: chosen.map_or(0.0, |chosen| chosen.iter().sum()),
            });
            if shape != Shape::Laplace {
                places.add(m, &mut sums.curvature, curvature(shape, terms, errors, &masses));
            }
            let mut own = model_scores(shape, terms, errors, membership);
            if let Some(groups) = &groups {
                places.add(m, &mut sums.products, groups.regroup(m, &mut own, samples));
            }
            let (scale, own_scale) = (&mut columns[places.scales[m]], own.pop().unwrap_or_default());
            if scale.is_empty() {
                *scale = own_scale
            } else {
                kernels::accumulate(scale, &own_scale)
            }
            columns.splice(places.coefficients[m].clone(), own);
        }
        let outlying: Vec<f64> =
            posterior.membership[0].iter().map(|&r| f64::from(r) - mixture.outliers).collect();
        match groups {
            Some(groups) => sums.add_groups(columns, &outlying, &groups, places, mixture, samples),
            None => {
                columns.push(outlying);
                columns.extend(gate.scores(&places.gate, &posterior));
                // That of the other gates is zero at the maximum.
                if let Gate::Smooth(_) = mixture.gate {
                    let first = places.outliers + 1;
                    let own = gate.curvature(&places.gate, &columns[first..], samples);
                    sums.curvature.view_range_mut(first.., first..).copy_from(&own);
                }
                let weights = samples.weighted(&vec![1.0; samples.rows()]);
                sums.products += gram(&columns, &weights);
                sums.scatter = samples.weights.is_some().then(|| gram(&columns, &samples.weighted(&weights)));
            }
        }
        sums
    }

    /// A group draws its model once, and each of its rows is an outlier or not on its own.
    fn add_groups(
        &mut self,
        mut columns: Vec<Vec<f64>>,
        outlying: &[f64],
        groups: &Groups,
        places: &Places,
        mixture: &Mixture,
        samples: &Samples,
    ) {
        columns.push(groups.totals(outlying, samples));
        let choice = |m: usize| groups.chosen[m].iter().map(|chosen| chosen - mixture.weights[m]).collect();
        columns.extend(places.gate.iter().map(|parameter| choice(parameter.model)));
        let scatter = gram(&columns, &vec![1.0; groups.spans.len()]);
        self.products += &scatter;
        self.products.row_mut(places.outliers).fill(0.0);
        self.products.column_mut(places.outliers).fill(0.0);
        let squares: Vec<f32> = outlying.iter().map(|score| (score * score) as f32).collect();
        self.products[(places.outliers, places.outliers)] = samples.total(&squares);
        self.scatter = Some(scatter);
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.products += other.products;
        self.curvature += other.curvature;
        self.scatter = self.scatter.zip(other.scatter).map(|(own, other)| own + other);
        for (own, other) in self.holdings.iter_mut().zip(other.holdings) {
            own.mass += other.mass;
            own.squares += other.squares;
            own.central += other.central;
            own.groups += other.groups;
        }
        self.gate.add(&other.gate);
        self
    }
}

pub(super) fn gram(columns: &[Vec<f64>], weights: &[f32]) -> DMatrix<f64> {
    let slices: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    DMatrix::from_vec(columns.len(), columns.len(), kernels::gram(&slices, weights))
}

#[inline(always)]
pub(super) fn each_row<A: Copy, B: Copy>(a: &[A], b: &[B], value: impl Fn(A, B) -> f64) -> Vec<f64> {
    let mut out = vec![0.0; a.len()];
    vectorized!(for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = value(a, b);
    });
    out
}

/// `r u`: a column for each coefficient, and then one for the scale.
fn model_scores(shape: Shape, terms: &[Vec<f64>], errors: &[f32], membership: &[f32]) -> Vec<Vec<f64>> {
    let pulls = each_row(errors, membership, |z, r| f64::from(r) * pull(shape, z.into()));
    let scale =
        each_row(errors, membership, |z, r| f64::from(r) * (f64::from(z) * pull(shape, z.into()) - 1.0));
    terms.iter().map(|term| each_row(term, &pulls, |x, pull| x * pull)).chain([scale]).collect()
}

/// The entries of the sum of `r (H - u u')` on and below the diagonal, with the scale last.
fn curvature(
    shape: Shape,
    terms: &[Vec<f64>],
    errors: &[f32],
    masses: &[f32],
) -> impl Fn(usize, usize) -> f64 {
    // With b = stiffness - pull^2 they are b x x', (2 pull + z b) x and 3 z pull + z^2 b - 1.
    let bend = |z: f64| stiffness(shape, z) - pull(shape, z).powi(2);
    let mixed = |z: f64| 2.0 * pull(shape, z) + z * bend(z);
    let factors = [
        each_row(errors, masses, |z, r| f64::from(r) * bend(z.into())),
        each_row(errors, masses, |z, r| f64::from(r) * mixed(z.into())),
    ];
    let scale = |z: f64| z * (mixed(z) + pull(shape, z)) - 1.0;
    let products = |column: &[f64], count: usize| -> Vec<f64> {
        terms[..count].iter().map(|term| vectorized!(sum_pairs(term, column, |a, b| a * b))).collect()
    };
    let row = |(j, term): (usize, &Vec<f64>)| products(&each_row(term, &factors[0], |x, b| x * b), j + 1);
    let mut rows: Vec<Vec<f64>> = terms.iter().enumerate().map(row).collect();
    let mut last = products(&factors[1], terms.len());
    last.push(vectorized!(sum_pairs(errors, masses, |z, r| f64::from(r) * scale(z.into()))));
    rows.push(last);
    move |j, k| rows[j][k]
}
