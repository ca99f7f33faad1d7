//! How far neighbouring rows share their errors, as they do when no model is exact.

use super::context::Context;
use super::em::Fit;
use crate::model::Source;
use crate::numeric::kernels;

/// How many rows carry the evidence of one independent row: the variance of the errors' sums over
/// compact blocks of rows, against what independent errors would give. It is 1 unless that is
/// clearly beyond chance.
pub(super) fn redundancy(context: &Context, fit: &Fit) -> f64 {
    const FEWEST_BLOCKS: usize = 16;
    /// Standard errors by which the ratio is discounted.
    const CAUTION: f64 = 3.0;
    let samples = &context.samples;
    if samples.domain.is_empty() {
        return 1.0;
    }
    let (mut terms, mut independent) = (Vec::new(), 0.0);
    for (errors, membership) in fit.posterior.errors.iter().zip(&fit.posterior.membership[1..]) {
        for errors in [&errors.first, &errors.second].into_iter().filter(|errors| !errors.is_empty()) {
            let term: Vec<f32> = errors.iter().zip(membership).map(|(z, p)| p * z.clamp(-2.0, 2.0)).collect();
            // Errors far inside the least scale are rounding, whose pattern means nothing.
            independent +=
                samples.total(&kernels::product(&term, &term)).max(0.25 * samples.total(membership));
            terms.push(samples.weighted(&term));
        }
    }
    let ratio = |blocks: usize| {
        let size = samples.rows().div_ceil(blocks);
        let sums = terms.iter().flat_map(|term| term.chunks(size)).map(|block| block.iter().sum::<f32>());
        let squares: f64 = sums.map(|sum| f64::from(sum * sum)).sum();
        squares / independent / (1.0 + CAUTION * (2.0 / blocks as f64).sqrt())
    };
    let levels = std::iter::successors(Some(FEWEST_BLOCKS), |blocks| Some(2 * blocks));
    levels.take_while(|&blocks| blocks < samples.rows()).map(ratio).fold(1.0, f64::max)
}
