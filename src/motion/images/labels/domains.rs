//! Where each layer is at home: the paper's gate, for pixels that would match under any motion.

use super::super::candidate::{Agreement, BLOCK};
use super::super::choose::runner_up;
use super::super::costs::Priced;
use super::super::matching::spacing;
use crate::data::Plane;

/// A layer pays where its matches are this many spacings farther away than another layer's...
const TOLERANCE: f32 = 1.5;
/// ...one for each further spacing, up to this much, which a pixel that matches only this layer can afford.
const DEAREST_PLACE: f32 = 10.0;
/// An assumed background counts as having a match this many spacings from anywhere.
const ASSUMED_DISTANCE: f32 = 1.0;
/// A block whose pixels cost this much less than under any other layer, or unseen, counts as a match.
const DECISIVE_LEAD: u16 = 5;
/// A layer is widespread if its extent is this share of the greatest.
const WIDESPREAD: f32 = 0.6;

/// What each layer pays at each pixel for being far from its matches.
pub struct Domains {
    spacing: usize,
    /// One row for each row of matches.
    costs: Vec<Plane<u8>>,
}

impl Domains {
    /// `unseen` is what each block costs when it is hidden.
    pub fn new(layers: &[Priced], unseen: &Plane<u16>, size: [usize; 2]) -> Self {
        let rivals = runner_up(
            &layers.iter().map(|layer| &layer.totals).collect::<Vec<_>>(),
            unseen.values().to_vec(),
        );
        let spacing = spacing(size);
        let [columns, rows] = size.map(|side| side.div_ceil(spacing));
        let distances = |layer: &Priced| {
            let assumed = layer.candidate.agreement == Agreement::Assumed;
            let mut distances =
                Plane::filled(columns, rows, if assumed { ASSUMED_DISTANCE } else { f32::MAX });
            for pair in &layer.candidate.members {
                distances.row_mut(pair.from[1] as usize / spacing)[pair.from[0] as usize / spacing] = 0.0;
            }
            // Patches straddle thin layers, which only their pixels can then vouch for.
            let leads = layer.totals.values().iter().zip(&rivals).enumerate();
            for (block, _) in leads.filter(|(_, (own, rival))| {
                !assumed && **own + DECISIVE_LEAD * (BLOCK * BLOCK) as u16 <= **rival
            }) {
                let [x, y] = [block % unseen.width(), block / unseen.width()].map(|at| at * BLOCK / spacing);
                distances.row_mut(y)[x] = 0.0;
            }
            spread(&mut distances);
            distances
        };
        let distances: Vec<_> = layers.iter().map(distances).collect();
        let least = |cell: usize| distances.iter().map(|own| own.values()[cell]).fold(f32::MAX, f32::min);
        let nearest: Vec<f32> = (0..columns * rows).map(least).collect();
        // A layer that is spread over the frame is a background or a fence, and may be anywhere.
        let extents: Vec<f32> = distances.iter().map(extent).collect();
        let widest = extents.iter().copied().fold(0.0, f32::max);
        let costs = |(index, own): (usize, &Plane<f32>)| {
            let mut costs = Plane::filled(columns * spacing, rows, 0);
            if extents[index] < WIDESPREAD * widest {
                for ((pixels, own), nearest) in
                    costs.values_mut().chunks_mut(spacing).zip(own.values()).zip(&nearest)
                {
                    pixels.fill((own - nearest - TOLERANCE).min(DEAREST_PLACE) as u8);
                }
            }
            costs
        };
        Self { spacing, costs: distances.iter().enumerate().map(costs).collect() }
    }

    pub fn row(&self, layer: usize, y: usize) -> &[u8] {
        self.costs[layer].row(y / self.spacing)
    }
}

/// The product of the standard deviations, across and down, of the cells that hold a match.
fn extent(distances: &Plane<f32>) -> f32 {
    let cells = || (0..distances.values().len()).filter(|&cell| distances.values()[cell] <= ASSUMED_DISTANCE);
    let count = cells().count().max(1) as f32;
    let variance = |place: &dyn Fn(usize) -> usize| {
        let mean = cells().map(place).sum::<usize>() as f32 / count;
        cells().map(|cell| (place(cell) as f32 - mean).powi(2)).sum::<f32>() / count
    };
    (variance(&|cell| cell % distances.width()) * variance(&|cell| cell / distances.width())).sqrt()
}

/// Lowers each value to a neighbour's plus the step between them (a chamfer distance transform).
fn spread(distances: &mut Plane<f32>) {
    let [columns, rows] = distances.size();
    // The second pass is the first on the plane turned upside down.
    for _ in 0..2 {
        for (x, y) in (0..rows).flat_map(|y| (0..columns).map(move |x| (x, y))) {
            let (left, up, diagonal) = (x.wrapping_sub(1), y.wrapping_sub(1), std::f32::consts::SQRT_2);
            let before = [(left, y, 1.0), (left, up, diagonal), (x, up, 1.0), (x + 1, up, diagonal)];
            let offers = before.into_iter().filter(|&(x, y, _)| x < columns && y < rows);
            distances.row_mut(y)[x] =
                offers.map(|(x, y, step)| distances.at(x, y) + step).fold(distances.at(x, y), f32::min);
        }
        distances.values_mut().reverse();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn distances_from_one_cell_are_within_a_tenth_of_the_straight_line() {
        let mut distances = Plane::filled(12, 9, f32::MAX);
        distances.row_mut(3)[7] = 0.0;
        spread(&mut distances);
        for (x, y) in (0..12).flat_map(|x| (0..9).map(move |y| (x, y))) {
            let straight = (x as f32 - 7.0).hypot(y as f32 - 3.0);
            assert!((distances.at(x, y) - straight).abs() <= 0.1 * straight, "({x}, {y})");
        }
    }
}
