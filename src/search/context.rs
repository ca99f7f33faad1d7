//! What every step of one search needs.

use std::sync::OnceLock;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::sample::{Keys, Sample};
use super::{NoiseChoice, Problem, Settings};
use crate::model::{Family, Samples, Shape, Source};
use crate::numeric::neighbours::KdTree;
use crate::{Result, Runtime};

/// The least scale of any noise in standard units: well above rounding error, and far below any measurement's.
pub(super) const EXACT: f64 = 1e-9;

pub(super) struct Context<'a> {
    pub problem: &'a Problem<'a>,
    pub settings: &'a Settings,
    pub runtime: &'a Runtime,
    /// The rows being searched, in spatial order.
    pub samples: Samples,
    /// Where they lie in the source.
    pub rows: Vec<usize>,
    /// Their total weight.
    pub mass: f64,
    /// The least scale of a noise.
    pub floor: f64,
    /// Rows that are worth one independent row.
    pub redundancy: f64,
    /// The share of its usual cost that a break pays.
    pub break_share: f64,
    /// The first this many models stand for known labels, and always stay.
    pub labelled: usize,
    joint: OnceLock<KdTree>,
}

impl<'a> Context<'a> {
    pub fn new(problem: &'a Problem, settings: &'a Settings, runtime: &'a Runtime, sample: Sample) -> Self {
        let labels = sample.samples.labels.iter().flatten().flatten();
        Self {
            problem,
            settings,
            runtime,
            mass: sample.samples.total_weight(),
            // At half a step, a noise's density adds up to about 1 over the grid, as it should.
            floor: (0.5 * problem.resolution).max(EXACT),
            redundancy: 1.0,
            break_share: 1.0,
            labelled: labels.max().map_or(0, |&class| usize::from(class)),
            samples: sample.samples,
            rows: sample.rows,
            joint: OnceLock::new(),
        }
    }

    /// The start of a search: on a sample of the problem's rows, with the keys that chose it.
    pub fn sampled(
        problem: &'a Problem,
        settings: &'a Settings,
        runtime: &'a Runtime,
    ) -> Result<(Self, Keys)> {
        let keys = Keys::of(problem, settings, runtime)?;
        Ok((Self::new(problem, settings, runtime, keys.search_sample(problem)), keys))
    }

    /// Whether the searched rows are at least half of all, so that the rest hold no surprise.
    pub fn has_most_rows(&self) -> bool {
        self.problem.source.rows() <= 2 * self.rows.len()
    }

    /// About how many nanoseconds a whole search takes.
    pub fn search_effort(&self) -> usize {
        1000 * self.effort()
    }

    /// The same search on other rows.
    pub fn on(&self, sample: Sample) -> Self {
        let Self { floor, redundancy, break_share, labelled, .. } = *self;
        Self {
            floor,
            redundancy,
            break_share,
            labelled,
            ..Self::new(self.problem, self.settings, self.runtime, sample)
        }
    }

    /// Random numbers that depend on the seed and the job, and not on the thread.
    pub fn rng(&self, step: usize, job: usize) -> Xoshiro256PlusPlus {
        let stream = ((step as u64) << 32 | job as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Xoshiro256PlusPlus::seed_from_u64(self.settings.seed ^ stream)
    }

    /// The shape that the search starts with.
    pub fn first_shape(&self) -> Shape {
        match self.settings.noise {
            NoiseChoice::Auto | NoiseChoice::Gaussian => Shape::Gaussian,
            NoiseChoice::StudentT => Shape::StudentT(4.0),
            NoiseChoice::Laplace => Shape::Laplace,
        }
    }

    pub fn fewest_models(&self) -> usize {
        let least = usize::from(!(self.problem.may_be_empty && self.settings.outliers));
        (*self.settings.models.start()).max(self.labelled).max(least)
    }

    pub fn most_models(&self) -> usize {
        (*self.settings.models.end()).max(self.labelled)
    }

    /// A model needs rows to spare, or nothing would measure its noise.
    pub fn least_rows(&self, family: &dyn Family) -> f64 {
        let rows = family.minimal_rows() as f64;
        (rows + 1.5).min(0.9 * self.mass / self.fewest_models().max(1) as f64)
    }

    /// The rows as points in the domain and the responses together.
    pub fn joint_tree(&self) -> &KdTree {
        self.joint.get_or_init(|| KdTree::new(&self.joint_columns()))
    }

    pub fn joint_columns(&self) -> Vec<&Vec<f64>> {
        self.samples.domain.iter().chain(self.samples.response_columns()).collect()
    }

    /// About how many nanoseconds one model takes in one iteration of EM.
    pub fn effort(&self) -> usize {
        let width = self.samples.columns.len();
        self.samples.rows() * (4 + width * width / 16)
    }
}
