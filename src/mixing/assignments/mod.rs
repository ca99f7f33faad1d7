//! ACM over soft assignments: fits of one count of models that differ in gate, noise and beta.
//!
//! Each training half gets a search of its own, since a start from the fit to all rows would leak the
//! held-out ones. The candidates are refits of what that search finds.

mod candidates;
mod held_out;

use std::collections::BTreeMap;
use std::sync::Mutex;

pub use candidates::Candidate;
use candidates::Menu;
use held_out::{HeldOut, Pool, labels_in};

use super::{Acm, AcmWeights, Split};
use crate::model::{GateKind, Member, Mixture, Posterior, Samples};
use crate::numeric::kernels;
use crate::numeric::pairing::cheapest_pairing;
use crate::search::{self, Found, NoiseChoice, Problem, Settings, Variants};
use crate::{Error, Result, Runtime};

/// The splits hold about this many rows together, so that the work stays level as the rows grow.
const ROWS_IN_ALL_SPLITS: usize = 16_000;
/// The bounds on the count of splits.
const SPLITS: (usize, usize) = (5, 40);
/// A lighter candidate moves no probability by more than this, and would slow every later assignment.
const LEAST_WEIGHT: f64 = 0.005;

/// What the candidates may differ in. Beta varies too, if some rows have labels.
#[derive(Clone, Debug)]
pub struct Choices {
    /// The kinds of gate. The problem must have the domain columns that they need.
    pub gates: Vec<GateKind>,
    /// One shape, or `Auto` for a candidate of each.
    pub noise: NoiseChoice,
}

/// Fits whose soft assignments are averaged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mixed {
    /// The search, with the mixture and the log-likelihood of the heaviest member.
    pub found: Found,
    /// The candidates that have weight, heaviest first. Model m is the same model in all.
    pub members: Vec<Member>,
    /// Every candidate; none if nothing was mixed.
    pub candidates: Vec<Candidate>,
}

impl Mixed {
    /// Searches for the models and their count. With `choices`, it then mixes the ways of assigning rows to them.
    pub fn search(
        problem: &Problem,
        settings: &Settings,
        choices: Option<Choices>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let found = search::find_models(problem, settings, runtime)?;
        match choices {
            Some(choices) if !found.mixture.models.is_empty() => {
                mix(problem, settings, choices, found, runtime)
            }
            _ => Ok(Self {
                members: vec![Member::alone(found.mixture.clone())],
                found,
                candidates: Vec::new(),
            }),
        }
    }
}

fn mix(
    problem: &Problem,
    settings: &Settings,
    choices: Choices,
    mut found: Found,
    runtime: &Runtime,
) -> Result<Mixed> {
    let count = found.mixture.models.len();
    let settings = &Settings { models: count..=count, ..settings.clone() };
    let pool = Pool::new(problem.source, &found);
    let labelled = labels_in(&pool.samples).into_iter().max().map_or(0, usize::from);
    // One model holds every place under any gate, and groups are assigned by Bayes' rule alone.
    let gates = if count == 1 { vec![found.mixture.gate.kind()] } else { choices.gates };
    let menu = Menu::new(&gates, choices.noise, count > 1 && labelled > 0 && pool.samples.groups.is_none());

    let (weighed, winners) =
        weigh(problem, settings, &menu, &pool, runtime).map_err(|error| match error {
            Error::Data(_) => too_few(count, &pool),
            other => other,
        })?;
    // A search can stop at a poor optimum, and those of the halves are so many other tries.
    let variants = Variants::new(problem, settings, &found, runtime).challenged(&winners);
    let combination =
        weighed.combine(LEAST_WEIGHT, |chosen| fit_on_all_rows(&variants, &found, &menu, chosen, runtime))?;
    let combination = combination.ok_or_else(|| too_few(count, &pool))?;
    let candidates = menu.candidates(&combination.weights(), combination.failures());

    let mut fits = combination.into_members();
    fits.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    (found.mixture, found.log_likelihood) = fits[0].estimate.clone();
    let mut members: Vec<Member> = Vec::new();
    for super::Member { candidate, weight, estimate: (mixture, _) } in fits {
        let Candidate { name, beta, .. } = candidates[candidate].clone();
        members.push(Member { name, weight, beta, mixture });
    }
    pair_with_first(&mut members, &pool.samples, labelled);
    Ok(Mixed { found, members, candidates })
}

