//! The result: the layers, each pixel's label, and the images that follow from them.

use super::candidate::{Agreement, Candidate};
use super::costs::Priced;
use super::labels::Review;
use super::pyramid::inside;
use super::reduce::{Reduction, nearest};
use super::scene::Scene;
use super::warp::{Warp, colours_at, moved};
use crate::data::{Frame, Plane};
use crate::motion::{Match, Motion};
use crate::{Result, Runtime};

/// A layer that departs from the dominant motion by fewer working pixels than this is part of the background.
const FAINTEST_MOTION: f32 = 0.5;

/// One part of frame A, and how it moved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layer {
    /// From A to B, in pixels.
    pub motion: Motion,
    /// Its share of A's pixels.
    pub weight: f64,
    /// The mean of its pixels' positions in A.
    pub centre: [f64; 2],
    /// How many matches follow it.
    pub matches: usize,
    /// The median distance, in pixels, by which the motion misses them.
    pub error: f64,
    /// How closely it follows its motion.
    pub agreement: Agreement,
    /// Whether it moves against the first layer, by more than compression and noise can feign.
    pub moving: bool,
}

/// The motion layers of two frames.
pub struct Layers {
    layers: Vec<Layer>,
    labels: Plane<u8>,
    matches: Vec<Match>,
    reduction: Reduction,
    /// The layers and labels at the working size, from which occlusions are found on request.
    working: (Vec<Priced>, Plane<u8>),
}

impl Layers {
    /// Sorts the layers by falling size, and brings the labels to the frame's size.
    pub(super) fn new(
        working: (Vec<Priced>, Plane<u8>),
        (groups, owners): (Vec<Candidate>, Vec<u8>),
        matches: Vec<Match>,
        size: [usize; 2],
        scene: &Scene,
        runtime: &Runtime,
    ) -> Self {
        let reduction = scene.reduction;
        let grouped = working.1.map(|part| owners.get(usize::from(part)).copied().unwrap_or(0));
        let mut labels = enlarged(&grouped, reduction, size, runtime);
        let moments = moments(&labels, groups.len());
        let mut order: Vec<usize> = (0..groups.len()).filter(|&index| moments[index][0] > 0).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(moments[index][0]));
        let mut numbers = [0; 256];
        order.iter().zip(1..).for_each(|(&index, number)| numbers[index] = number);
        labels.values_mut().iter_mut().for_each(|label| *label = numbers[usize::from(*label)]);
        let layer = |index: usize| {
            let (candidate, [pixels, x, y]) = (&groups[index], moments[index].map(|sum| sum as f64));
            Layer {
                motion: candidate.motion.clone(),
                weight: pixels / (size[0] * size[1]) as f64,
                centre: [x / pixels, y / pixels],
                matches: candidate.members.len(),
                error: f64::from(candidate.slack()) * reduction.factor as f64,
                agreement: candidate.agreement,
                moving: index != order[0] && candidate.distance_from(&groups[order[0]]) > FAINTEST_MOTION,
            }
        };
        Self { layers: order.iter().copied().map(layer).collect(), labels, matches, reduction, working }
    }

    /// The layers by falling size; none if no motion could be found. The first is the dominant motion.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layer of each pixel of A, counting from 1. All are 0 if there are no layers.
    pub fn labels(&self) -> &Plane<u8> {
        &self.labels
    }

    /// The point matches from which the motions were first found.
    pub fn matches(&self) -> &[Match] {
        &self.matches
    }

    /// How far right and down each pixel of A moves, hidden ones too.
    pub fn flow(&self, runtime: &Runtime) -> Plane<[f32; 2]> {
        let whole = Reduction::none(self.labels.size());
        Plane::from_rows(whole.size, 5, runtime, |y, row| {
            let mut x = 0;
            for run in self.labels.row(y).chunk_by(|left, right| left == right).filter(|run| run[0] > 0) {
                let places = (x..x + run.len()).map(|x| [x as f32, y as f32]);
                let targets = moved(&self.layers[usize::from(run[0]) - 1].motion, whole, places.clone());
                for ((flow, from), to) in row[x..].iter_mut().zip(places).zip(targets) {
                    *flow = [to[0] - from[0], to[1] - from[1]];
                }
                x += run.len();
            }
        })
    }

    /// The pixels of A that B does not show, because they are covered or have left the frame.
    pub fn occluded(&self, runtime: &Runtime) -> Plane<bool> {
        let (layers, labels) = &self.working;
        let [width, height] = self.labels.size();
        if layers.is_empty() {
            return Plane::filled(width, height, false);
        }
        let hidden = Review::new(layers, labels, runtime).hidden(labels, runtime);
        enlarged(&hidden, self.reduction, [width, height], runtime)
    }

    /// The pixels of A that move against the dominant motion.
    pub fn moving(&self) -> Plane<bool> {
        let moves: Vec<bool> =
            [false].into_iter().chain(self.layers.iter().map(|layer| layer.moving)).collect();
        self.labels.map(|label| moves[usize::from(label)])
    }

    /// Both frames in 8-bit colour with at most about `pixels` each, and by what factor they were reduced.
    #[cfg(feature = "files")]
    pub(crate) fn previews(
        &self,
        frames: [&Frame; 2],
        pixels: usize,
        runtime: &Runtime,
    ) -> Result<([Plane<[u8; 3]>; 2], usize)> {
        frames.iter().try_for_each(|frame| super::check_sizes(self.labels.size(), frame.size()))?;
        let reduction = Reduction::to_fit(self.labels.size(), pixels);
        let bytes = |colour: u32| std::array::from_fn(|index| colour.to_le_bytes()[index]);
        Ok((reduction.apply(frames, runtime).map(|image| image.map(bytes)), reduction.factor))
    }

    /// Frame B laid onto A by the dominant motion, in 8-bit colour, and black where B does not reach.
    /// Without layers it stays where it is.
    pub fn warped(&self, b: &Frame, runtime: &Runtime) -> Result<Plane<[u8; 3]>> {
        super::check_sizes(self.labels.size(), b.size())?;
        let whole = Reduction::none(b.size());
        let [image] = whole.apply([b], runtime);
        let warp = self.layers.first().map(|layer| Warp::new(&layer.motion, whole));
        Ok(Plane::from_rows(whole.size, 5, runtime, |y, row: &mut [[u8; 3]]| {
            let still = || [(0..row.len()).map(|x| x as f32).collect(), vec![y as f32; row.len()]];
            let targets = warp.as_ref().map_or_else(still, |warp| warp.row(y));
            let colours = colours_at(&image, &targets);
            for (x, pixel) in row.iter_mut().enumerate() {
                if inside([targets[0][x], targets[1][x]], whole.size, -0.5) {
                    *pixel = [0, 1, 2].map(|channel| nearest(colours[channel][x]) as u8);
                }
            }
        }))
    }
}

