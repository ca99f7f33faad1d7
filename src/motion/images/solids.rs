//! Solid objects that have moved far, which no single motion of the image plane fits exactly.

use super::candidate::{Agreement, Candidate, median, quantile};
use super::costs::Priced;
use super::group::united;
use super::matching::{Pair, spacing};
use super::pyramid::distance;
use super::scene::Scene;
use crate::motion::{Motion, MotionKind};

/// The parts of a solid may disagree by this share of the range of motion...
const PARALLAX: f32 = 0.12;
/// ...beyond this share of the frame's side.
const SMALL_RANGE: f32 = 0.08;
/// Motions touch where their matches are fewer than this many spacings apart.
const TOUCHING: f32 = 3.0;
/// A layer whose matches span less than this share of the frame is no background.
const COMPACT: f32 = 0.4;
/// The faces of a solid are seen in perspective, and disagree by at most this many times their own misses.
const LOOSENESS: f32 = 25.0;
/// They never disagree by more than this share of the frame's side.
const MOST_PARALLAX: f32 = 0.012;
/// Fewer matches than this may straddle the outline between two objects, and must not unite them.
const FEWEST_TO_BRIDGE: usize = 15;

/// A solid object that has moved far shows parallax, and its faces come out as several motions.
/// Joins those that touch and, where they do, differ by little against the scene's range of motion.
pub(super) fn join_solids(candidates: &mut Vec<Candidate>, scene: &Scene) {
    let parallax = parallax(candidates, scene);
    if parallax <= 0.0 {
        return;
    }
    let mut solids: Vec<Vec<Candidate>> = Vec::new();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.members.len()));
    for face in candidates.drain(..) {
        let meets = |other: &Candidate| {
            seam(&face, other, scene)
                .is_some_and(|gap| gap < parallax.min(LOOSENESS * face.slack().min(other.slack())))
        };
        let joins = if face.members.len() < FEWEST_TO_BRIDGE { 1 } else { usize::MAX };
        let mut solid: Vec<_> =
            solids.extract_if(.., |solid| solid.iter().any(meets)).take(joins).flatten().collect();
        solid.push(face);
        solids.push(solid);
    }
    let whole = |faces: &Vec<Candidate>| {
        let faces: Vec<_> = faces.iter().collect();
        united(&faces, faces.iter().max_by_key(|face| face.members.len())?.motion.kind, scene)
    };
    candidates.extend(solids.iter().filter_map(whole));
}

/// How far, in working pixels, the parts of one solid object may disagree. It is not positive
/// unless some things have moved against others by a good part of the frame.
fn parallax(candidates: &[Candidate], scene: &Scene) -> f32 {
    let pairs = candidates.iter().flat_map(|candidate| &candidate.members);
    let shifts: Vec<_> = pairs.map(Pair::shift).collect();
    let typical = [0, 1].map(|axis| median(shifts.iter().map(|shift| shift[axis])));
    let range = quantile(shifts.iter().map(|&shift| distance(shift, typical)), 0.9);
    let side = (scene.pixels() as f32).sqrt();
    (PARALLAX * (range - SMALL_RANGE * side)).min(MOST_PARALLAX * side)
}

/// The median disagreement of two motions where their matches are neighbours; none if they never are.
fn seam(first: &Candidate, second: &Candidate, scene: &Scene) -> Option<f32> {
    let near = TOUCHING * spacing(scene.size()) as f32;
    let touching = first.members.iter().filter_map(|own| {
        let other = second.members.iter().find(|other| distance(own.from, other.from) < near)?;
        let between = [0, 1].map(|axis| 0.5 * (own.from[axis] + other.from[axis]));
        let [one, two] = [first, second].map(|candidate| candidate.warp.at(between));
        Some(distance(one, two))
    });
    let gaps: Vec<f32> = touching.collect();
    (!gaps.is_empty()).then(|| median(gaps))
}

/// A still background for solid objects on a featureless one, which would else be shared among them.
pub(super) fn backdrop(layers: &[Priced], scene: &Scene) -> Option<Candidate> {
    let extent = |layer: &Priced, axis: usize| {
        let places = || layer.candidate.members.iter().map(|pair| pair.from[axis]);
        quantile(places(), 0.95) - quantile(places(), 0.05)
    };
    let compact =
        layers.iter().all(|layer| extent(layer, 0) * extent(layer, 1) < COMPACT * scene.pixels() as f32);
    let solid = layers.iter().any(|layer| layer.candidate.agreement == Agreement::Approximate);
    let still = Motion {
        kind: MotionKind::Translation,
        parameters: vec![1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0],
    };
    (solid && compact)
        .then(|| Candidate { agreement: Agreement::Assumed, ..Candidate::new(still, Vec::new(), scene) })
}
