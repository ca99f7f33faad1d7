//! Where each model applies: `gate_m(x)`, in proportion to the paper's `c_m p_m(x)`.

mod boxes;
mod intervals;
mod neighbours;
mod smooth;

use std::borrow::Cow;

pub use boxes::{Boxes, Region};
pub use intervals::{Intervals, Sharing};
pub(crate) use neighbours::Anchors;
pub use neighbours::Neighbours;
use serde::{Deserialize, Serialize};
pub use smooth::Smooth;

use super::{Posterior, Samples, Source};
use crate::numeric::kernels::argmax;
use crate::numeric::robust::Scaling;

/// A kind of gate, before it has met any rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GateKind {
    /// Every model everywhere: the paper's figure 5.
    Constant,
    /// Intervals of one column: figures 3 and 4.
    Intervals(Sharing),
    /// A softmax of the domain columns.
    Smooth {
        /// Whether boundaries may curve.
        quadratic: bool,
        /// Whether the likeliest model takes all.
        hard: bool,
    },
    /// A vote of the nearest training rows, for regions of any shape.
    Neighbours {
        /// Whether the likeliest model takes all.
        hard: bool,
    },
}

/// A fitted gate.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Gate {
    /// The mixture's weights, everywhere.
    #[default]
    Constant,
    /// Intervals of one column.
    Intervals(Intervals),
    /// A softmax of the domain columns.
    Smooth(Smooth),
    /// A vote of the nearest training rows.
    Neighbours(Neighbours),
    /// Domains that a user typed.
    #[serde(skip)]
    Boxes(Boxes),
}

/// What a gate learns from.
pub(crate) struct Lesson<'a> {
    /// In spatial order, which with one domain column is sorted.
    pub samples: &'a Samples,
    pub posterior: &'a Posterior,
    pub outliers: f64,
    /// The log-likelihood that one more break must bring.
    pub break_cost: f64,
}

impl GateKind {
    /// A first gate of this kind.
    pub(crate) fn learn(self, lesson: &Lesson) -> Gate {
        match self {
            Self::Constant => Gate::Constant,
            Self::Intervals(sharing) => Gate::Intervals(Intervals::learn(sharing, lesson)),
            Self::Smooth { quadratic, hard } => Gate::Smooth(Smooth::learn(quadratic, hard, lesson)),
            Self::Neighbours { hard } => Gate::Neighbours(Neighbours::learn(hard, lesson)),
        }
    }
}

impl Gate {
    /// The kind that would learn this gate.
    pub fn kind(&self) -> GateKind {
        match self {
            Self::Constant | Self::Boxes(_) => GateKind::Constant,
            Self::Intervals(gate) => GateKind::Intervals(gate.sharing),
            Self::Smooth(gate) => GateKind::Smooth { quadratic: gate.quadratic, hard: gate.hard },
            Self::Neighbours(gate) => GateKind::Neighbours { hard: gate.hard },
        }
    }

    /// The gate's M-step.
    pub(crate) fn improve(&mut self, lesson: &Lesson) {
        match self {
            Self::Intervals(gate) => gate.improve(lesson),
            Self::Smooth(gate) => gate.improve(lesson, 1),
            Self::Neighbours(gate) => *gate = Neighbours::learn(gate.hard, lesson),
            Self::Constant | Self::Boxes(_) => {}
        }
    }

    /// Each model's probability at each row.
    pub(crate) fn probabilities(&self, weights: &[f64], samples: &Samples) -> Vec<Vec<f32>> {
        let mut gates = match self {
            Self::Constant => weights.iter().map(|&weight| vec![weight as f32; samples.rows()]).collect(),
            Self::Intervals(gate) => gate.probabilities(&samples.domain[0]),
            Self::Smooth(gate) => gate.probabilities(samples),
            Self::Neighbours(gate) => gate.probabilities(samples),
            Self::Boxes(gate) => gate.probabilities(weights, samples),
        };
        if matches!(self.kind(), GateKind::Smooth { hard: true, .. } | GateKind::Neighbours { hard: true }) {
            for row in 0..samples.rows() {
                let best = argmax(gates.iter().map(|gate| gate[row]));
                gates.iter_mut().enumerate().for_each(|(m, gate)| gate[row] = f32::from(m == best));
            }
        }
        gates
    }

    /// The length in nats of a description of this gate, to the precision that `rows` rows support.
    pub(crate) fn cost(&self, models: usize, rows: f64) -> f64 {
        /// Models are taken to overlap unless the rows clearly say otherwise.
        const HAVING_DOMAINS: f64 = 3.0;
        let others = models.saturating_sub(1) as f64;
        let domains = if models > 1 { HAVING_DOMAINS } else { 0.0 };
        let number = 0.5 * rows.ln();
        match self {
            Self::Constant | Self::Boxes(_) => others * number,
            Self::Intervals(gate) => domains + gate.cost(rows),
            Self::Smooth(gate) => domains + others * gate.numbers_per_model() as f64 * number,
            // Its votes leave each row out, so its likelihood has paid for most of its freedom.
            Self::Neighbours(_) => domains + 2.0 * others * number,
        }
    }

    /// The same gate for columns in the user's units, from which `scalings` led to standard ones.
    pub(crate) fn in_user_units(mut self, scalings: &[Scaling]) -> Self {
        match &mut self {
            Self::Intervals(gate) => gate.breaks.iter_mut().for_each(|at| *at = scalings[0].undo(*at)),
            Self::Smooth(gate) => gate.scalings = scalings.to_vec(),
            Self::Neighbours(gate) => gate.scalings = scalings.to_vec(),
            Self::Constant | Self::Boxes(_) => {}
        }
        self
    }

    pub(super) fn reordered(&self, order: &[usize]) -> Self {
        let mut gate = self.clone();
        match &mut gate {
            Self::Constant => {}
            Self::Intervals(gate) => gate.shares.iter_mut().for_each(|shares| reorder(shares, order)),
            Self::Smooth(gate) => reorder(&mut gate.softmax.coefficients, order),
            Self::Neighbours(gate) => reorder(&mut gate.membership, order),
            Self::Boxes(gate) => reorder(&mut gate.regions, order),
        }
        gate
    }

    /// Whether a gate from a file is whole, and suits this many models and domain columns.
    pub fn is_consistent(&self, models: usize, columns: usize) -> bool {
        match self {
            Self::Constant | Self::Boxes(_) => true,
            Self::Intervals(gate) => columns == 1 && gate.is_consistent(models),
            Self::Smooth(gate) => gate.is_consistent(models, columns),
            Self::Neighbours(gate) => gate.is_consistent(models, columns),
        }
    }
}

/// Domain columns in standard units. Without scalings they are so already.
fn standardised<'a>(domain: &'a [Vec<f64>], scalings: &[Scaling]) -> Cow<'a, [Vec<f64>]> {
    let apply = |(column, scaling): (&Vec<f64>, &Scaling)| column.iter().map(|&x| scaling.apply(x)).collect();
    if scalings.is_empty() { domain.into() } else { domain.iter().zip(scalings).map(apply).collect() }
}

fn are_valid(scalings: &[Scaling], columns: usize) -> bool {
    scalings.len() == columns && scalings.iter().all(|scaling| scaling.unit.is_normal())
}

fn reorder<T: Clone>(values: &mut Vec<T>, order: &[usize]) {
    *values = order.iter().map(|&m| values[m].clone()).collect();
}