/// For each of `count` labels, its number of pixels and the sums of their x and their y.
fn moments(labels: &Plane<u8>, count: usize) -> Vec<[u64; 3]> {
    let mut moments = vec![[0; 3]; count.max(1)];
    for y in 0..labels.height() {
        let mut x = 0;
        for run in labels.row(y).chunk_by(|left, right| left == right) {
            let (length, sums) = (run.len() as u64, &mut moments[usize::from(run[0])]);
            *sums =
                [sums[0] + length, sums[1] + length * (2 * x + length - 1) / 2, sums[2] + length * y as u64];
            x += length;
        }
    }
    moments
}

/// A working plane at the frame's size. Each pixel takes the value with the greatest bilinear weight
/// among the four around it, which leaves smoother outlines than the nearest would.
fn enlarged<T>(plane: &Plane<T>, reduction: Reduction, size: [usize; 2], runtime: &Runtime) -> Plane<T>
where
    T: Copy + Default + PartialEq + Send + Sync,
{
    if reduction.factor == 1 {
        return plane.clone();
    }
    // The working pixels before and after a frame pixel, and the weight of the one after.
    let between = |at: usize, side: usize| {
        let place = reduction.to_working([at as f64; 2])[0].clamp(0.0, (side - 1) as f32);
        (place as usize, (place as usize + 1).min(side - 1), place.fract())
    };
    let columns: Vec<_> = (0..size[0]).map(|x| between(x, plane.width())).collect();
    Plane::from_rows(size, 2, runtime, |y, row| {
        let (upper, lower, down) = between(y, plane.height());
        let (upper, lower) = (plane.row(upper), plane.row(lower));
        for (value, &(left, right, across)) in row.iter_mut().zip(&columns) {
            let corners = [upper[left], upper[right], lower[left], lower[right]];
            *value = corners[0];
            if corners[1..].iter().any(|corner| corner != value) {
                let weight = |own: T| {
                    super::pyramid::blend(corners.map(|corner| f32::from(corner == own)), across, down)
                };
                *value = corners
                    .into_iter()
                    .fold(*value, |best, own| if weight(own) > weight(best) { own } else { best });
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_staircase_is_enlarged_to_the_diagonal_that_it_stands_for() {
        let runtime = Runtime::new(1);
        let stairs = Plane::from_rows([10, 10], 0, &runtime, |y, row| row[..=y].fill(1u8));
        let large = enlarged(&stairs, Reduction { factor: 5, size: [10, 10] }, [52, 50], &runtime);
        // The border runs half a working pixel to the right of the diagonal.
        for (x, y) in (5..45).flat_map(|x| (5..45).map(move |y| (x, y))) {
            let beyond = x as f32 - y as f32 - 2.5;
            assert!(beyond.abs() < 1.0 || large.at(x, y) == u8::from(beyond < 0.0), "({x}, {y})");
        }
    }

    #[test]
    fn moments_give_the_centre_of_each_label() {
        let labels = Plane::from_rows([5, 3], 0, &Runtime::new(1), |y, row| row[2..].fill(u8::from(y > 0)));
        assert_eq!(moments(&labels, 2), [[9, 12, 6], [6, 18, 9]]);
    }
}
