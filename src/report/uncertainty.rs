//! A fit's standard errors and intervals.

use serde_json::{Value, json};

use super::mixture::model_name;
use super::regression::coefficient_texts;
use super::text::{aligned, number};
use crate::data::format_time;
use crate::model::{DomainColumn, TableModel};
use crate::regression::Fit;
use crate::uncertainty::{Interval, LEVEL};

/// A value rounded at the second digit of its error.
fn to_error(value: f64, error: f64) -> String {
    let digits = value.abs().log10().floor() - error.log10().floor() + 2.0;
    if digits >= 1.0 { number(value, digits.min(15.0) as usize) } else { "0".into() }
}

/// Leaves room for a sign, so that the digits of a column line up.
fn signed(text: String) -> String {
    if text.starts_with('-') { text } else { format!(" {text}") }
}

/// The estimate as given, its standard error and its interval.
fn cells(estimate: String, interval: &Interval) -> [String; 3] {
    let Interval { standard_error, low, high, .. } = *interval;
    if !standard_error.is_finite() {
        return [signed(estimate), String::new(), " not determined by the rows".into()];
    }
    let ends = [low, high].map(|end| to_error(end, standard_error)).join(" to ");
    [signed(estimate), number(standard_error, 2), signed(ends)]
}

fn share_cells(share: &Interval) -> [String; 3] {
    let error = 100.0 * share.standard_error;
    let [estimate, low, high] =
        [share.estimate, share.low, share.high].map(|value| to_error(100.0 * value, error.min(1.0)));
    [format!(" {estimate} %"), format!("{} %", number(error, 2)), format!(" {low} to {high} %")]
}

fn break_cells(at: &Interval, column: &DomainColumn) -> [String; 3] {
    if !column.time || !at.standard_error.is_finite() {
        return cells(to_error(at.estimate, at.standard_error.min(column.unit)), at);
    }
    let units = [("d", 1.0), ("h", 24.0), ("min", 1440.0), ("s", 86_400.0)];
    let (unit, per_day) =
        units.into_iter().find(|unit| at.standard_error * unit.1 >= 0.2).unwrap_or(units[3]);
    let time = |days: f64| format_time((days * per_day).floor() / per_day);
    let error = format!("{} {unit}", number(at.standard_error * per_day, 2));
    [signed(time(at.estimate)), error, format!(" {} to {}", time(at.low), time(at.high))]
}

/// A heading, and a row for each coefficient, share and break.
pub(super) fn rows(fit: &Fit) -> Vec<Vec<String>> {
    let (estimate, uncertainty) = (fit.model.estimate(), &fit.uncertainty);
    let mut rows =
        vec![["model", "", " estimate", "std. error", " 95 % interval"].map(String::from).to_vec()];
    let mut add = |owner: String, name: &str, cells: [String; 3]| {
        rows.push([owner, name.into()].into_iter().chain(cells).collect())
    };
    for (m, model) in fit.model.models().iter().enumerate() {
        let mut owner = model_name(estimate, m);
        let named = fit.model.design(model).names().iter().zip(coefficient_texts(&fit.model, model));
        for ((name, text), interval) in named.zip(&uncertainty.coefficients[m]) {
            add(std::mem::take(&mut owner), name, cells(text, interval));
        }
        if uncertainty.shares[m].estimate < 1.0 {
            add(owner, "share", share_cells(&uncertainty.shares[m]));
        }
    }
    if let Some(outliers) = &uncertainty.outliers {
        add("outliers".into(), "share", share_cells(outliers));
    }
    for at in &uncertainty.breaks {
        add("break".into(), &estimate.domain[0].name, break_cells(at, &estimate.domain[0]));
    }
    rows
}

/// Those rows for a terminal.
pub(super) fn table(fit: &Fit) -> String {
    match fit.uncertainty.resamples {
        0 => aligned(&rows(fit)),
        count => format!("{}  The errors come from {count} refits to resampled rows.\n", aligned(&rows(fit))),
    }
}

/// An infinite error or end is `null`.
pub(super) fn json(fit: &Fit) -> Value {
    let uncertainty = &fit.uncertainty;
    let model = |(m, model)| {
        let (names, intervals): (_, &Vec<Interval>) =
            (fit.model.design(model).names(), &uncertainty.coefficients[m]);
        let coefficients: Value =
            names.iter().zip(intervals).map(|(name, interval)| (name, json!(interval))).collect();
        json!({"coefficients": coefficients, "share": uncertainty.shares[m]})
    };
    json!({
        "level": LEVEL,
        "resamples": uncertainty.resamples,
        "models": fit.model.models().iter().enumerate().map(model).collect::<Vec<Value>>(),
        "outliers": uncertainty.outliers,
        "breaks": uncertainty.breaks,
    })
}
