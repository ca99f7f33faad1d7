//! From the information in the rows to the variances of the coefficients and the shares.

use nalgebra::{DMatrix, DVector};

use super::sample::{enough_rows, representative_rows};
use super::scores::{Holding, Places, Scores};
use super::{Bootstrap, Fitted, Interval, mean_and_deviation};
use crate::model::{Gate, Mixture, Rows, Shape};
use crate::{Result, Runtime};

/// Of a large table, one row in this many is read.
const THINNING: usize = 256;
/// Rows in one job, unless a group runs on.
const TILE: usize = 2048;
/// The information that scales and logits get for nothing, so that one which the rows leave open does no harm.
const PRIOR: f64 = 1e-3;
/// A direction with less than this share of a model's information is open, as it is to least squares.
const OPEN: f64 = 1e-12;
/// The scatter of weighted rows or groups is trusted if a model has this many more of them than coefficients.
const SPARE_UNITS: f64 = 10.0;

/// The errors of one model's coefficients, in units of its sigma.
pub(crate) struct ModelSpread {
    pub covariance: DMatrix<f64>,
    /// Directions that the rows leave open, such as a category that the model never meets.
    pub open: Vec<DVector<f64>>,
    /// The degrees of freedom of the covariance.
    pub freedom: f64,
    /// The factor that takes the bias out of the square of sigma.
    pub unbiasing: f64,
    /// The covariance if the mixture were exact and the rows many.
    pub(super) ideal: DMatrix<f64>,
    /// The factor that takes the bias out of a covariance that comes from the rows' scatter.
    small_sample: f64,
}

/// The errors of a fit in standard units, with the models in the search's order.
pub(crate) struct Spread {
    pub models: Vec<ModelSpread>,
    /// The variance of each class's share of the rows, outliers first.
    pub shares: Vec<f64>,
    /// The rows that carry the evidence of one independent row of unit weight.
    pub(super) dilution: f64,
}

impl Spread {
    pub fn new(fitted: &Fitted, runtime: &Runtime) -> Self {
        let (source, mixture, places) = (fitted.problem.source, &fitted.found.mixture, Places::new(fitted));
        let rows = representative_rows(fitted, enough_rows(mixture).max(source.rows() / THINNING));
        let part = rows.len() as f64 / source.rows() as f64;
        // The rate that suits a kernel estimate of the density at zero.
        let window = |&share: &f64| 1.5 / (share * rows.len() as f64).max(1.0).cbrt();
        let windows: Vec<f64> = class_shares(mixture)[1..].iter().map(window).collect();
        let job = |rows: &[usize]| Scores::new(fitted, &places, &windows, &source.take(&Rows::List(rows)));
        // A few tiles are done before other threads would wake.
        let cost = if rows.len() > 4 * TILE { TILE * places.count().pow(2) } else { 0 };
        let tiles = tiles(&rows, source.groups());
        let wave = |tiles: &[&[usize]]| runtime.map(tiles.iter().copied(), cost, job);
        let mut scores = tiles.chunks(16).flat_map(wave).reduce(Scores::merge).expect("a fit has rows");

        let open: Vec<_> =
            (0..mixture.models.len()).map(|m| pin_open_directions(m, &places, &mut scores)).collect();
        let inverse = inverse_information(&places, &scores) * part;
        let sandwich = scores.scatter.as_ref().map(|scatter| &inverse * scatter * &inverse / part);
        let redundancy = fitted.found.redundancy;
        let pooled = Holding::pooled(&scores.holdings);
        let model = |(m, open): (usize, Vec<DVector<f64>>)| {
            let (span, holding) = (&places.coefficients[m], scores.holdings[m]);
            let block = |whole: &DMatrix<f64>| whole.view_range(span.clone(), span.clone()).into_owned();
            let spent = (span.len() - open.len()) as f64;
            let (rows, used) = if fitted.settings.shared_noise {
                (pooled.rows() / part, places.coefficients[mixture.models.len() - 1].end as f64)
            } else {
                (holding.rows() / part, spent)
            };
            let units = if source.groups().is_some() { holding.groups } else { holding.rows() } / part;
            let [unbiasing, small_sample] = [(rows, used), (units, spent)].map(|(n, p)| n / (n - p).max(1.0));
            let (mut covariance, mut freedom) = match &sandwich {
                Some(sandwich) if units >= spent + SPARE_UNITS => {
                    (block(sandwich) * small_sample, units - spent)
                }
                _ => (block(&inverse) * unbiasing, rows - used),
            };
            if mixture.models[m].noise.shape == Shape::Laplace {
                // Its errors hang on the density at zero. The fit passes through `spent` rows, which do not count.
                let central = (holding.central - spent * part).max(1.0);
                covariance /= (central / (holding.mass * windows[m])).powi(2);
                freedom = freedom.min(central);
            }
            let (covariance, freedom) = (covariance * redundancy, (freedom / redundancy).max(1.0));
            ModelSpread { covariance, open, freedom, unbiasing, ideal: block(&inverse), small_sample }
        };
        let shares = share_variances(mixture, &places, &scores, sandwich.as_ref().unwrap_or(&inverse), part);
        Self {
            models: open.into_iter().enumerate().map(model).collect(),
            shares,
            dilution: redundancy * pooled.squares / pooled.mass,
        }
    }

