//! The integrals of equations 9-15: over x by the test rows, and over y by nodes of the true noise,
//! which the rule in force assigns like any other rows.

use super::equations::{ModelSums, Sums};
use super::nodes::{GOLDEN, nodes};
use super::{Figure, Loss, Settings};
use crate::assign::Scorer;
use crate::data::Table;
use crate::model::{Estimate, Mixture, Model, Posterior, Rows, Samples, Shape, Source, TableModel, encode};
use crate::{Error, Result, Runtime};

/// Points in one job.
const BATCH: usize = 512;
/// Jobs between two reports of progress.
const WAVE: usize = 256;
/// Roughly what a job takes, in nanoseconds.
const BATCH_COST: usize = 100_000;

/// How finely to integrate.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// More rows than this are thinned evenly.
    most_rows: usize,
    /// Fewer rows than this are repeated, with other nodes each time.
    least_points: usize,
    /// Responses to assign for all true models together, unless there are more rows.
    responses: usize,
    /// Different nodes of a noise.
    nodes: usize,
}

impl Effort {
    /// For probabilities good to about 1e-4.
    pub const FULL: Self =
        Self { most_rows: usize::MAX, least_points: 1 << 14, responses: 1 << 20, nodes: 1 << 17 };
    /// For differences between similar truths, whose errors cancel because they share their nodes.
    pub const ROUGH: Self =
        Self { most_rows: 1 << 12, least_points: 1 << 11, responses: 1 << 16, nodes: 1 << 13 };
}

/// True models, and their gates at some rows.
pub(super) struct Truth<'a> {
    pub models: &'a [Model],
    pub gates: Vec<Vec<f32>>,
}

/// The complete rows of a test set, as the estimate reads them and as the truth does.
pub(super) struct TestRows<'a> {
    estimate: &'a Estimate,
    own: Samples,
    for_truth: Samples,
    pub dropped: usize,
}

impl<'a> TestRows<'a> {
    pub fn new(model: &'a dyn TableModel, truth: &dyn TableModel, table: &Table) -> Result<Self> {
        let (own, other) = (encode(model, table, true)?, encode(truth, table, false)?);
        let (own, for_truth) = if own.rows == other.rows {
            (own.samples, other.samples)
        } else {
            let shared = |rows: &[usize], others: &[usize]| -> Vec<usize> {
                (0..rows.len()).filter(|&at| others.binary_search(&rows[at]).is_ok()).collect()
            };
            (
                own.samples.take(&Rows::List(&shared(&own.rows, &other.rows))),
                other.samples.take(&Rows::List(&shared(&other.rows, &own.rows))),
            )
        };
        if own.rows() == 0 {
            return Err(Error::Data("no row of the test set has all its inputs and its response".into()));
        }
        Ok(Self { estimate: model.estimate(), dropped: table.rows() - own.rows(), own, for_truth })
    }

    pub fn count(&self) -> usize {
        self.own.rows()
    }

