//! Risk without a truth: a fresh fit to the test rows stands in for it.
//!
//! The stand-in's own sampling error adds to the risk measured against it. Resamples of the test rows
//! stand to the stand-in as it stands to the truth, so they show by how much, and that is taken off.

use super::equations::Parts;
use super::integral::{Effort, TestRows, Truth};
use super::{Figure, Risk, Settings, check, integrated};
use crate::data::Table;
use crate::model::{Gate, Mixture, Model, Samples, TableModel};
use crate::search::{self, Found, Problem};
use crate::uncertainty::{Bootstrap, enough_rows, mean_and_deviation};
use crate::{Error, Result, Runtime};

/// Enough for a standard error good to about a ninth of itself.
const RESAMPLES: usize = 40;

/// Models that can be fitted afresh to other rows.
pub trait Refit: TableModel {
    /// Fits models of the same forms to a table, with `label` as its column of known models.
    fn refit(
        &self,
        table: &Table,
        label: Option<&str>,
        settings: &search::Settings,
        runtime: &Runtime,
    ) -> Result<StandIn>;
}

/// A fit to the test rows, and how it varies with them.
pub struct StandIn {
    model: Box<dyn TableModel>,
    /// The fit to the rows that were resampled.
    centre: Mixture,
    resamples: Vec<Mixture>,
    /// Those rows' share of all.
    share: f64,
    redundancy: f64,
    log_likelihood: f64,
}

impl StandIn {
    /// `model` is what `found` became, and `finish` turns any mixture of the search into its units and order.
    pub(crate) fn new(
        model: impl TableModel + 'static,
        (problem, settings, found): (&Problem, &search::Settings, &Found),
        finish: impl Fn(Mixture) -> Mixture + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let bootstrap = Bootstrap::new(problem, settings, found, enough_rows(&found.mixture), runtime)?;
        Ok(Self {
            model: Box::new(model),
            resamples: bootstrap.run(RESAMPLES, &finish, runtime)?,
            share: bootstrap.share,
            centre: finish(bootstrap.centre),
            redundancy: found.redundancy,
            log_likelihood: found.log_likelihood,
        })
    }

    /// The stand-in's models, moved as far as a resample of all the rows would have moved them.
    fn moved_models(&self, resample: &Mixture) -> Vec<Model> {
        let step = self.share.sqrt();
        let moved = |((own, centre), other): ((&Model, &Model), &Model)| {
            let mut model = own.clone();
            for ((b, centre), other) in
                model.parameters.iter_mut().zip(&centre.parameters).zip(&other.parameters)
            {
                *b += step * (other - centre);
            }
            model.noise = own.noise.scaled((other.noise.typical() / centre.noise.typical()).powf(step));
            model
        };
        let own = &self.model.estimate().mixture().models;
        own.iter().zip(&self.centre.models).zip(&resample.models).map(moved).collect()
    }

    /// The risk against the stand-in, and then against each resample.
    fn resampled(
        &self,
        rows: &TestRows,
        pairing: &[usize],
        settings: &Settings,
        runtime: &Runtime,
    ) -> Result<Vec<Parts>> {
        let mixture = self.model.estimate().mixture();
        let models: Vec<Vec<Model>> = self.resamples.iter().map(|other| self.moved_models(other)).collect();
        // A break's error falls with the count of rows, and any other with its root.
        let is_sharp = matches!(&mixture.gate, Gate::Intervals(gate) if gate.is_disjoint());
        let step = if is_sharp { self.share } else { self.share.sqrt() } as f32;
        let truths = |samples: &Samples| {
            let (own, centre) = (mixture.gates(samples), self.centre.gates(samples));
            let mut truths = vec![Truth { models: &mixture.models, gates: own.clone() }];
            for (models, resample) in models.iter().zip(&self.resamples) {
                let mut gates = resample.gates(samples);
                let values =
                    gates.iter_mut().flatten().zip(own.iter().flatten()).zip(centre.iter().flatten());
                values.for_each(|((gate, own), centre)| *gate = own + step * (*gate - centre));
                truths.push(Truth { models, gates });
            }
            truths
        };
        let sums = rows.integrate(mixture, &truths, Effort::ROUGH, settings, runtime)?;
        Ok(sums.iter().map(|sums| sums.parts(pairing, settings)).collect())
    }
}

/// Estimates the risk of `model` from test rows alone, with standard errors.
///
/// It assumes that the truth has the model's forms, and that a fresh fit to these rows finds it.
pub fn estimate(model: &dyn Refit, table: &Table, settings: &Settings, runtime: &Runtime) -> Result<Risk> {
    check(model, settings)?;
    let stand_in = stand_in(model, table, settings, runtime)?;
    let rows = TestRows::new(model, &*stand_in.model, table)?;
    let mut risk = integrated(&rows, &*stand_in.model, settings, runtime)?;
    let parts = stand_in.resampled(&rows, &risk.pairing, settings, runtime)?;

    let correct = |figure: &mut Figure, part: &dyn Fn(&Parts) -> f64| {
        let changes: Vec<f64> = parts[1..].iter().map(|other| part(other) - part(&parts[0])).collect();
        let (bias, deviation) = mean_and_deviation(&changes);
        figure.value -= bias;
        figure.standard_error = Some(deviation * stand_in.redundancy.sqrt());
    };
    let overall = [&mut risk.estimation, &mut risk.misclassification, &mut risk.total, &mut risk.realised];
    for (at, figure) in overall.into_iter().enumerate() {
        correct(figure, &|parts| parts.overall[at]);
    }
    for (k, figure) in risk.per_model.iter_mut().enumerate() {
        correct(figure, &|parts| parts.per_model[k]);
    }
    Ok(risk)
}

/// With at least the model's count if the rows support it, since a small test set would otherwise
/// merge models that a large training set told apart.
fn stand_in(model: &dyn Refit, table: &Table, settings: &Settings, runtime: &Runtime) -> Result<StandIn> {
    let (count, defaults) = (model.estimate().mixture().models.len(), search::Settings::default());
    let most = count.max(*defaults.models.end());
    let refit = |fewest: usize, most: usize| {
        let search = search::Settings { models: fewest..=most, seed: settings.seed, ..defaults.clone() };
        model.refit(table, settings.label.as_deref(), &search, runtime)
    };
    match refit(count, most) {
        Err(Error::Data(_)) if count > 1 => refit(1, most),
        // More models must at least explain the rows better than the model's own count can.
        Ok(more) if more.centre.models.len() > count => match refit(count, count) {
            Ok(same) if same.log_likelihood >= more.log_likelihood => Ok(same),
            Err(Error::Cancelled) => Err(Error::Cancelled),
            _ => Ok(more),
        },
        outcome => outcome,
    }
    .map_err(|error| match error {
        Error::Data(cause) | Error::Formula(cause) => Error::Data(format!(
            "without a truth, risk needs a fresh fit to the test rows, which failed: {cause}"
        )),
        other => other,
    })
}
