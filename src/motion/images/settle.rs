//! From candidate motions to layers: chooses, labels, refines on the labelled pixels, and labels again.

use super::candidate::{Agreement, BLOCK, Block, Candidate};
use super::choose::drop_needless;
use super::costs::{Priced, price};
use super::labels::{Labeller, Review, matched};
use super::matching::Pair;
use super::propose::share_out;
use super::refine::refine;
use super::scene::Scene;
use super::tone::{Noise, share_tone};
use crate::data::Plane;
use crate::{Result, Runtime};

/// A layer must be sure of this share of the frame...
const LEAST_SURE: f32 = 0.0035;
/// ...and of this share of its own pixels.
const LEAST_SURE_PART: f32 = 0.15;

/// Layers in the making.
pub(super) struct Draft {
    pub layers: Vec<Priced>,
    noise: Noise,
}

impl Draft {
    /// Prices the candidates, with the tone and the noise that their matches show.
    pub fn new(candidates: Vec<Candidate>, scene: &Scene, runtime: &Runtime) -> Self {
        let blocks: Vec<_> = candidates.iter().map(Candidate::blocks).collect();
        Self::measured_on(candidates, &blocks, scene, runtime)
    }

    fn measured_on(
        mut candidates: Vec<Candidate>,
        blocks: &[Vec<Block>],
        scene: &Scene,
        runtime: &Runtime,
    ) -> Self {
        share_tone(&mut candidates, blocks, scene);
        let noise = Noise::measure(&candidates, blocks, scene);
        Self { layers: price(candidates, noise, scene, runtime), noise }
    }

    /// Drops the layers that the warping error can do without. The others take their matches.
    pub fn choose(&mut self, pairs: &[Pair]) {
        if !drop_needless(&mut self.layers, 0).is_empty() {
            share_out(
                pairs,
                &mut self.layers.iter_mut().map(|layer| &mut layer.candidate).collect::<Vec<_>>(),
            );
        }
    }

    pub fn add(&mut self, candidate: Candidate, scene: &Scene, runtime: &Runtime) {
        self.layers.extend(price(vec![candidate], self.noise, scene, runtime));
    }

    /// The layers that last, of which there are at least `fewest`, and each pixel's index among them.
    pub fn settle(
        self,
        fewest: usize,
        min_share: f32,
        scene: &Scene,
        runtime: &Runtime,
    ) -> Result<(Vec<Priced>, Plane<u8>)> {
        let mut labels = Plane::filled(scene.size()[0], scene.size()[1], 0);
        let labeller = (self.layers.len() > 1).then(|| Labeller::new(scene, self.noise, runtime));
        if let Some(labeller) = &labeller {
            labels = labeller.first(&self.layers);
        }
        runtime.checkpoint("refining motions", None)?;
        let mut layers = self.refined(&labels, scene, runtime).layers;
        let Some(labeller) = labeller else { return Ok((layers, labels)) };
        for dropped in drop_needless(&mut layers, fewest.max(1)) {
            forget(&mut labels, dropped);
        }
        // What a layer holds counts only once occlusions have had their say. Its going calls for new labels.
        let (mut is_judged, mut is_final) = (false, false);
        while layers.len() > 1 {
            runtime.checkpoint("finding occlusions", None)?;
            let review = Review::new(&layers, &labels, runtime);
            let weak = |&index: &usize| {
                let [held, sure] = review.shares[index];
                sure < LEAST_SURE || is_judged && (held < min_share || sure < LEAST_SURE_PART * held)
            };
            let smallest = |&first: &usize, &second: &usize| {
                review.shares[first][1].total_cmp(&review.shares[second][1])
            };
            match (0..layers.len()).filter(weak).min_by(smallest) {
                Some(weakest) if layers.len() > fewest => {
                    layers.remove(weakest);
                    forget(&mut labels, weakest);
                    is_final = false;
                }
                _ if is_final => break,
                _ => {
                    labels = labeller.again(&layers, &review);
                    (is_judged, is_final) = (true, true);
                }
            }
        }
        Ok((layers, labels))
    }

    /// Refines each exact motion on the pixels that it was given, and prices all anew.
    fn refined(self, labels: &Plane<u8>, scene: &Scene, runtime: &Runtime) -> Self {
        let mut blocks = pure_blocks(self.layers.len(), labels, &matched(&self.layers, labels, runtime));
        let candidates = runtime.map(self.layers.into_iter().zip(&mut blocks), 300_000, |(layer, blocks)| {
            let mut candidate = layer.candidate;
            match candidate.agreement {
                Agreement::Exact => refine(&mut candidate, blocks, scene),
                _ => *blocks = candidate.blocks(),
            }
            candidate
        });
        Self::measured_on(candidates, &blocks, scene, runtime)
    }
}

/// Closes the gap that a dropped layer leaves in the labels. The first layer takes its pixels for now.
fn forget(labels: &mut Plane<u8>, dropped: usize) {
    let dropped = dropped as u8;
    for label in labels.values_mut() {
        *label = if *label == dropped { 0 } else { *label - u8::from(*label > dropped) };
    }
}

/// For each layer, the blocks that match and whose corners are all its own.
fn pure_blocks(count: usize, labels: &Plane<u8>, matched: &Plane<bool>) -> Vec<Vec<Block>> {
    let mut blocks = vec![Vec::new(); count];
    for y in (0..labels.height() - BLOCK).step_by(BLOCK) {
        for x in (0..labels.width() - BLOCK).step_by(BLOCK) {
            let label = labels.at(x, y);
            let corners = [(x + BLOCK, y), (x, y + BLOCK), (x + BLOCK, y + BLOCK)];
            if matched.at(x + BLOCK / 2, y + BLOCK / 2)
                && corners.iter().all(|&(x, y)| labels.at(x, y) == label)
            {
                blocks[usize::from(label)].push([x, y]);
            }
        }
    }
    blocks
}
