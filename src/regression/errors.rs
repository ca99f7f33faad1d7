//! A fit's errors in the user's units.

use std::ops::Range;

use nalgebra::DVector;

use super::{Continuous, Prepared};
use crate::model::{Gate, Intervals, Mixture, Model, Precision};
use crate::search::{Found, Problem};
use crate::uncertainty::{Fitted, Interval, Spread, Uncertainty, t_quantile};
use crate::{Result, Runtime};

/// In sigmas, the error of a prediction along a direction that the rows leave open.
const OPEN_ERROR: f64 = 1e6;

impl Prepared<'_> {
    /// The errors of a search's result, and what prediction needs of them, for the models in `order`.
    pub(super) fn errors(
        &self,
        problem: &Problem,
        found: &Found,
        order: &[usize],
        runtime: &Runtime,
    ) -> Result<(Uncertainty, Vec<Precision>)> {
        let mixture = &found.mixture;
        let terms = mixture.models.iter().map(|model| self.term_columns(model)).collect();
        let fitted = Fitted { problem, settings: &self.settings.search, found, terms };
        let mut spread = Spread::new(&fitted, runtime);
        let gate = match &mixture.gate {
            Gate::Intervals(gate) if !gate.breaks.is_empty() => Some(gate),
            _ => None,
        };
        let mut breaks = match gate {
            Some(gate) if self.settings.continuous => self.add_crossings(mixture, gate, &mut spread)?,
            Some(gate) => spread.add_jumps(&fitted, gate, &self.positions(), &self.edges(gate)),
            None => Vec::new(),
        };
        if let Some(count) = self.settings.bootstrap {
            let errors = spread.resample(&fitted, count, runtime)?;
            // No resample can place a jump within the gap between two rows, so a jump keeps its interval.
            if let Some(gate) = gate.filter(|_| self.settings.continuous) {
                breaks = self.crossings(gate, &errors, &spread);
            }
        }

        let shares = spread.shares(mixture);
        let (coefficients, precision): (_, Vec<_>) =
            order.iter().map(|&m| self.model_errors(&mixture.models[m], m, &spread)).unzip();
        let uncertainty = Uncertainty {
            coefficients,
            shares: order.iter().map(|&m| shares[m + 1]).collect(),
            outliers: Some(shares[0]).filter(|share| share.estimate > 0.0),
            breaks,
            resamples: self.settings.bootstrap.unwrap_or(0),
        };
        Ok((uncertainty, precision.into_iter().collect::<Option<_>>().unwrap_or_default()))
    }

    fn term_columns(&self, model: &Model) -> Range<usize> {
        let before = &self.designs[..model.family_among(&self.families)];
        let start: usize = before.iter().map(|design| design.names().len()).sum();
        start..start + model.parameters.len()
    }

    /// The least position, the breaks and the greatest.
    fn edges(&self, gate: &Intervals) -> Vec<f64> {
        let domain = &self.domain[0];
        let breaks = gate.breaks.iter().map(|&at| domain.scaling.undo(at));
        std::iter::once(domain.extent[0]).chain(breaks).chain([domain.extent[1]]).collect()
    }

    /// The precision is `None` if the information could not be inverted.
    fn model_errors(&self, model: &Model, m: usize, spread: &Spread) -> (Vec<Interval>, Option<Precision>) {
        let (own, whitening) = (&spread.models[m], &self.whitenings[model.family_among(&self.families)]);
        let sigma = model.noise.sigma * self.response_scaling.unit;
        let change = |white: &DVector<f64>, size: f64| whitening.changes(white.as_slice(), size * sigma);
        let independent = own.independent_errors();
        let mut deviations: Vec<Vec<f64>> =
            independent.iter().flatten().map(|error| change(error, 1.0)).collect();
        let open: Vec<Vec<f64>> = own.open.iter().map(|direction| change(direction, OPEN_ERROR)).collect();

        let size =
            |errors: &[Vec<f64>], j: usize| errors.iter().fold(0.0, |size: f64, error| size.hypot(error[j]));
        let quantile = t_quantile(own.freedom);
        let interval = |(j, estimate): (usize, f64)| {
            let error = size(&deviations, j);
            let is_open = independent.is_none() || size(&open, j) > 1e3 * error;
            Interval::around(estimate, if is_open { f64::INFINITY } else { error }, quantile)
        };
        let coefficients = whitening.coefficients(&model.parameters, self.response_scaling);
        let intervals = coefficients.into_iter().enumerate().map(interval).collect();
        deviations.extend(open);
        let is_known = independent.is_some() && deviations.iter().flatten().all(|value| value.is_finite());
        let precision = Precision { deviations, sigma: sigma * own.unbiasing.sqrt(), df: own.freedom };
        // A model that holds no rows has no scale, and a file with such a precision would not open.
        let is_known = is_known && precision.is_consistent(model.parameters.len());
        (intervals, is_known.then_some(precision))
    }

    /// A break between pieces that meet is where they cross, so its error is that of the gap between
    /// them over the difference of their slopes. It moves rows from one share to the other.
    fn add_crossings(
        &self,
        mixture: &Mixture,
        gate: &Intervals,
        spread: &mut Spread,
    ) -> Result<Vec<Interval>> {
        let (continuous, owners, edges) = (Continuous::new(self)?, gate.owners(), self.edges(gate));
        let unit = self.domain[0].scaling.unit;
        let error = |k: usize| {
            let (at, nudge) = (gate.breaks[k], 1e-4 * (edges[k + 2] - edges[k + 1]) / unit);
            let side = |m: usize| {
                let model = &mixture.models[m];
                let terms = continuous.terms_at(model.family_among(&self.families), &[at, at + nudge])?;
                let rise: f64 =
                    terms.iter().zip(&model.parameters).map(|(term, b)| (term[1] - term[0]) * b).sum();
                let here =
                    DVector::from_iterator(terms.len(), terms.iter().map(|term| term[0] * model.noise.sigma));
                Some((rise / nudge, here.dot(&(&spread.models[m].covariance * &here))))
            };
            let (left, right) = (side(owners[k])?, side(owners[k + 1])?);
            Some((left.1 + right.1).sqrt() / (left.0 - right.0).abs())
        };
        let errors: Vec<f64> = (0..gate.breaks.len()).map(|k| error(k).unwrap_or(f64::INFINITY)).collect();
        for (k, error) in errors.iter().enumerate() {
            let pair = [owners[k], owners[k + 1]];
            let share = (1.0 - mixture.outliers) * (mixture.weights[pair[0]] + mixture.weights[pair[1]]);
            let moved = share * (error * unit / (edges[k + 2] - edges[k])).min(0.5);
            pair.into_iter().for_each(|m| spread.shares[m + 1] += moved * moved);
        }
        Ok(self.crossings(gate, &errors, spread))
    }

    /// `errors` are in standard units.
    fn crossings(&self, gate: &Intervals, errors: &[f64], spread: &Spread) -> Vec<Interval> {
        let (owners, edges, domain) = (gate.owners(), self.edges(gate), &self.domain[0]);
        let interval = |(k, error): (usize, &f64)| {
            let freedom = spread.models[owners[k]].freedom.min(spread.models[owners[k + 1]].freedom);
            Interval::around(edges[k + 1], error * domain.scaling.unit, t_quantile(freedom))
                .within(domain.extent)
        };
        errors.iter().enumerate().map(interval).collect()
    }
}
