//! The density of outliers: proper, and positive everywhere.

use serde::{Deserialize, Serialize};

use crate::numeric::robust;
use crate::numeric::simd::{self, vectorized};

/// The scale of each tail, as a share of the flat part.
const TAIL: f64 = 0.02;

/// The density of outliers for one response or two.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Background {
    /// For a regression.
    Plateau(Plateau),
    /// For point matches.
    Keypoints(Keypoints),
}

impl Background {
    /// The log density of each row's responses.
    pub fn log_densities(&self, responses: &[Vec<f64>]) -> Vec<f32> {
        match self {
            Self::Plateau(plateau) => plateau.log_densities(&responses[0]),
            Self::Keypoints(keypoints) => keypoints.log_densities(&responses[0], &responses[1]),
        }
    }

    /// The flat part along each response.
    pub fn frame(&self) -> &[Plateau] {
        match self {
            Self::Plateau(plateau) => std::slice::from_ref(plateau),
            Self::Keypoints(keypoints) => &keypoints.frame,
        }
    }

    /// Whether a background from a file is a density of this many responses.
    pub fn is_consistent(&self, responses: usize) -> bool {
        match self {
            Self::Plateau(plateau) => responses == 1 && plateau.is_consistent(),
            Self::Keypoints(keypoints) => responses == 2 && keypoints.is_consistent(),
        }
    }
}

/// Flat over the bulk of the responses, with Cauchy tails. Those are heavier than any noise's, so
/// a value that is far enough out is always an outlier.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plateau {
    /// Where the flat part starts.
    pub low: f64,
    /// Where it ends.
    pub high: f64,
}

impl Plateau {
    /// Covers `values`, but for those far beyond the middle 96 %. It is at least `least_width` wide.
    pub fn covering(values: &mut [f64], least_width: f64) -> Self {
        let [least, low, high, most] = robust::quantiles(values, [0.0, 0.02, 0.98, 1.0]);
        let margin = (high - low) / 2.0;
        let (low, high) = (least.max(low - margin), most.min(high + margin));
        let lacking = (least_width - (high - low)).max(0.0) / 2.0;
        Self { low: low - lacking, high: high + lacking }
    }

    fn is_consistent(self) -> bool {
        self.high > self.low && (self.high - self.low).is_normal()
    }

    /// The same density for values in standard units.
    #[must_use]
    pub(crate) fn standardised(self, scaling: robust::Scaling) -> Self {
        Self { low: scaling.apply(self.low), high: scaling.apply(self.high) }
    }

    /// The log density of each value.
    pub fn log_densities(self, values: &[f64]) -> Vec<f32> {
        let width = self.high - self.low;
        let top = -(width * (1.0 + std::f64::consts::PI * TAIL)).ln() as f32;
        let (middle, per_tail) = (self.low.midpoint(self.high), 1.0 / (TAIL * width));
        let mut out = vec![0.0; values.len()];
        vectorized!(for (out, value) in out.iter_mut().zip(values) {
            let beyond = (((value - middle).abs() - width / 2.0) * per_tail) as f32;
            let beyond = simd::at_most(simd::at_least(beyond, 0.0), super::noise::FARTHEST);
            *out = top - simd::ln(1.0 + beyond * beyond);
        });
        out
    }
}

/// Cells along each side of the grid that holds the density of keypoints.
const CELLS: usize = 24;

/// Wrong matches land on real keypoints, so their density is half that of the points in the second
/// frame, smoothed, and half flat over the frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Keypoints {
    frame: [Plateau; 2],
    /// The density in each cell of the frame, row after row, against a flat one.
    crowding: Vec<f32>,
}

impl Keypoints {
    /// From the points of the second frame. The frame is at least `least_width` on each side.
    pub fn of(xs: &[f64], ys: &[f64], least_width: f64) -> Self {
        let frame = [xs, ys].map(|values| Plateau::covering(&mut values.to_vec(), least_width));
        let mut keypoints = Self { frame, crowding: Vec::new() };
        let mut counts = vec![0.0_f64; CELLS * CELLS];
        xs.iter().zip(ys).filter_map(|(&x, &y)| keypoints.cell(x, y)).for_each(|cell| counts[cell] += 1.0);
        // Each round of blurring adds half a cell squared to the kernel's variance. Scott's rule,
        // for a spread of a quarter of the frame, gives the variance; the core of a cluster is finer.
        let bandwidth = 0.5 * 0.25 * CELLS as f64 * (xs.len() as f64).powf(-1.0 / 6.0);
        for _ in 0..(2.0 * bandwidth * bandwidth).ceil() as usize {
            for step in [1, CELLS] {
                let along = |cell: usize| cell / step % CELLS;
                let blurred = |cell: usize| {
                    let before = if along(cell) == 0 { cell } else { cell - step };
                    let after = if along(cell) == CELLS - 1 { cell } else { cell + step };
                    0.25 * (counts[before] + counts[after]) + 0.5 * counts[cell]
                };
                counts = (0..counts.len()).map(blurred).collect();
            }
        }
        let mean = counts.iter().sum::<f64>().max(1.0) / counts.len() as f64;
        keypoints.crowding = counts.iter().map(|count| (0.5 + 0.5 * count / mean) as f32).collect();
        keypoints
    }

    /// The same density for points in standard units.
    #[must_use]
    pub(crate) fn standardised(&self, scalings: [robust::Scaling; 2]) -> Self {
        Self {
            frame: [0, 1].map(|axis| self.frame[axis].standardised(scalings[axis])),
            crowding: self.crowding.clone(),
        }
    }

    /// Flat over a frame.
    pub fn flat(frame: [Plateau; 2]) -> Self {
        Self { frame, crowding: vec![1.0; CELLS * CELLS] }
    }

    fn cell(&self, x: f64, y: f64) -> Option<usize> {
        let index = |value: f64, side: Plateau| {
            let share = (value - side.low) / (side.high - side.low);
            (0.0..=1.0).contains(&share).then(|| ((share * CELLS as f64) as usize).min(CELLS - 1))
        };
        Some(index(y, self.frame[1])? * CELLS + index(x, self.frame[0])?)
    }

    fn is_consistent(&self) -> bool {
        self.frame.iter().all(|side| side.is_consistent())
            && self.crowding.len() == CELLS * CELLS
            && self.crowding.iter().all(|crowding| crowding.is_normal() && *crowding > 0.0)
    }

    /// The log density of each point.
    pub fn log_densities(&self, xs: &[f64], ys: &[f64]) -> Vec<f32> {
        let (across, down) = (self.frame[0].log_densities(xs), self.frame[1].log_densities(ys));
        let crowding =
            xs.iter().zip(ys).map(|(&x, &y)| self.cell(x, y).map_or(1.0, |cell| self.crowding[cell]));
        crowding.zip(across.iter().zip(down)).map(|(crowding, (a, b))| simd::ln(crowding) + a + b).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_integrates_to_one() {
        let grid: Vec<f64> = (-200_000..200_000).map(|i| f64::from(i) * 0.002).collect();
        let logs = Plateau { low: -1.0, high: 2.0 }.log_densities(&grid);
        let area: f64 = logs.iter().map(|&log| f64::from(log).exp() * 0.002).sum();
        assert!((area - 1.0).abs() < 1e-4, "{area}");
    }
}
