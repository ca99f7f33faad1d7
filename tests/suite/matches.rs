//! Motions from point matches: one conformance test for every family, and whole segmentations.

use plurifit::Runtime;
use plurifit::model::Layout;
use plurifit::motion::{Fit, Match, MotionKind, Settings, segment_matches};

use crate::support::Random;

/// A motion of this kind and of no simpler one, on [-1, 1] squared. Only the last uses the depth.
fn moved(kind: MotionKind, [x, y]: [f64; 2], depth: f64) -> [f64; 2] {
    let (sin, cos) = 0.2_f64.sin_cos();
    let turned = [cos * x - sin * y, sin * x + cos * y];
    match kind {
        MotionKind::Translation => [x + 0.1, y - 0.2],
        MotionKind::Rigid => [turned[0] + 0.1, turned[1]],
        MotionKind::Similarity => [1.2 * turned[0], 1.2 * turned[1] + 0.1],
        MotionKind::Affine => [1.1 * x + 0.2 * y, 0.9 * y - 0.1],
        MotionKind::Quadratic => [x + 0.1 + x * (0.2 * x + 0.1 * y), y + y * (0.2 * x + 0.1 * y)],
        MotionKind::Homography => [(x + 0.1) / (1.0 + 0.3 * x), y / (1.0 + 0.3 * x)],
        MotionKind::Fundamental => {
            [(depth * turned[0] + 0.5) / (depth + 0.4), (depth * turned[1] - 0.2) / (depth + 0.4)]
        }
    }
}

fn draw(kind: MotionKind, count: usize, sigma: f64, random: &mut Random) -> Vec<Match> {
    let one = |_| {
        let [x, y] = [random.between(-1.0, 1.0), random.between(-1.0, 1.0)];
        let [u, v] = moved(kind, [x, y], random.between(3.0, 6.0));
        [x, y, u + sigma * random.normal(), v + sigma * random.normal()]
    };
    (0..count).map(one).collect()
}

fn wrong(count: usize, random: &mut Random) -> Vec<Match> {
    (0..count).map(|_| std::array::from_fn(|_| random.between(-1.0, 1.0))).collect()
}

fn segment(matches: &[Match], kind: Option<MotionKind>) -> plurifit::Result<Fit> {
    segment_matches(matches, &Settings { kind, ..Settings::default() }, &Runtime::new(1))
}

fn columns(matches: &[Match]) -> Vec<Vec<f64>> {
    std::iter::once(vec![1.0; matches.len()])
        .chain((0..4).map(|j| matches.iter().map(|m| m[j]).collect()))
        .collect()
}

/// The root mean square, on exact new matches, of the distance to the motion that `solve` finds.
fn miss(kind: MotionKind, matches: &[Match], weights: &[f32]) -> Option<f64> {
    let (family, seen) = (kind.family(), columns(matches));
    let mut parameters = family.solve(None, &family.moments(None, &seen, weights))?;
    for _ in 0..3 {
        parameters = family.solve(Some(&parameters), &family.moments(Some(&parameters), &seen, weights))?;
    }
    let (exact, mut fitted) = (columns(&draw(kind, 100, 0.0, &mut Random::new(99))), vec![0.0; 200]);
    family.fitted(&parameters, &exact, &mut fitted);
    Some((fitted.iter().zip(exact[3..].concat()).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / 100.0).sqrt())
}

#[test]
fn every_family_solves_minimal_weighted_and_degenerate_matches() {
    let mut random = Random::new(1);
    for kind in MotionKind::ALL {
        let minimal = kind.family().minimal_rows();
        assert!(
            miss(kind, &draw(kind, minimal, 0.0, &mut random), &vec![1.0; minimal]).unwrap() < 1e-5,
            "{kind:?}"
        );

        let matches = [draw(kind, 400, 0.002, &mut random), wrong(100, &mut random)].concat();
        let weights: Vec<f32> = (0..500).map(|row| f32::from(row < 400)).collect();
        assert!(miss(kind, &matches, &weights).unwrap() < 0.0008, "{kind:?}");

        let one_point = miss(kind, &[matches[0]; 20], &[1.0; 20]);
        assert_eq!(one_point.is_some(), kind == MotionKind::Translation, "{kind:?}");
        assert!(miss(kind, &matches, &[0.0; 500]).is_none(), "{kind:?}");
    }
}

