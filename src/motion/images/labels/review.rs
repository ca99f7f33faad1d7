//! What a labelling implies: which pixels are hidden, and which are beyond doubt.

use super::super::costs::Priced;
use super::occlusion::{OUTSIDE, Occlusion, matched, targets};
use crate::Runtime;
use crate::data::Plane;

/// One pixel in this many is looked at. It is prime, so that columns take turns in most images.
const STRIDE: usize = 7;

pub struct Review {
    pub(super) occlusion: Occlusion,
    /// The labels and indices of sampled pixels that match, at a place that no other layer claims.
    pub(super) sure: Vec<(u8, u32)>,
    /// For each layer, the share of the frame that it holds, and the share that it is sure of.
    pub shares: Vec<[f32; 2]>,
    matched: Plane<bool>,
    targets: Plane<u32>,
}

impl Review {
    pub fn new(layers: &[Priced], labels: &Plane<u8>, runtime: &Runtime) -> Self {
        let (matched, targets) = (matched(layers, labels, runtime), targets(layers, labels, runtime));
        let occlusion = Occlusion::new(layers, labels, &targets, &matched);
        let mut counts = vec![[0; 2]; layers.len()];
        let mut sure = Vec::new();
        for (pixel, &label) in labels.values().iter().enumerate().step_by(STRIDE) {
            counts[usize::from(label)][0] += STRIDE;
            if matched.values()[pixel] && occlusion.claim(targets.values()[pixel]) & !(1 << label) == 0 {
                counts[usize::from(label)][1] += STRIDE;
                sure.push((label, pixel as u32));
            }
        }
        let share = |count: usize| count as f32 / labels.values().len() as f32;
        Self {
            occlusion,
            sure,
            shares: counts.iter().map(|counts| counts.map(share)).collect(),
            matched,
            targets,
        }
    }

    /// Whether each pixel's place in B is off the frame, or shows another layer.
    pub fn hidden(&self, labels: &Plane<u8>, runtime: &Runtime) -> Plane<bool> {
        Plane::from_rows(labels.size(), 2, runtime, |y, row| {
            let claims = self.occlusion.claims(self.targets.row(y));
            let pixels = labels.row(y).iter().zip(self.matched.row(y)).zip(claims);
            for (hidden, ((&label, &matched), claims)) in row.iter_mut().zip(pixels) {
                let others = claims & !(1 << label);
                let covers = |other: usize| {
                    others >> other & 1 == 1 && self.occlusion.in_front[other] >> label & 1 == 0
                };
                *hidden =
                    claims == OUTSIDE || others != 0 && (!matched || (0..self.shares.len()).any(covers));
            }
        })
    }
}
