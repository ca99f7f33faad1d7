//! The density of a model's errors: the paper's delta.

use std::f64::consts::{PI, TAU};

use statrs::distribution::{ContinuousCDF, Laplace, Normal, StudentsT};
use statrs::function::gamma::ln_gamma;

use crate::numeric::kernels;
use crate::numeric::simd::{self, vectorized};

/// Standardised errors are clipped here, so that their squares stay finite in single precision.
pub(super) const FARTHEST: f32 = 1e12;
/// Laplace's weights 1/|z| stop growing at this |z|.
const LAPLACE_CORE: f32 = 1e-2;

/// The tails of a noise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Normal.
    Gaussian,
    /// Student's t, with these degrees of freedom.
    StudentT(f64),
    /// Double exponential.
    Laplace,
}

impl Shape {
    /// The log density at the centre, for a unit scale.
    fn log_peak(self, dimensions: usize) -> f64 {
        match (self, dimensions) {
            (Self::Gaussian, 1) => -0.5 * TAU.ln(),
            (Self::StudentT(df), 1) => ln_gamma(0.5 * (df + 1.0)) - ln_gamma(0.5 * df) - 0.5 * (df * PI).ln(),
            (Self::Laplace, 1) => -std::f64::consts::LN_2,
            _ => -TAU.ln(),
        }
    }

    /// The probability that a one-dimensional error of unit scale is below `z`.
    pub fn cdf(self, z: f64) -> f64 {
        match self {
            Self::Gaussian => Normal::standard().cdf(z),
            Self::StudentT(df) => StudentsT::new(0.0, 1.0, df).map_or(f64::NAN, |t| t.cdf(z)),
            Self::Laplace => Laplace::new(0.0, 1.0).map_or(f64::NAN, |laplace| laplace.cdf(z)),
        }
    }

    /// The distance from the centre, in scales, within which `share` of the errors lie.
    pub fn radius(self, share: f64, dimensions: usize) -> f64 {
        let beyond = |r: f64| match (self, dimensions) {
            (_, 1) => 2.0 * self.cdf(-r),
            (Self::Gaussian, _) => (-0.5 * r * r).exp(),
            (Self::StudentT(df), _) => (1.0 + r * r / df).powf(-0.5 * df),
            (Self::Laplace, _) => (1.0 + r) * (-r).exp(),
        };
        // Bisection on the logarithm, from 1e-9 to 1e9.
        let (mut low, mut high) = (-21.0_f64, 21.0_f64);
        for _ in 0..48 {
            let middle = low.midpoint(high);
            *(if beyond(middle.exp()) > 1.0 - share { &mut low } else { &mut high }) = middle;
        }
        low.midpoint(high).exp()
    }
}

/// A shape and its scale, for one response or two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The tails.
    pub shape: Shape,
    /// The scale of the first response: a Gaussian's standard deviation, and the usual scale
    /// parameter of the other shapes.
    pub sigma: f64,
    /// With two responses, the second row of the scale matrix's Cholesky factor.
    pub second: Option<[f64; 2]>,
}

impl Noise {
    /// The same scale in each of one or two directions.
    pub fn round(shape: Shape, sigma: f64, dimensions: usize) -> Self {
        Self { shape, sigma, second: (dimensions == 2).then_some([0.0, sigma]) }
    }

    /// From the entries xx, xy and yy of a scale matrix; only xx counts in one dimension.
    pub fn from_matrix(shape: Shape, [xx, xy, yy]: [f64; 3], dimensions: usize) -> Self {
        let sigma = xx.sqrt();
        Self { shape, sigma, second: (dimensions == 2).then(|| [xy / sigma, (yy - xy * xy / xx).sqrt()]) }
    }

    /// The entries xx, xy and yy of the scale matrix.
    pub fn matrix(&self) -> [f64; 3] {
        self.unstandardised([1.0, 0.0, 1.0])
    }

