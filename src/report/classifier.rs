//! The summary of a classifier.

use serde_json::{Value, json};

use super::text::{aligned, counted, percent};
use crate::classify::{Classifier, Method};

/// The summary for a terminal. `table_rows` counts the incomplete rows too.
pub fn summary(classifier: &Classifier, table_rows: usize) -> String {
    let (rows, dropped) = used_and_dropped(classifier, table_rows);
    let (classes, formula) = (counted(classifier.classes().len(), "class"), classifier.design().formula());
    let mut text = format!("{classes} for {formula}, from {}", counted(rows, "row"));
    if dropped > 0 {
        text += &format!(" ({} dropped for a missing cell)", counted(dropped, "row"));
    }

    let mut classes = vec![["class", "rows", "share"].map(String::from).to_vec()];
    for (class, &count) in classifier.classes().iter().zip(classifier.counts()) {
        let mut row = vec![class.clone(), count.to_string(), percent(count as f64 / rows as f64)];
        row.extend((count == 1).then(|| "a single row: check its spelling".into()));
        classes.push(row);
    }
    let mut candidates = vec![["candidate", "weight"].map(String::from).to_vec()];
    for candidate in classifier.candidates() {
        let mut row = vec![candidate.name.clone(), format!("{:.3}", candidate.weight)];
        row.extend(
            (candidate.failures > 0).then(|| format!("{} failed", counted(candidate.failures, "fit"))),
        );
        candidates.push(row);
    }
    let method = method_words(classifier.method());
    format!("{text}\n\n{}\n{method}:\n{}", aligned(&classes), aligned(&candidates))
}

pub(super) fn method_words(method: Method) -> &'static str {
    match method {
        Method::Acm => "Mixed by likelihood on held-out halves of the rows (ACM)",
        Method::Sequential => "Mixed by the likelihood of each row given those before it",
        Method::Averaged => "Mixed sequentially, and averaged over the last sample sizes",
        Method::Aic => "Chosen by AIC",
        Method::Bic => "Chosen by BIC",
        Method::Cv => "Chosen by cross-validated errors",
    }
}

/// The summary for a script.
pub fn json(classifier: &Classifier, table_rows: usize) -> Value {
    let (rows, dropped) = used_and_dropped(classifier, table_rows);
    json!({
        "formula": classifier.design().formula(),
        "rows": rows,
        "dropped_rows": dropped,
        "classes": classifier.classes(),
        "counts": classifier.counts(),
        "method": classifier.method(),
        "candidates": classifier.candidates(),
    })
}

fn used_and_dropped(classifier: &Classifier, table_rows: usize) -> (usize, usize) {
    let rows = classifier.counts().iter().fold(0_usize, |sum, &count| sum.saturating_add(count));
    (rows, table_rows.saturating_sub(rows))
}
