//! Aligns one small patch of frame A with frame B (Lucas and Kanade, inverse compositional).

use super::super::pyramid::{Point, UPRIGHT, inside, slanted_window, window};
use crate::data::Plane;

/// The side of a patch, in pixels of its level.
pub const SIDE: usize = 8;
const AREA: f32 = (SIDE * SIDE) as f32;
/// The variance that rounding to 8 bits leaves in a smoothed pixel, summed over a patch.
const ROUNDING: f32 = 0.02 * AREA;
/// The most that contrast may change between the frames.
const CONTRAST_CHANGE: f32 = 1.5;
const MOST_STEPS: usize = 5;
/// A step shorter than this, in pixels, is the last.
const SETTLED: f32 = 0.06;
/// Damping by this share of the error keeps a patch from sliding along an edge on the strength of noise.
const DAMPING: f32 = 0.03;

type Square = [[f32; SIDE]; SIDE];

/// A patch of A as it should look in B, less its mean, with its gradients.
pub struct Template {
    mean: f32,
    values: Square,
    gradients: [Square; 2],
    energy: f32,
    /// Each gradient's product with the values.
    bias: Point,
    /// The structure tensor: xx, xy, yy.
    tensor: [f32; 3],
}

/// How well a template fits at one place in B.
#[derive(Clone, Copy)]
pub struct Fit {
    pub centre: Point,
    /// About one less the correlation: 0 for a perfect fit, 1 for unrelated or featureless patches.
    pub mismatch: f32,
    squared_error: f32,
    step: Point,
}

#[inline(always)]
fn total(lanes: [f32; SIDE]) -> f32 {
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

#[inline(always)]
fn dot(first: &Square, second: &Square) -> f32 {
    let mut lanes = [0.0; SIDE];
    for (first, second) in first.iter().zip(second) {
        for i in 0..SIDE {
            lanes[i] += first[i] * second[i];
        }
    }
    total(lanes)
}

/// Subtracts the mean, and returns it.
#[inline(always)]
pub fn centre_values(square: &mut Square) -> f32 {
    let mean = dot(square, &[[1.0 / AREA; SIDE]; SIDE]);
    square.as_flattened_mut().iter_mut().for_each(|value| *value -= mean);
    mean
}

/// The smaller eigenvalue of a symmetric matrix.
#[inline(always)]
pub fn weaker_direction([xx, xy, yy]: [f32; 3]) -> f32 {
    0.5 * (xx + yy) - (0.25 * (xx - yy) * (xx - yy) + xy * xy).sqrt()
}

impl Template {
    /// `b_from_a` holds the steps in B that one pixel right and one pixel down in A become.
    #[inline(always)]
    pub fn new(a: &Plane<f32>, centre: Point, b_from_a: [Point; 2]) -> Self {
        let wide: [[f32; SIDE + 2]; SIDE + 2] = if b_from_a == UPRIGHT {
            window(a, centre)
        } else {
            let [[p, q], [r, s]] = b_from_a;
            let scale = 1.0 / (p * s - q * r);
            slanted_window(a, centre, [[s * scale, -q * scale], [-r * scale, p * scale]])
        };
        let [mut values, mut across, mut down] = [[[0.0; SIDE]; SIDE]; 3];
        for j in 0..SIDE {
            for i in 0..SIDE {
                values[j][i] = wide[j + 1][i + 1];
                across[j][i] = 0.5 * (wide[j + 1][i + 2] - wide[j + 1][i]);
                down[j][i] = 0.5 * (wide[j + 2][i + 1] - wide[j][i + 1]);
            }
        }
        let mean = centre_values(&mut values);
        centre_values(&mut across);
        centre_values(&mut down);
        Self {
            mean,
            energy: dot(&values, &values),
            bias: [dot(&across, &values), dot(&down, &values)],
            tensor: [dot(&across, &across), dot(&across, &down), dot(&down, &down)],
            values,
            gradients: [across, down],
        }
    }

    /// The fit at `centre`, whatever the brightness there; none outside B.
    #[inline(always)]
    pub fn compare(&self, b: &Plane<f32>, centre: Point) -> Option<Fit> {
        if !inside(centre, b.size(), 0.0) {
            return None;
        }
        let mut seen: Square = window(b, centre);
        seen.as_flattened_mut().iter_mut().for_each(|value| *value -= self.mean);
        let energy = dot(&seen, &seen) - dot(&seen, &[[1.0; SIDE]; SIDE]).powi(2) / AREA;
        let gain = ((self.energy + ROUNDING) / (energy.max(0.0) + ROUNDING)).sqrt();
        let gain = gain.clamp(1.0 / CONTRAST_CHANGE, CONTRAST_CHANGE);
        let both = self.energy + gain * gain * energy + ROUNDING;
        let squared_error = (both - 2.0 * gain * dot(&self.values, &seen)).max(ROUNDING);
        let pull = [
            self.bias[0] - gain * dot(&self.gradients[0], &seen),
            self.bias[1] - gain * dot(&self.gradients[1], &seen),
        ];
        let damping = DAMPING * squared_error;
        let [xx, xy, yy] = [self.tensor[0] + damping, self.tensor[1], self.tensor[2] + damping];
        let scale = 1.0 / (xx * yy - xy * xy);
        let step = [(yy * pull[0] - xy * pull[1]) * scale, (xx * pull[1] - xy * pull[0]) * scale];
        Some(Fit { centre, mismatch: squared_error / both, squared_error, step })
    }

    /// Follows the gradient from `fit` for as long as the fit improves.
    #[inline(always)]
    pub fn align(&self, b: &Plane<f32>, mut fit: Fit) -> Fit {
        for _ in 0..MOST_STEPS {
            let centre = [fit.centre[0] + fit.step[0], fit.centre[1] + fit.step[1]];
            if fit.step[0].abs().max(fit.step[1].abs()) < SETTLED {
                return Fit { centre, ..fit };
            }
            match self.compare(b, centre) {
                Some(next) if next.mismatch < fit.mismatch => fit = next,
                _ => break,
            }
        }
        fit
    }

    /// The standard error of a fit's position along its less certain direction, in pixels.
    #[inline(always)]
    pub fn uncertainty(&self, fit: &Fit) -> f32 {
        // Smoothing leaves about one independent error in eight pixels.
        const INDEPENDENT: f32 = AREA / 8.0;
        (fit.squared_error / INDEPENDENT / weaker_direction(self.tensor).max(f32::EPSILON)).sqrt()
    }
}
