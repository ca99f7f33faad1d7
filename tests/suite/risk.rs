//! Equations 9-15 against closed forms and direct simulation, and their estimates against the truth.

use plurifit::assign::{Distance, Rule, assign};
use plurifit::data::{Column, Formula, Table};
use plurifit::io::model_file::ModelFile;
use plurifit::model::{Shape, TableModel};
use plurifit::risk::{self, Loss, Risk, Settings};
use plurifit::simulate::{Scenario, respond};
use plurifit::{Runtime, motion, regression};
use serde_json::{Value, json};

use crate::command::Folder;

/// From each line's weight, intercept, slope and sigma.
pub fn document(lines: &[[f64; 4]]) -> Value {
    let line = |&[weight, a, b, sigma]: &[f64; 4]| json!({"weight": weight, "coefficients": {"(Intercept)": a, "x": b}, "sigma": sigma});
    json!({"format": 1, "formula": "y ~ x", "models": lines.iter().map(line).collect::<Vec<_>>()})
}

pub fn file(document: &Value) -> ModelFile {
    ModelFile::from_json(&document.to_string()).unwrap()
}

/// Rows of `truth` at evenly spaced x.
fn rows(truth: &ModelFile, count: usize, seed: u64) -> Table {
    let x = Column::Numbers((0..count).map(|row| (row as f64 + 0.5) / count as f64).collect());
    respond(truth.table_model().unwrap(), &Table::new(vec![("x".into(), x)]).unwrap(), seed).unwrap()
}

fn against(model: &ModelFile, truth: &ModelFile, table: &Table, settings: &Settings) -> Risk {
    let [model, truth] = [model, truth].map(|file| file.table_model().unwrap());
    risk::against(model, truth, table, settings, &Runtime::new(1)).unwrap()
}

#[test]
fn two_lines_follow_the_corrected_equation_15_for_every_noise() {
    let noises = [
        (Shape::Gaussian, json!("gaussian"), Value::Null),
        (Shape::StudentT(2.0), json!("student-t"), json!(2)),
        (Shape::Laplace, json!("laplace"), Value::Null),
    ];
    let model = file(&document(&[[0.5, 0.05, 1.0, 0.2], [0.5, 0.4, 0.9, 0.2]]));
    for (shape, name, df) in noises {
        let mut truth = document(&[[0.5, 0.0, 1.0, 0.2], [0.5, 0.4, 1.0, 0.2]]);
        for entry in truth["models"].as_array_mut().unwrap() {
            (entry["noise"], entry["df"]) = (name.clone(), df.clone());
        }
        let truth = file(&truth);
        let table = rows(&truth, 50, 0);
        let (mut estimation, mut misclassification, mut confusion) = (0.0, 0.0, [0.0; 2]);
        for &x in table.numbers("x").unwrap() {
            let ([t1, t2], [f1, f2]) = ([x, 0.4 + x], [0.05 + x, 0.4 + 0.9 * x]);
            let wrong =
                [1.0 - shape.cdf((f1.midpoint(f2) - t1) / 0.2), shape.cdf((f1.midpoint(f2) - t2) / 0.2)];
            estimation += ((f1 - t1).powi(2) + (f2 - t2).powi(2)) / 100.0;
            misclassification += ((f2 - t1).powi(2) * wrong[0] + (f1 - t2).powi(2) * wrong[1]) / 100.0;
            confusion = [0, 1].map(|k| confusion[k] + wrong[k] / 50.0);
        }
        let settings =
            Settings { estimation_weight: 2.0, misclassification_weight: 0.5, ..Settings::default() };
        let risk = against(&model, &truth, &table, &settings);
        assert!((risk.estimation.value / estimation - 1.0).abs() < 1e-9);
        assert!((risk.misclassification.value / misclassification - 1.0).abs() < 1e-3, "{shape:?}");
        assert!((risk.total.value / (2.0 * estimation + 0.5 * misclassification) - 1.0).abs() < 1e-3);
        assert!((risk.confusion[0][1] - confusion[0]).abs() < 1e-4);
        assert!((risk.confusion[1][0] - confusion[1]).abs() < 1e-4);
    }
}

/// Each row's loss as `assign` realises it, against the improved response of the row's own true model.
fn realised_by_assigning(
    model: &dyn TableModel,
    truth: &dyn TableModel,
    table: &Table,
    settings: &Settings,
) -> Vec<f64> {
    let fitted = assign(model, table, &settings.rule).unwrap().fitted;
    let targets = plurifit::assign::predict(truth, table).unwrap().responses;
    let loss = |(row, &label): (usize, &f64)| {
        let target = targets.get((label as usize).checked_sub(1)?)?;
        let square: f64 = fitted.iter().zip(target).map(|(f, t)| (f[row] - t[row]).powi(2)).sum();
        Some(if settings.loss == Loss::Squared { square } else { square.sqrt() })
    };
    table.numbers("label").unwrap().iter().enumerate().filter_map(loss).collect()
}

fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count * (count - 1.0))).sqrt())
}

fn assert_realised(model: &dyn TableModel, truth: &dyn TableModel, table: &Table, what: &str) {
    let rules = [(None, Distance::Density), (Some(0.1), Distance::Geometric), (Some(0.8), Distance::Density)];
    for ((beta, distance), loss) in rules.into_iter().zip([Loss::Squared, Loss::Absolute, Loss::Squared]) {
        let settings = Settings { rule: Rule { beta, distance }, loss, ..Settings::default() };
        let found =
            risk::against(model, truth, table, &settings, &Runtime::default()).unwrap().realised.value;
        let (wanted, error) = mean_and_error(&realised_by_assigning(model, truth, table, &settings));
        assert!((found - wanted).abs() < 4.0 * error, "{what}, {beta:?}: {found} against {wanted} ± {error}");
    }
}

#[test]
fn the_realised_loss_is_that_of_assigning_simulated_rows() {
    let cases: [(Scenario, &[&str]); 6] = [
        (Scenario::Partial, &["y ~ x"]),
        (Scenario::Clutter, &["y ~ x"]),
        (Scenario::Returning, &["y ~ x"]),
        (Scenario::HeavyTails, &["y ~ x"]),
        (Scenario::LineAndParabola, &["y ~ x", "y ~ x + I(x^2)"]),
        (Scenario::Ring, &["y ~ x1 + x2"]),
    ];
    for (scenario, formulas) in cases {
        let formulas: Vec<Formula> = formulas.iter().map(|text| Formula::parse(text).unwrap()).collect();
        let train = scenario.draw(400, 1).unwrap();
        let fit = regression::fit(&train, &formulas, &Default::default(), &Runtime::new(1)).unwrap();
        let table = scenario.draw(40_000, 2).unwrap();
        assert_realised(&fit.model, scenario.truth().model(), &table, &format!("{scenario:?}"));
    }
}

#[test]
fn motions_have_a_risk_with_and_without_their_truth() {
    let (truth, runtime) = (Scenario::Motion.truth(), Runtime::default());
    let matches = motion::matches_of(&Scenario::Motion.draw(200, 1).unwrap()).unwrap();
    let model = motion::segment_matches(&matches, &Default::default(), &runtime).unwrap().model;
    assert_realised(&model, truth.model(), &Scenario::Motion.draw(40_000, 2).unwrap(), "motion");
    let (table, settings) = (Scenario::Motion.draw(2000, 3).unwrap(), Settings::default());
    let wanted = risk::against(&model, truth.model(), &table, &settings, &runtime).unwrap().estimation.value;
    let found = risk::estimate(&model, &table, &settings, &runtime).unwrap().estimation;
    assert!((found.value - wanted).abs() < 3.0 * found.standard_error.unwrap(), "{found:?} against {wanted}");
}

#[test]
fn a_combination_is_judged_by_its_mixed_posteriors() {
    let truth = file(&document(&[[0.5, 0.0, 1.0, 0.2], [0.5, 0.4, 1.0, 0.2]]));
    let mut model = document(&[[0.5, 0.0, 1.0, 0.2], [0.5, 0.4, 1.0, 0.2]]);
    let other = document(&[[0.9, 0.2, 1.0, 0.1], [0.1, 0.7, 1.0, 0.1]]);
    model["candidates"] = json!([
        {"name": "a", "weight": 0.55, "beta": 0.5},
        {"name": "b", "weight": 0.45, "beta": 0.5, "models": other["models"]},
    ]);
    let table = rows(&truth, 40_000, 3);
    assert_realised(file(&model).table_model().unwrap(), truth.table_model().unwrap(), &table, "combined");
}

#[test]
fn spare_and_missing_models_are_charged() {
    let one = file(&document(&[[1.0, 0.0, 0.0, 1.0]]));
    let two = file(&document(&[[0.5, 3.0, 0.0, 1.0], [0.5, -1.0, 0.0, 1.0]]));
    let table = rows(&one, 10, 0);
    // Rows above the midpoint 1 go to the spare level 3.
    let spare = against(&two, &one, &table, &Settings::default());
    assert_eq!((&spare.pairing[..], spare.estimation.value), (&[1][..], 1.0));
    assert!((spare.misclassification.value - 9.0 * Shape::Gaussian.cdf(-1.0)).abs() < 1e-3);
    let missing = against(&one, &two, &table, &Settings::default());
    assert_eq!([missing.estimation.value, missing.misclassification.value], [5.0, 0.0]);
}

