//! The summary of a test set's risk.

use serde_json::{Value, json};

use super::text::{aligned, counted, number, percent};
use crate::risk::{Figure, Loss, Risk, Settings};

pub(super) fn is_estimated(risk: &Risk) -> bool {
    risk.total.standard_error.is_some()
}

pub(super) fn overall(risk: &Risk) -> [(&'static str, Figure); 4] {
    [
        ("estimation", risk.estimation),
        ("misclassification", risk.misclassification),
        ("total", risk.total),
        ("realised", risk.realised),
    ]
}

/// An estimate that cannot be told from zero is shown as a bound.
pub(super) fn figure_text(figure: Figure) -> String {
    match figure.unresolved_below() {
        Some(bound) => format!("under {} *", number(bound, 2)),
        None => with_error(figure),
    }
}

fn with_error(figure: Figure) -> String {
    match figure.standard_error {
        Some(error) => format!("{} ± {}", number(figure.value, 3), number(error, 2)),
        None => number(figure.value, 4),
    }
}

pub(super) fn title(risk: &Risk, settings: &Settings) -> String {
    let loss = if settings.loss == Loss::Squared { "squared" } else { "absolute" };
    let (what, basis) =
        if is_estimated(risk) { ("Estimated risk", "") } else { ("Risk", ", against the truth") };
    format!("{what} with {loss} loss on {}{basis}", counted(risk.rows, "test row"))
}

/// A true model's number, with its label if it has one.
pub(super) fn true_name(risk: &Risk, k: usize) -> String {
    let label = risk.names[k].as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    format!("{}{label}", k + 1)
}

pub(super) fn has_unresolved(risk: &Risk) -> bool {
    let overall = overall(risk).map(|(_, figure)| figure);
    overall.iter().chain(&risk.per_model).any(|figure| figure.unresolved_below().is_some())
}

/// The summary for a terminal.
pub fn summary(risk: &Risk, settings: &Settings) -> String {
    let mut text = title(risk, settings);
    if risk.dropped > 0 {
        text += &format!(" ({} dropped for a missing cell)", counted(risk.dropped, "row"));
    }
    let sum = match [settings.estimation_weight, settings.misclassification_weight] {
        [1.0, 1.0] => "their sum".into(),
        [a, b] => format!("{} times the first and {} times the second", number(a, 4), number(b, 4)),
    };
    let meanings = [
        "from inexact models (equation 10)",
        "from rows given to the wrong model (14)",
        &sum,
        "the mean loss of the improved response",
    ];
    let row = |((name, figure), meaning): ((&str, Figure), &str)| {
        vec![name.into(), figure_text(figure), meaning.into()]
    };
    let mut rows: Vec<Vec<String>> = overall(risk).into_iter().zip(meanings).map(row).collect();
    rows.push(vec![
        "rejected".into(),
        percent(risk.rejected),
        "of the models' rows would pass for outliers".into(),
    ]);
    rows.push(vec![
        "log loss".into(),
        with_error(risk.log_loss),
        "nats a row, as observed; assumes nothing".into(),
    ]);
    text += &format!("\n\n{}\n{}", aligned(&rows), model_table(risk));
    if is_estimated(risk) {
        text += &assumptions(risk, settings);
    }
    text
}

fn model_table(risk: &Risk) -> String {
    let source = if is_estimated(risk) { "stand-in" } else { "true model" };
    let mut rows = vec![[source, "share", "paired with", "risk (9)"].map(String::from).to_vec()];
    rows[0].extend((1..=risk.confusion[0].len()).map(|m| format!("to model {m}")));
    for (k, confusion) in risk.confusion.iter().enumerate() {
        let mut row = vec![true_name(risk, k), percent(risk.shares[k])];
        if risk.shares[k] > 0.0 {
            row.extend([format!("model {}", risk.pairing[k] + 1), figure_text(risk.per_model[k])]);
            row.extend(confusion.iter().map(|&probability| percent(probability)));
        }
        rows.push(row);
    }
    aligned(&rows)
}

fn assumptions(risk: &Risk, settings: &Settings) -> String {
    let labels = if settings.label.is_some() { " and their labels" } else { "" };
    let mut text = format!(
        "\nAll but the log loss are estimates (± one standard error). A fresh fit to the test rows{labels}\n\
         stands in for the truth, and its own sampling error is taken off. That assumes that the truth\n\
         has the model's forms, that the fresh fit found it, and that the model never saw these rows.\n"
    );
    if has_unresolved(risk) {
        text += "* Too small for this test set to tell from zero.\n";
    }
    text
}

/// The summary for a script.
pub fn json(risk: &Risk, settings: &Settings) -> Value {
    let each = |field: &dyn Fn(Figure) -> Value| {
        let mut fields: Value =
            overall(risk).into_iter().map(|(name, figure)| (name, field(figure))).collect();
        fields["per_model"] = risk.per_model.iter().map(|&figure| field(figure)).collect();
        fields
    };
    let mut summary = each(&|figure| figure.value.into());
    summary["confusion"] = json!(risk.confusion);
    summary["paired_with"] = json!(risk.pairing);
    summary["shares"] = json!(risk.shares);
    summary["rejected"] = json!(risk.rejected);
    summary["log_loss"] = json!(risk.log_loss.value);
    summary["loss"] = json!(settings.loss);
    summary["rows"] = json!(risk.rows);
    summary["dropped_rows"] = json!(risk.dropped);
    summary["estimated"] = json!(is_estimated(risk));
    if is_estimated(risk) {
        summary["resolved"] = each(&|figure| figure.unresolved_below().is_none().into());
        summary["standard_errors"] = each(&|figure| figure.standard_error.into());
    }
    summary["standard_errors"]["log_loss"] = json!(risk.log_loss.standard_error);
    summary
}
