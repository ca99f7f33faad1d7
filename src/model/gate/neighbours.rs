//! A gate that asks the nearest training rows.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::{Lesson, are_valid, standardised};
use crate::model::{Samples, Source};
use crate::numeric::kernels;
use crate::numeric::neighbours::KdTree;
use crate::numeric::robust::Scaling;

/// Rows that vote.
const VOTERS: usize = 10;
/// The votes that the models' overall shares cast, so that no model is ruled out anywhere.
const OVERALL_VOTES: f32 = 0.3;
/// Squared distances below this, in standard units, are one position written with rounding.
const SAME_POSITION: f64 = 1e-20;

/// The positions of the training rows.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Anchors {
    columns: Vec<Vec<f64>>,
    #[serde(skip)]
    tree: OnceLock<KdTree>,
    #[serde(skip)]
    own_voters: OnceLock<Vec<[u32; VOTERS]>>,
}

impl Anchors {
    pub fn new(columns: Vec<Vec<f64>>) -> Self {
        Self { columns, tree: OnceLock::new(), own_voters: OnceLock::new() }
    }

    fn count(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// Anchors at the row's own position have no vote, or each training row would vote for itself.
    /// Places that cannot be filled hold the count of anchors.
    fn voters(&self, domain: &[Vec<f64>]) -> Vec<[u32; VOTERS]> {
        let tree = self.tree.get_or_init(|| KdTree::new(&self.columns));
        let (mut position, mut found) = (Vec::new(), Vec::new());
        let voters = |row: usize| {
            position.clear();
            position.extend(domain.iter().map(|column| column[row]));
            tree.nearest(&position, VOTERS, SAME_POSITION, &mut found);
            std::array::from_fn(|place| found.get(place).map_or(self.count(), |found| found.1) as u32)
        };
        (0..domain[0].len()).map(voters).collect()
    }
}

/// Each model's share of the membership of the nearest training rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Neighbours {
    pub(super) hard: bool,
    pub(super) scalings: Vec<Scaling>,
    positions: Arc<Anchors>,
    /// For each model, each anchor's probability of it.
    pub(super) membership: Vec<Vec<f32>>,
}

impl Neighbours {
    pub(super) fn learn(hard: bool, lesson: &Lesson) -> Self {
        let membership = lesson.posterior.membership[1..].to_vec();
        Self { hard, scalings: Vec::new(), positions: Arc::clone(lesson.samples.anchors()), membership }
    }

    pub(super) fn probabilities(&self, samples: &Samples) -> Vec<Vec<f32>> {
        /// Models whose votes are counted together, in one vector.
        const ABREAST: usize = 4;
        let anchors = &self.positions;
        let searched;
        let voters = if samples.are(anchors) {
            anchors.own_voters.get_or_init(|| anchors.voters(&anchors.columns))
        } else {
            searched = anchors.voters(&standardised(&samples.domain, &self.scalings));
            &searched
        };
        let masses: Vec<f64> =
            self.membership.iter().map(|membership| 1.0 + kernels::sum(membership)).collect();
        let per_mass = OVERALL_VOTES / masses.iter().sum::<f64>() as f32;
        let mut gates = Vec::new();
        for (models, masses) in self.membership.chunks(ABREAST).zip(masses.chunks(ABREAST)) {
            let mut ballots = vec![[0.0_f32; ABREAST]; anchors.count() + 1];
            for (lane, membership) in models.iter().enumerate() {
                ballots.iter_mut().zip(membership).for_each(|(ballot, &vote)| ballot[lane] = vote);
            }
            let count = |voters: &[u32; VOTERS]| {
                let add =
                    |sum: [f32; ABREAST], ballot: [f32; ABREAST]| std::array::from_fn(|l| sum[l] + ballot[l]);
                voters.iter().map(|&voter| ballots[voter as usize]).fold([0.0; ABREAST], add)
            };
            let votes: Vec<[f32; ABREAST]> = voters.iter().map(count).collect();
            for (lane, &mass) in masses.iter().enumerate() {
                gates
                    .push(votes.iter().map(|votes| votes[lane] + per_mass * mass as f32).collect::<Vec<_>>());
            }
        }
        let mut totals = vec![0.0_f32; samples.rows()];
        gates.iter().for_each(|gate| totals.iter_mut().zip(gate).for_each(|(total, votes)| *total += votes));
        gates
            .iter_mut()
            .for_each(|gate| gate.iter_mut().zip(&totals).for_each(|(votes, total)| *votes /= total));
        gates
    }

    pub(super) fn is_consistent(&self, models: usize, columns: usize) -> bool {
        let anchors = &self.positions;
        let is_probability =
            |m: &Vec<f32>| m.len() == anchors.count() && m.iter().all(|p| (0.0..1.001).contains(p));
        (anchors.columns.len(), self.membership.len()) == (columns, models)
            && are_valid(&self.scalings, columns)
            && anchors.count() > 0
            && anchors.columns.iter().all(|column| column.len() == anchors.count())
            && self.membership.iter().all(is_probability)
    }
}