#[test]
fn rejected_rows_still_go_to_their_nearest_model() {
    let truth = file(&document(&[[0.5, 0.0, 0.0, 0.01], [0.5, 10.0, 0.0, 0.01]]));
    let mut model = document(&[[0.5, 1.0, 0.0, 0.01], [0.5, 9.0, 0.0, 0.01]]);
    (model["outliers"], model["background"]) = (json!(0.1), json!({"low": -5, "high": 15}));
    let (model, table) = (file(&model), rows(&truth, 20, 0));
    let risk = against(&model, &truth, &table, &Settings::default());
    assert_eq!([risk.rejected, risk.realised.value, risk.misclassification.value], [1.0, 1.0, 0.0]);
    // Every row is on the flat part of the background, which holds all but a share 0.02 pi of it.
    let flat = 0.1 / (20.0 * (1.0 + 0.02 * std::f64::consts::PI));
    assert!((risk.log_loss.value + flat.ln()).abs() < 1e-5);
    let [model, truth] = [&model, &truth].map(|file| file.table_model().unwrap());
    assert!(
        realised_by_assigning(model, truth, &table, &Settings::default()).iter().all(|&loss| loss == 1.0)
    );
}

#[test]
fn estimates_are_unbiased_and_follow_displaced_models() {
    let truth = file(&document(&[[0.6, 0.0, 1.0, 0.15], [0.4, 1.0, -1.0, 0.15]]));
    for shift in [0.0, 0.1] {
        let model = file(&document(&[[0.6, shift, 1.0, 0.15], [0.4, 1.0, -1.0 - shift, 0.15]]));
        let settings = Settings::default();
        let estimate = |seed: u64| {
            let table = rows(&truth, 300, seed);
            risk::estimate(model.refittable().unwrap(), &table, &settings, &Runtime::default()).unwrap()
        };
        let estimates: Vec<Risk> = (0..24).map(estimate).collect();
        let wanted = against(&model, &truth, &rows(&truth, 300, 0), &settings);
        for part in [|risk: &Risk| risk.estimation, |risk: &Risk| risk.misclassification] {
            let (mean, error) =
                mean_and_error(&estimates.iter().map(|risk| part(risk).value).collect::<Vec<_>>());
            assert!(
                (mean - part(&wanted).value).abs() < 3.0 * error,
                "{shift}: {mean} ± {error}, {wanted:?}"
            );
        }
        let resolved = estimates.iter().filter(|risk| risk.estimation.unresolved_below().is_none()).count();
        assert!(if shift == 0.0 { resolved <= 1 } else { resolved >= 22 }, "{shift}: {resolved} resolved");
    }
}

#[test]
fn labels_tell_apart_models_that_the_responses_cannot() {
    // Half a sigma apart, so that only labels show that the model has merged them.
    let truth = file(&document(&[[0.5, 0.0, 1.0, 0.2], [0.5, 0.1, 1.0, 0.2]]));
    let model = file(&document(&[[1.0, 0.05, 1.0, 0.2]]));
    let settings = Settings { label: Some("label".into()), ..Settings::default() };
    let table = rows(&truth, 4000, 1);
    let found = risk::estimate(model.refittable().unwrap(), &table, &settings, &Runtime::default()).unwrap();
    assert!((found.estimation.value - 0.0025).abs() < 3.0 * found.estimation.standard_error.unwrap());
    assert_eq!((found.pairing, found.estimation.unresolved_below()), (vec![0, 0], None));
}

#[test]
fn four_commands_lead_from_a_scenario_to_its_risk() {
    let folder = Folder::new();
    let run = |line: &str| folder.run(line);
    run("simulate overlapping -o train.csv --test test.csv --truth truth.json --rows 5000");
    run("fit train.csv y~x --save model.json");
    assert_eq!(run("assign model.json test.csv").lines().count(), 5001);
    let known: Value =
        serde_json::from_str(&run("risk model.json test.csv --truth truth.json --json")).unwrap();
    let text = run("risk model.json test.csv --json --threads 1");
    assert_eq!(text, run("risk model.json test.csv --json --threads 3"));
    let estimated: Value = serde_json::from_str(&text).unwrap();
    let gap = known["total"].as_f64().unwrap() - estimated["total"].as_f64().unwrap();
    assert!(gap.abs() < 4.0 * estimated["standard_errors"]["total"].as_f64().unwrap());
    assert!(run("risk model.json test.csv").contains("are estimates"));

    folder.write("inputs.csv", "x,z\n1,2\n");
    folder.write("short.csv", "x,y\n1,2\n");
    let failures = [
        ("risk model.json inputs.csv", 1, "no column 'y'"),
        ("risk model.json short.csv", 1, "too few rows"),
        ("risk model.json test.csv --beta 2", 2, "beta"),
        ("risk model.json test.csv --estimation-weight -1", 2, "weight"),
        ("simulate ring --truth -", 2, "standard output"),
        ("simulate ring --rows 99999999999", 1, "limit"),
    ];
    for (line, status, words) in failures {
        folder.refuses(line, status, words);
    }
}
