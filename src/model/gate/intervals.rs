//! A gate that is constant between breaks along one column, with the breaks found by dynamic programming.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Lesson;
use crate::model::Source;
use crate::model::posterior::normalise;
use crate::numeric::kernels;
use crate::numeric::simd::{self, vectorized};

/// Equal stretches of rows whose shares of the models are the first guesses at shared intervals.
const FIRST_STRETCHES: usize = 6;
/// A model with less of an interval than this has none of it.
const LEAST_SHARE: f64 = 0.03;

/// How intervals may be dealt to models.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sharing {
    /// An interval may hold several models.
    Mixed,
    /// An interval holds one model, and a model may return.
    Exclusive,
    /// Each model has one interval, in the models' order.
    Chain,
}

/// Breaks along one column, and each model's share of the rows between them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Intervals {
    /// The rule that the shares follow.
    pub sharing: Sharing,
    /// In rising order. A row at a break lies to its left.
    pub breaks: Vec<f64>,
    /// For each interval, each model's share.
    pub shares: Vec<Vec<f64>>,
}

impl Intervals {
    pub(super) fn learn(sharing: Sharing, lesson: &Lesson) -> Self {
        let rows = lesson.samples.rows();
        let stretch = |at: usize| at * rows / FIRST_STRETCHES..(at + 1) * rows / FIRST_STRETCHES;
        Self::best(sharing, (0..FIRST_STRETCHES).map(stretch), lesson)
    }

    pub(super) fn improve(&mut self, lesson: &Lesson) {
        *self = Self::best(self.sharing, self.spans(&lesson.samples.domain[0]).into_iter(), lesson);
    }

    /// The rows of a sorted column that lie in each interval.
    pub(crate) fn spans(&self, sorted: &[f64]) -> Vec<Range<usize>> {
        let ends = self.breaks.iter().map(|&at| sorted.partition_point(|&x| x <= at)).chain([sorted.len()]);
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end)).collect()
    }

    /// The rows of any column that lie in each interval.
    pub(crate) fn rows_by_interval(&self, position: &[f64]) -> Vec<Vec<usize>> {
        let mut intervals = vec![0_u32; position.len()];
        vectorized!(for &at in &self.breaks {
            intervals.iter_mut().zip(position).for_each(|(interval, &x)| *interval += u32::from(x > at));
        });
        let room = 2 * position.len() / self.shares.len();
        let mut rows: Vec<Vec<usize>> = self.shares.iter().map(|_| Vec::with_capacity(room)).collect();
        intervals.iter().enumerate().for_each(|(row, &interval)| rows[interval as usize].push(row));
        rows
    }

    /// The model that has the most of each interval.
    pub fn owners(&self) -> Vec<usize> {
        self.shares.iter().map(kernels::argmax).collect()
    }

    /// Whether no interval holds two models.
    pub fn is_disjoint(&self) -> bool {
        self.shares.iter().all(|shares| present(shares) == 1)
    }

    /// The best intervals whose shares are one model's alone, or those seen in one of `stretches`.
    fn best(sharing: Sharing, stretches: impl Iterator<Item = Range<usize>>, lesson: &Lesson) -> Self {
        let models = lesson.posterior.errors.len();
        let alone = |m: usize| (0..models).map(|other| f64::from(other == m)).collect();
        let mut states: Vec<Vec<f64>> = (0..models).map(alone).collect();
        if sharing == Sharing::Mixed {
            states.extend(stretches.map(|rows| shares_of(rows, lesson)).filter(|shares| present(shares) > 1));
            // Intervals that hold the same models in much the same shares should be one.
            states.extend(
                Some(shares_of(0..lesson.samples.rows(), lesson)).filter(|shares| present(shares) > 1),
            );
        }
        let position = &lesson.samples.domain[0];
        let price =
            |shares: &Vec<f64>| (lesson.break_cost * (1.0 + 0.5 * (present(shares) - 1) as f64)) as f32;
        let prices: Vec<f32> = states.iter().map(price).collect();
        let runs = best_runs(&scores(&states, lesson), &prices, position, sharing == Sharing::Chain);
        Self {
            sharing,
            breaks: runs[1..]
                .iter()
                .map(|&(start, _)| position[start - 1].midpoint(position[start]))
                .collect(),
            shares: runs.iter().map(|&(_, state)| states[state].clone()).collect(),
        }
    }

    pub(super) fn probabilities(&self, position: &[f64]) -> Vec<Vec<f32>> {
        let mut gates = vec![vec![0.0; position.len()]; self.shares[0].len()];
        if position.is_sorted() {
            for (span, shares) in self.spans(position).into_iter().zip(&self.shares) {
                gates.iter_mut().zip(shares).for_each(|(gate, &share)| gate[span.clone()].fill(share as f32));
            }
            return gates;
        }
        let lows = std::iter::once(f64::NEG_INFINITY).chain(self.breaks.iter().copied());
        let highs = self.breaks.iter().copied().chain([f64::INFINITY]);
        for ((low, high), shares) in lows.zip(highs).zip(&self.shares) {
            for (gate, &share) in gates.iter_mut().zip(shares).filter(|(_, share)| **share > 0.0) {
                let share = share as f32;
                vectorized!(for (gate, &x) in gate.iter_mut().zip(position) {
                    *gate += if (low < x) & (x <= high) { share } else { 0.0 };
                });
            }
        }
        gates
    }

    /// A break is one of `rows` places, a share is a number like any other, and a model that returns must be named.
    pub(super) fn cost(&self, rows: f64) -> f64 {
        let free_shares: usize = self.shares.iter().map(|shares| present(shares) - 1).sum();
        let models = self.shares[0].len();
        let returns = self.shares.len().saturating_sub(models) as f64;
        (self.breaks.len() as f64 + 0.5 * free_shares as f64) * rows.ln() + returns * (models as f64).ln()
    }

    pub(super) fn is_consistent(&self, models: usize) -> bool {
        let is_whole = |shares: &Vec<f64>| {
            shares.len() == models
                && shares.iter().all(|&s| s >= 0.0)
                && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-6
        };
        self.breaks.is_sorted()
            && self.shares.len() == self.breaks.len() + 1
            && self.shares.iter().all(is_whole)
    }
}

