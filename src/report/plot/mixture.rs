//! The pictures and the parts of pictures that every kind of mixture shares.

use super::draw::{Axis, Bar, Figure, Key, Matrix, Scale, Swatch};
use super::{Assigned, Colour, Picture};
use crate::data::{Column, Table};
use crate::model::Estimate;
use crate::report::mixture::{model_name, share};
use crate::report::text::counted;
use crate::search::CountScore;

/// With more models than this, each is also marked with its number.
pub(super) const MOST_UNNUMBERED: usize = 6;
/// Candidates past this many share one bar.
const MOST_BARS: usize = 16;

/// An axis for a column, or for an expression that `label` names; a column of times gets dates.
pub(super) fn axis_for(table: &Table, label: &str, values: &[f64], classes: &[Vec<usize>]) -> Axis {
    let is_time = matches!(table.column(label), Ok(Column::Times(_)));
    Axis::around(label, values, classes).with_scale(if is_time { Scale::Times } else { Scale::Numbers })
}

/// A key for each model, with its share.
pub(super) fn keys(
    estimate: &Estimate,
    swatch: fn(usize) -> Swatch,
    describe: impl Fn(usize) -> String,
) -> Vec<Key> {
    let mixture = estimate.mixture();
    let key = |m| Key {
        swatch: swatch(m + 1),
        name: model_name(estimate, m),
        text: describe(m),
        note: share(mixture, m),
    };
    (0..mixture.models.len()).map(key).collect()
}

/// How far each count of models that was tried fell behind the chosen one.
pub(crate) fn counts(counts: &[CountScore], chosen: usize) -> Option<Picture> {
    let bar = |count: &CountScore| {
        let (length, text, colour) = match count.eligible {
            _ if count.models == chosen => (0.0, "chosen".into(), Colour::INK),
            false => (0.0, "two models coincide, or one is too small".into(), Colour::FAINT),
            true if count.score > 0.0 => {
                (0.0, format!("{:.1} ahead, but not asked for", count.score), Colour::FAINT)
            }
            true => (-count.score, format!("{:.1} behind", count.score.abs()), Colour::MUTED),
        };
        Bar { label: counted(count.models, "model"), length: length.ln_1p(), text, colour }
    };
    let notes = vec!["score in nats against the choice; 3 is clear".into(), "bars are logarithmic".into()];
    let mut figure = Figure::new("Count of models".into(), notes);
    figure.bars("", &counts.iter().map(bar).collect::<Vec<_>>());
    (counts.len() > 1).then(|| figure.finish(Vec::new()))
}

/// A bar for each of the heaviest candidates, in their own order, and one for all the rest.
pub(super) fn weight_bars(candidates: &[(&str, f64)]) -> Vec<Bar> {
    let bar = |label: String, length: f64| Bar {
        label,
        length,
        text: format!("{:.1} %", 100.0 * length),
        colour: Colour::MUTED,
    };
    let mut order: Vec<usize> = (0..candidates.len()).collect();
    order.sort_by(|&a, &b| candidates[b].1.total_cmp(&candidates[a].1));
    let rest = order.split_off(order.len().min(MOST_BARS));
    order.sort_unstable();
    let others = bar(counted(rest.len(), "other"), rest.iter().map(|&at| candidates[at].1).sum());
    let own = order.iter().map(|&at| bar(candidates[at].0.to_owned(), candidates[at].1));
    own.chain((!rest.is_empty()).then_some(others)).collect()
}

/// The weights of a combination's members; nothing for a plain fit.
pub(crate) fn mixing_weights(estimate: &Estimate) -> Option<Picture> {
    let members = estimate.members.iter().filter(|member| !member.name.is_empty());
    let candidates: Vec<_> = members.map(|member| (member.name.as_str(), member.weight)).collect();
    let mut figure =
        Figure::new("Mixing weights".into(), vec!["from the likelihood of held-out rows".into()]);
    figure.bars("", &weight_bars(&candidates));
    (!candidates.is_empty()).then(|| figure.finish(Vec::new()))
}

/// Where each model's rows are assigned, by the fit's own posteriors; nothing for a single model.
pub(crate) fn expected_confusion(estimate: &Estimate, assigned: &Assigned) -> Option<Picture> {
    let among_models: Vec<&[f64]> = assigned.confusion[1..].iter().map(|counts| &counts[1..]).collect();
    let total = |counts: &[f64]| counts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    let shares: Vec<Vec<f64>> = among_models
        .iter()
        .map(|counts| counts.iter().map(|count| count / total(counts)).collect())
        .collect();
    let right: f64 = among_models.iter().enumerate().map(|(m, counts)| counts[m]).sum();
    let wrong = (1.0 - right / total(&among_models.concat())).max(0.0);
    let notes = vec![
        format!("if the fit is true, {:.1} % of the models' rows go to another model", 100.0 * wrong),
        "a test set gives the full risk".into(),
    ];
    let mut figure = Figure::new("Risk of misassignment".into(), notes);
    let columns: Vec<String> = (0..shares.len()).map(|m| model_name(estimate, m)).collect();
    let rows = columns.iter().map(|name| format!("from model {name}")).collect();
    figure.matrix("", &Matrix { shares: &shares, rows, columns, across: "assigned to model" });
    (shares.len() > 1).then(|| figure.finish(Vec::new()))
}
