//! A finished fit in the user's units, and how it reads a table.

use serde::{Deserialize, Serialize};

use super::{Background, Gate, Mixture, Precision, Region, Rows, Samples, Source};
use crate::data::{Column, Table, quoted};
use crate::{Error, Result};

/// How the models share the inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Every model applies everywhere: the paper's figure 5.
    Overlapping,
    /// Models have domains of their own, which meet in part: figure 4.
    Partial,
    /// One model applies at each input: figure 3.
    Disjoint,
}

impl Layout {
    /// The layout that a fitted gate shows on some rows.
    pub(crate) fn of(mixture: &Mixture, samples: &Samples) -> Self {
        /// A soft gate is disjoint if its likeliest model has this probability on average.
        const SURE: f64 = 0.93;
        /// Neighbours' votes blur even a sharp border.
        const SURE_BY_VOTES: f64 = 0.87;
        let sure = if matches!(mixture.gate, Gate::Neighbours(_)) { SURE_BY_VOTES } else { SURE };
        let is_disjoint = match &mixture.gate {
            Gate::Intervals(gate) if !gate.breaks.is_empty() => gate.is_disjoint(),
            Gate::Constant | Gate::Intervals(_) => return Self::Overlapping,
            _ if mixture.models.len() < 2 => return Self::Overlapping,
            _ => {
                let gates = mixture.gates(samples);
                let likeliest =
                    |row: usize| f64::from(gates.iter().map(|gate| gate[row]).fold(0.0, f32::max));
                (0..samples.rows()).map(likeliest).sum::<f64>() > sure * samples.rows() as f64
            }
        };
        if is_disjoint { Self::Disjoint } else { Self::Partial }
    }
}

/// A column that decides where models apply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DomainColumn {
    /// Its name in the table.
    pub name: String,
    /// Its robust spread, which is the unit of geometric distances.
    pub unit: f64,
    /// Whether it holds dates or times, as days since 1970.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub time: bool,
}

impl DomainColumn {
    /// Its values in a table. Dates cannot stand for numbers, or numbers for dates: a year is no count of days.
    fn read<'t>(&self, table: &'t Table) -> Result<&'t [f64]> {
        let (values, time) =
            (table.numbers(&self.name)?, matches!(table.column(&self.name)?, Column::Times(_)));
        if time != self.time && values.iter().any(|value| !value.is_nan()) {
            let [has, needs] = [time, self.time].map(|time| if time { "dates" } else { "numbers" });
            return Err(Error::Data(format!(
                "column {} holds {has}, but the model has {needs} there",
                quoted(&self.name)
            )));
        }
        Ok(values)
    }
}

/// One of the fits whose soft assignments are mixed.
#[derive(Clone, Debug)]
pub struct Member {
    /// What sets it apart from the others.
    pub name: String,
    /// Its weight in the mix.
    pub weight: f64,
    /// The beta of equation 6 that it assigns with by default.
    pub beta: f64,
    /// The fit.
    pub mixture: Mixture,
}

impl Member {
    /// A fit that stands alone, and assigns by Bayes' rule.
    pub fn alone(mixture: Mixture) -> Self {
        Self { name: String::new(), weight: 1.0, beta: 0.5, mixture }
    }

    /// The member whose model `m` is this one's `order[m]`.
    #[must_use]
    pub fn reordered(self, order: &[usize]) -> Self {
        Self { mixture: self.mixture.reordered(order), ..self }
    }
}

/// All that is needed to assign, predict and compute risk, in the user's units.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// One fit, or several with their models in the same order. Never empty, and heaviest first.
    pub members: Vec<Member>,
    /// The density of outliers, if there can be any.
    pub background: Option<Background>,
    /// The columns that the gates and regions read.
    pub domain: Vec<DomainColumn>,
    /// Each model's domain X_m.
    pub regions: Vec<Region>,
    /// The responses' robust spread, which is the unit of geometric distances.
    pub response_unit: f64,
    /// The label that each model stands for, if labels were given.
    pub names: Vec<Option<String>>,
    /// The column whose equal values share a model.
    pub group: Option<String>,
    /// For each model, how well it is known; empty if that is not.
    pub precision: Vec<Precision>,
}

