//! A start for models that are pieces along one column: far too many, for the search to merge.

use super::context::Context;
use super::em::{Fit, least_squares};
use super::hypotheses::{Pool, Scorer};
use super::sample::Sample;
use crate::model::{GateKind, Model, Rows, Source};

/// The most windows at the start, if the settings ask for no more pieces than this.
const WINDOWS: usize = 20;
/// Rows in a window beyond those that determine a model.
const SPARE_ROWS: usize = 4;
/// Minimal samples tried in a window.
const DRAWS: usize = 8;

/// Fits each window of rows robustly, and lets dynamic programming deal the column out among them.
pub(super) fn start(context: &Context, kind: GateKind) -> Fit {
    let rows = context.samples.rows();
    let minimal = context.problem.families.iter().map(|family| family.minimal_rows()).max().unwrap_or(1);
    let windows = WINDOWS.max(2 * context.fewest_models()).min(rows / (minimal + SPARE_ROWS)).max(1);
    let span = |window: usize| window * rows / windows..(window + 1) * rows / windows;
    let cost = DRAWS * context.effort() / windows;
    let fitted = context.runtime.map(0..windows, cost, |window| {
        let sample = Sample { samples: context.samples.take(&Rows::Span(span(window))), rows: Vec::new() };
        robust_model(&context.on(sample), window)
    });
    let (mut models, mut classes) = (Vec::new(), vec![vec![0.0; rows]]);
    for (window, fitted) in fitted.into_iter().enumerate() {
        let Some((model, membership)) = fitted else { continue };
        let mut class = vec![0.0; rows];
        class[span(window)].copy_from_slice(&membership);
        classes[0][span(window)].iter_mut().zip(membership).for_each(|(outlying, p)| *outlying = 1.0 - p);
        models.push(model);
        classes.push(class);
    }
    Fit::start(context, models, classes, kind)
}

/// The best of a few minimal samples, refitted twice to the rows that it explains.
fn robust_model(context: &Context, window: usize) -> Option<(Model, Vec<f32>)> {
    let (samples, shape) = (&context.samples, context.first_shape());
    let family = context.problem.families.iter().min_by_key(|family| family.freedom())?;
    let mut membership = vec![1.0; samples.rows()];
    let mut model = least_squares(context, family, shape, samples, &membership)?;
    if !context.settings.outliers {
        return Some((model, membership));
    }
    let scorer = Scorer::new(context, &samples.background, model.noise.sigma);
    let (pool, mut rng) = (Pool::new(vec![true; samples.rows()]), context.rng(usize::MAX, window));
    let drawn = (0..DRAWS).filter_map(|_| pool.draw_anywhere(context, &**family, &mut rng));
    let scored =
        drawn.chain([model.parameters.clone()]).map(|parameters| scorer.score(family, parameters, shape));
    model = scored.max_by(|a, b| a.gain.total_cmp(&b.gain))?.model;
    for _ in 0..2 {
        // Rows within twice the scale's reach count, since a few rows give too small a scale.
        let squares = model.errors(samples).squares();
        membership = squares.iter().map(|&square| f32::from(square < 25.0)).collect();
        model = least_squares(context, family, shape, samples, &membership)?;
    }
    Some((model, membership))
}
