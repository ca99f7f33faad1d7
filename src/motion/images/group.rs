//! Fewer layers than the pixels show: they are grouped, so that each group keeps their exact outlines.

use nalgebra::{Matrix2, Vector2};

use super::candidate::{Agreement, Candidate, quantile, thinned};
use super::matching::Pair;
use super::scene::Scene;
use super::warp::{fitted, moved};
use crate::motion::MotionKind;

/// Matches that stand for all in the comparison of groupings.
const COMPARED: usize = 500;
/// Motions that differ by less than this many working pixels look alike.
const TOLERANCE: f64 = 0.3;
/// Two motions are one if they differ by less than this many times the uncertainty of the matches.
const RESOLVED: f32 = 1.3;
/// They are two if they differ by this many.
const PLAINLY_APART: f32 = 6.0;
/// A joint motion suits a part if it misses by less than this many times what the part's own does.
const AS_WELL: f32 = 1.35;

/// At most `most` layers, and for each of the `parts` the index of its own.
pub(super) fn group(
    parts: &[&Candidate],
    [fewest, most]: [usize; 2],
    kind: MotionKind,
    scene: &Scene,
) -> (Vec<Candidate>, Vec<u8>) {
    let mut groups: Vec<Vec<usize>> = alike(parts, fewest, scene);
    if groups.len() > most {
        let total: usize = parts.iter().map(|part| part.members.len()).sum();
        let samples: Vec<_> = parts
            .iter()
            .map(|part| thinned(&part.members, (COMPARED * part.members.len()).div_ceil(total)))
            .collect();
        let cost = |group: &[usize]| {
            // An assumed background has no matches to say where else it could belong.
            let mixed =
                group.len() > 1 && group.iter().any(|&part| parts[part].agreement == Agreement::Assumed);
            let pairs: Vec<Pair> = group.iter().flat_map(|&part| &samples[part]).copied().collect();
            if mixed { f64::INFINITY } else { scatter(&pairs, kind, scene) }
        };
        while groups.len() > most {
            merge_cheapest(&mut groups, cost);
        }
        while move_one(&mut groups, cost) {}
    }
    let owner = |part: usize| groups.iter().position(|group| group.contains(&part)).unwrap_or(0) as u8;
    let whole =
        |group: &Vec<usize>| united(&group.iter().map(|&part| parts[part]).collect::<Vec<_>>(), kind, scene);
    (groups.iter().filter_map(whole).collect(), (0..parts.len()).map(owner).collect())
}

/// Groups of parts that only flicker, shadows, compression or a lens have told apart.
fn alike(parts: &[&Candidate], fewest: usize, scene: &Scene) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..parts.len()).collect();
    order.sort_by_key(|&part| std::cmp::Reverse(parts[part].members.len()));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (done, &part) in (1..).zip(&order) {
        let may_join = groups.len() + parts.len() - done >= fewest;
        match groups.iter_mut().find(|group| may_join && are_one(parts[group[0]], parts[part], scene)) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    groups
}

/// Whether the matches cannot tell the motions apart, or one motion suits both about as well as their own.
fn are_one(larger: &Candidate, smaller: &Candidate, scene: &Scene) -> bool {
    let gap = smaller.distance_from(larger) / smaller.uncertainty();
    let suits_both = || {
        let pairs = thinned(&[&larger.members[..], &smaller.members].concat(), COMPARED);
        let Some(motion) = fitted(larger.motion.kind, &pairs, scene.reduction) else { return false };
        let suits = |part: &&Candidate| {
            Candidate::new(motion.clone(), part.members.clone(), scene).slack() < AS_WELL * part.slack()
        };
        [smaller, larger].iter().all(suits)
    };
    gap < RESOLVED || gap < PLAINLY_APART && suits_both()
}

/// Twice the negative log-likelihood of one motion with Gaussian errors: `n ln det(covariance)`, from 0
/// for a perfect fit. A sharp layer, such as a still background, therefore takes in nothing else.
fn scatter(pairs: &[Pair], kind: MotionKind, scene: &Scene) -> f64 {
    let Some(motion) = fitted(kind, pairs, scene.reduction) else { return 0.0 };
    let targets = moved(&motion, scene.reduction, pairs.iter().map(|pair| pair.from));
    let square = |(pair, target): (&Pair, [f32; 2])| {
        let miss = (Vector2::from(pair.to) - Vector2::from(target)).cast::<f64>() / TOLERANCE;
        miss * miss.transpose()
    };
    let count = pairs.len() as f64;
    count
        * (Matrix2::identity() + pairs.iter().zip(targets).map(square).sum::<Matrix2<f64>>() / count)
            .determinant()
            .ln()
}

fn merge_cheapest(groups: &mut Vec<Vec<usize>>, cost: impl Fn(&[usize]) -> f64) {
    let own: Vec<f64> = groups.iter().map(|group| cost(group)).collect();
    let couples = (0..groups.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let rises = couples.map(|(p, q)| (cost(&[&groups[p][..], &groups[q]].concat()) - own[p] - own[q], p, q));
    if let Some((_, first, second)) = rises.min_by(|one, other| one.0.total_cmp(&other.0)) {
        let absorbed = groups.remove(second);
        groups[first].extend(absorbed);
    }
}

/// Moves one part to another group, if that lowers the cost.
fn move_one(groups: &mut [Vec<usize>], cost: impl Fn(&[usize]) -> f64) -> bool {
    /// Smaller gains could be rounding, and go round in circles.
    const LEAST_GAIN: f64 = 1.0;
    let own: Vec<f64> = groups.iter().map(|group| cost(group)).collect();
    for (from, place) in (0..groups.len())
        .flat_map(|from| (0..groups[from].len()).map(move |place| (from, place)))
        .collect::<Vec<_>>()
    {
        let mut rest = groups[from].clone();
        let part = rest.remove(place);
        let relief = own[from] - cost(&rest);
        let gains = |&to: &usize| {
            to != from && cost(&[&groups[to][..], &[part]].concat()) - own[to] < relief - LEAST_GAIN
        };
        if let Some(to) = (0..groups.len()).find(gains).filter(|_| !rest.is_empty()) {
            groups[from] = rest;
            groups[to].push(part);
            return true;
        }
    }
    false
}

/// The parts as one layer. Its motion is the largest part's or a fit to all, whichever misses most matches by less.
pub(super) fn united(parts: &[&Candidate], kind: MotionKind, scene: &Scene) -> Option<Candidate> {
    let largest = *parts.iter().max_by_key(|part| part.members.len())?;
    let members: Vec<Pair> = parts.iter().flat_map(|part| &part.members).copied().collect();
    let joint = fitted(kind, &members, scene.reduction).filter(|_| parts.len() > 1);
    let mut whole = Candidate { members: members.clone(), ..largest.clone() };
    if let Some(joint) = joint.map(|motion| Candidate::new(motion, members, scene)) {
        if joint.slack() < whole.slack() {
            whole = Candidate { tone: largest.tone, ..joint };
        }
        whole.reach = whole.reach.max(quantile(whole.members.iter().map(|pair| whole.miss(pair)), 0.95));
        whole.judge();
    }
    Some(whole)
}
