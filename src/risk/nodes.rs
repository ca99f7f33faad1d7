//! Errors that stand for a noise in an integral, each for the same probability.

use std::f64::consts::TAU;

use crate::model::{Noise, Shape};

/// The golden ratio's fraction, whose multiples spread most evenly over [0, 1).
pub(super) const GOLDEN: f64 = 0.618_033_988_749_894_9;
/// Rings over which the density is added up.
const RINGS: usize = 4096;

/// `count` errors of unit scale, an even number. With one response they rise; with two they spiral out.
pub(super) fn nodes(shape: Shape, dimensions: usize, count: usize) -> Vec<[f64; 2]> {
    if dimensions == 1 {
        let radii = radii(shape, 1, count / 2);
        return radii.iter().rev().map(|r| [-r, 0.0]).chain(radii.iter().map(|&r| [r, 0.0])).collect();
    }
    let turned = |(index, radius): (usize, f64)| {
        let (sine, cosine) = (TAU * (GOLDEN * index as f64).fract()).sin_cos();
        [radius * cosine, radius * sine]
    };
    radii(shape, 2, count).into_iter().enumerate().map(turned).collect()
}

/// The quantiles of an error's size at the middles of `count` equal shares. The rings' radii are
/// `sinh(t)` for evenly spaced t, which is fine at the centre and still reaches a heavy tail.
fn radii(shape: Shape, dimensions: usize, count: usize) -> Vec<f64> {
    let noise = Noise::round(shape, 1.0, dimensions);
    let step = shape.radius(1.0 - 1e-3 / count as f64, dimensions).asinh() / RINGS as f64;
    let edges: Vec<f64> = (0..=RINGS).map(|ring| (ring as f64 * step).sinh()).collect();
    let power = dimensions as i32;
    let mass = |ends: &[f64]| {
        (ends[1].powi(power) - ends[0].powi(power)) * (-noise.fall([ends[0].midpoint(ends[1]), 0.0])).exp()
    };
    let masses: Vec<f64> = edges.windows(2).map(mass).collect();
    let share = masses.iter().sum::<f64>() / count as f64;
    let (mut ring, mut within) = (0, 0.0);
    let radius = |index: usize| {
        let wanted = (index as f64 + 0.5) * share;
        while within + masses[ring] < wanted {
            within += masses[ring];
            ring += 1;
        }
        edges[ring] + (edges[ring + 1] - edges[ring]) * (wanted - within) / masses[ring]
    };
    (0..count).map(radius).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_planes_hold_their_probability() {
        let count = 1 << 16;
        let below = |shape, dimensions, z: f64| {
            let inside = |node: &&[f64; 2]| {
                if dimensions == 1 { node[0] < z } else { 0.6 * node[0] + 0.8 * node[1] < z }
            };
            nodes(shape, dimensions, count).iter().filter(inside).count() as f64 / count as f64
        };
        for z in [-3.0, -0.4, 1.3] {
            for shape in [Shape::Gaussian, Shape::StudentT(1.0), Shape::StudentT(4.0), Shape::Laplace] {
                assert!((below(shape, 1, z) - shape.cdf(z)).abs() < 2e-5, "{shape:?} at {z}");
                // Any one direction of a round Gaussian or Student's t has the same shape.
                assert!(shape == Shape::Laplace || (below(shape, 2, z) - shape.cdf(z)).abs() < 3e-4);
            }
        }
    }
}