    /// The second moments of errors, from those of standardised errors.
    pub(crate) fn unstandardised(&self, [xx, xy, yy]: [f64; 3]) -> [f64; 3] {
        let (a, [b, c]) = (self.sigma, self.second.unwrap_or_default());
        [a * a * xx, a * (b * xx + c * xy), b * b * xx + 2.0 * b * c * xy + c * c * yy]
    }

    /// The mean square of standardised errors, from the second moments xx, xy and yy of the errors.
    pub(crate) fn standard_square(&self, [xx, xy, yy]: [f64; 3]) -> f64 {
        let second = |[lean, other]: [f64; 2]| {
            let slope = lean / self.sigma;
            (yy - 2.0 * slope * xy + slope * slope * xx) / (other * other)
        };
        xx / (self.sigma * self.sigma) + self.second.map_or(0.0, second)
    }

    /// How many numbers an error has.
    pub fn dimensions(&self) -> usize {
        1 + usize::from(self.second.is_some())
    }

    /// The geometric mean of the scales.
    pub fn typical(&self) -> f64 {
        self.second.map_or(self.sigma, |[_, other]| (self.sigma * other).sqrt())
    }

    /// The same noise in a unit that is `factor` times smaller.
    #[must_use]
    pub fn scaled(self, factor: f64) -> Self {
        Self { sigma: self.sigma * factor, second: self.second.map(|row| row.map(|v| v * factor)), ..self }
    }

    /// Other tails, with the same density at the centre.
    #[must_use]
    pub fn reshaped(self, shape: Shape) -> Self {
        let dimensions = self.dimensions();
        let rise = shape.log_peak(dimensions) - self.shape.log_peak(dimensions);
        Self { shape, ..self.scaled((rise / dimensions as f64).exp()) }
    }

    /// The log density at the centre.
    pub fn log_peak(&self) -> f64 {
        self.shape.log_peak(self.dimensions()) - self.dimensions() as f64 * self.typical().ln()
    }

    /// An error in units of the scale. With one response the second number is ignored, and 0.
    #[inline]
    pub fn standard(&self, error: [f64; 2]) -> [f64; 2] {
        let clip = |z: f64| z.clamp(-f64::from(FARTHEST), f64::from(FARTHEST));
        let first = clip(error[0] / self.sigma);
        [first, self.second.map_or(0.0, |[lean, other]| clip((error[1] - lean * first) / other))]
    }

    /// How far the log density of an error lies below the peak.
    #[inline]
    pub fn fall(&self, error: [f64; 2]) -> f64 {
        let [first, second] = self.standard(error);
        let square = first * first + second * second;
        match self.shape {
            Shape::Gaussian => 0.5 * square,
            Shape::StudentT(df) => 0.5 * (df + self.dimensions() as f64) * (square / df).ln_1p(),
            Shape::Laplace => square.sqrt(),
        }
    }

    /// [`standard`](Self::standard) for columns of errors.
    pub(crate) fn standardise(&self, errors: &[f64]) -> Errors {
        let rows = errors.len() / self.dimensions();
        let clip = |z: f64| simd::at_least(simd::at_most(z as f32, FARTHEST), -FARTHEST);
        let (mut first, mut second) = (vec![0.0; rows], vec![0.0; errors.len() - rows]);
        let inverse = 1.0 / self.sigma;
        vectorized!(for (z, error) in first.iter_mut().zip(errors) {
            *z = clip(error * inverse);
        });
        if let Some([lean, other]) = self.second {
            let (lean, inverse) = (lean * inverse, 1.0 / other);
            vectorized!(for ((z, a), b) in second.iter_mut().zip(errors).zip(&errors[rows..]) {
                *z = clip((b - lean * a) * inverse);
            });
        }
        Errors { first, second }
    }

