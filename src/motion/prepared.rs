//! Matches as the engine's source: distinct, complete and in standard units.

use std::sync::Arc;

use super::{COLUMNS, Match, Motion, MotionKind, Motions};
use crate::model::{
    Background, DomainColumn, Estimate, Family, Keypoints, Layout, Member, Mixture, Rows, Samples, Source,
    regions,
};
use crate::numeric::robust::{self, Scaling};
use crate::{Error, Result};

pub(super) struct Prepared {
    pub samples: Samples,
    /// The kinds that these matches can determine.
    pub kinds: Vec<MotionKind>,
    pub resolution: f64,
    /// Matches with all four coordinates.
    pub complete: usize,
    /// They share one unit, so that a rigid motion stays rigid.
    scalings: [Scaling; 4],
    extents: [[f64; 2]; 2],
    background: Keypoints,
}

impl Prepared {
    pub fn new(matches: &[Match], kind: Option<MotionKind>) -> Result<Self> {
        let mut matches: Vec<Match> =
            matches.iter().filter(|m| m.iter().all(|v| v.is_finite())).copied().collect();
        let complete = matches.len();
        matches.sort_unstable_by_key(|m| m.map(f64::to_bits));
        matches.dedup();
        let mut kinds = kind.map_or(MotionKind::ALL.to_vec(), |kind| vec![kind]);
        let (simplest, needed) = (kinds[0].name(), |kind: &MotionKind| kind.family().minimal_rows() + 2);
        if matches.len() < needed(&kinds[0]) {
            let (count, needed) = (matches.len(), needed(&kinds[0]));
            return Err(Error::Data(format!(
                "too few matches: {count} are complete and distinct, and the kind `{simplest}` needs at least {needed}"
            )));
        }
        kinds.retain(|kind| matches.len() >= needed(kind));

        let raw: [Vec<f64>; 4] = std::array::from_fn(|j| matches.iter().map(|m| m[j]).collect());
        let own = raw.each_ref().map(|column| Scaling::of(&mut column.clone()));
        let extents = [0, 1].map(|j| robust::extent(&raw[j]));
        // A coordinate that never changes has no say in the unit.
        let varying = (0..4).filter(|&j| raw[j].iter().any(|&value| value != raw[j][0]));
        let unit = varying.clone().map(|j| own[j].unit).sum::<f64>() / varying.count() as f64;
        let scalings = own.map(|own| Scaling { unit, ..own });
        let mut columns = vec![vec![1.0; matches.len()]];
        columns.extend(
            raw.iter()
                .zip(scalings)
                .map(|(column, scaling)| column.iter().map(|&v| scaling.apply(v)).collect()),
        );

        let rank = rank_of_points(&columns[1], &columns[2]);
        kinds.retain(|&kind| rank >= [0, 1, 1, 2, 2, 2, 2][kind as usize]);
        if kinds.is_empty() {
            let (shape, choice) =
                if rank == 0 { ("at one place", "translation") } else { ("on one line", "similarity") };
            return Err(Error::Data(format!(
                "the first frame's points all lie {shape}, which leaves the kind `{simplest}` undetermined; try `{choice}`"
            )));
        }

        let background = Keypoints::of(&raw[2], &raw[3], unit);
        let densities =
            background.standardised([scalings[2], scalings[3]]).log_densities(&columns[3], &columns[4]);
        let domain = columns[1..3].to_vec();
        let mut samples = Samples::new(columns, 2, densities).with_domain(domain);
        samples.weights = counted_once(&matches);
        let grid = robust::resolution(&mut raw[2].clone()).min(robust::resolution(&mut raw[3].clone()));
        let resolution = grid.max(f64::from(has_whole_pixels(&matches))) / unit;
        Ok(Self { samples, kinds, resolution, complete, scalings, extents, background })
    }

    pub fn log_likelihood_in_user_units(&self, standard: f64) -> f64 {
        standard - 2.0 * self.samples.total_weight() * self.scalings[0].unit.ln()
    }

