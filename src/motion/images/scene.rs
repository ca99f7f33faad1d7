//! The two frames at the working size, with what every later stage reads from them.

use super::pyramid::pyramid;
use super::reduce::{Colour, Reduction, channel};
use crate::Runtime;
use crate::data::{Frame, Plane};
use crate::numeric::simd::vectorized;

/// Larger frames are reduced until they have at most this many pixels.
const WORKING_PIXELS: usize = 500_000;

pub(super) struct Scene {
    pub reduction: Reduction,
    pub a: Plane<Colour>,
    pub b: Plane<Colour>,
    pub pyramid_a: Vec<Plane<f32>>,
    pub pyramid_b: Vec<Plane<f32>>,
    /// The change of colour from each pixel of A to the one on its right, and to the one below.
    pub edges: [Plane<u8>; 2],
    /// The mean change of colour from each pixel of A to its four neighbours.
    pub activity: Plane<u8>,
}

impl Scene {
    pub fn new(a: &Frame, b: &Frame, runtime: &Runtime) -> Self {
        let reduction = Reduction::to_fit(a.size(), WORKING_PIXELS);
        let [a, b] = reduction.apply([a, b], runtime);
        let ((pyramid_a, pyramid_b), (edges, activity)) =
            runtime.join(|| runtime.join(|| pyramid(&a), || pyramid(&b)), || changes(&a));
        Self { reduction, a, b, pyramid_a, pyramid_b, edges, activity }
    }

    pub fn size(&self) -> [usize; 2] {
        self.reduction.size
    }

    pub fn pixels(&self) -> usize {
        self.a.values().len()
    }
}

fn changes(image: &Plane<Colour>) -> ([Plane<u8>; 2], Plane<u8>) {
    let [width, height] = image.size();
    let [mut across, mut down, mut activity] = [(); 3].map(|()| Plane::filled(width, height, 0));
    vectorized!(for y in 0..height {
        let [_, here, below] = image.rows_around(y);
        for (changes, next) in [(across.row_mut(y), &here[1..]), (down.row_mut(y), below)] {
            for ((change, &from), &to) in changes.iter_mut().zip(here).zip(next) {
                let gap = |index| (channel(from, index) - channel(to, index)).abs();
                *change = (gap(0) + gap(1) + gap(2)).min(255) as u8;
            }
        }
        let (sides, [up, under, _]) = (across.row(y), down.rows_around(y));
        let row = activity.row_mut(y);
        row[0] = sides[0] / 2 + under[0] / 2;
        for (((mean, &[left, right]), &up), &under) in
            row[1..].iter_mut().zip(sides.array_windows()).zip(&up[1..]).zip(&under[1..])
        {
            *mean = ((u16::from(left) + u16::from(right) + u16::from(up) + u16::from(under) + 2) / 4) as u8;
        }
    });
    ([across, down], activity)
}
