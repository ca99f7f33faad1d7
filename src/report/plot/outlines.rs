//! The outlines of a set of pixels, as closed loops.

use crate::data::Plane;

/// Right, down, left and up.
const STEPS: [[isize; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
/// Pixel sides that are averaged into one point, so that a staircase becomes the slope that it stands for.
const SMOOTHING: usize = 3;

/// Loops along the sides of the pixels that are set. They run clockwise, and around holes anticlockwise.
pub(super) fn outlines(mask: &Plane<bool>) -> Vec<Vec<[f64; 2]>> {
    let [width, height] = mask.size().map(|side| side as isize);
    let is_set = |[x, y]: [isize; 2]| {
        (0..width).contains(&x) && (0..height).contains(&y) && mask.at(x as usize, y as usize)
    };
    // Every loop passes the top of some pixel.
    let mut passed = vec![false; mask.values().len()];
    let mut loops = Vec::new();
    for start in (0..height).flat_map(|y| (0..width).map(move |x| [x, y])) {
        let index = |[x, y]: [isize; 2]| (y * width + x) as usize;
        if !is_set(start) || is_set([start[0], start[1] - 1]) || passed[index(start)] {
            continue;
        }
        let (mut pixel, mut heading, mut sides) = (start, 0, Vec::new());
        while heading != 0 || !std::mem::replace(&mut passed[index(pixel)], true) {
            let (forward, outward) = (STEPS[heading], STEPS[(heading + 3) % 4]);
            sides.push([0, 1].map(|axis| pixel[axis] as f64 + 0.5 * outward[axis] as f64));
            let ahead = [0, 1].map(|axis| pixel[axis] + forward[axis]);
            let beyond = [0, 1].map(|axis| ahead[axis] + outward[axis]);
            (pixel, heading) = match (is_set(ahead), is_set(beyond)) {
                (false, _) => (pixel, (heading + 1) % 4),
                (true, false) => (ahead, heading),
                (true, true) => (beyond, (heading + 3) % 4),
            };
        }
        let mean = |run: &[[f64; 2]]| {
            [0, 1].map(|axis| run.iter().map(|side| side[axis]).sum::<f64>() / run.len() as f64)
        };
        loops.push(sides.chunks(SMOOTHING).map(mean).collect());
    }
    loops
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Runtime;

    #[test]
    fn a_ring_has_two_loops_that_enclose_its_area() {
        let ring = Plane::from_rows([90, 90], 0, &Runtime::new(1), |y, row| {
            for (x, pixel) in row.iter_mut().enumerate() {
                *pixel = (20.0..40.0).contains(&(x as f64 - 44.3).hypot(y as f64 - 45.1));
            }
        });
        let area = |points: &Vec<[f64; 2]>| {
            let edges = points.iter().zip(points.iter().cycle().skip(1));
            edges.map(|(from, to)| from[0] * to[1] - from[1] * to[0]).sum::<f64>()
                / 2.0
                / std::f64::consts::PI
        };
        let areas: Vec<f64> = outlines(&ring).iter().map(area).collect();
        assert!(
            matches!(areas[..], [outer, hole] if (outer - 1600.0).abs() < 8.0 && (hole + 400.0).abs() < 8.0),
            "{areas:?}"
        );
    }
}