    /// The log density of each error.
    pub(crate) fn log_densities(&self, errors: &Errors) -> Vec<f32> {
        let peak = self.log_peak() as f32;
        let mut out = errors.squares();
        match self.shape {
            Shape::Gaussian => vectorized!(for square in &mut out {
                *square = peak - 0.5 * *square;
            }),
            Shape::StudentT(df) => {
                let (power, inverse) = (0.5 * (df + self.dimensions() as f64) as f32, 1.0 / df as f32);
                vectorized!(for square in &mut out {
                    *square = peak - power * simd::ln(1.0 + *square * inverse);
                });
            }
            Shape::Laplace => vectorized!(for square in &mut out {
                *square = peak - square.sqrt();
            }),
        }
        out
    }

    /// Multiplies `weights` by the factors that turn least squares into this noise's likelihood.
    pub(crate) fn reweight(&self, errors: &Errors, weights: &mut [f32]) {
        match self.shape {
            Shape::Gaussian => {}
            Shape::StudentT(df) => {
                let (squares, top, df) =
                    (errors.squares(), (df + self.dimensions() as f64) as f32, df as f32);
                vectorized!(for (weight, square) in weights.iter_mut().zip(&squares) {
                    *weight *= top / (df + square);
                });
            }
            Shape::Laplace => {
                let squares = errors.squares();
                vectorized!(for (weight, square) in weights.iter_mut().zip(&squares) {
                    *weight /= simd::at_least(square.sqrt(), LAPLACE_CORE);
                });
            }
        }
    }
}

/// One model's standardised errors on a set of rows.
#[derive(Clone, Debug)]
pub(crate) struct Errors {
    pub first: Vec<f32>,
    /// Empty if there is one response.
    pub second: Vec<f32>,
}

impl Errors {
    pub fn squares(&self) -> Vec<f32> {
        let mut out = kernels::product(&self.first, &self.first);
        vectorized!(for (square, z) in out.iter_mut().zip(&self.second) {
            *square += z * z;
        });
        out
    }

    /// The weighted sums of the products xx, xy and yy.
    pub fn moments(&self, weights: &[f32]) -> [f64; 3] {
        let first = kernels::product(&self.first, weights);
        if self.second.is_empty() {
            return [kernels::dot(&first, &self.first), 0.0, 0.0];
        }
        let second = kernels::product(&self.second, weights);
        [(&first, &self.first), (&first, &self.second), (&second, &self.second)]
            .map(|(a, b)| kernels::dot(a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHAPES: [Shape; 3] = [Shape::Gaussian, Shape::StudentT(5.0), Shape::Laplace];

    #[test]
    fn every_density_integrates_to_one_and_matches_its_vector_form() {
        let grid = || (-500..500).map(|i| (f64::from(i) + 0.5) * 0.03);
        for shape in SHAPES {
            let line = Noise::round(shape, 0.7, 1);
            let plane = Noise::from_matrix(shape, [0.5, 0.2, 0.4], 2);
            let density = |noise: Noise, error| (noise.log_peak() - noise.fall(error)).exp();
            let length: f64 = grid().map(|x| density(line, [x, 0.0]) * 0.03).sum();
            let area: f64 = grid().flat_map(|x| grid().map(move |y| density(plane, [x, y]) * 0.0009)).sum();
            assert!((length - 1.0).abs() < 1e-3 && (area - 1.0).abs() < 1e-3, "{shape:?}: {length}, {area}");
            let log = plane.log_densities(&plane.standardise(&[0.3, -1.1]))[0];
            assert!((f64::from(log) - density(plane, [0.3, -1.1]).ln()).abs() < 1e-5);
        }
    }

    #[test]
    fn radii_match_the_tables() {
        let wanted = [1.959_964, 2.570_582, 20.0_f64.ln()];
        for (shape, wanted) in SHAPES.into_iter().zip(wanted) {
            assert!((shape.radius(0.95, 1) - wanted).abs() < 1e-5);
        }
        assert!((Shape::Gaussian.radius(0.95, 2).powi(2) - 5.991_465).abs() < 1e-5);
    }
}
