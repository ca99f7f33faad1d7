//! Equations 6-8 against their formulas, and prediction from the inputs alone.

use std::sync::Arc;

use plurifit::assign::{Assignment, Distance, Distances, Prediction, Rule, assign, predict};
use plurifit::data::{Column, Table};
use plurifit::io::model_file::ModelFile;
use proptest::prelude::*;
use serde_json::json;

use crate::command::Folder;
use crate::risk::{document, file};

pub fn table(columns: &[(&str, &[f64])]) -> Table {
    let column = |&(name, values): &(&str, &[f64])| (name.to_owned(), Column::Numbers(values.to_vec()));
    Table::new(columns.iter().map(column).collect()).unwrap()
}

/// The levels 0 on [0, 2] and 1 on [1, 5], with weights 0.7 and 0.3 and sigmas 0.5 and 0.25.
fn levels() -> ModelFile {
    let mut levels = document(&[[0.7, 0.0, 0.0, 0.5], [0.3, 1.0, 0.0, 0.25]]);
    levels["models"][0]["domain"] = json!({"x": [0, 2]});
    levels["models"][1]["domain"] = json!({"x": [1, 5]});
    file(&levels)
}

fn assigned(file: &ModelFile, [x, y]: [f64; 2], beta: f64, distance: Distance) -> Assignment {
    let rows = table(&[("x", &[x]), ("y", &[y])]);
    assign(file.table_model().unwrap(), &rows, &Rule { beta: Some(beta), distance }).unwrap()
}

fn predicted(file: &ModelFile, x: &[f64]) -> Prediction {
    predict(file.table_model().unwrap(), &table(&[("x", x)])).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn posteriors_follow_equation_6_at_every_beta(y in -1.0..2.0, beta in prop_oneof![Just(0.0), Just(1.0), 0.0..1.0]) {
        let larger = f64::max(beta, 1.0 - beta);
        let joint = |weight: f64, width: f64, level: f64, sigma: f64| {
            let noise = f64::exp(-0.5 * f64::powi((y - level) / sigma, 2)) / sigma;
            weight * width.powf(-beta / larger) * noise.powf((1.0 - beta) / larger)
        };
        let (first, second) = (joint(0.7, 2.0, 0.0, 0.5), joint(0.3, 4.0, 1.0, 0.25));
        let found = assigned(&levels(), [1.5, y], beta, Distance::Density);
        prop_assert!((found.posterior[1][0] - first / (first + second)).abs() < 1e-6);
        prop_assert_eq!(found.class[0], Some(1 + usize::from(second > first)));
        prop_assert_eq!(found.fitted[0][0], f64::from(second > first));
    }

    #[test]
    fn the_geometric_rule_is_equation_6_as_printed(x in -3.0..8.0, y in -1.0..2.0, beta in 0.0..1.0) {
        let score = |[low, high]: [f64; 2], level: f64| {
            beta * f64::max(low - x, x - high).max(0.0) + (1.0 - beta) * f64::abs(y - level)
        };
        let wanted = 1 + usize::from(score([1.0, 5.0], 1.0) < score([0.0, 2.0], 0.0));
        prop_assert_eq!(assigned(&levels(), [x, y], beta, Distance::Geometric).class[0], Some(wanted));
    }
}

#[test]
fn a_domain_decides_for_every_beta_but_zero() {
    // The response is the second model's, at an input that only the first has.
    let class = |beta| assigned(&levels(), [0.5, 1.0], beta, Distance::Density).class[0];
    assert_eq!([0.0, 0.01, 0.5, 1.0].map(class), [2, 1, 1, 1].map(Some));
}

#[test]
fn a_caller_can_give_the_distances() {
    /// The first model lives at x = 0 and the second at x = 10, and a response above a model costs nothing.
    #[derive(Debug)]
    struct Own;
    impl Distances for Own {
        fn input(&self, model: usize, position: &[f64]) -> f64 {
            (position[0] - 10.0 * model as f64).abs()
        }
        fn response(&self, _: usize, residual: &[f64]) -> f64 {
            (-10.0 * residual[0]).max(0.0)
        }
    }
    // The scores are 7 beta, and 3 beta + 4 (1 - beta).
    let class = |beta| assigned(&levels(), [7.0, 0.6], beta, Distance::Custom(Arc::new(Own))).class[0];
    assert_eq!([0.0, 0.49, 0.51, 1.0].map(class), [1, 1, 2, 2].map(Some));
}

