//! The columns that are not terms: weights, groups and labels.

use crate::data::{Categories, Table};
use crate::search::MOST_MODELS;
use crate::{Error, Result};

/// A column of weights, which may be missing or zero but not negative.
pub(super) fn weights<'t>(table: &'t Table, name: &str) -> Result<&'t [f64]> {
    let weights = table.numbers(name)?;
    match weights.iter().position(|&weight| weight < 0.0 || weight.is_infinite()) {
        Some(row) => {
            let (place, weight) = (table.place(row), weights[row]);
            Err(Error::Data(format!("{place}: the weight {weight} in `{name}` must be a number from 0 up")))
        }
        None => Ok(weights),
    }
}

/// Known labels: each row's class, and the name of each labelled model.
pub(crate) struct Labels {
    pub classes: Vec<Option<u8>>,
    pub names: Vec<String>,
}

impl Labels {
    /// Reads the labels of `rows`. Among the labels 0, 1, 2, ..., 0 is an outlier, as in our own
    /// output; a column of just 0 and 1 names two models.
    pub fn of(table: &Table, name: &str, rows: impl Iterator<Item = usize> + Clone) -> Result<Self> {
        let Categories { levels, codes } = table.column(name)?.categories();
        let marks_outliers = levels.len() > 2 && levels.iter().all(|level| level.parse::<u32>().is_ok());
        let is_outlier = |code: usize| marks_outliers && levels[code] == "0";
        let mut used = vec![false; levels.len()];
        rows.clone()
            .filter(|&row| codes[row] != Categories::MISSING)
            .for_each(|row| used[codes[row] as usize] = true);
        let models: Vec<usize> = (0..levels.len()).filter(|&code| used[code] && !is_outlier(code)).collect();
        if models.len() > MOST_MODELS {
            let count = models.len();
            return Err(Error::Limit(format!(
                "`{name}` has {count} labels, and the limit is {MOST_MODELS} models"
            )));
        }
        let class = |code: u32| models.binary_search(&(code as usize)).map_or(0, |model| model as u8 + 1);
        let classes =
            rows.map(|row| (codes[row] != Categories::MISSING).then(|| class(codes[row]))).collect();
        Ok(Self { classes, names: models.iter().map(|&code| levels[code].clone()).collect() })
    }
}
