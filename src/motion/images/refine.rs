//! Refines a motion on the pixels themselves, by robust Gauss-Newton steps.
//!
//! Each step finds a small polynomial displacement `d` of frame A with `A(p) = B(T(p + d(p)))`. The
//! motion's own family is then fitted to `p -> T(p + d(p))`, so every kind is refined alike.

use nalgebra::{DMatrix, DVector};

use super::candidate::{BLOCK, Block, Candidate, median, thinned};
use super::matching::Pair;
use super::pyramid::{Point, inside, sample};
use super::scene::Scene;
use super::tone::Tone;
use super::warp::{Warp, fitted, moved};
use crate::motion::{Motion, MotionKind};
use crate::numeric::simd::vectorized;

/// Pixels compared in each step.
const SAMPLES: usize = 1000;
/// Points through which the family is fitted again.
const PROBES: usize = 40;
const MOST_STEPS: usize = 6;
/// A step that moves no probe farther than this, in pixels, is the last.
const SETTLED: f32 = 0.02;
/// The terms of a quadratic in x and y; the first three are affine.
const TERMS: usize = 6;
/// How much a unit of gradient adds to a pixel's allowance.
const INTERPOLATION: f32 = 0.1;
/// The error that agrees by half, in medians of the errors.
const HALF_WAY: f32 = 2.5;
/// A refinement is undone if it misses the matches by this many more working pixels.
const ASTRAY: f32 = 1.5;

/// A pixel of A, with its grey and its gradient.
#[derive(Clone, Copy)]
struct Pixel {
    at: Point,
    grey: f32,
    gradient: Point,
    /// The polynomial's terms here.
    terms: [f32; TERMS],
}

/// Refines the candidate's motion and tone on these blocks. A step that does not lower the
/// warping error is not taken.
pub(super) fn refine(candidate: &mut Candidate, blocks: &[Block], scene: &Scene) {
    let pixels = steepest_pixels(&thinned(blocks, SAMPLES), scene);
    let probes = thinned(&pixels, PROBES);
    if probes.len() < PROBES / 2 || candidate.motion.kind == MotionKind::Fundamental {
        return;
    }
    let (first, slack) = (candidate.clone(), candidate.slack());
    let mut seen = look(&candidate.motion, &pixels, scene);
    let mut weights = vec![1.0; pixels.len()];
    for _ in 0..MOST_STEPS {
        let Some(comparison) = Comparison::new(&pixels, &seen, &mut weights) else { break };
        candidate.tone.gain = comparison.gain;
        let Some(step) = (if candidate.motion.kind > MotionKind::Affine {
            comparison.step::<{ 2 * TERMS }>(&pixels, &seen, &weights)
        } else {
            comparison.step::<TERMS>(&pixels, &seen, &weights)
        }) else {
            break;
        };
        let shift = |pixel: &Pixel| {
            step.map(|step| step.iter().zip(pixel.terms).map(|(c, term)| c * term).sum::<f32>())
        };
        let shifted = probes.iter().map(|pixel| [0, 1].map(|axis| pixel.at[axis] + shift(pixel)[axis]));
        let targets = moved(&candidate.motion, scene.reduction, shifted);
        let pairs: Vec<Pair> = probes
            .iter()
            .zip(targets)
            .map(|(pixel, to)| Pair { from: pixel.at, to, uncertainty: 0.0 })
            .collect();
        let Some(motion) = fitted(candidate.motion.kind, &pairs, scene.reduction) else { break };
        let next = look(&motion, &pixels, scene);
        if !comparison.improves(&pixels, &seen, &next) {
            break;
        }
        (candidate.motion, seen) = (motion, next);
        if probes.iter().flat_map(shift).all(|part| part.abs() < SETTLED) {
            break;
        }
    }
    candidate.warp = Warp::new(&candidate.motion, scene.reduction);
    // Featureless pixels can lead a motion anywhere.
    if candidate.slack() > slack + ASTRAY {
        *candidate = first;
    }
    candidate.tone = Tone::with_gain(candidate.tone.gain, &candidate.warp, blocks, scene);
}

/// The most active pixel of each block, which says most about the motion.
fn steepest_pixels(blocks: &[Block], scene: &Scene) -> Vec<Pixel> {
    let grey = &scene.pyramid_a[0];
    let count = blocks.len() as f32;
    let centre = [0, 1].map(|axis| blocks.iter().map(|block| block[axis] as f32).sum::<f32>() / count);
    let radius = (count.sqrt() * BLOCK as f32).max(1.0);
    let steepest = |&[left, top]: &Block| {
        let ranked = |index: usize| {
            usize::from(scene.activity.at(left + index % BLOCK, top + index / BLOCK)) * BLOCK * BLOCK + index
        };
        let index = (0..BLOCK * BLOCK).map(ranked).max()? % (BLOCK * BLOCK);
        let (x, y) = (left + index % BLOCK, top + index / BLOCK);
        let at = [x as f32, y as f32];
        let [u, v] = [0, 1].map(|axis| (at[axis] - centre[axis]) / radius);
        inside(at, scene.size(), 1.0).then(|| Pixel {
            at,
            grey: grey.at(x, y),
            gradient: [
                0.5 * (grey.at(x + 1, y) - grey.at(x - 1, y)),
                0.5 * (grey.at(x, y + 1) - grey.at(x, y - 1)),
            ],
            terms: [1.0, u, v, u * u, u * v, v * v],
        })
    };
    blocks.iter().filter_map(steepest).collect()
}

