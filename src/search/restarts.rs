//! Fresh starts from random partitions of the rows, as many as are cheap.

use rand::RngExt;
use rand::seq::index;

use super::context::Context;
use super::em::{Effort, Fit, least_squares};
use super::hypotheses::Pool;
use crate::model::{GateKind, Source};
use crate::numeric::kernels::argmax;

/// Starts, times models, times the cost of one model's iteration in nanoseconds.
const BUDGET: usize = 60_000;
const MOST_STARTS: usize = 24;

/// Settled fits with as many models as `best`, under its gate and under the simplest smooth one.
pub(super) fn fits(context: &Context, best: &Fit) -> Vec<Fit> {
    let count = best.count().max(2);
    // A motion needs few rows and lies far from the others, so extraction finds it unaided.
    if context.labelled > 0 || count > context.most_models() || context.samples.responses > 1 {
        return Vec::new();
    }
    let starts = (BUDGET / (count * context.effort())).min(MOST_STARTS);
    let smooth = context.problem.gates.iter().find(|kind| matches!(kind, GateKind::Smooth { .. }));
    let kinds = [*smooth.unwrap_or(&best.kind()), best.kind()];
    let fit = |job: usize| Some(start(context, count, kinds[job % 2], job)?.refined(context, Effort::SETTLE));
    context.runtime.map(0..starts, 20 * count * context.effort(), fit).into_iter().flatten().collect()
}

/// Each row goes to the nearest of some random rows, or of some models through random rows.
fn start(context: &Context, count: usize, kind: GateKind, job: usize) -> Option<Fit> {
    let (samples, mut rng) = (&context.samples, context.rng(usize::MAX - 1, job));
    let (rows, family) =
        (samples.rows(), &context.problem.families[rng.random_range(0..context.problem.families.len())]);
    let distances: Vec<Vec<f64>> = if job % 4 < 3 {
        let columns = context.joint_columns();
        let from = |centre: usize| {
            (0..rows)
                .map(|row| columns.iter().map(|column| (column[row] - column[centre]).powi(2)).sum())
                .collect()
        };
        index::sample(&mut rng, rows, count.min(rows)).into_iter().map(from).collect()
    } else {
        let pool = Pool::new(vec![true; rows]);
        let mut draw = |_| {
            let mut errors = vec![0.0; rows];
            family.residuals(
                &pool.draw_anywhere(context, &**family, &mut rng)?,
                &samples.columns,
                &mut errors,
            );
            Some(errors.iter().map(|error| error.abs()).collect())
        };
        (0..count).map(&mut draw).collect::<Option<_>>()?
    };
    let mut classes = vec![vec![0.0; rows]; distances.len() + 1];
    (0..rows)
        .for_each(|row| classes[1 + argmax(distances.iter().map(|distances| -distances[row]))][row] = 1.0);
    let model = |class: &Vec<f32>| least_squares(context, family, context.first_shape(), samples, class);
    Some(Fit::start(context, classes[1..].iter().map(model).collect::<Option<_>>()?, classes, kind))
}
