//! The error of a break at which the models jump.
//!
//! The break walks past one row after another. Each row leaves the models of its old side and joins
//! those of the new, and the ratio of its predictive densities gives the likelihood of the new place
//! with the coefficients integrated out. The interval holds the middle 95 % of that likelihood.

use nalgebra::DVector;

use super::piece::Piece;
use super::{Fitted, Interval, LEVEL, Spread};
use crate::model::{Intervals, Rows, Samples};
use crate::numeric::simd::vectorized;

/// A walk ends when the log-likelihood lies this far below its peak.
const HOPELESS: f64 = 7.0;
/// Rows fetched for a walk at first. Eight times as many are fetched each time that they run out.
const FIRST_ROWS: usize = 24;
/// A longer walk joins neighbouring gaps, whose likelihoods then differ little.
const MOST_GAPS: usize = 512;

/// A gap between two rows, where the break might lie.
struct Gap {
    /// The end that is nearer to the fitted break, and the other.
    ends: [f64; 2],
    /// Relative to the fitted break's.
    log_likelihood: f64,
    /// The weight of the rows passed.
    passed: f64,
    /// For each model involved, how far its coefficients have moved.
    shifts: Vec<DVector<f64>>,
}

/// The way from a break to its neighbour, or to the last row.
struct Walk<'a> {
    from: f64,
    to: f64,
    /// The models' shares that the rows on the way have, and those that they get.
    shares: [&'a [f64]; 2],
    /// The models that have either.
    involved: Vec<usize>,
    /// The rows expected on the way.
    rows: f64,
    gaps: Vec<Gap>,
}

impl Spread {
    /// The gate's breaks, whose doubt is also added to the variances of the coefficients and the shares.
    /// `positions` holds each row's place, and `edges` the least of those, the breaks and the greatest.
    pub fn add_jumps(
        &mut self,
        fitted: &Fitted,
        gate: &Intervals,
        positions: &[f64],
        edges: &[f64],
    ) -> Vec<Interval> {
        let mixture = &fitted.found.mixture;
        let walk = |k: usize, side: usize| {
            let (own, other) = (&gate.shares[k + side], &gate.shares[k + 1 - side]);
            let involved = (0..own.len()).filter(|&m| own[m] + other[m] > 0.0).collect();
            let rows = positions.len() as f64 / gate.shares.len() as f64;
            Walk {
                from: edges[k + 1],
                to: edges[k + 2 * side],
                shares: [own, other],
                involved,
                rows,
                gaps: Vec::new(),
            }
        };
        let mut walks: Vec<Walk> = (0..gate.breaks.len()).flat_map(|k| [walk(k, 0), walk(k, 1)]).collect();
        let (mut pending, mut count): (Vec<&mut Walk>, _) = (walks.iter_mut().collect(), FIRST_ROWS);
        while !pending.is_empty() {
            let mut nearby =
                rows_within(positions, &pending.iter().map(|walk| walk.reach(count)).collect::<Vec<_>>())
                    .into_iter();
            pending.retain_mut(|walk| {
                !walk.go(nearby.next().unwrap_or_default(), count, positions, fitted, self)
            });
            count *= 8;
        }

        let mut intervals = Vec::new();
        for [left, right] in walks.as_chunks().0 {
            let gaps: Vec<&Gap> = left.gaps.iter().rev().chain(&right.gaps).collect();
            let probabilities = probabilities(&gaps);
            for (gap, &probability) in gaps.iter().zip(&probabilities).filter(|(_, p)| **p > 1e-6) {
                let moved = (1.0 - mixture.outliers) * gap.passed / positions.len() as f64;
                for (&m, shift) in left.involved.iter().zip(&gap.shifts) {
                    self.models[m].covariance.ger(probability, shift, shift, 1.0);
                    self.shares[m + 1] +=
                        probability * (moved * (left.shares[0][m] - left.shares[1][m])).powi(2);
                }
            }
            intervals.push(interval(left.from, &gaps, &probabilities));
        }
        intervals
    }
}

/// For each window, the rows above its first end and up to its second. The positions are read once.
fn rows_within(positions: &[f64], windows: &[[f64; 2]]) -> Vec<Vec<usize>> {
    const BLOCK: usize = 128;
    let mut rows = vec![Vec::new(); windows.len()];
    vectorized!(for (block, positions) in positions.chunks(BLOCK).enumerate() {
        for (rows, &[low, high]) in rows.iter_mut().zip(windows) {
            let is_within = |x: f64| (low < x) & (x <= high);
            if positions.iter().fold(false, |any, &x| any | is_within(x)) {
                rows.extend(
                    (0..positions.len()).filter(|&at| is_within(positions[at])).map(|at| block * BLOCK + at),
                );
            }
        }
    });
    rows
}

/// At most `count` of the rows, by rising distance.
fn nearest(rows: Vec<usize>, count: usize, distance: impl Fn(usize) -> f64) -> Vec<usize> {
    // Numbers from 0 up have the order of their bits.
    let mut keyed: Vec<(u64, usize)> = rows.into_iter().map(|row| (distance(row).to_bits(), row)).collect();
    if keyed.len() > count {
        keyed.select_nth_unstable(count);
        keyed.truncate(count);
    }
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, row)| row).collect()
}

