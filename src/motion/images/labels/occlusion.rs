//! Which layers show at each pixel of B, and which layers hide which.

use super::super::candidate::Agreement;
use super::super::costs::{Priced, UNSEEN};
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// One bit for each layer.
pub type LayerSet = u16;

/// What [`Occlusion::claims`] gives for a place off the frame.
pub const OUTSIDE: LayerSet = LayerSet::MAX;
/// The evidence that a layer is behind counts this many times more if it holds the whole border.
const BORDER_WEIGHT: f32 = 15.0;
/// Two layers may each hide the other, unless the evidence for one order is this many times stronger.
const DECISIVE: f32 = 2.0;

pub struct Occlusion {
    /// For each pixel of B, the layers with a matching pixel that lands on it; then [`OUTSIDE`].
    claims: Vec<LayerSet>,
    /// For each layer, those that may hide it.
    pub in_front: Vec<LayerSet>,
}

/// Whether each pixel and its neighbours match well under their own labels.
pub fn matched(layers: &[Priced], labels: &Plane<u8>, runtime: &Runtime) -> Plane<bool> {
    let own = Plane::from_rows(labels.size(), 0, runtime, |y, row: &mut [u8]| {
        vectorized!(for (index, layer) in layers.iter().enumerate() {
            for ((own, &label), &cost) in row.iter_mut().zip(labels.row(y)).zip(layer.costs.row(y)) {
                *own = if label == index as u8 { cost } else { *own };
            }
        });
    });
    // Nine pixels that cost less, on average, than unseen ones by a margin.
    let bar = 9 * (UNSEEN - 1);
    Plane::from_rows(labels.size(), 0, runtime, |y, row| {
        let [above, here, below] = own.rows_around(y);
        let threes = above.array_windows().zip(here.array_windows()).zip(below.array_windows());
        let total = |[left, middle, right]: &[u8; 3]| left.wrapping_add(*middle).wrapping_add(*right);
        vectorized!(for (matched, ((above, here), below)) in row[1..].iter_mut().zip(threes) {
            *matched = total(above).wrapping_add(total(here)).wrapping_add(total(below)) < bar;
        });
        (row[0], row[row.len() - 1]) = (row[1], row[row.len() - 2]);
    })
}

/// The index in B of the place of each pixel under its own label.
pub fn targets(layers: &[Priced], labels: &Plane<u8>, runtime: &Runtime) -> Plane<u32> {
    Plane::from_rows(labels.size(), 1, runtime, |y, row| {
        for (index, layer) in (0..).zip(layers).filter(|(index, _)| labels.row(y).contains(index)) {
            let targets = layer.candidate.warp.nearest_pixels(y);
            vectorized!(for ((own, &label), &target) in row.iter_mut().zip(labels.row(y)).zip(&targets) {
                *own = if label == index { target } else { *own };
            });
        }
    })
}

impl Occlusion {
    pub fn new(layers: &[Priced], labels: &Plane<u8>, targets: &Plane<u32>, matched: &Plane<bool>) -> Self {
        let [width, height] = labels.size();
        let count = layers.len();
        let known = |label: usize| layers[label].candidate.agreement != Agreement::Assumed;
        let claimants: LayerSet = (0..count).filter(|&label| known(label)).map(|label| 1 << label).sum();
        let pixels = || labels.values().iter().zip(targets.values()).zip(matched.values());
        let mut claims = vec![0; width * height + 1];
        for ((&label, &target), &matched) in pixels() {
            claims[target as usize] |= LayerSet::from(matched) << label & claimants;
        }
        claims[width * height] = 0;
        close_gaps(&mut claims[..width * height], width);

        // A pixel that fails to match, and lands where another layer shows, is hidden by that layer.
        let mut hidden = vec![vec![0.0f32; count]; count];
        for ((&label, &target), _) in pixels().filter(|(_, matched)| !**matched) {
            let claims = claims[target as usize];
            if claims != 0 && claims & 1 << label == 0 {
                hidden[usize::from(label)][claims.trailing_zeros() as usize] += 1.0;
            }
        }
        // What surrounds the picture tends to be behind.
        let mut border = vec![0.0; count];
        let sides = (0..height).flat_map(|y| [labels.at(0, y), labels.at(width - 1, y)]);
        for label in sides.chain(labels.row(0).iter().copied()).chain(labels.row(height - 1).iter().copied())
        {
            border[usize::from(label)] += 0.5 / (width + height) as f32;
        }
        let evidence =
            |back: usize, front: usize| (hidden[back][front] + 1.0) * (1.0 + BORDER_WEIGHT * border[back]);
        let in_front = |back: usize| {
            let may_hide =
                |&front: &usize| front != back && DECISIVE * evidence(back, front) > evidence(front, back);
            (0..count).filter(may_hide).map(|front| 1 << front).sum()
        };
        claims[width * height] = OUTSIDE;
        Self { claims, in_front: (0..count).map(in_front).collect() }
    }

    /// The layers that show at a pixel of B.
    pub fn claim(&self, target: u32) -> LayerSet {
        self.claims[target as usize]
    }

    /// The layers that show at these pixels of B.
    pub fn claims(&self, targets: &[u32]) -> Vec<LayerSet> {
        let claims = &self.claims[..];
        targets.iter().map(|&target| claims[target as usize]).collect()
    }
}

/// A layer that grows or turns skips some pixels of B. They take what their neighbours agree on.
fn close_gaps(claims: &mut [LayerSet], width: usize) {
    for step in [1, width] {
        let before = claims.to_vec();
        vectorized!(for ((claim, first), second) in
            claims[step..].iter_mut().zip(&before).zip(&before[2 * step..])
        {
            *claim |= first & second;
        });
    }
}
