//! A grid of patches, each with the best place found for it in B. Good places spread to neighbours.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::super::pyramid::{Point, UPRIGHT, distance, rescale};
use super::patch::{Fit, Template};
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// A mismatch this low leaves nothing to gain from other guesses.
pub const EXCELLENT: f32 = 0.015;
/// Rows of cells that one job sweeps.
const BAND: usize = 8;
/// How far a growing track's axes turn towards what its last step shows.
const LEARNING_RATE: f32 = 0.6;
/// A track grows into a cell with at most this mismatch...
const WORST_GROWN: f32 = 0.2;
/// ...which is at most this share of the cell's own...
const CLEARLY_BETTER: f32 = 0.7;
/// ...and at most this many pixels of the level from where it was expected.
const FARTHEST_SLIDE: f32 = 3.0;

/// A local affine motion, in pixels of level 0.
#[derive(Clone, Copy, Debug)]
pub struct Track {
    pub from: Point,
    pub to: Point,
    /// The steps in B that one pixel right and one pixel down in A become.
    pub axes: [Point; 2],
    pub mismatch: f32,
    /// The standard error of `to`.
    pub uncertainty: f32,
}

impl Track {
    pub fn guess(from: Point, to: Point, axes: [Point; 2]) -> Self {
        Self { from, to, axes, mismatch: f32::MAX, uncertainty: f32::MAX }
    }

    /// Where this motion would take another point.
    #[inline(always)]
    pub fn carry(&self, point: Point) -> Point {
        let (right, down) = (point[0] - self.from[0], point[1] - self.from[1]);
        let [across, along] = self.axes;
        [self.to[0] + right * across[0] + down * along[0], self.to[1] + right * across[1] + down * along[1]]
    }

    /// Turns the axes part of the way towards what the step from `parent` shows (Broyden's update).
    fn learn_axes(&mut self, parent: &Track) {
        let expected = parent.carry(self.from);
        let step = [self.from[0] - parent.from[0], self.from[1] - parent.from[1]];
        let rate = LEARNING_RATE / (step[0] * step[0] + step[1] * step[1]);
        for (axis, step) in self.axes.iter_mut().zip(step) {
            (0..2).for_each(|i| axis[i] += rate * step * (self.to[i] - expected[i]));
        }
    }
}

/// One level of both pyramids.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub a: &'a Plane<f32>,
    pub b: &'a Plane<f32>,
    /// Pixels of level 0 in one of its pixels.
    pub step: f32,
}

impl Level<'_> {
    /// Aligns the patch at `from`, starting from the best of the guesses.
    fn track(&self, from: Point, guesses: &[Track]) -> Option<Track> {
        /// Guesses closer than this, in pixels of the level, end in the same place.
        const SAME: f32 = 0.5;
        vectorized!({
            let mut best: Option<(Fit, [Point; 2])> = None;
            let mut held: Option<(Template, [Point; 2])> = None;
            let mut tried = [[f32::MAX; 2]; 8];
            for (index, guess) in guesses.iter().enumerate() {
                let to = rescale(guess.carry(from), 1.0 / self.step);
                if tried[..index]
                    .iter()
                    .any(|other| (other[0] - to[0]).abs() + (other[1] - to[1]).abs() < SAME)
                {
                    continue;
                }
                tried[index] = to;
                if held.as_ref().is_none_or(|(_, axes)| *axes != guess.axes) {
                    held = Some((self.template(from, guess.axes), guess.axes));
                }
                if let Some(fit) = held.as_ref().and_then(|(template, _)| template.compare(self.b, to))
                    && best.is_none_or(|(best, _)| fit.mismatch < best.mismatch)
                {
                    best = Some((fit, guess.axes));
                    if fit.mismatch < EXCELLENT {
                        break;
                    }
                }
            }
            let ((fit, axes), (mut template, held_axes)) = best.zip(held)?;
            if axes != held_axes {
                template = self.template(from, axes);
            }
            let fit = template.align(self.b, fit);
            let uncertainty = template.uncertainty(&fit) * self.step;
            Some(Track {
                from,
                to: rescale(fit.centre, self.step),
                axes,
                mismatch: fit.mismatch,
                uncertainty,
            })
        })
    }

    fn template(&self, from: Point, axes: [Point; 2]) -> Template {
        vectorized!(Template::new(self.a, rescale(from, 1.0 / self.step), axes))
    }
}

/// Tracks at the centres of square cells, row by row.
#[derive(Clone)]
pub struct Field {
    pub spacing: usize,
    pub tracks: Plane<Track>,
}