    pub fn in_user_units(&self, mut mixture: Mixture, families: &[Arc<dyn Family>]) -> Mixture {
        for model in &mut mixture.models {
            model.parameters =
                self.kinds[model.family_among(families)].in_user_units(&model.parameters, &self.scalings);
            model.noise = model.noise.scaled(self.scalings[0].unit);
        }
        Mixture { gate: mixture.gate.in_user_units(&self.scalings[..2]), ..mixture }
    }

    /// A motion's parameters in standard units, and the size of that unit.
    pub fn in_standard_units(&self, motion: &Motion) -> (Vec<f64>, f64) {
        let inverse = self.scalings.map(|own| Scaling { centre: own.apply(0.0), unit: 1.0 / own.unit });
        (motion.kind.in_user_units(&motion.parameters, &inverse), self.scalings[0].unit)
    }

    /// The finished model, from members in standard units.
    pub fn motions(
        &self,
        members: Vec<Member>,
        families: Vec<Arc<dyn Family>>,
        searched: &[usize],
    ) -> (Motions, Layout) {
        let (samples, leader, unit) =
            (self.samples.take(&Rows::List(searched)), &members[0].mixture, self.scalings[0].unit);
        let (regions, layout) =
            (regions(leader, &samples, &self.scalings[..2], &self.extents), Layout::of(leader, &samples));
        let in_user_units =
            |member: Member| Member { mixture: self.in_user_units(member.mixture, &families), ..member };
        let estimate = Estimate {
            members: members.into_iter().map(in_user_units).collect(),
            background: Some(Background::Keypoints(self.background.clone())),
            domain: COLUMNS[..2]
                .iter()
                .map(|&name| DomainColumn { name: name.into(), unit, time: false })
                .collect(),
            names: vec![None; regions.len()],
            regions,
            response_unit: unit,
            group: None,
            precision: Vec::new(),
        };
        (Motions { kinds: self.kinds.clone(), families, estimate }, layout)
    }
}

/// Whether some matches were rounded to pixels and others not, as by a detector that works on a pyramid.
fn has_whole_pixels(matches: &[Match]) -> bool {
    let share = |columns: usize| {
        matches.iter().filter(|m| m[..columns].iter().all(|value| value.fract() == 0.0)).count() as f64
            / matches.len() as f64
    };
    share(4) > 0.05 && share(2) < 0.9
}

/// 0 if the points coincide, 1 if they lie on a line, and otherwise 2. They are in standard units.
fn rank_of_points(xs: &[f64], ys: &[f64]) -> usize {
    /// Printing a line to a few digits leaves about this much across it.
    const THIN: f64 = 1e-4;
    let offsets = || xs.iter().zip(ys).map(|(x, y)| [x - xs[0], y - ys[0]]);
    let length = |[x, y]: [f64; 2]| (x * x + y * y).sqrt();
    let far = offsets().fold([0.0; 2], |far, offset| if length(offset) > length(far) { offset } else { far });
    let leaves_line = offsets().any(|[x, y]| (x * far[1] - y * far[0]).abs() > THIN * length(far));
    usize::from(length(far) > 0.0) + usize::from(leaves_line)
}

/// Weights by which a point that is matched many times counts once; `None` if none is.
fn counted_once(matches: &[Match]) -> Option<Vec<f32>> {
    let mut weights = vec![1.0_f32; matches.len()];
    for frame in [0, 2] {
        let point = |(row, m): (usize, &Match)| ([m[frame].to_bits(), m[frame + 1].to_bits()], row);
        let mut points: Vec<_> = matches.iter().enumerate().map(point).collect();
        points.sort_unstable_by_key(|point| point.0);
        for copies in points.chunk_by(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
            copies.iter().for_each(|&(_, row)| weights[row] = weights[row].min(1.0 / copies.len() as f32));
        }
    }
    weights.iter().any(|&weight| weight < 1.0).then_some(weights)
}
