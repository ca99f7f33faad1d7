//! Which candidates become layers: those without which the warping error would be clearly higher.

use super::candidate::{Agreement, BLOCK};
use super::costs::{Priced, UNSEEN};
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// The least share of the frame that a layer alone must explain.
const LEAST_WORTH: f32 = 0.0015;
/// How much cheaper the pixels of a block may be under a needless layer, by chance.
const LUCK: f32 = 2.0;
/// Faint differences show only in squares of this many blocks a side, where chance evens out.
const SQUARE: usize = 4;
const LUCK_IN_SQUARES: f32 = 0.5;

/// Backward elimination: drops the layer that would be missed least, until each is worth keeping or
/// only `fewest` are left. Returns their indices, each as it was when it went.
pub(super) fn drop_needless(layers: &mut Vec<Priced>, fewest: usize) -> Vec<usize> {
    let mut dropped = Vec::new();
    let mut squares: Vec<_> = layers.iter().map(|layer| in_squares(&layer.totals)).collect();
    while layers.len() > fewest {
        let sharp = worth(&layers.iter().map(|layer| &layer.totals).collect::<Vec<_>>(), BLOCK, LUCK);
        let faint = worth(&squares.iter().collect::<Vec<_>>(), SQUARE * BLOCK, LUCK_IN_SQUARES);
        let worth: Vec<f32> = sharp.into_iter().zip(faint).map(|(sharp, faint)| sharp.max(faint)).collect();
        let measured =
            (0..layers.len()).filter(|&index| layers[index].candidate.agreement != Agreement::Assumed);
        match measured.rev().min_by(|&first, &second| worth[first].total_cmp(&worth[second])) {
            Some(weakest) if worth[weakest] < LEAST_WORTH => {
                layers.remove(weakest);
                squares.remove(weakest);
                dropped.push(weakest);
            }
            _ => break,
        }
    }
    dropped
}

fn in_squares(totals: &Plane<u16>) -> Plane<u16> {
    let [columns, rows] = totals.size().map(|side| side / SQUARE);
    let mut squares = Plane::filled(columns, rows, 0);
    for y in 0..rows * SQUARE {
        for (square, blocks) in
            squares.row_mut(y / SQUARE).iter_mut().zip(totals.row(y).as_chunks::<SQUARE>().0)
        {
            *square += blocks.iter().sum::<u16>();
        }
    }
    squares
}

/// The second least of the totals at each place, or `ceiling` if that is less.
pub(super) fn runner_up(totals: &[&Plane<u16>], ceiling: Vec<u16>) -> Vec<u16> {
    let (mut least, mut second) = (ceiling.clone(), ceiling);
    vectorized!(for totals in totals {
        for ((least, second), &total) in least.iter_mut().zip(&mut second).zip(totals.values()) {
            *second = total.max(*least).min(*second);
            *least = total.min(*least);
        }
    });
    second
}

/// For each layer, the share of the frame that it alone explains. A square of this `side` counts in
/// full when the layer matches it exactly and no other does better than to call it unseen.
fn worth(totals: &[&Plane<u16>], side: usize, luck: f32) -> Vec<f32> {
    let (area, places) = ((side * side) as u16, totals[0].values().len());
    let (unexplained, luck) = (area * u16::from(UNSEEN), (f32::from(area) * luck) as u16);
    let second = runner_up(totals, vec![unexplained; places]);
    let gain = |totals: &&Plane<u16>| {
        let gains =
            totals.values().iter().zip(&second).map(|(total, second)| second.saturating_sub(total + luck));
        vectorized!(gains.map(u32::from).sum::<u32>()) as f32
            / (places as f32 * f32::from(unexplained - luck))
    };
    totals.iter().map(gain).collect()
}
