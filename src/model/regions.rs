//! Each model's domain X_m, as the rows that it was fitted to show it.

use super::{Gate, Mixture, Posterior, Region, Rows, Samples, Source};
use crate::numeric::neighbours::spatial_order;
use crate::numeric::robust::{Scaling, extent};

/// Boxes that cover an irregular domain, at most.
const MOST_BOXES: usize = 16;
/// Rows in one such box, at least.
const ROWS_PER_BOX: usize = 16;

/// The regions in the user's units. `mixture` and `samples` are in standard units, and `extents`
/// holds the range of each domain column over all rows, in the user's.
pub(crate) fn regions(
    mixture: &Mixture,
    samples: &Samples,
    scalings: &[Scaling],
    extents: &[[f64; 2]],
) -> Vec<Region> {
    let models = 0..mixture.models.len();
    match &mixture.gate {
        Gate::Constant | Gate::Boxes(_) => models.map(|_| Region(vec![extents.to_vec()])).collect(),
        Gate::Intervals(gate) => {
            let breaks = gate.breaks.iter().map(|&at| scalings[0].undo(at));
            let edges: Vec<f64> =
                std::iter::once(extents[0][0]).chain(breaks).chain([extents[0][1]]).collect();
            let cells: Vec<usize> = (0..gate.shares.len()).collect();
            let region = |m: usize| {
                let holds = |cell: usize| gate.shares[cell][m] > 0.0;
                let runs = cells.chunk_by(|&a, &b| holds(a) == holds(b)).filter(|run| holds(run[0]));
                Region(runs.map(|run| vec![[edges[run[0]], edges[run[0] + run.len()]]]).collect())
            };
            models.map(region).collect()
        }
        Gate::Smooth(_) | Gate::Neighbours(_) => {
            let posterior = Posterior::new(mixture, samples);
            let region = |membership: &Vec<f32>| {
                let rows: Vec<usize> = (0..samples.rows()).filter(|&row| membership[row] > 0.5).collect();
                let own = |(column, scaling): (&Vec<f64>, &Scaling)| {
                    rows.iter().map(|&row| scaling.undo(column[row])).collect()
                };
                cover(&samples.domain.iter().zip(scalings).map(own).collect::<Vec<_>>(), extents)
            };
            posterior.membership[1..].iter().map(region).collect()
        }
    }
}

/// Boxes around compact groups of points, each widened by the gaps that so few points leave.
fn cover(points: &[Vec<f64>], extents: &[[f64; 2]]) -> Region {
    let count = points[0].len();
    if count == 0 {
        return Region(vec![extents.to_vec()]);
    }
    // In many dimensions small boxes would leave out most new points.
    let most = if points.len() == 2 { MOST_BOXES } else { 1 };
    let boxes = 1 << (count / ROWS_PER_BOX).clamp(1, most).ilog2();
    let order = spatial_order(points, count);
    let around = |part: usize| {
        let rows = &order[part * count / boxes..(part + 1) * count / boxes];
        let side = |(column, whole): (&Vec<f64>, &[f64; 2])| {
            let [low, high] = extent(&Rows::List(rows).of(column));
            let margin = (high - low) * 3.0 / rows.len() as f64;
            [(low - margin).max(whole[0]), (high + margin).min(whole[1])]
        };
        points.iter().zip(extents).map(side).collect()
    };
    Region((0..boxes).map(around).collect())
}
