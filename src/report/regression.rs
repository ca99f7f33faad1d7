//! The summary of a regression fit.

use serde_json::{Value, json};

use super::combination::{add_candidates, candidate_table};
use super::mixture::{
    add_optional_fields, count_table, layout_words, model_name, outlier_words, shape_words, share,
};
use super::text::{aligned, counted, number, position, resolved};
use crate::io::model_file::regression_entries;
use crate::model::{Estimate, Layout, Model, TableModel};
use crate::regression::{Fit, Regression};

/// Longer equations are left to the table of estimates.
const MOST_INLINE_TERMS: usize = 4;

/// The summary for a terminal.
pub fn summary(fit: &Fit) -> String {
    let (regression, estimate) = (&fit.model, fit.model.estimate());
    let (mixture, models) = (estimate.mixture(), regression.models());
    let formulas: Vec<String> = regression.designs().iter().map(|design| design.formula()).collect();
    let mut text = format!(
        "{} for {}, from {}",
        counted(models.len(), "model"),
        formulas.join(" or "),
        counted(fit.rows, "row")
    );
    if fit.dropped > 0 {
        text += &format!(" ({} dropped for a missing cell or no weight)", counted(fit.dropped, "row"));
    }

    let inline = models.iter().all(|model| model.parameters.len() <= MOST_INLINE_TERMS);
    let placed = fit.layout != Layout::Overlapping && estimate.domain.len() <= 2;
    let headings =
        [("model", true), ("share", true), ("noise", true), ("equation", inline), ("where", placed)];
    let mut rows =
        vec![headings.iter().filter(|heading| heading.1).map(|heading| heading.0.to_owned()).collect()];
    for (m, model) in models.iter().enumerate() {
        let mut row = vec![model_name(estimate, m), share(mixture, m), number(model.noise.sigma, 3)];
        row.extend(inline.then(|| equation(regression, model)));
        row.extend(placed.then(|| domain_words(estimate, m)));
        rows.push(row);
    }
    text += &format!("\n\n{}\n", aligned(&rows));
    text += &format!("{}\n", super::uncertainty::table(fit));

    let mut facts =
        vec![("outliers", outlier_words(mixture, fit.rows)), ("noise", shape_words(&models[0].noise))];
    if models.len() > 1 {
        facts.push(("layout", layout_words(fit.layout).into()));
    }
    if let Some(breaks) = estimate.breaks() {
        let places: Vec<String> = breaks.iter().map(|&at| position(at, &estimate.domain[0])).collect();
        facts.push(("breaks", format!("{} = {}", estimate.domain[0].name, places.join(", "))));
    }
    facts.push(("log-likelihood", format!("{:.2}", fit.log_likelihood)));
    text +=
        &aligned(&facts.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect::<Vec<_>>());
    text + &candidate_table(&fit.candidates) + &count_table(&fit.counts, models.len(), fit.redundancy)
}

/// The summary for a script.
pub fn json(fit: &Fit) -> Value {
    let estimate = fit.model.estimate();
    let mut summary = json!({
        "formula": fit.model.design(&fit.model.models()[0]).formula(),
        "rows": fit.rows,
        "dropped_rows": fit.dropped,
        "layout": fit.layout,
        "models": regression_entries(&fit.model),
        "outliers": estimate.mixture().outliers,
        "log_likelihood": fit.log_likelihood,
        "uncertainty": super::uncertainty::json(fit),
        "counts": fit.counts,
        "redundancy": fit.redundancy,
    });
    add_optional_fields(estimate, &mut summary);
    add_candidates(&fit.candidates, &mut summary);
    summary
}

/// A model's coefficients, with enough digits that terms which cancel still give the line to within its noise.
pub(super) fn coefficient_texts(regression: &Regression, model: &Model) -> Vec<String> {
    let (design, estimate) = (regression.design(model), regression.estimate());
    let intercept = if design.has_intercept() { model.parameters[0].abs() } else { 0.0 };
    let precision = model.noise.sigma.max(1e-4 * estimate.response_unit) / 10.0;
    // Exact data leave rounding error where the truth is zero.
    let is_zero = |j: usize| j == 0 && design.has_intercept() && intercept < 1e-9 * estimate.response_unit;
    let text = |(j, &b): (usize, &f64)| {
        resolved(if is_zero(j) { 0.0 } else { b }, b.abs() * (precision / intercept))
    };
    model.parameters.iter().enumerate().map(text).collect()
}

/// A model as people write it, such as `y = 1.5 - 2 x`.
pub fn equation(regression: &Regression, model: &Model) -> String {
    let design = regression.design(model);
    let mut text = format!("{} =", design.response_name());
    for (j, (value, name)) in coefficient_texts(regression, model).iter().zip(design.names()).enumerate() {
        text += &match value.strip_prefix('-') {
            _ if j == 0 => format!(" {value}"),
            Some(size) => format!(" - {size}"),
            None => format!(" + {value}"),
        };
        if j > 0 || !design.has_intercept() {
            text += &format!(" {name}");
        }
    }
    text
}

/// Each interval along one column; the overall extent along several.
fn domain_words(estimate: &Estimate, m: usize) -> String {
    let boxes = &estimate.regions[m].0;
    let side = |(j, column): (usize, &crate::model::DomainColumn)| {
        let mut spans: Vec<[f64; 2]> = boxes.iter().map(|sides| sides[j]).collect();
        if estimate.domain.len() > 1 {
            spans = vec![crate::numeric::robust::extent(spans.as_flattened())];
        }
        let spans: Vec<String> =
            spans.iter().map(|&ends| ends.map(|end| position(end, column)).join(" to ")).collect();
        format!("{} {}", column.name, spans.join(" and "))
    };
    estimate.domain.iter().enumerate().map(side).collect::<Vec<_>>().join(", ")
}
