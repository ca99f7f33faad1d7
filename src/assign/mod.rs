//! The operation phase: which model a sample belongs to (equations 6-8), and what the inputs alone predict.

mod predict;
mod rule;

pub use predict::{Prediction, predict};
pub(crate) use rule::Scorer;
pub use rule::{Distance, Distances, Rule};

use crate::data::{Categories, Column, Table};
use crate::model::{Posterior, Rows, Samples, Source, TableModel, encode};
use crate::numeric::kernels::argmax;
use crate::{Error, Result};

/// Where the rows of a table belong. A row with a missing cell has `None` and NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// Each row's class: 0 for an outlier, and models from 1.
    pub class: Vec<Option<usize>>,
    /// For each response, each row's improved response: that of its likeliest model.
    pub fitted: Vec<Vec<f64>>,
    /// For each class, each row's probability of it.
    pub posterior: Vec<Vec<f64>>,
}

/// Assigns rows that have both inputs and responses.
///
/// If the fit had groups and the table has their column, the rows of a group are assigned together.
pub fn assign(model: &dyn TableModel, table: &Table, rule: &Rule) -> Result<Assignment> {
    rule.check()?;
    let estimate = model.estimate();
    let mut encoded = encode(model, table, true)?;
    let posterior = match estimate.group.as_ref().and_then(|name| table.column(name).ok()) {
        Some(groups) => {
            encoded.samples.groups = Some(group_numbers(&groups.categories(), &encoded.rows));
            posterior_of_groups(model, &encoded.samples, rule)?
        }
        None => Scorer::new(estimate, &encoded.samples, rule).posteriors(&encoded.samples),
    };
    let (samples, rows) = (&encoded.samples, encoded.samples.rows());
    let mut class = vec![None; table.rows()];
    for (row, &place) in encoded.rows.iter().enumerate() {
        class[place] = Some(argmax(posterior.iter().map(|p| p[row])));
    }

    let models = &estimate.mixture().models;
    let responses: Vec<Vec<f64>> = models.iter().map(|model| model.fitted(samples)).collect();
    let mut likeliest: Vec<usize> =
        (0..rows).map(|row| argmax(posterior[1..].iter().map(|p| p[row]))).collect();
    // A gross outlier leaves every model a posterior of zero, and only their scores tell them apart.
    let far: Vec<usize> = (0..rows).filter(|&row| posterior[1..].iter().all(|p| p[row] == 0.0)).collect();
    if !far.is_empty() {
        let samples = samples.take(&Rows::List(&far));
        let decisions = Scorer::new(estimate, &samples, rule).decisions(&samples);
        far.into_iter().zip(decisions).for_each(|(row, (m, _))| likeliest[row] = m);
    }
    let fitted = |response: usize| {
        let value =
            |row: usize| responses.get(likeliest[row]).map_or(f64::NAN, |all| all[response * rows + row]);
        encoded.spread((0..rows).map(value).collect())
    };
    let fitted = (0..samples.responses).map(fitted).collect();
    Ok(Assignment { class, fitted, posterior: posterior.into_iter().map(|p| encoded.spread(p)).collect() })
}

/// A row without a group is a group of its own.
fn group_numbers(groups: &Categories, rows: &[usize]) -> Vec<u32> {
    let own = |row: usize| (groups.levels.len() + row) as u32;
    rows.iter()
        .map(|&row| if groups.codes[row] == Categories::MISSING { own(row) } else { groups.codes[row] })
        .collect()
}

fn posterior_of_groups(model: &dyn TableModel, samples: &Samples, rule: &Rule) -> Result<Vec<Vec<f64>>> {
    // Grouped fits have a constant gate, for which every beta up to a half is Bayes' rule.
    if !matches!(rule.distance, Distance::Density) || rule.beta.is_some_and(|beta| beta > 0.5) {
        return Err(Error::Settings(
            "the rows of a group are assigned together, which needs the default rule".into(),
        ));
    }
    let members = &model.estimate().members;
    let mut posterior = vec![vec![0.0; samples.rows()]; 1 + members[0].mixture.models.len()];
    for member in members {
        for (mixed, own) in posterior.iter_mut().zip(Posterior::new(&member.mixture, samples).membership) {
            mixed.iter_mut().zip(own).for_each(|(mixed, own)| *mixed += member.weight * f64::from(own));
        }
    }
    Ok(posterior)
}

/// `stem` alone for one response, and with each response's name for several.
fn response_columns(model: &dyn TableModel, stem: &str) -> Vec<String> {
    let names = model.response_names();
    let named = |name: &String| if names.len() == 1 { stem.to_owned() } else { format!("{stem}_{name}") };
    names.iter().map(named).collect()
}

fn has_labels(model: &dyn TableModel) -> bool {
    model.estimate().names.iter().any(Option::is_some)
}

/// The columns `.model` and, if the models stand for labels, `.label`.
fn class_columns(model: &dyn TableModel, class: &[Option<usize>]) -> Vec<Column> {
    let mut columns =
        vec![Column::Numbers(class.iter().map(|class| class.map_or(f64::NAN, |c| c as f64)).collect())];
    if has_labels(model) {
        let label = |class: &Option<usize>| model.estimate().names.get((*class)?.checked_sub(1)?)?.as_deref();
        columns.push(Column::Text(class.iter().map(label).collect()));
    }
    columns
}

fn class_names(model: &dyn TableModel) -> Vec<String> {
    [".model", ".label"][..1 + usize::from(has_labels(model))].iter().map(|&name| name.to_owned()).collect()
}

impl Assignment {
    /// The names of [`into_columns`](Self::into_columns): `.model`, `.fitted`, `.p0`, `.p1` and so on.
    pub fn column_names(model: &dyn TableModel) -> Vec<String> {
        let classes = (0..=model.estimate().mixture().models.len()).map(|class| format!(".p{class}"));
        class_names(model).into_iter().chain(response_columns(model, ".fitted")).chain(classes).collect()
    }

    /// As columns to set beside the table's own.
    pub fn into_columns(self, model: &dyn TableModel) -> Vec<Column> {
        let numbers = self.fitted.into_iter().chain(self.posterior).map(Column::Numbers);
        class_columns(model, &self.class).into_iter().chain(numbers).collect()
    }
}
