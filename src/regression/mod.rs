//! Several regressions in one table.

mod continuous;
mod errors;
mod fitted;
mod prepared;
mod refit;
mod roles;
mod whitening;

use continuous::Continuous;
pub use fitted::Regression;
pub(crate) use prepared::Prepared;

use crate::data::{Design, Formula, Table};
use crate::mixing::{Candidate, Choices, Mixed};
use crate::model::{Gate, GateKind, Layout, Mixture, Sharing, Source};
use crate::search::{self, Charges, CountScore, Problem};
use crate::uncertainty::{Uncertainty, check_resamples};
use crate::{Error, Result, Runtime};

/// Curved boundaries and neighbours' votes need more rows than there are, past this many domain columns.
const MOST_IRREGULAR_COLUMNS: usize = 3;

/// What a user may fix about a regression. The defaults leave it all to the data.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// The count, the noise, the outliers and the seed.
    pub search: search::Settings,
    /// How the models share the inputs.
    pub layout: Option<Layout>,
    /// The columns that decide where a model applies; by default the formula's numeric inputs.
    pub domain: Option<Vec<String>>,
    /// Whether pieces along one column meet at their breaks.
    pub continuous: bool,
    /// A column of row weights. Only their ratios matter.
    pub weights: Option<String>,
    /// A column whose equal values share a model.
    pub group: Option<String>,
    /// A column of known models, empty where unknown. The label 0 among other whole numbers marks an outlier.
    pub label: Option<String>,
    /// Take the errors from this many refits to resampled rows, and not from the likelihood.
    pub bootstrap: Option<usize>,
    /// Whether to mix the soft assignments of every layout, gate and noise that these settings allow.
    pub combine: bool,
}

impl Settings {
    /// The columns that the settings name.
    pub fn columns(&self) -> Vec<String> {
        self.reserved().into_iter().map(str::to_owned).chain(self.domain.iter().flatten().cloned()).collect()
    }

    pub(crate) fn reserved(&self) -> Vec<&str> {
        [&self.weights, &self.group, &self.label].into_iter().filter_map(Option::as_deref).collect()
    }
}

/// A fit, and what the search learned on the way.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fit {
    /// The models.
    pub model: Regression,
    /// How they share the inputs.
    pub layout: Layout,
    /// Of the responses given the inputs, in the user's units.
    pub log_likelihood: f64,
    /// Standard errors and intervals.
    pub uncertainty: Uncertainty,
    /// Rows that were used.
    pub rows: usize,
    /// Rows left out for a missing cell or a weight of zero.
    pub dropped: usize,
    /// How the other counts of models compare.
    pub counts: Vec<CountScore>,
    /// How many rows were worth one independent row: above 1 if neighbours share their errors.
    pub redundancy: f64,
    /// For a combination, each candidate with its weight. The other fields are those of the heaviest.
    pub candidates: Vec<Candidate>,
}

/// Finds the regressions in a table. Each model takes whichever of the formulas suits it; with none,
/// the table must have just two numeric columns.
pub fn fit(table: &Table, formulas: &[Formula], settings: &Settings, runtime: &Runtime) -> Result<Fit> {
    check_resamples(settings.bootstrap)?;
    let inferred = if formulas.is_empty() { vec![Formula::infer(table)?] } else { Vec::new() };
    let designs =
        formulas.iter().chain(&inferred).map(|formula| Design::learn(formula, table, &settings.reserved()));
    let designs: Vec<Design> = designs.collect::<Result<_>>()?;
    let prepared = Prepared::new(table, &designs, settings, runtime)?;
    let continuous = settings.continuous.then(|| Continuous::new(&prepared)).transpose()?;
    let problem = problem(&prepared, continuous.as_ref(), settings)?;
    let choices = settings.combine.then(|| choices(&problem, settings, prepared.domain.len()));
    let Mixed { found, members, candidates } = Mixed::search(&problem, &settings.search, choices, runtime)?;
    let order = model_order(&found.mixture);
    let members = members.into_iter().map(|member| member.reordered(&order)).collect();
    let (mut model, layout) = prepared.regression(members, &order, &found.searched_rows);
    let (uncertainty, precision) = prepared.errors(&problem, &found, &order, runtime)?;
    model.estimate.precision = precision;
    Ok(Fit {
        model,
        uncertainty,
        layout,
        log_likelihood: prepared.log_likelihood_in_user_units(found.log_likelihood),
        rows: prepared.rows(),
        dropped: table.rows() - prepared.rows(),
        counts: found.counts,
        redundancy: found.redundancy,
        candidates,
    })
}

