//! The parts of a summary that every kind of mixture shares.

use serde_json::{Value, json};

use super::text::{aligned, number, percent};
use crate::model::{Estimate, Layout, Mixture, Noise, Shape};
use crate::search::CountScore;

pub(super) fn layout_words(layout: Layout) -> &'static str {
    match layout {
        Layout::Overlapping => "overlapping: every model applies everywhere",
        Layout::Partial => "partly overlapping: models have their own domains, and share parts of them",
        Layout::Disjoint => "disjoint: one model applies at each input",
    }
}

pub(super) fn shape_words(noise: &Noise) -> String {
    match noise.shape {
        Shape::Gaussian => "Gaussian".into(),
        Shape::StudentT(df) => format!("Student-t with {} degrees of freedom", number(df, 3)),
        Shape::Laplace => "Laplace".into(),
    }
}

/// A model's number, with its label if it has one.
pub(super) fn model_name(estimate: &Estimate, m: usize) -> String {
    estimate.names[m].as_ref().map_or_else(|| (m + 1).to_string(), |name| format!("{} ({name})", m + 1))
}

/// A model's share of all rows.
pub(super) fn share(mixture: &Mixture, m: usize) -> String {
    percent((1.0 - mixture.outliers) * mixture.weights[m])
}

pub(super) fn outlier_words(mixture: &Mixture, rows: usize) -> String {
    match mixture.outliers {
        0.0 => "not allowed".into(),
        share if share * (rows as f64) < 0.5 => "none".into(),
        share => format!("{}, about {:.0} of {rows}", percent(share), share * rows as f64),
    }
}

/// The counts next to the chosen one, and how far behind they came.
pub(super) fn count_table(counts: &[CountScore], chosen: usize, redundancy: f64) -> String {
    let row = |count: &CountScore| {
        let (score, verdict) = match count.eligible {
            _ if count.models == chosen => ("0".into(), "chosen"),
            true if count.score > 0.0 => (format!("{:+.1}", count.score), "outside the range asked for"),
            true => (format!("{:+.1}", count.score), if count.score > -3.0 { "a close call" } else { "" }),
            false => (String::new(), "two models coincide, or one is too small"),
        };
        vec![count.models.to_string(), score, verdict.into()]
    };
    let near = counts.iter().filter(|count| count.models.abs_diff(chosen) <= 2);
    let rows: Vec<_> = std::iter::once(vec!["models".into(), "score".into()]).chain(near.map(row)).collect();
    let mut text =
        format!("\nCount of models (score in nats against the choice; 3 is clear)\n{}", aligned(&rows));
    if redundancy >= 1.5 {
        text += &format!(
            "  Neighbouring rows share their errors, so {} counted as one.\n",
            number(redundancy, 2)
        );
    }
    text
}

/// Adds `breaks` to a JSON summary, where the estimate has them.
pub(super) fn add_optional_fields(estimate: &Estimate, summary: &mut Value) {
    if let Some(breaks) = estimate.breaks() {
        summary["breaks"] = json!(breaks);
        if estimate.domain[0].time {
            summary["break_dates"] = breaks.iter().map(|&at| crate::data::format_time(at)).collect();
        }
    }
}
