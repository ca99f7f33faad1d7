//! What a model file holds of regressions: formulas and named coefficients.

use std::sync::Arc;

use super::Kind;
use super::document::{Document, Entry, invalid, leading_entries};
use crate::Result;
use crate::data::{Design, listed};
use crate::model::Model;
use crate::regression::Regression;

fn entry(regression: &Regression, model: &Model) -> Entry {
    let design = regression.design(model);
    let mut entry = Entry::default();
    entry.coefficients =
        Some(design.names().iter().cloned().zip(model.parameters.iter().map(|&b| b.into())).collect());
    if regression.designs.len() > 1 {
        (entry.formula, entry.learned) = (Some(design.formula()), design.learned().clone());
    }
    entry
}

/// The models as a model file lists them.
pub(crate) fn regression_entries(regression: &Regression) -> Vec<Entry> {
    leading_entries(&regression.estimate, &|model| entry(regression, model))
}

pub(super) fn to_document(regression: &Regression) -> Document {
    let mut document = Document::of(Kind::Regression, &regression.estimate, |model| entry(regression, model));
    let design = regression.design(&regression.models()[0]);
    (document.formula, document.learned) = (Some(design.formula()), design.learned().clone());
    document
}

pub(super) fn from_document(document: Document) -> Result<Regression> {
    let mut formulas: Vec<Option<&String>> = Vec::new();
    let mut designs: Vec<Design> = Vec::new();
    for entry in document.all_entries() {
        if !formulas.contains(&entry.formula.as_ref()) {
            let design = match (&entry.formula, &document.formula) {
                (Some(own), _) => Design::restore(own, entry.learned.clone())?,
                (None, Some(shared)) => Design::restore(shared, document.learned.clone())?,
                (None, None) => return invalid("the file needs a \"formula\""),
            };
            formulas.push(entry.formula.as_ref());
            designs.push(design);
        }
    }
    if designs.is_empty() || designs.iter().any(|design| design.response_name() != designs[0].response_name())
    {
        return invalid("the file needs one model or more, all of the same response");
    }
    let families = Regression::families_of(&designs);
    let estimate = document.estimate(1, &|entry| {
        let at = formulas.iter().position(|formula| *formula == entry.formula.as_ref()).unwrap_or(0);
        Ok((Arc::clone(&families[at]), coefficients(entry, &designs[at])?))
    })?;
    Ok(Regression { designs, families, estimate })
}

fn coefficients(entry: &Entry, design: &Design) -> Result<Vec<f64>> {
    let mut values = vec![None; design.names().len()];
    for (name, value) in entry.coefficients.iter().flatten() {
        let Some(at) = design.position(name) else {
            let (formula, terms) = (design.formula(), listed(design.names()));
            return invalid(format!("`{name}` is not a term of `{formula}`, whose terms are {terms}"));
        };
        if values[at].is_some() || !value.is_number() {
            return invalid(format!("`{name}` needs one number as its coefficient"));
        }
        values[at] = value.as_f64();
    }
    let given = |(value, name): (Option<f64>, &String)| {
        value.map_or_else(|| invalid(format!("`{name}` has no coefficient")), Ok)
    };
    values.into_iter().zip(design.names()).map(given).collect()
}
