//! Smooth grey copies of a frame at halving sizes, and sampling between their pixels.

use super::reduce::{Colour, channel};
use crate::data::Plane;
use crate::numeric::simd::{at_least, at_most, vectorized};

/// Halving stops before a side would be shorter than this: three patches.
const SHORTEST_SIDE: usize = 24;

pub(super) type Point = [f32; 2];

#[inline(always)]
pub(super) fn distance(from: Point, to: Point) -> f32 {
    ((to[0] - from[0]).powi(2) + (to[1] - from[1]).powi(2)).sqrt()
}

/// Where a point of one level lies on a level that is `scale` times as wide.
#[inline(always)]
pub(super) fn rescale(point: Point, scale: f32) -> Point {
    [(point[0] + 0.5) * scale - 0.5, (point[1] + 0.5) * scale - 0.5]
}

/// Level 0 has the image's size. There are always at least three levels.
pub(super) fn pyramid(image: &Plane<Colour>) -> Vec<Plane<f32>> {
    let mut levels = vec![smooth_grey(image)];
    while let [.., last] = &levels[..]
        && (levels.len() < 3 || last.width().min(last.height()) >= 2 * SHORTEST_SIDE)
    {
        levels.push(halve(last));
    }
    levels
}

/// The mean of the channels, under the kernel [1 2 1] / 4 in both directions.
fn smooth_grey(image: &Plane<Colour>) -> Plane<f32> {
    let [width, height] = image.size();
    let mut grey = Plane::filled(width, height, 0.0);
    let mut line = vec![0; width + 2];
    vectorized!(for y in 0..height {
        let [above, here, below] = image.rows_around(y);
        let total = |colour| channel(colour, 0) + channel(colour, 1) + channel(colour, 2);
        for (x, sum) in line[1..=width].iter_mut().enumerate() {
            *sum = total(above[x]) + 2 * total(here[x]) + total(below[x]);
        }
        (line[0], line[width + 1]) = (line[1], line[width]);
        for (value, [left, middle, right]) in grey.row_mut(y).iter_mut().zip(line.array_windows()) {
            *value = (left + 2 * middle + right) as f32 * (1.0 / 48.0);
        }
    });
    grey
}

/// Every other pixel under the kernel [1 3 3 1] / 8 in both directions.
fn halve(plane: &Plane<f32>) -> Plane<f32> {
    let [width, height] = plane.size();
    let mut half = Plane::filled(width / 2, height / 2, 0.0);
    let mut line = vec![0.0; width + 2];
    vectorized!(for y in 0..height / 2 {
        let ([first, second, third], [.., fourth]) = (plane.rows_around(2 * y), plane.rows_around(2 * y + 1));
        for (x, sum) in line[1..=width].iter_mut().enumerate() {
            *sum = first[x] + 3.0 * (second[x] + third[x]) + fourth[x];
        }
        (line[0], line[width + 1]) = (line[1], line[width]);
        let (pairs, _) = line.as_chunks::<2>();
        for (value, [left, right]) in half.row_mut(y).iter_mut().zip(pairs.array_windows()) {
            *value = (left[0] + 3.0 * (left[1] + right[0]) + right[1]) * (1.0 / 64.0);
        }
    });
    half
}

/// Whether a point is at least `margin` from the outermost pixel centres.
#[inline(always)]
pub(super) fn inside(point: Point, size: [usize; 2], margin: f32) -> bool {
    (0..2).all(|axis| point[axis] >= margin && point[axis] <= (size[axis] - 1) as f32 - margin)
}

/// A coordinate moved onto the image, far enough from its end to leave a next pixel to blend with.
#[inline(always)]
pub(super) fn onto(coordinate: f32, side: usize) -> f32 {
    at_most(at_least(coordinate, 0.0), side as i32 as f32 - (1.0 + 1.0 / 128.0))
}

/// The value between four pixels: upper left, upper right, lower left, lower right.
#[inline(always)]
pub(super) fn blend(corners: [f32; 4], right: f32, down: f32) -> f32 {
    let upper = corners[0] + right * (corners[1] - corners[0]);
    let lower = corners[2] + right * (corners[3] - corners[2]);
    upper + down * (lower - upper)
}

/// Bilinear interpolation, with the border continued outwards.
#[inline(always)]
pub(super) fn sample(plane: &Plane<f32>, point: Point) -> f32 {
    let (x, y) = (onto(point[0], plane.width()), onto(point[1], plane.height()));
    let (column, row) = (x as i32, y as i32);
    let near = &plane.values()[row as usize * plane.width() + column as usize..][..plane.width() + 2];
    let corners = [near[0], near[1], near[plane.width()], near[plane.width() + 1]];
    blend(corners, x - column as f32, y - row as f32)
}

/// A square of samples around `centre`. `axes` are the steps along its rows and down its columns.
#[inline(always)]
pub(super) fn slanted_window<const N: usize>(
    plane: &Plane<f32>,
    centre: Point,
    axes: [Point; 2],
) -> [[f32; N]; N] {
    let mut window = [[0.0; N]; N];
    let middle = (N - 1) as f32 / 2.0;
    for (j, row) in window.iter_mut().enumerate() {
        for (i, value) in row.iter_mut().enumerate() {
            let along =
                |axis: usize| (i as f32 - middle) * axes[0][axis] + (j as f32 - middle) * axes[1][axis];
            *value = sample(plane, [centre[0] + along(0), centre[1] + along(1)]);
        }
    }
    window
}

pub(super) const UPRIGHT: [Point; 2] = [[1.0, 0.0], [0.0, 1.0]];

/// A square of samples one pixel apart. They share their weights, so whole rows blend at once.
#[inline(always)]
pub(super) fn window<const N: usize>(plane: &Plane<f32>, centre: Point) -> [[f32; N]; N] {
    let middle = (N - 1) as f32 / 2.0;
    let (x, y) = (centre[0] - middle, centre[1] - middle);
    let (column, row) = (x as i32 as usize, y as i32 as usize);
    if !(x >= 0.0 && y >= 0.0 && column + N < plane.width() && row + N < plane.height()) {
        return window_at_border(plane, centre);
    }
    let (right, down) = (x - x as i32 as f32, y - y as i32 as f32);
    let mut window = [[0.0; N]; N];
    let mut upper = [0.0; N];
    for j in 0..=N {
        let line = &plane.values()[(row + j) * plane.width() + column..][..=N];
        let mut lower = [0.0; N];
        for i in 0..N {
            lower[i] = line[i] + right * (line[i + 1] - line[i]);
        }
        if j > 0 {
            for i in 0..N {
                window[j - 1][i] = upper[i] + down * (lower[i] - upper[i]);
            }
        }
        upper = lower;
    }
    window
}

#[inline(never)]
fn window_at_border<const N: usize>(plane: &Plane<f32>, centre: Point) -> [[f32; N]; N] {
    slanted_window(plane, centre, UPRIGHT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    #[test]
    fn a_ramp_keeps_its_place_on_every_level() {
        let ramp = Plane::from_rows([100, 70], 0, &Runtime::new(1), |y, row| {
            row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = (x + 2 * y) as u32 * 0x01_0101);
        });
        for (level, plane) in pyramid(&ramp).iter().enumerate() {
            let step = (1 << level) as f32;
            let centre = rescale([47.3, 33.6], 1.0 / step);
            assert!((sample(plane, centre) - (47.3 + 2.0 * 33.6)).abs() < 1e-3);
            let corner = window::<4>(plane, centre)[0][3];
            assert!((corner - (47.3 + 1.5 * step + 2.0 * (33.6 - 1.5 * step))).abs() < 1e-3);
        }
    }
}
