//! The picture of a test set's risk.

use super::draw::{Bar, Figure, Matrix};
use super::{Colour, Picture};
use crate::report::risk::{figure_text, has_unresolved, is_estimated, overall, title, true_name};
use crate::risk::{self, Risk, Settings};

/// The parts of the risk, that of each model, and where each true model's rows are assigned.
pub fn risk(risk: &Risk, settings: &Settings) -> Picture {
    let mut notes = vec![match is_estimated(risk) {
        true => "± one standard error; a fresh fit stands in for the truth".into(),
        false => "integrated over the true models' noise".into(),
    }];
    notes.extend(has_unresolved(risk).then(|| "* cannot be told from zero".into()));
    let mut figure = Figure::new(title(risk, settings), notes);
    let bar = |label: String, figure: risk::Figure, colour| Bar {
        label,
        length: figure.unresolved_below().unwrap_or(figure.value),
        text: figure_text(figure),
        colour: if figure.unresolved_below().is_some() { Colour::FAINT } else { colour },
    };
    let parts = overall(risk).map(|(name, part)| bar(name.into(), part, Colour::MUTED));

    let source = if is_estimated(risk) { "stand-in" } else { "true model" };
    let present: Vec<usize> = (0..risk.shares.len()).filter(|&k| risk.shares[k] > 0.0).collect();
    let name = |&k: &usize| format!("{source} {}", true_name(risk, k));
    let own = |k: &usize| {
        let class = risk.pairing[*k] + 1;
        bar(format!("model {class} against {}", name(k)), risk.per_model[*k], Colour::of_class(class))
    };
    figure.bars("", &parts.into_iter().chain(present.iter().map(own)).collect::<Vec<_>>());

    let shares: Vec<Vec<f64>> = present.iter().map(|&k| risk.confusion[k].clone()).collect();
    let columns = (1..=risk.confusion[0].len()).map(|m| m.to_string()).collect();
    let rows = present.iter().map(name).collect();
    figure
        .matrix("Where the rows go", &Matrix { shares: &shares, rows, columns, across: "assigned to model" });
    figure.finish(Vec::new())
}