#[test]
fn every_familys_sums_add_up_over_rows() {
    for kind in MotionKind::ALL {
        let matches = draw(kind, 50, 0.01, &mut Random::new(2));
        let sums = |part: &[Match]| kind.family().moments(None, &columns(part), &vec![0.25; part.len()]);
        let parts = sums(&matches[..19]).into_iter().zip(sums(&matches[19..])).map(|(a, b)| a + b);
        assert!(parts.zip(sums(&matches)).all(|(parts, whole)| (parts - whole).abs() < 1e-10), "{kind:?}");
    }
}

#[test]
fn every_kind_is_found_among_wrong_matches_in_any_unit_and_auto_names_it() {
    for kind in MotionKind::ALL {
        let mut random = Random::new(3);
        let normalised = [draw(kind, 200, 0.001, &mut random), wrong(100, &mut random)].concat();
        let pixels: Vec<Match> = normalised.iter().map(|m| m.map(|v| 4000.0 + 3800.0 * v)).collect();
        for (matches, asked) in [(&normalised, Some(kind)), (&pixels, Some(kind)), (&pixels, None)] {
            let model = segment(matches, asked).unwrap().model;
            assert_eq!(model.motions().iter().map(|motion| motion.kind).collect::<Vec<_>>(), [kind]);
            let labels = model.labels(matches).unwrap();
            assert!((0..300).filter(|&row| labels[row] != usize::from(row < 200)).count() <= 2, "{kind:?}");
        }
    }
}

/// Matches on [-1, 1] squared that move by `shift` of their number and position.
fn shifted(count: usize, shift: impl Fn(usize, f64) -> [f64; 2]) -> Vec<Match> {
    let mut matches = draw(MotionKind::Translation, count, 0.001, &mut Random::new(4));
    for (row, [x, _, u, v]) in matches.iter_mut().enumerate() {
        let [across, down] = shift(row, *x);
        (*u, *v) = (*u + across, *v + down);
    }
    matches
}

#[test]
fn motions_may_be_interleaved_or_have_regions() {
    let interleaved =
        segment(&shifted(400, |row, _| [0.02 * (row % 2) as f64, 0.0]), Some(MotionKind::Affine)).unwrap();
    let side_by_side =
        segment(&shifted(400, |_, x| [0.02 * f64::from(x > 0.0), 0.0]), Some(MotionKind::Affine)).unwrap();
    assert_eq!((interleaved.model.motions().len(), interleaved.layout), (2, Layout::Overlapping));
    assert_eq!((side_by_side.model.motions().len(), side_by_side.layout), (2, Layout::Disjoint));
}

#[test]
fn a_fold_is_one_object_and_two_planes() {
    let folded = shifted(400, |_, x| [0.018 * x.abs(), 0.0]);
    assert_eq!(segment(&folded, Some(MotionKind::Affine)).unwrap().model.motions().len(), 1);
    assert_eq!(segment(&folded, Some(MotionKind::Homography)).unwrap().model.motions().len(), 2);
}

#[test]
fn pure_noise_holds_no_motion_and_still_points_hold_one() {
    let noise = wrong(300, &mut Random::new(5));
    let still: Vec<Match> = noise.iter().map(|&[x, y, ..]| [x, y, x, y]).collect();
    for kind in MotionKind::ALL {
        assert!(segment(&noise, Some(kind)).unwrap().model.motions().is_empty(), "{kind:?}");
        assert_eq!(segment(&still, Some(kind)).unwrap().model.labels(&still).unwrap(), [1; 300], "{kind:?}");
    }
}

#[test]
fn matches_that_determine_nothing_say_why() {
    let message = |matches: &[Match]| segment(matches, Some(MotionKind::Affine)).unwrap_err().to_string();
    let line: Vec<Match> = (0..50).map(f64::from).map(|t| [t, 2.0 * t, t + 1.0, 2.0 * t]).collect();
    assert!(message(&line).contains("on one line"));
    assert!(message(&[line[0]; 50]).contains("too few matches"));
    assert!(message(&wrong(3, &mut Random::new(6))).contains("too few matches"));
    assert_eq!(segment(&line, Some(MotionKind::Similarity)).unwrap().model.motions().len(), 1);
}
