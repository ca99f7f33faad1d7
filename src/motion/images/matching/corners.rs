//! Corners whose descriptions do not change with rotation, scale or brightness. Pairs of like
//! corners seed the motions that are too large for the pyramid to follow.

use super::super::pyramid::{Point, rescale, slanted_window, window};
use super::field::Track;
use super::patch::{SIDE, centre_values, weaker_direction};
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// Corners compete within squares of this side, so that weak texture gets its share.
const DISTRICT: usize = 16;
/// A third of an octave either way: with the pyramid's octaves, these cover every scale.
const SCALES: [f32; 3] = [1.0, 0.794, 1.26];
/// Weaker corners are rounding errors.
const LEAST_STRENGTH: f32 = 10.0;
/// The most corners in a district.
const PER_DISTRICT: usize = 2;
/// A likeness is clear if its distance is below this share of the runner-up's.
const CLEAR_LEAD: f32 = 0.85;

/// A corner, and the steps in level 0 between the samples that describe it.
#[derive(Clone, Copy)]
pub struct Corner {
    pub centre: Point,
    level: usize,
    step: Point,
}

type Description = [u8; SIDE * SIDE];

/// The corners of levels 1 and 2, each turned towards its brighter side.
pub fn find(pyramid: &[Plane<f32>]) -> Vec<Corner> {
    let mut corners = Vec::new();
    for level in 1..(pyramid.len() - 1).min(3) {
        for peak in peaks(&strength(&pyramid[level])) {
            let around: [[f32; SIDE]; SIDE] = window(&pyramid[level + 1], rescale(peak, 0.5));
            let mut moment = [0.0; 2];
            for (index, value) in around.as_flattened().iter().enumerate() {
                let offset = [index % SIDE, index / SIDE].map(|at| at as f32 - (SIDE - 1) as f32 / 2.0);
                let weight =
                    ((SIDE * SIDE / 4) as f32 - offset[0] * offset[0] - offset[1] * offset[1]).max(0.0);
                moment = [moment[0] + weight * offset[0] * value, moment[1] + weight * offset[1] * value];
            }
            let length = moment[0].hypot(moment[1]);
            if length > 0.0 {
                let step = moment.map(|part| part / length * (2 << level) as f32);
                corners.push(Corner { centre: rescale(peak, (1 << level) as f32), level: level + 1, step });
            }
        }
    }
    corners
}

/// Shi and Tomasi's measure over 3x3 pixels; zero near the border.
fn strength(plane: &Plane<f32>) -> Plane<f32> {
    let [width, height] = plane.size();
    let mut strength = Plane::filled(width, height, 0.0);
    let mut sums = [(); 3].map(|()| vec![0.0; width - 2]);
    vectorized!(for y in 2..height - 2 {
        let [xx, xy, yy] = sums.each_mut().map(|sum| &mut sum[..width - 2]);
        let rows = [y - 2, y - 1, y, y + 1, y + 2].map(|y| plane.row(y));
        for x in 0..width - 2 {
            let mut tensor = [0.0; 3];
            for j in 1..4 {
                let (across, down) = (rows[j][x + 2] - rows[j][x], rows[j + 1][x + 1] - rows[j - 1][x + 1]);
                tensor = [tensor[0] + across * across, tensor[1] + across * down, tensor[2] + down * down];
            }
            [xx[x], xy[x], yy[x]] = tensor;
        }
        let threes = xx.array_windows().zip(xy.array_windows()).zip(yy.array_windows());
        let total = |[left, middle, right]: &[f32; 3]| left + middle + right;
        for (value, ((xx, xy), yy)) in strength.row_mut(y)[2..].iter_mut().zip(threes) {
            *value = weaker_direction([total(xx), total(xy), total(yy)]);
        }
    });
    strength
}

