//! Candidate motions, from the same search that segments a table of matches.

use std::ops::RangeInclusive;

use super::MOST_LAYERS;
use super::candidate::{Candidate, thinned};
use super::matching::{Pair, spacing};
use super::pyramid::distance;
use super::refine::refine;
use super::scene::Scene;
use super::solids::join_solids;
use crate::model::Noise;
use crate::motion::{Match, Motion, MotionKind, Settings, propose_motions};
use crate::{Error, Result, Runtime};

/// Matches given to one search. Small layers that it misses stand out in the next.
const SEARCHED: usize = 400;
const MOST_SEARCHES: usize = 3;
/// Fewer matches than this agree on a motion by chance.
const FEWEST_MEMBERS: usize = 6;
/// A match that a motion misses by less than this many working pixels is explained.
const EXPLAINED: f32 = 0.3;
/// Neighbours moved about alike if they differ by less than this share of the spacing.
const ALIKE: f32 = 0.8;
/// The fewest such neighbours of a match that is searched again.
const FEWEST_ALIKE: usize = 2;
/// Matches that a motion typically misses by more working pixels than this have nothing in common.
const LOOSEST: f32 = 5.0;
/// A repeated search that explains less than this share of its matches is the last.
const FRUITFUL: f32 = 0.25;
/// A motion that keeps less than this share of its matches is refined anew.
const RELIEVED: f32 = 0.7;
/// The least support of the best motion. Unrelated frames seldom reach half of it.
const CONVINCING: f32 = 30.0;

/// Searches the matches, then those still unexplained, and refines each motion on its pixels.
pub(super) fn propose(
    pairs: &[Pair],
    settings: &Settings,
    scene: &Scene,
    runtime: &Runtime,
) -> Result<Vec<Candidate>> {
    // It leaves each point free along a line, so nothing here could say what it fails to explain.
    if settings.kind == Some(MotionKind::Fundamental) {
        return broadly(0..=MOST_LAYERS, pairs, settings, scene, runtime);
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut unexplained = pairs.to_vec();
    for round in 0..MOST_SEARCHES {
        let mut found = search(&thinned(&unexplained, SEARCHED), 0..=MOST_LAYERS, settings, scene, runtime)?;
        keep_supported(&unexplained, &mut found);
        runtime.map(&mut found, 300_000, |candidate| refine(candidate, &candidate.blocks(), scene));
        let before = unexplained.len();
        let tolerance = |pair: &Pair| EXPLAINED.max(pair.uncertainty);
        // Two motions that differ little may pass for one at first, and part when searched by themselves.
        let is_settled = |candidate: &&Candidate| round > 0 || !candidate.is_compromise();
        let settled: Vec<_> = found.iter().filter(is_settled).collect();
        unexplained.retain(|pair| settled.iter().all(|candidate| candidate.miss(pair) > tolerance(pair)));
        let progress = before - unexplained.len();
        unexplained = clustered(&unexplained, scene);
        for candidate in found {
            match candidates.iter_mut().find(|other| candidate.repeats(other)) {
                Some(other) => other.reach = other.reach.max(candidate.reach),
                None => candidates.push(candidate),
            }
        }
        if round > 0 && (progress as f32) < FRUITFUL * before as f32 {
            break;
        }
    }
    let before: Vec<usize> = candidates.iter().map(|candidate| candidate.members.len()).collect();
    share_out(pairs, &mut candidates.iter_mut().collect::<Vec<_>>());
    // A motion that has lost many matches to later ones was a compromise, and can now suit the rest.
    let relieved = candidates
        .iter_mut()
        .zip(before)
        .filter(|(candidate, before)| (candidate.members.len() as f32) < RELIEVED * *before as f32);
    runtime.map(relieved, 300_000, |(candidate, _)| refine(candidate, &candidate.blocks(), scene));
    keep_supported(pairs, &mut candidates);
    forget_if_unrelated(&mut candidates);
    join_solids(&mut candidates, scene);
    Ok(ranked(candidates))
}

/// The matches with neighbours that moved about alike. The others straddle an outline or are wrong.
fn clustered(pairs: &[Pair], scene: &Scene) -> Vec<Pair> {
    let spacing = spacing(scene.size()) as f32;
    let keep = |pair: &&Pair| {
        // The matches come row by row.
        let first = pairs.partition_point(|other| other.from[1] < pair.from[1] - 1.5 * spacing);
        let near = pairs[first..].iter().take_while(|other| other.from[1] < pair.from[1] + 1.5 * spacing);
        let alike = near.filter(|other| {
            (other.from[0] - pair.from[0]).abs() < 1.5 * spacing
                && distance(other.shift(), pair.shift()) < ALIKE * spacing
        });
        alike.count() > FEWEST_ALIKE
    };
    pairs.iter().filter(keep).copied().collect()
}

/// One search of all the matches, whose motions are as broad as their number needs.
pub(super) fn broadly(
    models: RangeInclusive<usize>,
    pairs: &[Pair],
    settings: &Settings,
    scene: &Scene,
    runtime: &Runtime,
) -> Result<Vec<Candidate>> {
    let mut found = search(pairs, models, settings, scene, runtime)?;
    share_out(pairs, &mut found.iter_mut().collect::<Vec<_>>());
    found.retain(|candidate| candidate.members.len() >= FEWEST_MEMBERS);
    forget_if_unrelated(&mut found);
    Ok(ranked(found))
}

/// Once one motion shows that the frames belong together, weaker ones deserve a look too.
fn forget_if_unrelated(candidates: &mut Vec<Candidate>) {
    if candidates.iter().all(|candidate| candidate.support() < CONVINCING) {
        candidates.clear();
    }
}

/// The candidates with the most matches first, and no more than can be labelled.
fn ranked(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.members.len()));
    candidates.truncate(MOST_LAYERS);
    candidates.iter_mut().for_each(|candidate| candidate.judge());
    candidates
}

