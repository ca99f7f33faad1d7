//! Where the pixels of A go under one motion, of whatever kind.

use super::matching::Pair;
use super::pyramid::{Point, blend, onto};
use super::reduce::{Colour, Reduction, channel, nearest};
use crate::data::Plane;
use crate::motion::{Match, Motion, MotionKind};
use crate::numeric::robust::Scaling;
use crate::numeric::simd::{at_least, at_most, vectorized};

/// The motion is evaluated at knots this far apart, and is taken as linear between them.
const SPAN: usize = 16;
/// Where a point goes that a homography sends to infinity: outside any frame.
const FAR: f32 = 1e6;

/// A motion in working pixels.
#[derive(Clone)]
pub(super) struct Warp {
    size: [usize; 2],
    knots: Plane<Point>,
}

/// Where working pixels go.
pub(super) fn moved(
    motion: &Motion,
    reduction: Reduction,
    points: impl Iterator<Item = Point>,
) -> Vec<Point> {
    let targets = motion.map(&points.map(|point| reduction.to_frame(point)).collect::<Vec<_>>());
    let finite = |target| reduction.to_working(target).map(|value| at_least(at_most(value, FAR), -FAR));
    targets.into_iter().map(finite).collect()
}

/// The motion of this kind that fits the matches, by least squares.
pub(super) fn fitted(kind: MotionKind, pairs: &[Pair], reduction: Reduction) -> Option<Motion> {
    if pairs.len() < kind.family().minimal_rows() {
        return None;
    }
    let matches: Vec<Match> = pairs.iter().map(|pair| pair.to_match(reduction)).collect();
    let raw = [0, 1, 2, 3].map(|column| matches.iter().map(|row| row[column]).collect::<Vec<_>>());
    let own = raw.each_ref().map(|column| Scaling::of(&mut column.clone()));
    let scalings = own.map(|scaling| Scaling { unit: own[0].unit.max(own[1].unit), ..scaling });
    let standard =
        raw.iter().zip(scalings).map(|(column, scaling)| column.iter().map(|&v| scaling.apply(v)).collect());
    let columns: Vec<Vec<f64>> = [vec![1.0; matches.len()]].into_iter().chain(standard).collect();
    let family = kind.family();
    let parameters = family.solve(None, &family.moments(None, &columns, &vec![1.0; matches.len()]))?;
    Some(Motion { kind, parameters: kind.in_user_units(&parameters, &scalings) })
}

impl Warp {
    pub fn new(motion: &Motion, reduction: Reduction) -> Self {
        let [columns, rows] = reduction.size.map(|side| side.div_ceil(SPAN) + 1);
        let places =
            (0..rows).flat_map(|y| (0..columns).map(move |x| [(x * SPAN) as f32, (y * SPAN) as f32]));
        let mut knots = Plane::filled(columns, rows, [0.0; 2]);
        knots.values_mut().copy_from_slice(&moved(motion, reduction, places));
        Self { size: reduction.size, knots }
    }

    /// Where a point of the image goes.
    pub fn at(&self, point: Point) -> Point {
        let [x, y] = point.map(|value| value / SPAN as f32);
        let (column, row) = (x as usize, y as usize);
        let corners =
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(right, down)| self.knots.at(column + right, row + down));
        [0, 1].map(|axis| blend(corners.map(|corner| corner[axis]), x - column as f32, y - row as f32))
    }

    /// The x and the y in B of each pixel of row `y`.
    pub fn row(&self, y: usize) -> [Vec<f32>; 2] {
        let (upper, lower) = (self.knots.row(y / SPAN), self.knots.row(y / SPAN + 1));
        let down = (y % SPAN) as f32 / SPAN as f32;
        let shares: [f32; SPAN] = std::array::from_fn(|i| i as f32 / SPAN as f32);
        [0, 1].map(|axis| {
            let mut spans = Vec::with_capacity(upper.len());
            vectorized!(for (upper, lower) in upper.array_windows::<2>().zip(lower.array_windows::<2>()) {
                let start = upper[0][axis] + down * (lower[0][axis] - upper[0][axis]);
                let end = upper[1][axis] + down * (lower[1][axis] - upper[1][axis]);
                let mut span = shares;
                span.iter_mut().for_each(|share| *share = start + (end - start) * *share);
                spans.push(span);
            });
            let mut targets = spans.into_flattened();
            targets.truncate(self.size[0]);
            targets
        })
    }

    /// The index in B of the pixel nearest to each target; one past the last pixel for those outside.
    pub fn nearest_pixels(&self, y: usize) -> Vec<u32> {
        let [xs, ys] = self.row(y);
        let mut pixels = vec![0; xs.len()];
        vectorized!({
            let [width, height] = self.size.map(|side| side as u32);
            for ((pixel, &x), &y) in pixels.iter_mut().zip(&xs).zip(&ys) {
                let (x, y) = (nearest(x) as u32, nearest(y) as u32);
                *pixel = if (x < width) & (y < height) {
                    y.wrapping_mul(width).wrapping_add(x)
                } else {
                    width * height
                };
            }
        });
        pixels
    }
}

/// The red, green and blue of `image` at these points, with the border continued outwards.
pub(super) fn colours_at(image: &Plane<Colour>, [xs, ys]: &[Vec<f32>; 2]) -> [Vec<f32>; 3] {
    let count = xs.len();
    let (mut starts, mut right, mut down) = (vec![0; count], xs.clone(), ys.clone());
    let (mut upper, mut lower) = (vec![[0; 2]; count], vec![[0; 2]; count]);
    let mut colours = [(); 3].map(|()| vec![0.0; count]);
    vectorized!({
        let [width, height] = image.size();
        for ((start, right), down) in starts.iter_mut().zip(&mut right).zip(&mut down) {
            let (x, y) = (onto(*right, width), onto(*down, height));
            let (column, row) = (nearest(x - 0.5), nearest(y - 0.5));
            (*right, *down) = (x - column as f32, y - row as f32);
            *start = row.wrapping_mul(width as i32).wrapping_add(column) as u32;
        }
        let (top, bottom) =
            (&image.values()[..width * (height - 1)], &image.values()[width..][..width * (height - 1)]);
        for ((upper, lower), &start) in upper.iter_mut().zip(&mut lower).zip(&starts) {
            let pair = start as usize..start as usize + 2;
            upper.copy_from_slice(&top[pair.clone()]);
            lower.copy_from_slice(&bottom[pair]);
        }
        let [red, green, blue] = &mut colours;
        let pixels =
            red.iter_mut().zip(green).zip(blue).zip(upper.iter().zip(&lower)).zip(right.iter().zip(&down));
        for ((((red, green), blue), (upper, lower)), (&right, &down)) in pixels {
            let corners = [upper[0], upper[1], lower[0], lower[1]];
            (*red, *green) = (blend_channel(corners, 0, right, down), blend_channel(corners, 1, right, down));
            *blue = blend_channel(corners, 2, right, down);
        }
    });
    colours
}

#[inline(always)]
fn blend_channel([p, q, r, s]: [Colour; 4], index: usize, right: f32, down: f32) -> f32 {
    let value = |colour| channel(colour, index) as f32;
    blend([value(p), value(q), value(r), value(s)], right, down)
}