/// The strongest local maxima of each district, placed between pixels by a parabola.
fn peaks(strength: &Plane<f32>) -> Vec<Point> {
    let [width, height] = strength.size();
    let mut districts = vec![Vec::new(); width.div_ceil(DISTRICT) * height.div_ceil(DISTRICT)];
    let mut is_peak = vec![false; width - 2];
    let least = LEAST_STRENGTH;
    for y in 1..height - 1 {
        let [above, here, below] = strength.rows_around(y);
        vectorized!({
            let threes =
                above.array_windows::<3>().zip(here.array_windows::<3>()).zip(below.array_windows::<3>());
            for (is_peak, ((above, &[left, value, right]), below)) in is_peak.iter_mut().zip(threes) {
                let rivals = [least, left, right, above[0], above[1], above[2], below[0], below[1], below[2]];
                *is_peak = rivals.iter().fold(true, |wins, &rival| wins & (value > rival));
            }
        });
        for x in (1..width - 1).filter(|x| is_peak[x - 1]) {
            let summit = |before: f32, after: f32| 0.5 * (after - before) / (2.0 * here[x] - before - after);
            let peak = [x as f32 + summit(here[x - 1], here[x + 1]), y as f32 + summit(above[x], below[x])];
            districts[y / DISTRICT * width.div_ceil(DISTRICT) + x / DISTRICT].push((here[x], peak));
        }
    }
    let strongest = |mut district: Vec<(f32, Point)>| {
        district.sort_by(|first, second| second.0.total_cmp(&first.0));
        district.into_iter().take(PER_DISTRICT).map(|(_, peak)| peak)
    };
    districts.into_iter().flat_map(strongest).collect()
}

impl Corner {
    /// The patch around the corner, along its own axes, with a fixed mean and contrast.
    fn describe(&self, pyramid: &[Plane<f32>]) -> Description {
        /// The mean distance from the mean that the bytes are given.
        const CONTRAST: f32 = 32.0;
        let shrink = 1.0 / (1 << self.level) as f32;
        let [x, y] = self.step.map(|part| part * shrink);
        let mut patch = slanted_window(&pyramid[self.level], rescale(self.centre, shrink), [[x, y], [-y, x]]);
        centre_values(&mut patch);
        let values = patch.as_flattened();
        let gain = CONTRAST * values.len() as f32 / values.iter().map(|value| value.abs()).sum::<f32>();
        std::array::from_fn(|index| (128.0 + gain * values[index]) as u8)
    }
}

/// The corners of frame B, ready to be searched.
pub struct Catalogue {
    corners: Vec<Corner>,
    descriptions: Vec<Description>,
}

impl Catalogue {
    pub fn new(pyramid: &[Plane<f32>]) -> Self {
        let corners = find(pyramid);
        Self { descriptions: corners.iter().map(|corner| corner.describe(pyramid)).collect(), corners }
    }

    /// For each corner of A that has a clear likeness in B, the similarity between the two.
    pub fn seeds(&self, corners: Vec<Corner>, pyramid: &[Plane<f32>], runtime: &Runtime) -> Vec<Track> {
        let seeds = runtime.map(corners, 10 * self.corners.len(), |corner| {
            let sized = SCALES.map(|scale| Corner { step: corner.step.map(|part| part * scale), ..corner });
            let (variant, found) = self.most_like(&sized.map(|corner| corner.describe(pyramid)))?;
            // The quotient of the two steps, as complex numbers.
            let ([p, q], [r, s]) = (found.step, sized[variant].step);
            let [x, y] = [p * r + q * s, q * r - p * s].map(|part| part / (r * r + s * s));
            Some(Track::guess(corner.centre, found.centre, [[x, y], [-y, x]]))
        });
        seeds.into_iter().flatten().collect()
    }

    /// The nearest corner to any variant of a description, unless the runner-up is about as near.
    fn most_like(&self, variants: &[Description; 3]) -> Option<(usize, Corner)> {
        let (mut least, mut second, mut best) = (u32::MAX, u32::MAX, None);
        vectorized!(for (index, description) in self.descriptions.iter().enumerate() {
            let mut gaps = [0; 3];
            for (gap, variant) in gaps.iter_mut().zip(variants) {
                *gap = variant.iter().zip(description).map(|(&p, &q)| u32::from(p.abs_diff(q))).sum();
            }
            let gap = gaps[0].min(gaps[1]).min(gaps[2]);
            if gap < least {
                (second, least) = (least, gap);
                best =
                    gaps.iter().position(|&other| other == gap).map(|variant| (variant, self.corners[index]));
            } else {
                second = second.min(gap);
            }
        });
        best.filter(|_| (least as f32) < CLEAR_LEAD * second as f32)
    }
}
