//! A model that owns several intervals may be several that the sample could not tell apart.

use super::context::Context;
use super::count::model_cost;
use super::finish::{Polished, polish};
use super::sample::Keys;
use crate::Result;
use crate::model::{Gate, Mixture, Rows};

/// The nats for each row that a model's intervals must gain by going apart: a gap of about 0.07 scales.
const LEAST_GAIN: f64 = 0.0025;

/// Gives a model's intervals a model each, where all the rows show that they differ.
pub(super) fn separate(context: &Context, keys: &Keys, shared: Polished) -> Result<Polished> {
    let Some((all_apart, parents)) = apart(&shared.mixture, |m| m >= context.labelled) else {
        return Ok(shared);
    };
    let trial = polish(context, keys, all_apart)?;
    let rows = context.problem.source.rows() as f64;
    let value = |fit: &Polished, m: usize| {
        let (model, mass) = (&fit.mixture.models[m], fit.sums.models[m].mass);
        mass * model.noise.log_peak() / context.redundancy - model_cost(context, model, mass)
    };
    let differs = |m: usize| {
        let parts = || (0..parents.len()).filter(|&part| parents[part] == m);
        let gain = parts().map(|part| value(&trial, part)).sum::<f64>() - value(&shared, m);
        let is_large = |part: usize| trial.sums.models[part].mass >= context.settings.min_share * rows;
        gain > LEAST_GAIN * shared.sums.models[m].mass && m >= context.labelled && parts().all(is_large)
    };
    match apart(&shared.mixture, differs).filter(|(mixture, _)| mixture.models.len() <= context.most_models())
    {
        Some((_, chosen)) if chosen == parents => Ok(trial),
        Some((mixture, _)) => polish(context, keys, mixture),
        None => Ok(shared),
    }
}

/// The mixture with a copy of each chosen model for each further interval of it, and the model that
/// each comes from. `None` if that adds nothing.
fn apart(mixture: &Mixture, is_chosen: impl Fn(usize) -> bool) -> Option<(Mixture, Vec<usize>)> {
    let Gate::Intervals(gate) = &mixture.gate else { return None };
    let (mut parents, old): (Vec<usize>, _) = ((0..mixture.models.len()).collect(), gate.owners());
    let mut owners = old.clone();
    for (at, &m) in old.iter().enumerate().filter(|&(at, m)| old[..at].contains(m) && is_chosen(*m)) {
        owners[at] = parents.len();
        parents.push(m);
    }
    let mut gate = (gate.is_disjoint() && owners != old).then(|| gate.clone())?;
    gate.shares =
        owners.iter().map(|&owner| (0..parents.len()).map(|m| f64::from(m == owner)).collect()).collect();
    let models = parents.iter().map(|&m| mixture.models[m].clone()).collect();
    let weights = Rows::List(&parents).of(&mixture.weights);
    Some((Mixture { models, weights, gate: Gate::Intervals(gate), outliers: mixture.outliers }, parents))
}