    /// The sums against each of `truths`, which have the count and the shapes of noise of `like`.
    pub fn integrate<'t>(
        &self,
        like: &Mixture,
        truths: &(dyn Fn(&Samples) -> Vec<Truth<'t>> + Sync),
        effort: Effort,
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Vec<Sums>> {
        let rows = self.count();
        let points = rows.min(effort.most_rows) * effort.least_points.div_ceil(rows);
        let strata = (effort.responses / (points * like.models.len())).max(1);
        let mut noises: Vec<(Shape, Vec<[f64; 2]>)> = Vec::new();
        for shape in like.models.iter().map(|model| model.noise.shape) {
            if noises.iter().all(|known| known.0 != shape) {
                noises.push((shape, nodes(shape, self.own.responses, effort.nodes)));
            }
        }
        let job = |first: usize| -> Vec<Sums> {
            let span = first..points.min(first + BATCH);
            let chosen: Vec<usize> = span.clone().map(|point| point * rows / points).collect();
            let [samples, for_truth] = [&self.own, &self.for_truth].map(|all| all.take(&Rows::List(&chosen)));
            let mut batch = Batch {
                estimate: self.estimate,
                scorer: Scorer::new(self.estimate, &samples, &settings.rule),
                fitted: self.estimate.mixture().models.iter().map(|model| model.fitted(&samples)).collect(),
                samples,
                shifts: span.map(|point| ((point as f64 + 0.5) * GOLDEN).fract()).collect(),
                strata,
                loss: settings.loss,
            };
            let mut sums = |(model, gate): (&Model, &Vec<f32>)| {
                let at = noises.iter().position(|known| known.0 == model.noise.shape).unwrap_or(0);
                batch.sums(model, &model.fitted(&for_truth), gate, &noises[at].1)
            };
            let against =
                |truth: &Truth| Sums(truth.models.iter().zip(&truth.gates).map(&mut sums).collect());
            truths(&for_truth).iter().map(against).collect()
        };

        let mut totals: Vec<Sums> = Vec::new();
        for start in (0..points).step_by(BATCH * WAVE) {
            runtime.checkpoint("integrating the risk", Some(start as f64 / points as f64))?;
            for part in runtime.map((start..points).step_by(BATCH).take(WAVE), BATCH_COST, job) {
                if totals.is_empty() {
                    totals = part;
                } else {
                    totals.iter_mut().zip(&part).for_each(|(total, part)| total.add(part));
                }
            }
        }
        Ok(totals)
    }

    /// The mean of `-log p(y | x)`, with its standard error.
    pub fn log_loss(&self, runtime: &Runtime) -> Figure {
        let (members, rows) = (&self.estimate.members, self.count());
        let job = |first: usize| -> Vec<f64> {
            let samples = self.own.take(&Rows::Span(first..rows.min(first + BATCH)));
            let logs: Vec<Vec<f32>> =
                members.iter().map(|member| Posterior::new(&member.mixture, &samples).log_density).collect();
            let loss = |row: usize| {
                let peak = logs.iter().map(|log| log[row]).fold(f32::MIN, f32::max);
                let relative =
                    logs.iter().zip(members).map(|(log, m)| m.weight * f64::from(log[row] - peak).exp());
                -f64::from(peak) - relative.sum::<f64>().ln()
            };
            (0..samples.rows()).map(loss).collect()
        };
        let losses = runtime.map((0..rows).step_by(BATCH), BATCH_COST / 10, job).concat();
        let (value, deviation) = crate::uncertainty::mean_and_deviation(&losses);
        Figure { value, standard_error: (rows > 1).then(|| deviation / (rows as f64).sqrt()) }
    }
}

/// Some inputs, whose responses are overwritten with each node in turn.
struct Batch<'a> {
    estimate: &'a Estimate,
    scorer: Scorer<'a>,
    samples: Samples,
    /// For each estimated model, `f_m(x)`.
    fitted: Vec<Vec<f64>>,
    /// Where in each stratum of the nodes each point takes its own, from 0 to 1.
    shifts: Vec<f64>,
    strata: usize,
    loss: Loss,
}

impl Batch<'_> {
    fn sums(&mut self, truth: &Model, target: &[f64], gate: &[f32], nodes: &[[f64; 2]]) -> ModelSums {
        let mut sums = ModelSums::zero(self.fitted.len());
        if gate.iter().all(|&gate| gate == 0.0) {
            return sums;
        }
        let (counts, rejections) = self.decisions(truth, target, nodes);
        let points = gate.len();
        for (point, &gate) in gate.iter().enumerate().filter(|(_, gate)| **gate != 0.0) {
            let (gate, per_node) = (f64::from(gate), f64::from(gate) / self.strata as f64);
            sums.mass += gate;
            sums.rejected += per_node * f64::from(rejections[point]);
            for (m, fitted) in self.fitted.iter().enumerate() {
                let square: f64 =
                    (point..target.len()).step_by(points).map(|at| (fitted[at] - target[at]).powi(2)).sum();
                let loss = if self.loss == Loss::Squared { square } else { square.sqrt() };
                let sent = per_node * f64::from(counts[m * points + point]);
                sums.loss[m] += gate * loss;
                sums.sent[m] += sent;
                sums.cost[m] += sent * loss;
            }
        }
        sums
    }

    /// Equation 15 at each point: for each estimated model, how many responses `t_k(x) + noise` go to it;
    /// and how many would be rejected.
    fn decisions(&mut self, truth: &Model, target: &[f64], nodes: &[[f64; 2]]) -> (Vec<u32>, Vec<u32>) {
        let (points, responses) = (self.shifts.len(), self.samples.responses);
        let (mut counts, mut rejections) = (vec![0; self.fitted.len() * points], vec![0; points]);
        let factor = [[truth.noise.sigma, 0.0], truth.noise.second.unwrap_or_default()];
        let (first, width) =
            (self.samples.columns.len() - responses, nodes.len() as f64 / self.strata as f64);
        for stratum in 0..self.strata {
            let columns = self.samples.columns[first..].iter_mut().zip(target.chunks(points)).zip(factor);
            for ((column, target), [a, b]) in columns {
                for ((y, target), shift) in column.iter_mut().zip(target).zip(&self.shifts) {
                    let node = nodes[(((stratum as f64 + shift) * width) as usize).min(nodes.len() - 1)];
                    *y = target + a * node[0] + b * node[1];
                }
            }
            self.samples.background = self.estimate.background_of(&self.samples.columns[first..]);
            for (point, (m, is_rejected)) in self.scorer.decisions(&self.samples).into_iter().enumerate() {
                counts[m * points + point] += 1;
                rejections[point] += u32::from(is_rejected);
            }
        }
        (counts, rejections)
    }
}