#[test]
fn a_wild_row_is_an_outlier_and_an_incomplete_one_keeps_its_place() {
    let mut lines = document(&[[0.5, 0.0, 1.0, 0.1], [0.5, 2.0, 1.0, 0.1]]);
    (lines["outliers"], lines["background"]) = (json!(0.01), json!({"low": -1, "high": 4}));
    let rows = table(&[("x", &[1.0, f64::NAN, 1.0, 1.0]), ("y", &[1e6, 0.0, -1e6, 3.1])]);
    let found = assign(file(&lines).table_model().unwrap(), &rows, &Rule::default()).unwrap();
    assert_eq!(found.class, [Some(0), None, Some(0), Some(2)]);
    assert_eq!([0, 2, 3].map(|row| found.fitted[0][row]), [3.0, 1.0, 3.0]);
    assert!(found.posterior.iter().all(|class| class[1].is_nan()));
}

#[test]
fn a_prediction_is_a_models_response_and_says_when_it_is_in_doubt() {
    let found = predicted(&levels(), &[-1.0, 0.5, 1.5, 3.0, 6.0]);
    assert_eq!(found.fitted[0], [0.0, 0.0, 0.0, 1.0, 1.0]);
    assert_eq!(found.extrapolated, [true, false, false, false, true].map(Some));
    assert_eq!(found.ambiguous, [false, false, true, false, false].map(Some));
    let second = 0.3 / 4.0 / (0.7 / 2.0 + 0.3 / 4.0);
    assert!((found.probabilities[1][2] - second).abs() < 1e-6 && (found.mean[0][2] - second).abs() < 1e-6);
    assert!(
        (found.highs[1][0][0] - 1.489_991).abs() < 1e-5 && (found.lows[0][0][0] + 0.979_982).abs() < 1e-5
    );
}

#[test]
fn assigning_the_training_table_repeats_the_fits_assignments() {
    let folder = Folder::new();
    let calls = [
        ("overlapping", "fit rows.csv y~x"),
        ("overlapping", "fit rows.csv y~x --group label"),
        ("partial", "fit rows.csv y~x --combine"),
        ("disjoint", "fit rows.csv y~x --continuous"),
        ("clutter", "fit rows.csv y~x --label label"),
        ("ring", "fit rows.csv y~x1+x2"),
        ("motion", "motion rows.csv"),
    ];
    for (scenario, fit) in calls {
        folder.run(&format!("simulate {scenario} --rows 300 -o rows.csv"));
        folder.run(&format!("{fit} --save model.json --assignments assigned.csv"));
        let assigned = folder.read("assigned.csv");
        assert_eq!(assigned.lines().count(), 301);
        assert_eq!(folder.run("assign model.json rows.csv"), assigned, "{fit}");
    }
}

#[test]
fn a_saved_motion_says_where_a_point_goes_or_why_it_cannot() {
    let folder = Folder::new();
    let shift = json!({"weight": 1, "matrix": [[1, 0, 6], [0, 1, -2], [0, 0, 1]], "sigma": 0.5});
    folder.write("shift.json", &json!({"format": 1, "kind": "motion", "models": [shift]}).to_string());
    folder.write("points.csv", "x1,y1\n10,20\n");
    let output = folder.run("predict shift.json points.csv");
    assert!(output.starts_with("x1,y1,.model,.fitted_x2,.fitted_y2,") && output.contains("\n10,20,1,16,18,"));

    folder.run("simulate motion --rows 200 -o matches.csv");
    folder.run("motion matches.csv --motion fundamental --save solid.json");
    assert_eq!(folder.run("assign solid.json matches.csv").lines().count(), 201);
    folder.refuses("predict solid.json points.csv", 1, "depth");
    folder.refuses("risk solid.json matches.csv", 1, "depth");
}

#[test]
fn tables_and_rules_that_cannot_be_used_are_refused() {
    let folder = Folder::new();
    let rows =
        (0..40).map(|row| format!("{row},{},{}\n", ["ash", "elm"][row % 2], row + row % 2 * 9 + row % 3));
    folder.write("trees.csv", &format!("x,kind,y\n{}", rows.collect::<String>()));
    folder.run("fit trees.csv y~x+kind --save model.json");
    folder.write("inputs.csv", "x,kind\n1,ash\n");
    folder.write("oak.csv", "x,kind,y\n1,oak,2\n");
    assert_eq!(folder.run("predict model.json inputs.csv").lines().count(), 2);
    folder.refuses("assign model.json inputs.csv", 1, "no column 'y'");
    for command in ["assign", "predict", "risk"] {
        folder.refuses(&format!("{command} model.json oak.csv"), 1, "oak");
    }
    for beta in ["-0.1", "1.5", "NaN"] {
        folder.refuses(&format!("assign model.json trees.csv --beta {beta}"), 2, "beta must be from 0 to 1");
    }
}
