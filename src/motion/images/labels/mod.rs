//! Gives every pixel of A its layer.
//!
//! A first labelling goes by warping cost, edges and place alone. It shows which layer covers each pixel
//! of B, which layers are in front, and what colours each has. The next uses that to place the
//! pixels that B does not show.

mod colours;
mod domains;
mod occlusion;
mod potts;
mod review;

use colours::Palettes;
use domains::Domains;
use occlusion::OUTSIDE;
pub(super) use occlusion::{LayerSet, matched};
use potts::Smoothness;
pub(super) use review::Review;

use super::costs::{Priced, UNSEEN, block_costs};
use super::scene::Scene;
use super::tone::Noise;
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// The price of a label change across the sharpest edge, and what is added where there is no edge.
const EDGE_PRICE: f32 = 12.0;
const FLAT_PRICE: f32 = 80.0;
/// What it costs not to see a featureless pixel. It would match many places, so little is lost.
const UNSEEN_FLAT: f32 = 3.0;
/// In the first labelling a mismatch may be an occlusion, and costs only this much more.
const DOUBT: u8 = 2;
/// The most that a mismatch costs later, since outlines and reflections match no layer.
const WORST: u8 = 16;
/// The most that the first labelling charges for a place, since its other costs are low too.
const FIRST_FAR: u8 = 2;

pub(super) struct Labeller<'a> {
    smoothness: Smoothness,
    bins: Plane<u16>,
    /// What each pixel costs when it is hidden.
    unseen: Plane<u8>,
    runtime: &'a Runtime,
}

/// A value for each change of colour: `low` for none, half way to `high` at a change of `middle`.
fn rising(low: f32, high: f32, middle: f32) -> impl Fn(&[u8], &mut [u8]) + Sync {
    let table: [u8; 256] = std::array::from_fn(|change| {
        (high + (low - high) / (1.0 + (change as f32 / middle).powi(2))).round() as u8
    });
    move |changes, row| {
        row.iter_mut().zip(changes).for_each(|(value, &change)| *value = table[usize::from(change)])
    }
}

impl<'a> Labeller<'a> {
    pub fn new(scene: &Scene, noise: Noise, runtime: &'a Runtime) -> Self {
        let activity: u64 = scene.activity.values().iter().map(|&activity| u64::from(activity)).sum();
        let price = rising(
            EDGE_PRICE + FLAT_PRICE,
            EDGE_PRICE,
            activity as f32 / scene.pixels() as f32 + noise.floor,
        );
        let unseen = rising(UNSEEN_FLAT, f32::from(UNSEEN), 2.0 * noise.floor);
        Self {
            smoothness: Smoothness::new(scene.size(), runtime, |axis, y, row| {
                price(scene.edges[axis].row(y), row)
            }),
            bins: colours::bins(&scene.a, runtime),
            unseen: Plane::from_rows(scene.size(), 1, runtime, |y, row| unseen(scene.activity.row(y), row)),
            runtime,
        }
    }

    fn domains(&self, layers: &[Priced]) -> Domains {
        Domains::new(layers, &block_costs(&self.unseen), self.unseen.size())
    }

    /// Labels by warping cost, edges and place alone.
    pub fn first(&self, layers: &[Priced]) -> Plane<u8> {
        let domains = self.domains(layers);
        self.smoothness.solve(layers.len(), self.runtime, |label, y, row| {
            row.iter_mut().zip(domains.row(label, y)).for_each(|(cost, &far)| *cost = far.min(FIRST_FAR));
            for ((cost, &own), &unseen) in
                row.iter_mut().zip(layers[label].costs.row(y)).zip(self.unseen.row(y))
            {
                *cost += own.min(unseen + DOUBT);
            }
        })
    }

    /// Labels in the light of the occlusions and colours that earlier labels imply.
    pub fn again(&self, layers: &[Priced], review: &Review) -> Plane<u8> {
        let domains = self.domains(layers);
        let colours = review.sure.iter().map(|&(label, pixel)| (label, self.bins.values()[pixel as usize]));
        let palettes = Palettes::new(layers.len(), colours);
        self.smoothness.solve(layers.len(), self.runtime, |label, y, row| {
            let claims = review.occlusion.claims(&layers[label].candidate.warp.nearest_pixels(y));
            palettes.price(label, self.bins.row(y), row);
            vectorized!({
                row.iter_mut().zip(domains.row(label, y)).for_each(|(cost, &far)| *cost += far);
                let in_front = review.occlusion.in_front[label];
                let behind = !(in_front | 1 << label);
                let pixels = layers[label].costs.row(y).iter().zip(self.unseen.row(y)).zip(&claims);
                for (cost, ((&own, &unseen), &claims)) in row.iter_mut().zip(pixels) {
                    // To show where a layer behind does is to hide that one's pixel instead.
                    let shown = if claims & behind != 0 { own.max(unseen) } else { own };
                    *cost +=
                        if claims & in_front != 0 || claims == OUTSIDE { unseen } else { shown.min(WORST) };
                }
            });
        })
    }
}
