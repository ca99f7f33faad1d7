//! A motion that may become a layer, and the matches that speak for it.

use super::matching::Pair;
use super::pyramid::distance;
use super::scene::Scene;
use super::tone::Tone;
use super::warp::Warp;
use crate::motion::Motion;
use crate::numeric::robust::quantiles;

/// The side of the squares in which pixels are sampled and layers compared.
pub(super) const BLOCK: usize = 4;
/// The highest median miss of an exact motion, in working pixels.
const EXACT: f32 = 0.6;
/// A motion reaches matches that it misses by this many times its median miss...
const REACH: f32 = 3.0;
/// ...or by this many working pixels.
const LEAST_REACH: f32 = 0.5;
/// Places closer than this, in working pixels, are one.
const SAME_PLACE: f32 = 0.25;
/// An exact motion may also miss by this many times the uncertainty of its matches.
const DOUBTS: f32 = 2.5;
/// One that misses by this many times their uncertainty may be two.
const COMPROMISE: f32 = 1.3;

/// The top left pixel of a square of side [`BLOCK`].
pub(super) type Block = [usize; 2];

/// How closely a layer follows its motion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    /// To a fraction of a pixel.
    Exact,
    /// Only roughly, as a solid object follows an affine motion. Its matches, edges and colours give
    /// its outline, since its pixels cannot be compared one by one.
    Approximate,
    /// It is a background too featureless to be matched, and is taken to be still.
    Assumed,
}

#[derive(Clone)]
pub(super) struct Candidate {
    pub motion: Motion,
    pub warp: Warp,
    pub tone: Tone,
    pub agreement: Agreement,
    /// Matches that it misses by more than this many working pixels are not its own.
    pub reach: f32,
    pub members: Vec<Pair>,
}

impl Candidate {
    pub fn new(motion: Motion, members: Vec<Pair>, scene: &Scene) -> Self {
        let candidate = Self { members, ..Self::with_slack(motion, 0.0, scene) };
        Self { reach: candidate.reach.max(REACH * candidate.slack()), ..candidate }
    }

    /// With no matches yet. It is expected to miss half of its own by `slack`.
    pub fn with_slack(motion: Motion, slack: f32, scene: &Scene) -> Self {
        let (warp, reach) = (Warp::new(&motion, scene.reduction), LEAST_REACH.max(REACH * slack));
        Self { motion, warp, tone: Tone::SAME, agreement: Agreement::Exact, reach, members: Vec::new() }
    }

    /// Settles its agreement, once its motion and its members are final.
    pub fn judge(&mut self) {
        if self.slack() > EXACT.max(DOUBTS * self.uncertainty()) {
            self.agreement = Agreement::Approximate;
        }
    }

    /// By how many working pixels it misses a match.
    pub fn miss(&self, pair: &Pair) -> f32 {
        distance(self.warp.at(pair.from), pair.to)
    }

    /// The median miss of its own matches.
    pub fn slack(&self) -> f32 {
        median(self.members.iter().map(|pair| self.miss(pair)))
    }

    /// The median uncertainty of its matches.
    pub fn uncertainty(&self) -> f32 {
        median(self.members.iter().map(|pair| pair.uncertainty))
    }

    /// Whether it is nearly exact, and yet misses its matches by clearly more than their errors.
    pub fn is_compromise(&self) -> bool {
        (COMPROMISE * self.uncertainty()..EXACT).contains(&self.slack())
    }

    /// Its matches for each pixel of slack. Chance brings together few matches, and loosely.
    pub fn support(&self) -> f32 {
        self.members.len() as f32 / self.slack().max(SAME_PLACE)
    }

    /// Whether, at nine in ten of its matches, it goes where `other` does.
    pub fn repeats(&self, other: &Self) -> bool {
        let differs = |pair: &&Pair| distance(self.warp.at(pair.from), other.warp.at(pair.from)) > SAME_PLACE;
        10 * self.members.iter().filter(differs).count() < self.members.len()
    }

    /// The median distance between the two motions at its matches; at those of `other` if it has none.
    pub fn distance_from(&self, other: &Self) -> f32 {
        let pairs = if self.members.is_empty() { &other.members } else { &self.members };
        median(pairs.iter().map(|pair| distance(self.warp.at(pair.from), other.warp.at(pair.from))))
    }

    /// The blocks that the patches of its matches cover.
    pub fn blocks(&self) -> Vec<Block> {
        let quarters = |pair: &Pair| {
            let [x, y] = pair.from.map(|centre| (centre + 0.5) as usize - BLOCK);
            [[x, y], [x + BLOCK, y], [x, y + BLOCK], [x + BLOCK, y + BLOCK]]
        };
        self.members.iter().flat_map(quarters).collect()
    }
}

/// At most `most` of the items, spread evenly but with no period that a grid could share.
pub(super) fn thinned<T: Copy>(items: &[T], most: usize) -> Vec<T> {
    /// 2^32 divided by the golden ratio.
    const GOLDEN: u32 = 0x9e37_79b9;
    let bar = ((most as u64) << 32) / items.len().max(1) as u64;
    let kept = items.iter().zip(0u32..).filter(|(_, index)| u64::from(index.wrapping_mul(GOLDEN)) < bar);
    kept.map(|(item, _)| *item).take(most).collect()
}

/// The median; 0 of no values.
pub(super) fn median(values: impl IntoIterator<Item = f32>) -> f32 {
    quantile(values, 0.5)
}

pub(super) fn quantile(values: impl IntoIterator<Item = f32>, share: f64) -> f32 {
    let mut values: Vec<f64> = values.into_iter().map(f64::from).collect();
    if values.is_empty() { 0.0 } else { quantiles(&mut values, [share])[0] as f32 }
}