    /// Each class's share of all rows, outliers first.
    pub fn shares(&self, mixture: &Mixture) -> Vec<Interval> {
        let interval = |(share, &variance): (f64, &f64)| Interval::of_share(share, variance);
        class_shares(mixture).into_iter().zip(&self.shares).map(interval).collect()
    }

    /// Replaces the variances with those of `count` refits. Returns the standard error of each break.
    pub fn resample(&mut self, fitted: &Fitted, count: usize, runtime: &Runtime) -> Result<Vec<f64>> {
        let Fitted { problem, settings, found, .. } = fitted;
        let summary = |refit: Mixture| {
            let nearest = |&at: &f64| {
                let others = breaks_of(&refit).iter().copied();
                others.min_by(|a, b| (a - at).abs().total_cmp(&(b - at).abs())).unwrap_or(at)
            };
            let breaks: Vec<f64> = breaks_of(&found.mixture).iter().map(nearest).collect();
            (class_shares(&refit), breaks, refit.models)
        };
        let refits =
            Bootstrap::new(problem, settings, found, usize::MAX, runtime)?.run(count, summary, runtime)?;
        for (m, (spread, model)) in self.models.iter_mut().zip(&found.mixture.models).enumerate() {
            let value = |j: usize, refit: usize| refits[refit].2[m].parameters[j] / model.noise.sigma;
            let mut draws = DMatrix::from_fn(model.parameters.len(), count, value);
            let mean = draws.column_mean();
            draws.column_iter_mut().for_each(|mut draw| draw -= &mean);
            let others = (count - 1) as f64;
            spread.covariance =
                &draws * draws.transpose() * (spread.small_sample * found.redundancy / others);
            spread.freedom = spread.freedom.min(others);
        }
        let deviation =
            |value: &dyn Fn(usize) -> f64| mean_and_deviation(&(0..count).map(value).collect::<Vec<_>>()).1;
        for (class, variance) in self.shares.iter_mut().enumerate() {
            *variance = deviation(&|refit| refits[refit].0[class]).powi(2);
        }
        let of_break = |k: usize| deviation(&|refit| refits[refit].1[k]) * found.redundancy.sqrt();
        Ok((0..breaks_of(&found.mixture).len()).map(of_break).collect())
    }
}

impl ModelSpread {
    /// Independent errors of one standard deviation that make up the covariance, if it is finite.
    pub fn independent_errors(&self) -> Option<Vec<DVector<f64>>> {
        if let Some(factor) = self.covariance.clone().cholesky() {
            return Some(factor.unpack().column_iter().map(Into::into).collect());
        }
        let axes = principal_axes(self.covariance.clone())?;
        Some(axes.into_iter().map(|(direction, variance)| direction * variance.max(0.0).sqrt()).collect())
    }
}

/// The eigenvectors of a symmetric matrix with their eigenvalues.
fn principal_axes(matrix: DMatrix<f64>) -> Option<Vec<(DVector<f64>, f64)>> {
    let steps = 100 * matrix.nrows();
    let eigen = matrix.sum().is_finite().then(|| matrix.try_symmetric_eigen(f64::EPSILON, steps))??;
    Some(eigen.eigenvectors.column_iter().map(Into::into).zip(eigen.eigenvalues.iter().copied()).collect())
}