impl Field {
    /// No motion anywhere.
    pub fn still(size: [usize; 2], spacing: usize) -> Self {
        let [columns, rows] = size.map(|side| (side / spacing).max(1));
        let mut tracks = Plane::filled(columns, rows, Track::guess([0.0; 2], [0.0; 2], UPRIGHT));
        for (cell, track) in tracks.values_mut().iter_mut().enumerate() {
            let centre = rescale([(cell % columns) as f32, (cell / columns) as f32], spacing as f32);
            (track.from, track.to) = (centre, centre);
        }
        Self { spacing, tracks }
    }

    /// The cell that holds a point, or the nearest.
    pub fn cell(&self, point: Point) -> usize {
        let [x, y] = [0, 1]
            .map(|i| (((point[i] + 0.5) / self.spacing as f32) as usize).min(self.tracks.size()[i] - 1));
        y * self.tracks.width() + x
    }

    /// The cells that share a side or a corner with this one.
    pub fn around(&self, cell: usize) -> impl Iterator<Item = usize> + use<> {
        let [columns, rows] = self.tracks.size();
        let (x, y) = (cell % columns, cell / columns);
        let near = |at: usize, count: usize| at.saturating_sub(1)..(at + 2).min(count);
        near(y, rows)
            .flat_map(move |y| near(x, columns).map(move |x| y * columns + x))
            .filter(move |&i| i != cell)
    }

    /// Tracks every cell on `level`, starting from the `coarser` field around it and from the cells
    /// already done: once from the top left, then once back.
    pub fn sweep(&mut self, level: Level, coarser: &Field, runtime: &Runtime) {
        let columns = self.tracks.width();
        let reach = coarser.spacing as f32;
        runtime.map(self.tracks.values_mut().chunks_mut(BAND * columns), BAND * columns * 1000, |tracks| {
            for cell in 0..tracks.len() {
                let from = tracks[cell].from;
                let parent = |right: f32, down: f32| {
                    coarser.tracks.values()[coarser.cell([from[0] + right, from[1] + down])]
                };
                let own = parent(0.0, 0.0);
                let left = if cell % columns > 0 { tracks[cell - 1] } else { own };
                let above = cell.checked_sub(columns).map_or(own, |above| tracks[above]);
                let guesses = [own, left, above, parent(reach, 0.0), parent(0.0, reach), tracks[cell]];
                tracks[cell] =
                    level.track(from, &guesses).unwrap_or(Track::guess(from, own.carry(from), own.axes));
            }
            for cell in (0..tracks.len()).rev() {
                for next in [cell + 1, cell + columns] {
                    let own = tracks[cell];
                    if let Some(&next) = tracks.get(next)
                        && own.mismatch > EXCELLENT
                        && next.mismatch < own.mismatch
                        && distance(next.carry(own.from), own.to) > level.step
                        && let Some(track) = level.track(own.from, &[next])
                        && track.mismatch < own.mismatch
                    {
                        tracks[cell] = track;
                    }
                }
            }
        });
    }

    /// Spreads `seeds` over the cells that they suit better than what those have, best first.
    pub fn grow(&mut self, level: Level, seeds: &[Track]) {
        let mut front = BinaryHeap::new();
        let priority = |track: &Track| Reverse(track.mismatch.to_bits());
        for seed in seeds {
            let cell = self.cell(seed.from);
            front.extend(self.offer(level, cell, seed).map(|track| (priority(track), cell)));
        }
        while let Some((queued, cell)) = front.pop() {
            let parent = self.tracks.values()[cell];
            if queued != priority(&parent) {
                continue;
            }
            for next in self.around(cell) {
                if let Some(track) = self.offer(level, next, &parent) {
                    track.learn_axes(&parent);
                    front.push((priority(track), next));
                }
            }
        }
    }

    /// The cell's new track, if the guess leads to a good one that is clearly better than the old.
    fn offer(&mut self, level: Level, cell: usize, guess: &Track) -> Option<&mut Track> {
        let own = &mut self.tracks.values_mut()[cell];
        let expected = guess.carry(own.from);
        let known = own.axes != UPRIGHT && distance(expected, own.to) < level.step;
        if own.mismatch < EXCELLENT || known {
            return None;
        }
        let track = level.track(own.from, &[*guess])?;
        let better = track.mismatch < WORST_GROWN.min(CLEARLY_BETTER * own.mismatch);
        (better && distance(expected, track.to) < FARTHEST_SLIDE * level.step).then(|| {
            *own = track;
            own
        })
    }
}