/// One run of the search. Its candidates have no matches yet.
fn search(
    pairs: &[Pair],
    models: RangeInclusive<usize>,
    settings: &Settings,
    scene: &Scene,
    runtime: &Runtime,
) -> Result<Vec<Candidate>> {
    if pairs.len() < FEWEST_MEMBERS {
        return Ok(Vec::new());
    }
    let matches: Vec<Match> = pairs.iter().map(|pair| pair.to_match(scene.reduction)).collect();
    let mut settings = settings.clone();
    (settings.search.models, settings.search.min_share) = (models, 0.0);
    let proposed = match propose_motions(&matches, &settings, runtime) {
        // Too few matches for this kind of motion, or all in a line.
        Err(Error::Data(_)) => Vec::new(),
        outcome => outcome?,
    };
    let candidate = |(motion, noise): (Motion, Noise)| {
        let [across, _, down] = noise.matrix();
        let slack = noise.shape.radius(0.5, 2) * across.midpoint(down).sqrt() / scene.reduction.factor as f64;
        Candidate::with_slack(motion, slack as f32, scene)
    };
    Ok(proposed.into_iter().map(candidate).collect())
}

/// Shares out the matches, and drops the motions left with too few or too loose.
fn keep_supported(pairs: &[Pair], candidates: &mut Vec<Candidate>) {
    share_out(pairs, &mut candidates.iter_mut().collect::<Vec<_>>());
    candidates.retain(|candidate| candidate.members.len() >= FEWEST_MEMBERS && candidate.slack() < LOOSEST);
}

/// Gives each match to the nearest motion that reaches it.
pub(super) fn share_out(pairs: &[Pair], candidates: &mut [&mut Candidate]) {
    candidates.iter_mut().for_each(|candidate| candidate.members.clear());
    for pair in pairs {
        let misses = candidates.iter_mut().map(|candidate| (candidate.miss(pair), candidate));
        let reached = misses.filter(|(miss, candidate)| *miss <= candidate.reach);
        if let Some((_, nearest)) = reached.min_by(|first, second| first.0.total_cmp(&second.0)) {
            nearest.members.push(*pair);
        }
    }
}