impl Holding {
    fn pooled(holdings: &[Self]) -> Self {
        let total = |field: fn(&Self) -> f64| holdings.iter().map(field).sum();
        Self { mass: total(|own| own.mass), squares: total(|own| own.squares), ..Self::default() }
    }

    /// The rows of equal weight that would be as precise.
    fn rows(&self) -> f64 {
        self.mass * self.mass / self.squares.max(f64::MIN_POSITIVE)
    }
}

fn breaks_of(mixture: &Mixture) -> &[f64] {
    if let Gate::Intervals(gate) = &mixture.gate { &gate.breaks } else { &[] }
}

fn class_shares(mixture: &Mixture) -> Vec<f64> {
    let outliers = if mixture.outliers > Mixture::DORMANT_OUTLIERS { mixture.outliers } else { 0.0 };
    std::iter::once(outliers).chain(mixture.weights.iter().map(|weight| (1.0 - outliers) * weight)).collect()
}

/// Parts of `rows` that cut no group.
fn tiles<'a>(mut rows: &'a [usize], groups: Option<&[u32]>) -> Vec<&'a [usize]> {
    let mut tiles = Vec::new();
    while !rows.is_empty() {
        let least = rows.len().min(TILE);
        let runs_on = |row: &&usize| groups.is_some_and(|groups| groups[**row] == groups[rows[least - 1]]);
        let (tile, rest) = rows.split_at(least + rows[least..].iter().take_while(runs_on).count());
        tiles.push(tile);
        rows = rest;
    }
    tiles
}

/// Finds a model's open directions, and gives them ordinary information so that the rest can be inverted.
fn pin_open_directions(m: usize, places: &Places, scores: &mut Scores) -> Vec<DVector<f64>> {
    let span = || places.coefficients[m].clone();
    let own = scores.products.view_range(span(), span()) + scores.curvature.view_range(span(), span());
    let size = own.diagonal().amax();
    // A factor costs a tenth of the axes, and nearly always shows that there is none to find.
    if (&own - DMatrix::identity(span().len(), span().len()) * (OPEN * size)).cholesky().is_some() {
        return Vec::new();
    }
    let axes = principal_axes(own).unwrap_or_default().into_iter();
    let open: Vec<_> =
        axes.filter(|(_, value)| value.abs() <= OPEN * size).map(|(direction, _)| direction).collect();
    for direction in &open {
        scores.products.view_range_mut(span(), span()).ger(size.max(1.0), direction, direction, 1.0);
    }
    open
}

/// Away from a maximum, as on a bound or in a part of the rows, the curvature can have the wrong
/// sign, and is then left out. NaN if the rest is singular.
fn inverse_information(places: &Places, scores: &Scores) -> DMatrix<f64> {
    let mut products = scores.products.clone();
    (places.coefficients[places.coefficients.len() - 1].end..places.count())
        .for_each(|j| products[(j, j)] += PRIOR);
    let factor = (&products + &scores.curvature).cholesky().or_else(|| products.cholesky());
    factor
        .map_or_else(|| DMatrix::repeat(places.count(), places.count(), f64::NAN), |factor| factor.inverse())
}

/// Model m's share is `(1 - e) c_m`, where `c_m` is its mean gate over the inputs, which are a sample too.
fn share_variances(
    mixture: &Mixture,
    places: &Places,
    scores: &Scores,
    covariance: &DMatrix<f64>,
    part: f64,
) -> Vec<f64> {
    let (outliers, gate) = (class_shares(mixture)[0], &scores.gate);
    let logits = covariance.view_range(places.outliers.., places.outliers..);
    let (by_logit, per_mass) = (outliers * (1.0 - outliers), (1.0 - outliers) / gate.mass);
    let of_model = |m: usize| {
        let slopes = gate.slopes[m].iter().map(|slope| slope * per_mass);
        let slopes =
            DVector::from_vec(std::iter::once(-by_logit * mixture.weights[m]).chain(slopes).collect());
        slopes.dot(&(logits * &slopes)) + gate.variances[m] * per_mass * per_mass * part
    };
    std::iter::once(by_logit * by_logit * logits[(0, 0)])
        .chain((0..mixture.models.len()).map(of_model))
        .collect()
}
