//! Orthogonal polynomials and B-splines, with the values of R's `poly` and `bs`.

use serde::{Deserialize, Serialize};

use super::terms::Knots;

pub(super) const MAX_DEGREE: usize = 20;
pub(super) const MAX_KNOTS: usize = 100;

/// Polynomials that are orthonormal over the training values, by their three-term recurrence:
/// `p[0] = 1 / scales[0]` and `scales[k+1] p[k+1] = (x - centres[k]) p[k] - scales[k] p[k-1]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Polynomials {
    centres: Vec<f64>,
    scales: Vec<f64>,
}

impl Polynomials {
    /// Stieltjes' procedure. `None` unless there are more distinct values than the degree.
    pub(super) fn learn(sorted: &[f64], degree: usize) -> Option<Self> {
        sorted.chunk_by(|a, b| a == b).nth(degree)?;
        // Sums about the median keep their digits when the values lie far from zero.
        let median = sorted[sorted.len() / 2];
        let mut learned = Self { centres: Vec::new(), scales: vec![(sorted.len() as f64).sqrt()] };
        let (mut before, mut last) = learned.start(sorted.len());
        for k in 0..degree {
            let shift: f64 = sorted.iter().zip(&last).map(|(x, p)| (x - median) * p * p).sum();
            learned.centres.push(median + shift);
            learned.step(k, sorted, &last, &mut before);
            let scale = before.iter().map(|p| p * p).sum::<f64>().sqrt();
            before.iter_mut().for_each(|p| *p /= scale);
            learned.scales.push(scale);
            std::mem::swap(&mut before, &mut last);
        }
        learned.is_valid(degree).then_some(learned)
    }

    pub(super) fn is_valid(&self, degree: usize) -> bool {
        (self.centres.len(), self.scales.len()) == (degree, degree + 1)
            && self.centres.iter().all(|centre| centre.is_finite())
            && self.scales.iter().all(|scale| scale.is_normal() && *scale > 0.0)
    }

    /// The polynomials of degree 1 and up.
    pub(super) fn columns(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let (mut before, mut last) = self.start(values.len());
        let next = |k| {
            self.step(k, values, &last, &mut before);
            before.iter_mut().for_each(|p| *p /= self.scales[k + 1]);
            std::mem::swap(&mut before, &mut last);
            last.clone()
        };
        (0..self.centres.len()).map(next).collect()
    }

    fn start(&self, rows: usize) -> (Vec<f64>, Vec<f64>) {
        (vec![0.0; rows], vec![1.0 / self.scales[0]; rows])
    }

    /// Overwrites `p[k-1]` with `scales[k+1] p[k+1]`.
    fn step(&self, k: usize, values: &[f64], last: &[f64], before: &mut [f64]) {
        for ((p, x), last) in before.iter_mut().zip(values).zip(last) {
            *p = (x - self.centres[k]) * last - self.scales[k] * *p;
        }
    }
}

/// B-splines without the first, which the intercept replaces. Beyond the boundary they continue as
/// polynomials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Splines {
    boundary: [f64; 2],
    knots: Vec<f64>,
}

impl Splines {
    /// `None` unless the knots lie strictly within the values' range.
    pub(crate) fn learn(sorted: &[f64], knots: &Knots) -> Option<Self> {
        let boundary = [*sorted.first()?, *sorted.last()?];
        let quantile = |share: f64| {
            let rank = share * (sorted.len() - 1) as f64;
            let (low, high) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
            low + rank.fract() * (high - low)
        };
        let placed = match knots {
            Knots::Quantiles(count) => {
                (1..=*count).map(|k| quantile(k as f64 / (count + 1) as f64)).collect()
            }
            Knots::At(knots) => knots.clone(),
        };
        Some(Self { boundary, knots: placed }).filter(|learned| learned.is_valid(knots))
    }

    pub(crate) fn is_valid(&self, asked: &Knots) -> bool {
        let [low, high] = self.boundary;
        let as_asked = match asked {
            Knots::Quantiles(count) => self.knots.len() == *count,
            Knots::At(knots) => self.knots == *knots,
        };
        as_asked
            && (low < high && (high - low).is_finite())
            && self.knots.is_sorted()
            && self.knots.iter().all(|&knot| low < knot && knot < high)
    }

    pub(crate) fn boundary(&self) -> [f64; 2] {
        self.boundary
    }

    pub(super) fn width(&self, degree: usize) -> usize {
        self.knots.len() + degree
    }

    /// The Cox-de Boor recursion, over the `degree + 1` splines that are not zero at each value.
    pub(crate) fn columns(&self, degree: usize, values: &[f64]) -> Vec<Vec<f64>> {
        let [low, high] = self.boundary.map(|end| vec![end; degree + 1]);
        let t = [low, self.knots.clone(), high].concat();
        let mut columns = vec![vec![0.0; values.len()]; self.width(degree)];
        let mut active = [0.0; MAX_DEGREE + 1];
        for (row, &x) in values.iter().enumerate() {
            if x.is_nan() {
                columns.iter_mut().for_each(|column| column[row] = f64::NAN);
                continue;
            }
            let first = self.knots.partition_point(|&knot| knot <= x);
            let span = first + degree;
            active[0] = 1.0;
            for order in 1..=degree {
                let mut carried = 0.0;
                for (i, value) in active[..order].iter_mut().enumerate() {
                    let (left, right) = (t[span + 1 + i - order], t[span + 1 + i]);
                    let share = *value / (right - left);
                    *value = carried + (right - x) * share;
                    carried = (x - left) * share;
                }
                active[order] = carried;
            }
            for (spline, &value) in (first..=span).zip(&active).filter(|(spline, _)| *spline > 0) {
                columns[spline - 1][row] = value;
            }
        }
        columns
    }
}