/// Each gap's likelihood times its width, as a share of the sum.
fn probabilities(gaps: &[&Gap]) -> Vec<f64> {
    let logs: Vec<f64> =
        gaps.iter().map(|gap| gap.log_likelihood + (gap.ends[1] - gap.ends[0]).abs().ln()).collect();
    let peak = logs.iter().copied().fold(f64::MIN, f64::max);
    let masses: Vec<f64> = logs.iter().map(|log| (log - peak).exp()).collect();
    let total = masses.iter().sum::<f64>().max(1.0);
    masses.iter().map(|mass| mass / total).collect()
}

/// `gaps` run from left to right.
fn interval(estimate: f64, gaps: &[&Gap], probabilities: &[f64]) -> Interval {
    let quantile = |mut rest: f64| {
        for (gap, &probability) in gaps.iter().zip(probabilities) {
            if probability >= rest {
                let [a, b] = gap.ends;
                return a.min(b) + (b - a).abs() * rest / probability;
            }
            rest -= probability;
        }
        estimate
    };
    let mean_square = |(gap, probability): (&&Gap, &f64)| {
        let [a, b] = gap.ends.map(|end| end - estimate);
        probability * (a * a + a * b + b * b) / 3.0
    };
    Interval {
        estimate,
        standard_error: gaps.iter().zip(probabilities).map(mean_square).sum::<f64>().sqrt(),
        low: quantile((1.0 - LEVEL) / 2.0).min(estimate),
        high: quantile((1.0 + LEVEL) / 2.0).max(estimate),
    }
}

impl Walk<'_> {
    /// The share of the way that should hold `count` rows, with some to spare.
    fn part(&self, count: usize) -> f64 {
        (1.5 * count as f64 / self.rows).min(1.0)
    }

    fn reach(&self, count: usize) -> [f64; 2] {
        let end = self.from + (self.to - self.from) * self.part(count);
        [self.from.min(end), self.from.max(end)]
    }

    /// Walks past at most `count` of `rows`. Returns whether that was far enough.
    fn go(
        &mut self,
        rows: Vec<usize>,
        count: usize,
        positions: &[f64],
        fitted: &Fitted,
        spread: &Spread,
    ) -> bool {
        let is_whole_way = self.part(count) == 1.0 && rows.len() <= count;
        let rows = nearest(rows, count, |row| (positions[row] - self.from).abs());
        let samples = fitted.problem.source.take(&Rows::List(&rows));
        let mut pieces: Vec<Piece> =
            self.involved.iter().map(|&m| Piece::new(m, fitted, spread, &samples)).collect();

        let (mut near, mut log_likelihood, mut peak, mut passed) = (self.from, 0.0, 0.0_f64, 0.0);
        self.gaps.clear();
        for (at, far) in
            rows.iter().map(|&row| positions[row]).chain(is_whole_way.then_some(self.to)).enumerate()
        {
            match self.gaps.last_mut() {
                Some(gap) if at % count.div_ceil(MOST_GAPS) > 0 => gap.ends[1] = far,
                _ => {
                    let shifts = pieces.iter().map(|piece| piece.shift.clone()).collect();
                    self.gaps.push(Gap { ends: [near, far], log_likelihood, passed, shifts });
                }
            }
            if at < rows.len() {
                let Some(gain) = self.pass(at, &samples, &mut pieces, fitted) else { return true };
                log_likelihood += gain / spread.dilution;
                (near, peak, passed) =
                    (far, peak.max(log_likelihood), passed + f64::from(samples.weight(at)));
            }
            if log_likelihood.is_nan() || log_likelihood < peak - HOPELESS {
                return true;
            }
        }
        is_whole_way
    }

    /// Moves a row to the other side of the break. Returns the gain in log-likelihood, or `None` if
    /// the row must stay.
    fn pass(&self, row: usize, samples: &Samples, pieces: &mut [Piece], fitted: &Fitted) -> Option<f64> {
        let (outliers, weight) = (fitted.found.mixture.outliers, f64::from(samples.weight(row)));
        let label = samples.labels.as_ref().and_then(|labels| labels[row]).map(usize::from);
        let joint = |piece: &Piece, side: usize, widened: bool| {
            let prior = (1.0 - outliers) * self.shares[side][piece.m];
            let is_possible = prior > 0.0 && label.is_none_or(|class| class == piece.m + 1);
            if is_possible { prior * piece.density(widened) } else { 0.0 }
        };
        let outlying = outliers * f64::from(samples.background[row]).exp() + 1e-300;
        let density = |pieces: &[Piece], side: usize, widened: bool| {
            outlying + pieces.iter().map(|piece| joint(piece, side, widened)).sum::<f64>()
        };
        pieces.iter_mut().for_each(|piece| piece.look_at(row));
        let fitted_density = density(pieces, 0, false);
        pieces
            .iter_mut()
            .try_for_each(|piece| piece.learn(-weight * joint(piece, 0, false) / fitted_density, row))?;
        let [old, new] = [0, 1].map(|side| density(pieces, side, true));
        pieces.iter_mut().try_for_each(|piece| piece.learn(weight * joint(piece, 1, true) / new, row))?;
        Some(weight * (new.ln() - old.ln()))
    }
}
