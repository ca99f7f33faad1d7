//! Point matches on a regular grid.
//!
//! Patches are followed from coarse to fine, which finds small and moderate motions. Where that
//! fails, matched corners seed large or turning motions, which grow from patch to patch.

mod corners;
mod field;
mod patch;

use corners::Catalogue;
use field::{EXCELLENT, Field, Level, Track};

use super::pyramid::{Point, distance, inside};
use super::reduce::Reduction;
use crate::Runtime;
use crate::data::Plane;
use crate::motion::Match;

/// About how many cells the grid has. An object of 2 % of the frame then covers 40.
const CELLS: usize = 2100;
/// The spacing of the coarser grids, in pixels of their level.
const COARSE_SPACING: usize = 6;
/// The highest mismatch of a match.
const WORST_MISMATCH: f32 = 0.25;
/// The highest standard error of a match, in pixels.
const WORST_UNCERTAINTY: f32 = 0.8;
/// Neighbours agree if they differ by less than this share of the spacing.
const AGREEMENT: f32 = 0.15;

/// A point of A and its place in B, in working pixels.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pair {
    pub from: Point,
    pub to: Point,
    /// Roughly, a bound on the error of `to`.
    pub uncertainty: f32,
}

impl Pair {
    pub fn shift(&self) -> Point {
        [self.to[0] - self.from[0], self.to[1] - self.from[1]]
    }

    /// The same match in the frames' own pixels.
    pub fn to_match(self, reduction: Reduction) -> Match {
        let [[x1, y1], [x2, y2]] = [self.from, self.to].map(|point| reduction.to_frame(point));
        [x1, y1, x2, y2]
    }
}

/// The spacing of the matches in a working image of this size.
pub(super) fn spacing([width, height]: [usize; 2]) -> usize {
    ((width * height / CELLS).isqrt()).max(patch::SIDE)
}

/// The matches that can be trusted, row by row.
pub(super) fn find_pairs(a: &[Plane<f32>], b: &[Plane<f32>], runtime: &Runtime) -> Vec<Pair> {
    let size = a[0].size();
    let level = |index: usize| Level { a: &a[index], b: &b[index], step: (1 << index) as f32 };
    let descend = |coarser: &Field, index: usize| {
        let mut field = Field::still(size, if index > 1 { COARSE_SPACING << index } else { spacing(size) });
        field.sweep(level(index), coarser, runtime);
        field
    };
    let (mut half, (mut corners, catalogue)) = runtime.join(
        || (1..a.len()).rev().fold(Field::still(size, size[0]), |field, index| descend(&field, index)),
        || runtime.join(|| corners::find(a), || Catalogue::new(b)),
    );
    corners.retain(|corner| half.tracks.values()[half.cell(corner.centre)].mismatch > 2.0 * EXCELLENT);
    let seeds = catalogue.seeds(corners, a, runtime);
    half.grow(level(1), &seeds);
    let full = descend(&half, 0);
    trusted(&full, &half, size)
}

/// Each cell's sharper track, if it fits well, is the best claim on its place in B, and has
/// neighbours that agree with it.
fn trusted(full: &Field, half: &Field, size: [usize; 2]) -> Vec<Pair> {
    let sound = |track: &&Track| {
        track.mismatch < WORST_MISMATCH
            && track.uncertainty < WORST_UNCERTAINTY
            && inside(track.to, size, (patch::SIDE / 2 - 1) as f32)
    };
    let both = full.tracks.values().iter().zip(half.tracks.values());
    let tracks: Vec<Option<&Track>> = both.map(|(full, half)| [full, half].into_iter().find(sound)).collect();

    let mut claims = vec![Vec::new(); tracks.len()];
    tracks.iter().flatten().for_each(|track| claims[full.cell(track.to)].push(*track));
    let spacing = full.spacing as f32;
    let outbid = |track: &Track| {
        let cell = full.cell(track.to);
        full.around(cell).chain([cell]).flat_map(|cell| &claims[cell]).any(|rival| {
            rival.mismatch < 0.5 * track.mismatch
                && distance(rival.to, track.to) < 0.7 * spacing
                && distance(rival.from, track.from) > 3.0 * spacing
        })
    };
    let supported = |cell: usize, track: &Track| {
        let agrees = |other: &&Track| distance(track.carry(other.from), other.to) < AGREEMENT * spacing;
        full.around(cell).filter_map(|next| tracks[next]).any(|other| agrees(&other))
    };
    let cells = tracks.iter().enumerate().filter_map(|(cell, track)| Some((cell, (*track)?)));
    cells
        .filter(|&(cell, track)| supported(cell, track) && !outbid(track))
        .map(|(_, track)| Pair { from: track.from, to: track.to, uncertainty: track.uncertainty })
        .collect()
}