fn problem<'a>(
    prepared: &'a Prepared,
    continuous: Option<&'a Continuous>,
    settings: &Settings,
) -> Result<Problem<'a>> {
    Ok(Problem {
        source: prepared,
        families: prepared.families.clone(),
        gates: gates(settings, prepared.domain.len())?,
        resolution: prepared.resolution,
        may_be_empty: false,
        // With the count given, no split is in question.
        charges: if settings.search.models.start() == settings.search.models.end() {
            Charges::NONE
        } else {
            Charges::default()
        },
        coupling: continuous.map(|continuous| continuous as _),
    })
}

/// A search for the layout lets a soft gate stand for a hard one, but as candidates they differ.
fn choices(problem: &Problem, settings: &Settings, columns: usize) -> Choices {
    let mut all = problem.gates.clone();
    if settings.layout.is_none() {
        let disjoint = gates(&Settings { layout: Some(Layout::Disjoint), ..settings.clone() }, columns);
        all.extend(disjoint.into_iter().flatten().filter(|gate| !problem.gates.contains(gate)));
    }
    Choices { gates: all, noise: settings.search.noise }
}

/// The gates that suit a layout and a count of domain columns, simplest first.
fn gates(settings: &Settings, columns: usize) -> Result<Vec<GateKind>> {
    let layout = match (settings.layout, settings.continuous) {
        (None | Some(Layout::Disjoint), true) => Some(Layout::Disjoint),
        (_, true) => return Err(Error::Settings("continuous pieces need the disjoint layout".into())),
        (layout, false) => layout,
    };
    let hard = layout == Some(Layout::Disjoint);
    let smooth = |quadratic| GateKind::Smooth { quadratic, hard };
    let regional = match columns {
        _ if settings.group.is_some() => Vec::new(),
        0 => Vec::new(),
        1 if settings.continuous => vec![GateKind::Intervals(Sharing::Chain)],
        1 if hard => vec![GateKind::Intervals(Sharing::Exclusive)],
        1 => {
            let pieces = layout.is_none().then_some(GateKind::Intervals(Sharing::Exclusive));
            pieces
                .into_iter()
                .chain([GateKind::Intervals(Sharing::Mixed), smooth(false), smooth(true)])
                .collect()
        }
        2..=MOST_IRREGULAR_COLUMNS => vec![smooth(false), smooth(true), GateKind::Neighbours { hard }],
        _ => vec![smooth(false)],
    };
    match layout {
        None => Ok(std::iter::once(GateKind::Constant).chain(regional).collect()),
        Some(Layout::Overlapping) => Ok(vec![GateKind::Constant]),
        Some(_) if !regional.is_empty() => Ok(regional),
        Some(_) if settings.group.is_some() => Err(Error::Settings(
            "a group keeps its model wherever its rows lie, so groups need the overlapping layout".into(),
        )),
        Some(_) => {
            Err(Error::Settings("this layout needs a numeric column as its domain, such as time".into()))
        }
    }
}

/// From left to right for intervals of one column, and otherwise by falling weight.
fn model_order(mixture: &Mixture) -> Vec<usize> {
    let mut order = mixture.by_falling_weight();
    if let Gate::Intervals(gate) = &mixture.gate {
        order.sort_by_key(|&m| gate.shares.iter().position(|shares| shares[m] > 0.0));
    }
    order
}
