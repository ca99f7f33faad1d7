//! Which candidates become layers: those without which the warping error would be clearly higher.

use super::candidate::{Agreement, BLOCK};
use super::costs::{Priced, UNSEEN};
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// The least share of the frame that a layer alone must explain.
const LEAST_WORTH: f32 = 0.0015;
/// How much cheaper a pixel may be under a needless layer, by chance.
const LUCK: f32 = 2.0;

/// The total cost of each whole block.
fn block_costs(costs: &Plane<u8>) -> Plane<u16> {
    let [columns, rows] = costs.size().map(|side| side / BLOCK);
    let mut totals = Plane::filled(columns, rows, 0);
    vectorized!(for y in 0..rows * BLOCK {
        for (total, pixels) in totals.row_mut(y / BLOCK).iter_mut().zip(costs.row(y).as_chunks::<BLOCK>().0) {
            *total += pixels.iter().map(|&cost| u16::from(cost)).sum::<u16>();
        }
    });
    totals
}

/// Backward elimination: drops the layer that would be missed least, until each is worth keeping or
/// only `fewest` are left. Returns their indices, each as it was when it went.
pub(super) fn drop_needless(layers: &mut Vec<Priced>, fewest: usize) -> Vec<usize> {
    let mut dropped = Vec::new();
    let mut totals: Vec<_> = layers.iter().map(|layer| block_costs(&layer.costs)).collect();
    while layers.len() > fewest {
        let worth = worth(&totals);
        let measured =
            (0..layers.len()).filter(|&index| layers[index].candidate.agreement != Agreement::Assumed);
        match measured.rev().min_by(|&first, &second| worth[first].total_cmp(&worth[second])) {
            Some(weakest) if worth[weakest] < LEAST_WORTH => {
                layers.remove(weakest);
                totals.remove(weakest);
                dropped.push(weakest);
            }
            _ => break,
        }
    }
    dropped
}

/// For each layer, the share of the frame that it alone explains. A block counts in full when the
/// layer matches it exactly and no other does better than to call it unseen.
fn worth(totals: &[Plane<u16>]) -> Vec<f32> {
    const AREA: u16 = (BLOCK * BLOCK) as u16;
    let unexplained = AREA * u16::from(UNSEEN);
    let luck = (f32::from(AREA) * LUCK) as u16;
    let blocks = totals[0].values().len();
    let (mut least, mut second) = (vec![unexplained; blocks], vec![unexplained; blocks]);
    vectorized!({
        for totals in totals {
            for ((least, second), &total) in least.iter_mut().zip(&mut second).zip(totals.values()) {
                *second = total.max(*least).min(*second);
                *least = total.min(*least);
            }
        }
        let mut worth = Vec::new();
        for totals in totals {
            let gains = totals
                .values()
                .iter()
                .zip(&second)
                .map(|(total, second)| second.saturating_sub(total + luck));
            worth.push(
                gains.map(u32::from).sum::<u32>() as f32 / (blocks as f32 * f32::from(unexplained - luck)),
            );
        }
        worth
    })
}