impl Estimate {
    /// The fit, or the heaviest of several.
    pub fn mixture(&self) -> &Mixture {
        &self.members[0].mixture
    }

    /// The breaks between intervals of one column, if the models have such.
    pub fn breaks(&self) -> Option<&[f64]> {
        match &self.mixture().gate {
            Gate::Intervals(gate) if !gate.breaks.is_empty() => Some(&gate.breaks),
            _ => None,
        }
    }

    /// Each row's log density as an outlier.
    pub(crate) fn background_of(&self, responses: &[Vec<f64>]) -> Vec<f32> {
        self.background.as_ref().map_or_else(|| vec![0.0; responses[0].len()], |b| b.log_densities(responses))
    }
}

/// An estimate that knows which columns of a table its families read.
pub trait TableModel: Send + Sync {
    /// The fit.
    fn estimate(&self) -> &Estimate;

    /// The table's columns that hold the inputs, and those that hold the responses.
    fn columns(&self) -> (Vec<String>, Vec<String>);

    /// A name for each response.
    fn response_names(&self) -> Vec<String>;

    /// The columns that the families read before the responses; NaN where a cell is missing.
    fn inputs(&self, table: &Table) -> Result<Vec<Vec<f64>>>;

    /// The responses; NaN where a cell is missing.
    fn responses(&self, table: &Table) -> Result<Vec<Vec<f64>>>;

    /// Fails, with the reason, if the inputs alone do not determine a response.
    fn check_predicts(&self) -> Result<()> {
        Ok(())
    }

    /// Every column of a table that assignment reads, or that prediction does.
    fn needed_columns(&self, with_responses: bool) -> Vec<String> {
        let (mut names, responses) = self.columns();
        let domain = self.estimate().domain.iter().map(|column| column.name.clone());
        for name in domain.chain(responses.into_iter().filter(|_| with_responses)) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }
}

/// The complete rows of a table, as a model reads them.
pub(crate) struct Encoded {
    pub samples: Samples,
    /// Where each lies in the table.
    pub rows: Vec<usize>,
    table_rows: usize,
}

impl Encoded {
    /// A value for each row of the table, with NaN for those that were not complete.
    pub fn spread(&self, values: Vec<f64>) -> Vec<f64> {
        if self.rows.len() == self.table_rows {
            return values;
        }
        let mut all = vec![f64::NAN; self.table_rows];
        self.rows.iter().zip(values).for_each(|(&row, value)| all[row] = value);
        all
    }
}

/// Without responses, their columns hold zeros.
pub(crate) fn encode(model: &dyn TableModel, table: &Table, with_responses: bool) -> Result<Encoded> {
    let (estimate, count) = (model.estimate(), model.response_names().len());
    let mut columns = model.inputs(table)?;
    columns.extend(if with_responses {
        model.responses(table)?
    } else {
        vec![vec![0.0; table.rows()]; count]
    });
    let domain = estimate.domain.iter().map(|column| Ok(column.read(table)?.to_vec()));
    let mut domain: Vec<Vec<f64>> = domain.collect::<Result<_>>()?;
    let mut complete = vec![true; table.rows()];
    for column in columns.iter().chain(&domain) {
        complete.iter_mut().zip(column).for_each(|(complete, value)| *complete &= value.is_finite());
    }
    let rows: Vec<usize> = (0..table.rows()).filter(|&row| complete[row]).collect();
    if rows.len() < table.rows() {
        columns.iter_mut().chain(&mut domain).for_each(|column| *column = Rows::List(&rows).of(column));
    }
    let background = estimate.background_of(&columns[columns.len() - count..]);
    let samples = Samples::new(columns, count, background).with_domain(domain);
    Ok(Encoded { samples, rows, table_rows: table.rows() })
}
