//! How far neighbouring rows share their errors, as they do when no model is exact.

use super::context::Context;
use super::em::Fit;
use crate::model::{Gate, Source};
use crate::numeric::kernels;

/// Standard errors by which shared errors must exceed chance.
const CAUTION: f64 = 3.0;

/// How many rows carry the evidence of one independent row: the variance of the errors' sums over
/// compact blocks of rows, against what independent errors would give. It is 1 unless that is
/// clearly beyond chance.
pub(super) fn redundancy(context: &Context, fit: &Fit) -> f64 {
    const FEWEST_BLOCKS: usize = 16;
    let samples = &context.samples;
    if samples.domain.is_empty() {
        return 1.0;
    }
    let (mut terms, mut independent) = (Vec::new(), 0.0);
    for (errors, membership) in fit.posterior.errors.iter().zip(&fit.posterior.membership[1..]) {
        for errors in [&errors.first, &errors.second].into_iter().filter(|errors| !errors.is_empty()) {
            let term: Vec<f32> = errors.iter().zip(membership).map(|(z, p)| p * z.clamp(-2.0, 2.0)).collect();
            let term = samples.weighted(&term);
            // Errors far inside the least scale are rounding, whose pattern means nothing.
            independent +=
                kernels::dot(&term, &term).max(0.25 * samples.total(&samples.weighted(membership)));
            terms.push(term);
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

/// Whether the fit is one model at a time along one column. Pieces can then follow errors that wander,
/// and hide them.
pub(super) fn is_series(fit: &Fit) -> bool {
    matches!(&fit.mixture.gate, Gate::Intervals(gate) if gate.is_disjoint())
}

/// What a series of one model at a time would gain in log-likelihood if each error could follow the
/// last, as in a first-order autoregression.
pub(super) fn serial_gain(context: &Context, fit: &Fit) -> f64 {
    let [position] = &context.samples.domain[..] else { return 0.0 };
    if fit.count() != 1 && !is_series(fit) {
        return 0.0;
    }
    let mut errors = vec![0.0_f32; position.len()];
    for (own, membership) in fit.posterior.errors.iter().zip(&fit.posterior.membership[1..]) {
        errors
            .iter_mut()
            .zip(&own.first)
            .zip(membership)
            .for_each(|((sum, z), p)| *sum += p * z.clamp(-3.0, 3.0));
    }
    // Rows at one position have no order of their own.
    let steps = (1..errors.len()).filter(|&row| position[row] > position[row - 1]);
    let products: f64 = steps.map(|row| f64::from(errors[row] * errors[row - 1])).sum();
    let held: f64 = fit.masses.iter().sum();
    let correlation = (products / kernels::dot(&errors, &errors).max(0.25 * held)).clamp(0.0, 0.999);
    (-0.5 * (held * (1.0 - correlation * correlation).ln() + context.mass.ln())).max(0.0)
}