/// Steps 1 to 4, and the best fit of each split.
fn weigh(
    problem: &Problem,
    settings: &Settings,
    menu: &Menu,
    pool: &Pool,
    runtime: &Runtime,
) -> Result<(AcmWeights, Vec<Mixture>)> {
    let units = pool.units.len();
    let acm = Acm {
        permutations: (ROWS_IN_ALL_SPLITS / units).clamp(SPLITS.0, SPLITS.1),
        prior: Some(menu.prior()),
        tolerance: None,
        max_rows: Some(pool.split_size),
        seed: settings.seed,
    };
    // In the order of their seeds, which the threads cannot change.
    let winners = Mutex::new(BTreeMap::new());
    let score = |split: Split| {
        let (training, one_thread) = (pool.take(split.training), Runtime::new(1));
        let problem = Problem { source: &training, ..problem.clone() };
        let settings = Settings { seed: split.seed, ..settings.clone() };
        let Ok(found) = search::find_models(&problem, &settings, &one_thread) else {
            return Ok(vec![None; menu.rules.len()]);
        };
        let fits =
            Variants::new(&problem, &settings, &found, &one_thread).fit(&menu.variants(&found.mixture));
        let held_out = HeldOut::new(pool.take(split.held_out), &training);
        let responses: Vec<_> = fits.iter().map(|fit| Some(held_out.of_responses(fit.as_ref()?))).collect();
        let likelihood = |&(fit, beta): &(usize, f64)| {
            Some(responses[fit]? + held_out.of_labels(fits[fit].as_ref()?, beta))
        };
        let likelihoods: Vec<Option<f64>> = menu.rules.iter().map(likelihood).collect();
        let best = kernels::argmax(likelihoods.iter().map(|found| found.unwrap_or(f64::NEG_INFINITY)));
        if let (Some(winner), Ok(mut winners)) = (&fits[menu.rules[best].0], winners.lock()) {
            winners.insert(split.seed, winner.clone());
        }
        Ok(likelihoods)
    };
    let weighed = acm.weights(menu.rules.len(), units, runtime, score)?;
    Ok((weighed, winners.into_inner().unwrap_or_default().into_values().collect()))
}

/// Step 5: the mixture and log-likelihood of each chosen candidate. Those that differ only in beta share a fit.
fn fit_on_all_rows(
    variants: &Variants,
    found: &Found,
    menu: &Menu,
    chosen: &[usize],
    runtime: &Runtime,
) -> Result<Vec<Option<(Mixture, f64)>>> {
    let mut needed: Vec<usize> = chosen.iter().map(|&candidate| menu.rules[candidate].0).collect();
    needed.dedup();
    let all = menu.variants(&found.mixture);
    let started = variants.fit(&needed.iter().map(|&fit| all[fit]).collect::<Vec<_>>());
    let cost = found.searched_rows.len() * super::ROW_COST;
    let finished = runtime.map(started, cost, |start| start.map(|start| variants.finish(start)).transpose());
    let finished: Vec<_> = finished.into_iter().collect::<Result<_>>()?;
    let own =
        |&candidate: &usize| finished[needed.partition_point(|&fit| fit < menu.rules[candidate].0)].clone();
    Ok(chosen.iter().map(own).collect())
}

/// Gives each member's models the numbers of the first member's, by the rows that they share.
/// The first `labelled` models stand for labels, and keep their numbers.
fn pair_with_first(members: &mut [Member], samples: &Samples, labelled: usize) {
    let rows_of =
        |member: &Member| Posterior::new(&member.mixture, samples).membership.split_off(1 + labelled);
    let Some((first, others)) = members.split_first_mut().filter(|(_, others)| !others.is_empty()) else {
        return;
    };
    let leading = rows_of(first);
    for member in others {
        let own = rows_of(member);
        let costs = |leader: &Vec<f32>| own.iter().map(|own| -kernels::dot(leader, own)).collect();
        let pairing = cheapest_pairing(&leading.iter().map(costs).collect::<Vec<_>>());
        let order = (0..labelled).chain(pairing.into_iter().flatten().map(|m| labelled + m));
        member.mixture = member.mixture.reordered(&order.collect::<Vec<_>>());
    }
}

fn too_few(models: usize, pool: &Pool) -> Error {
    let units = if pool.samples.groups.is_some() { "groups" } else { "rows" };
    let models = if models == 1 { "a model".into() } else { format!("{models} models") };
    Error::Data(format!(
        "too few {units} to combine: half of them must support {models}; ask for fewer, or do not combine"
    ))
}
