//! A model that gains and loses rows, by recursive least squares.

use nalgebra::{DMatrix, DVector};

use super::scores::pull;
use super::{Fitted, Spread};
use crate::model::{Model, Samples, Shape};

/// A row whose leverage is nearer to 1 than this is one that its model cannot do without.
const LEAST_SUPPORT: f64 = 0.1;

/// Its errors and coefficients are in units of its sigma.
pub(super) struct Piece<'a> {
    pub m: usize,
    model: &'a Model,
    peak: f64,
    terms: &'a [Vec<f64>],
    /// Each row's error under the fitted coefficients.
    errors: Vec<f64>,
    pub shift: DVector<f64>,
    covariance: DMatrix<f64>,
    /// At the present row x: its error, `covariance x`, and `x' covariance x`.
    error: f64,
    gain: DVector<f64>,
    leverage: f64,
}

impl<'a> Piece<'a> {
    pub fn new(m: usize, fitted: &'a Fitted, spread: &Spread, samples: &'a Samples) -> Self {
        let (model, terms) = (&fitted.found.mixture.models[m], &samples.columns[fitted.terms[m].clone()]);
        let (errors, zeros) = (model.residuals(samples), DVector::zeros(terms.len()));
        let (peak, covariance) = (model.noise.log_peak().exp(), spread.models[m].ideal.clone());
        Self {
            m,
            model,
            peak,
            terms,
            errors,
            shift: zeros.clone(),
            covariance,
            error: 0.0,
            gain: zeros,
            leverage: 0.0,
        }
    }

    pub fn look_at(&mut self, row: usize) {
        let dot = |vector: &[f64]| self.terms.iter().zip(vector).map(|(term, v)| term[row] * v).sum::<f64>();
        let columns = self.covariance.as_slice().chunks(self.terms.len());
        self.gain.iter_mut().zip(columns).for_each(|(gain, column)| *gain = dot(column));
        self.error = self.errors[row] / self.model.noise.sigma - dot(self.shift.as_slice());
        self.leverage = dot(self.gain.as_slice()).max(0.0);
    }

    /// Of the present row; `widened` allows for the error of the coefficients.
    pub fn density(&self, widened: bool) -> f64 {
        let (noise, width) = (&self.model.noise, if widened { (1.0 + self.leverage).sqrt() } else { 1.0 });
        self.peak * (-noise.fall([self.error * noise.sigma / width, 0.0])).exp() / width
    }

    /// One step of Fisher's scoring for the present row, which a negative weight takes away.
    /// `None` if the model cannot do without the row.
    pub fn learn(&mut self, weight: f64, row: usize) -> Option<()> {
        if weight == 0.0 {
            return Some(());
        }
        let shape = self.model.noise.shape;
        let information =
            weight * if let Shape::StudentT(df) = shape { (df + 1.0) / (df + 3.0) } else { 1.0 };
        let support = Some(1.0 + information * self.leverage).filter(|&support| support > LEAST_SUPPORT)?;
        self.shift.axpy(weight * pull(shape, self.error) / support, &self.gain, 1.0);
        self.covariance.ger(-information / support, &self.gain, &self.gain, 1.0);
        self.look_at(row);
        Some(())
    }
}