fn present(shares: &[f64]) -> usize {
    shares.iter().filter(|&&share| share > 0.0).count()
}

fn shares_of(rows: Range<usize>, lesson: &Lesson) -> Vec<f64> {
    let mass = |membership: &Vec<f32>| match &lesson.samples.weights {
        Some(weights) => kernels::dot(&membership[rows.clone()], &weights[rows.clone()]),
        None => kernels::sum(&membership[rows.clone()]),
    };
    let masses: Vec<f64> = lesson.posterior.membership[1..].iter().map(mass).collect();
    let least = LEAST_SHARE * masses.iter().sum::<f64>();
    let kept: f64 = masses.iter().filter(|&&mass| mass > least).sum();
    masses.iter().map(|&mass| if mass > least { mass / kept } else { 0.0 }).collect()
}

/// For each state, each row's log density under those shares, less a number that depends on the row alone.
fn scores(states: &[Vec<f64>], lesson: &Lesson) -> Vec<Vec<f32>> {
    /// Keeps the logarithm finite where a state cannot explain a row at all.
    const LEAST_DENSITY: f64 = 1e-20;
    let mut relative = lesson.posterior.evidence.clone();
    normalise(&mut relative);
    let outlying = lesson.outliers as f32;
    let score = |shares: &Vec<f64>| {
        let mut density = relative[0].clone();
        vectorized!({
            density.iter_mut().for_each(|density| *density = LEAST_DENSITY as f32 + outlying * *density);
            for (&share, model) in shares.iter().zip(&relative[1..]).filter(|(share, _)| **share > 0.0) {
                let prior = (1.0 - outlying) * share as f32;
                for (density, model) in density.iter_mut().zip(model) {
                    *density += prior * model;
                }
            }
            for density in &mut density {
                *density = simd::ln(*density);
            }
        });
        lesson.samples.weighted(&density)
    };
    states.iter().map(score).collect()
}

/// Viterbi's recursion: the runs of one state, as (first row, state), with the highest total score
/// after paying each run's price. A run cannot start between tied positions.
fn best_runs(
    scores: &[Vec<f32>],
    prices: &[f32],
    position: &[f64],
    forward_only: bool,
) -> Vec<(usize, usize)> {
    let (states, rows) = (scores.len(), position.len());
    // For each state, the best total that ends in it, and the last run of that path.
    let mut totals: Vec<f64> = prices.iter().map(|&price| -f64::from(price)).collect();
    let mut last: Vec<Run> = (0..states).map(|state| Run { start: 0, state, before: usize::MAX }).collect();
    let mut finished: Vec<Run> = Vec::new();
    for row in 0..rows {
        if row > 0 && position[row] > position[row - 1] {
            let mut leader = if forward_only { 0 } else { kernels::argmax(&totals) };
            let mut recorded = None;
            for state in 0..states {
                let switched = totals[leader] - f64::from(prices[state]);
                if switched > totals[state] {
                    let before = *recorded.get_or_insert_with(|| {
                        finished.push(last[leader]);
                        finished.len() - 1
                    });
                    (totals[state], last[state]) = (switched, Run { start: row, state, before });
                } else if forward_only && totals[state] > totals[leader] {
                    (leader, recorded) = (state, None);
                }
            }
        }
        totals.iter_mut().zip(scores).for_each(|(total, scores)| *total += f64::from(scores[row]));
    }
    let path =
        std::iter::successors(Some(last[kernels::argmax(&totals)]), |run| finished.get(run.before).copied());
    let mut runs: Vec<_> = path.map(|run| (run.start, run.state)).collect();
    runs.reverse();
    runs
}

#[derive(Clone, Copy)]
struct Run {
    start: usize,
    state: usize,
    /// The index of the run before it among the finished ones.
    before: usize,
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_runs_are_the_best_of_all_labellings() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
        let position = [0.0, 1.0, 2.0, 2.0, 3.0, 4.0, 5.0];
        for trial in 0..40 {
            let forward_only = trial % 2 == 0;
            let scores: Vec<Vec<f32>> = (0..3).map(|_| (0..7).map(|_| rng.random()).collect()).collect();
            let total = |labels: &[usize]| {
                let switches = labels.windows(2).filter(|pair| pair[0] != pair[1]).count();
                labels.iter().enumerate().map(|(row, &s)| scores[s][row]).sum::<f32>() - 0.3 * switches as f32
            };
            let best = (0..3_usize.pow(7))
                .map(|code| (0..7).map(|row| code / 3_usize.pow(row) % 3).collect::<Vec<_>>())
                .filter(|labels| labels[2] == labels[3] && (!forward_only || labels.is_sorted()))
                .map(|labels| total(&labels))
                .fold(f32::MIN, f32::max);
            let runs = best_runs(&scores, &[0.3; 3], &position, forward_only);
            let found: Vec<_> = (0..7).map(|row| runs.iter().rfind(|run| run.0 <= row).unwrap().1).collect();
            assert!((total(&found) - best).abs() < 1e-5);
        }
    }
}
