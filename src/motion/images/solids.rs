//! Solid objects that have moved far, which no single motion of the image plane fits exactly.

use super::candidate::{Agreement, Candidate, EXACT, median, quantile};
use super::costs::Priced;
use super::matching::{Pair, spacing};
use super::pyramid::distance;
use super::refine::refine;
use super::scene::Scene;
use super::warp::fitted;
use crate::motion::{Match, Motion, MotionKind};

/// The parts of a solid may disagree by this share of the range of motion...
const PARALLAX: f32 = 0.06;
/// ...beyond this share of the frame's side.
const SMALL_RANGE: f32 = 0.08;
/// Motions touch where their matches are fewer than this many spacings apart.
const TOUCHING: f32 = 3.0;
/// A layer whose matches span less than this share of the frame is no background.
const COMPACT: f32 = 0.4;

/// A solid object that has moved far shows parallax, and its faces come out as several motions.
/// Joins those that touch and, where they do, differ by little against the scene's range of motion.
pub(super) fn join_solids(candidates: &mut Vec<Candidate>, scene: &Scene) {
    let parallax = parallax(candidates, scene);
    if parallax <= 0.0 {
        return;
    }
    let mut first = 0;
    while first < candidates.len() {
        let joins = |second: &usize| {
            *second != first
                && seam(&candidates[first], &candidates[*second], scene).is_some_and(|gap| gap < parallax)
        };
        let joined = (0..candidates.len()).filter(joins).find_map(|second| {
            let members = [&candidates[first].members[..], &candidates[second].members].concat();
            let matches: Vec<Match> = members.iter().map(|pair| pair.to_match(scene.reduction)).collect();
            let larger = [first, second].into_iter().max_by_key(|&index| candidates[index].members.len())?;
            let mut whole = Candidate::new(fitted(candidates[larger].motion.kind, &matches)?, members, scene);
            whole.tone = candidates[larger].tone;
            if whole.slack() < EXACT {
                refine(&mut whole, &candidates[larger].blocks(), scene);
            }
            Some((second, whole))
        });
        match joined {
            Some((second, whole)) => {
                candidates[first.min(second)] = whole;
                candidates.remove(first.max(second));
                first = first.min(second);
            }
            None => first += 1,
        }
    }
}

/// How far, in working pixels, the parts of one solid object may disagree. It is not positive
/// unless some things have moved against others by a good part of the frame.
fn parallax(candidates: &[Candidate], scene: &Scene) -> f32 {
    let pairs = candidates.iter().flat_map(|candidate| &candidate.members);
    let shifts: Vec<_> = pairs.map(Pair::shift).collect();
    let typical = [0, 1].map(|axis| median(shifts.iter().map(|shift| shift[axis])));
    let range = quantile(shifts.iter().map(|&shift| distance(shift, typical)), 0.9);
    PARALLAX * (range - SMALL_RANGE * (scene.pixels() as f32).sqrt())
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