/// The grey of B where each pixel goes; none outside B.
fn look(motion: &Motion, pixels: &[Pixel], scene: &Scene) -> Vec<Option<f32>> {
    let grey = |target| inside(target, scene.size(), 1.0).then(|| sample(&scene.pyramid_b[0], target));
    moved(motion, scene.reduction, pixels.iter().map(|pixel| pixel.at)).into_iter().map(grey).collect()
}

/// `A = gain * B + offset`, with errors of about `scale` times each pixel's own allowance.
struct Comparison {
    gain: f32,
    offset: f32,
    scale: f32,
}

impl Pixel {
    /// Errors grow with the gradient, since interpolation is never exact.
    #[inline(always)]
    fn allowance(&self) -> f32 {
        1.0 + INTERPOLATION * (self.gradient[0].abs() + self.gradient[1].abs())
    }
}

impl Comparison {
    /// Fits the brightness under the old weights, and renews them.
    fn new(pixels: &[Pixel], seen: &[Option<f32>], weights: &mut [f32]) -> Option<Self> {
        /// Variance added to both frames, so that a flat region keeps a gain of 1.
        const FLAT: f64 = 4.0;
        /// Errors below this many grey levels are all alike.
        const LEAST_SCALE: f32 = 0.1;
        let mut sums = [0.0; 5];
        for ((pixel, seen), &weight) in pixels.iter().zip(seen).zip(&*weights) {
            if let Some(seen) = *seen {
                let [a, b, weight] = [pixel.grey, seen, weight].map(f64::from);
                sums.iter_mut().zip([1.0, a, b, a * a, b * b]).for_each(|(sum, term)| *sum += weight * term);
            }
        }
        let [_, a, b, aa, bb] = (sums[0] > 0.0).then(|| sums.map(|sum| sum / sums[0]))?;
        // The ratio of spreads, unlike a regression slope, is not shrunk by noise or misalignment.
        let gain = ((aa - a * a + FLAT) / (bb - b * b + FLAT)).sqrt().clamp(0.5, 2.0);
        let mut comparison = Self { gain: gain as f32, offset: (a - gain * b) as f32, scale: 1.0 };
        let errors =
            pixels.iter().zip(seen).filter_map(|(pixel, seen)| Some(comparison.error(pixel, (*seen)?).abs()));
        comparison.scale = HALF_WAY * median(errors).max(LEAST_SCALE);
        for ((pixel, seen), weight) in pixels.iter().zip(seen).zip(weights) {
            *weight = seen
                .map_or(0.0, |seen| comparison.agreement(pixel, seen).powi(2) / pixel.allowance().powi(2));
        }
        Some(comparison)
    }

    #[inline(always)]
    fn error(&self, pixel: &Pixel, seen: f32) -> f32 {
        (pixel.grey - self.gain * seen - self.offset) / (self.scale * pixel.allowance())
    }

    /// One less Geman and McClure's loss.
    #[inline(always)]
    fn agreement(&self, pixel: &Pixel, seen: f32) -> f32 {
        1.0 / (1.0 + self.error(pixel, seen).powi(2))
    }

    fn improves(&self, pixels: &[Pixel], before: &[Option<f32>], after: &[Option<f32>]) -> bool {
        let changes = pixels.iter().zip(before).zip(after).filter_map(|((pixel, before), after)| {
            Some(self.agreement(pixel, (*after)?) - self.agreement(pixel, (*before)?))
        });
        changes.sum::<f32>() > 0.0
    }

    /// The coefficients of the displacement along x and along y: `N` in all.
    fn step<const N: usize>(
        &self,
        pixels: &[Pixel],
        seen: &[Option<f32>],
        weights: &[f32],
    ) -> Option<[[f32; TERMS]; 2]> {
        let (mut normal, mut right) = ([[0.0f32; N]; N], [0.0f32; N]);
        vectorized!(for ((pixel, seen), weight) in pixels.iter().zip(seen).zip(weights) {
            let Some(seen) = seen else { continue };
            let residual = pixel.grey - self.gain * seen - self.offset;
            let mut slopes = [0.0; N];
            for (i, slope) in slopes.iter_mut().enumerate() {
                *slope = pixel.gradient[i % 2] * pixel.terms[i / 2];
            }
            for i in 0..N {
                right[i] += weight * residual * slopes[i];
                for j in 0..N {
                    normal[i][j] += weight * slopes[i] * slopes[j];
                }
            }
        });
        let normal = DMatrix::from_fn(N, N, |i, j| f64::from(normal[i][j]));
        let solution = normal.cholesky()?.solve(&DVector::from_iterator(N, right.map(f64::from)));
        Some(
            [0, 1].map(|axis| {
                std::array::from_fn(|term| solution.get(2 * term + axis).map_or(0.0, |&c| c as f32))
            }),
        )
    }
}
