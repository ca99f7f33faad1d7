//! What it costs to say that a pixel of A moved with a given motion.

use super::candidate::{Agreement, BLOCK, Candidate};
use super::matching::spacing;
use super::reduce::nearest;
use super::scene::Scene;
use super::tone::Noise;
use super::warp::colours_at;
use crate::Runtime;
use crate::data::Plane;
use crate::numeric::simd::vectorized;

/// The cost of a pixel that looks nothing like its place in B. One that matches exactly costs 0,
/// and one with the median noise about 2.
pub(super) const MISMATCH: u8 = 24;
/// The cost of a pixel that cannot be checked, because its place in B is hidden or off the frame.
pub(super) const UNSEEN: u8 = 10;
/// The error that costs half of [`MISMATCH`], in units of the median noise.
const HALF_WAY: f32 = 3.0;
/// An assumed background costs this much less than an unseen pixel.
const ASSUMED_GAIN: u8 = 2;
/// The colour error that a pixel of slack adds, in units of a pixel's activity.
const BLUR: f32 = 0.5;
/// An approximate motion is possible within this many spacings of its matches...
const NEAR: f32 = 2.5;
/// ...and certain within this many.
const VOUCHED: f32 = 0.4;
/// What a pixel near those matches costs at least.
const LEAST_NEAR: u8 = 7;
/// A pixel far from them costs this much more than an unseen one.
const FAR_LOSS: u8 = 2;
/// A pixel that they vouch for costs as much as one with the median noise.
const AT_MATCH: u8 = 2;

/// A candidate with its cost at every pixel.
pub(super) struct Priced {
    pub candidate: Candidate,
    pub costs: Plane<u8>,
    /// Their sums over blocks.
    pub totals: Plane<u16>,
}

pub(super) fn price(
    candidates: Vec<Candidate>,
    noise: Noise,
    scene: &Scene,
    runtime: &Runtime,
) -> Vec<Priced> {
    runtime.map(candidates, 5 * scene.pixels(), |candidate| {
        let costs = match candidate.agreement {
            Agreement::Exact => warping_costs(&candidate, noise, scene, runtime),
            Agreement::Approximate => approximate_costs(&candidate, noise, scene, runtime),
            Agreement::Assumed => Plane::filled(scene.size()[0], scene.size()[1], UNSEEN - ASSUMED_GAIN),
        };
        Priced { candidate, totals: block_costs(&costs), costs }
    })
}

/// Geman and McClure's loss of the colour error.
fn warping_costs(candidate: &Candidate, noise: Noise, scene: &Scene, runtime: &Runtime) -> Plane<u8> {
    Plane::from_rows(scene.size(), 3, runtime, |y, row| {
        let targets = candidate.warp.row(y);
        let [red, green, blue] = colours_at(&scene.b, &targets);
        vectorized!({
            let (floor, slope) = (HALF_WAY * noise.floor, HALF_WAY * noise.slope);
            let [right, bottom] = scene.size().map(|side| side as f32 - 0.5);
            let (tone, unseen) = (candidate.tone, f32::from(UNSEEN));
            let own = scene.a.row(y).iter().zip(scene.activity.row(y));
            let seen = red.iter().zip(&green).zip(&blue).zip(targets[0].iter().zip(&targets[1]));
            for ((cost, (&own, &activity)), (((&red, &green), &blue), (&x, &y))) in
                row.iter_mut().zip(own).zip(seen)
            {
                let error = tone.gap(own, red, 0).abs()
                    + tone.gap(own, green, 1).abs()
                    + tone.gap(own, blue, 2).abs();
                let allowed = floor + slope * f32::from(activity);
                let loss = f32::from(MISMATCH) * (error * error) / (error * error + allowed * allowed);
                let shown = (x >= -0.5) & (x <= right) & (y >= -0.5) & (y <= bottom);
                *cost = nearest(if shown { loss } else { unseen }) as u8;
            }
        });
    })
}

/// An approximate motion's matches vouch for their patches, and excuse mismatches nearby. Far from them,
/// whatever matches does so by chance.
fn approximate_costs(candidate: &Candidate, noise: Noise, scene: &Scene, runtime: &Runtime) -> Plane<u8> {
    // Missing by some pixels changes the colour by as many times the activity.
    let slope = noise.slope + BLUR * candidate.slack().min(2.0);
    let mut costs = warping_costs(candidate, Noise { slope, ..noise }, scene, runtime);
    let size = costs.size();
    let spacing = spacing(size) as f32;
    let mut nearness = Plane::filled(size[0], size[1], 0);
    for (rank, radius) in [(1, NEAR * spacing), (2, VOUCHED * spacing)] {
        for pair in &candidate.members {
            let [columns, rows] = [0, 1].map(|axis| {
                (pair.from[axis] + 1.0 - radius) as usize
                    ..((pair.from[axis] + 1.0 + radius) as usize).min(size[axis])
            });
            rows.for_each(|y| nearness.row_mut(y)[columns.clone()].fill(rank));
        }
    }
    for (cost, nearness) in costs.values_mut().iter_mut().zip(nearness.values()) {
        *cost = match nearness {
            0 => UNSEEN + FAR_LOSS,
            1 => (*cost).clamp(LEAST_NEAR, UNSEEN),
            _ => AT_MATCH,
        };
    }
    costs
}

/// The total cost of each whole block.
pub(super) fn block_costs(costs: &Plane<u8>) -> Plane<u16> {
    let [columns, rows] = costs.size().map(|side| side / BLOCK);
    let mut totals = Plane::filled(columns, rows, 0);
    vectorized!(for y in 0..rows * BLOCK {
        for (total, pixels) in totals.row_mut(y / BLOCK).iter_mut().zip(costs.row(y).as_chunks::<BLOCK>().0) {
            *total += pixels.iter().map(|&cost| u16::from(cost)).sum::<u16>();
        }
    });
    totals
}
