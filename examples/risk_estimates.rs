//! Risk estimated without the truth, beside the true risk, for models that are moved off the truth.
//!
//!     cargo run --release --example risk_estimates [REPEATS]

use plurifit::io::model_file::ModelFile;
use plurifit::risk::{self, Figure, Risk};
use plurifit::simulate::{Scenario, Truth};
use plurifit::{Result, Runtime};
use serde_json::Value;

const TEST_ROWS: usize = 500;

/// The scenario's truth, with its first line raised by `shift`.
fn displaced(scenario: Scenario, shift: f64) -> Result<ModelFile> {
    let Truth::Regression(truth) = scenario.truth() else { unreachable!("the scenarios are regressions") };
    let mut file: Value = ModelFile::Regression(truth).to_json().parse().expect("a model file is JSON");
    let intercept = &mut file["models"][0]["coefficients"]["(Intercept)"];
    *intercept = (intercept.as_f64().unwrap_or_default() + shift).into();
    ModelFile::from_json(&file.to_string())
}

/// In thousandths: the true risk, and the mean estimate with its standard error over the repeats.
fn cells(pairs: &[[Risk; 2]], part: fn(&Risk) -> Figure) -> String {
    let count = pairs.len() as f64;
    let [truth, mean] =
        [0, 1].map(|side| pairs.iter().map(|pair| part(&pair[side]).value).sum::<f64>() / count);
    let squares: f64 = pairs.iter().map(|pair| (part(&pair[1]).value - mean).powi(2)).sum();
    let error = (squares / (count * (count - 1.0))).sqrt();
    format!("{:.3} | {:.3} ± {:.3}", 1e3 * truth, 1e3 * mean, 1e3 * error)
}

fn main() -> Result<()> {
    let repeats = std::env::args().nth(1).and_then(|text| text.parse().ok()).unwrap_or(100);
    let (settings, runtime) = (risk::Settings::default(), Runtime::default());
    println!("| Scenario | Shift | True (10) | Estimated | True (14) | Estimated | Total within 2 errors |");
    println!("|---|---|---|---|---|---|---|");
    for scenario in [Scenario::Overlapping, Scenario::Partial, Scenario::Clutter] {
        for shift in [0.0, 0.03, 0.1] {
            let (file, truth) = (displaced(scenario, shift)?, scenario.truth());
            let both = |seed: u64| {
                let (model, table) = (file.refittable()?, scenario.draw(TEST_ROWS, seed)?);
                let known = risk::against(model, truth.model(), &table, &settings, &runtime)?;
                Ok([known, risk::estimate(model, &table, &settings, &runtime)?])
            };
            let pairs: Vec<[Risk; 2]> = (0..repeats).map(both).collect::<Result<_>>()?;
            let is_near = |[known, found]: &&[Risk; 2]| {
                (found.total.value - known.total.value).abs()
                    <= 2.0 * found.total.standard_error.unwrap_or(0.0)
            };
            println!(
                "| {scenario:?} | {shift} | {} | {} | {:.0} % |",
                cells(&pairs, |risk| risk.estimation),
                cells(&pairs, |risk| risk.misclassification),
                100.0 * pairs.iter().filter(is_near).count() as f64 / repeats as f64
            );
        }
    }
    Ok(())
}
