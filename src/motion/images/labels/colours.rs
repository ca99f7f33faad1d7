//! The colours that each layer has shown, for the pixels that motion cannot place.

use super::super::reduce::{Colour, channel, nearest};
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::{ln, vectorized};

/// Bins along each of brightness and two colour differences.
const BINS: usize = 16;
const CUBE: usize = BINS * BINS * BINS;
/// The share of a layer that a colour is taken to have, even if it was never seen there.
const RAREST: f32 = 1e-4;
/// The cost of one unit of log likelihood, and the most that a colour can cost.
const WEIGHT: f32 = 1.3;
const DEAREST: i32 = 6;

/// Each pixel's place in the cube of bins.
pub fn bins(image: &Plane<Colour>, runtime: &Runtime) -> Plane<u16> {
    Plane::from_rows(image.size(), 1, runtime, |y, row| {
        vectorized!(for (bin, &colour) in row.iter_mut().zip(image.row(y)) {
            let [red, green, blue] = [channel(colour, 0), channel(colour, 1), channel(colour, 2)];
            let brightness = (red + 2 * green + blue) >> 6;
            // Most colours are near grey, so the differences get finer bins there.
            let tint =
                |difference: i32| ((difference.clamp(-32, 32) * 3 + difference + 256 + 16) >> 5).clamp(0, 15);
            *bin = ((brightness << 8) | (tint(red - green) << 4) | tint(blue - green)) as u16;
        });
    })
}

/// What each layer pays for each bin, from 0 for the layer most likely to show it.
pub struct Palettes {
    costs: Vec<[u8; CUBE]>,
}

impl Palettes {
    /// From the layers and bins of some pixels.
    pub fn new(count: usize, pixels: impl Iterator<Item = (u8, u16)>) -> Self {
        let mut counts = vec![[0.0f32; CUBE]; count];
        pixels.for_each(|(label, bin)| counts[usize::from(label)][usize::from(bin)] += 1.0);
        let mut likeliest = [f32::MIN; CUBE];
        vectorized!(for counts in &mut counts {
            let total = counts.iter().sum::<f32>() + 1.0;
            for (count, likeliest) in counts.iter_mut().zip(&mut likeliest) {
                *count = ln(*count / total + RAREST);
                *likeliest = likeliest.max(*count);
            }
        });
        let costs = |logs: &[f32; CUBE]| {
            std::array::from_fn(|bin| nearest(WEIGHT * (likeliest[bin] - logs[bin])).min(DEAREST) as u8)
        };
        Self { costs: counts.iter().map(costs).collect() }
    }

    /// Writes what `layer` pays for each of the bins.
    pub fn price(&self, layer: usize, bins: &[u16], row: &mut [u8]) {
        let costs = &self.costs[layer];
        row.iter_mut().zip(bins).for_each(|(cost, &bin)| *cost = costs[usize::from(bin) % CUBE]);
    }
}
