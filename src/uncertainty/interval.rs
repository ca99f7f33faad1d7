//! An estimate with its error.

use crate::model::Shape;

/// The probability that an interval holds the truth.
pub const LEVEL: f64 = 0.95;
/// A normal variable lies within this many standard deviations with probability [`LEVEL`].
pub(crate) const NORMAL_QUANTILE: f64 = 1.959_963_984_540_054;

/// An estimate, its standard error and its 95 % interval. The last three are infinite if the rows
/// leave it open.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Interval {
    /// The fitted value.
    pub estimate: f64,
    /// Its standard deviation over repeated samples.
    pub standard_error: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Interval {
    /// Whether a value lies within the interval.
    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// `quantile` standard errors to each side.
    pub(crate) fn around(estimate: f64, standard_error: f64, quantile: f64) -> Self {
        let standard_error = if standard_error.is_nan() { f64::INFINITY } else { standard_error };
        let margin = quantile * standard_error;
        Self { estimate, standard_error, low: estimate - margin, high: estimate + margin }
    }

    /// Wilson's interval, for as many draws as would give a share this variance.
    pub(crate) fn of_share(estimate: f64, variance: f64) -> Self {
        let binomial = estimate * (1.0 - estimate);
        if binomial <= 0.0 || !variance.is_finite() {
            return Self::around(estimate, variance.sqrt(), NORMAL_QUANTILE).within([0.0, 1.0]);
        }
        let pull = NORMAL_QUANTILE.powi(2) * variance / binomial;
        let centre = (estimate + pull / 2.0) / (1.0 + pull);
        let margin = (pull * binomial + pull * pull / 4.0).sqrt() / (1.0 + pull);
        Self { estimate, standard_error: variance.sqrt(), low: centre - margin, high: centre + margin }
    }

    pub(crate) fn within(self, [low, high]: [f64; 2]) -> Self {
        Self { low: self.low.max(low), high: self.high.min(high), ..self }
    }
}

/// Student's counterpart of [`NORMAL_QUANTILE`], for 1 degree of freedom or more.
pub(crate) fn t_quantile(freedom: f64) -> f64 {
    if freedom < 4.0 {
        return Shape::StudentT(freedom).radius(LEVEL, 1);
    }
    // Fisher's series in 1 / freedom, since inverting the distribution would take a tenth of a small fit.
    let square = NORMAL_QUANTILE.powi(2);
    let polynomial = |coefficients: &[f64]| coefficients.iter().fold(0.0, |sum, c| sum * square + c);
    let terms = [
        1.0,
        polynomial(&[1.0, 1.0]) / 4.0,
        polynomial(&[5.0, 16.0, 3.0]) / 96.0,
        polynomial(&[3.0, 19.0, 17.0, -15.0]) / 384.0,
        polynomial(&[79.0, 776.0, 1482.0, -1920.0, -945.0]) / 92160.0,
    ];
    NORMAL_QUANTILE * terms.iter().rev().fold(0.0, |sum, term| sum / freedom + term)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_follows_students_distribution() {
        for freedom in [1.0, 4.0, 7.5, 30.0, 1e4] {
            let exact = Shape::StudentT(freedom).radius(LEVEL, 1);
            assert!((t_quantile(freedom) / exact - 1.0).abs() < 4e-4, "{freedom}");
        }
    }

    #[test]
    fn a_binomial_share_gets_wilsons_interval() {
        // Its ends are the shares from which 0.2 lies 1.96 of their own standard errors away.
        let interval = Interval::of_share(0.2, 0.2 * 0.8 / 25.0);
        for end in [interval.low, interval.high] {
            assert!(((0.2 - end).abs() / (end * (1.0 - end) / 25.0).sqrt() - NORMAL_QUANTILE).abs() < 1e-9);
        }
    }
}
