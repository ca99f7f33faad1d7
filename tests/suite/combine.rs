//! The mixed soft assignment: `combine` in the library, and `--combine` on the command line.

use assert_cmd::Command;
use plurifit::assign::{Rule, assign};
use plurifit::data::{Column, Formula, Table};
use plurifit::io::model_file::ModelFile;
use plurifit::mixing::Candidate;
use plurifit::model::{Layout, TableModel};
use plurifit::regression::{self, Fit, Settings};
use plurifit::search::NoiseChoice;
use plurifit::simulate::Scenario;
use plurifit::{Error, Result, Runtime, motion, search};
use serde_json::Value;

fn combined(models: usize) -> Settings {
    let search = search::Settings { models: models..=models, ..search::Settings::default() };
    Settings { search, combine: true, ..Settings::default() }
}

fn fit(table: &Table, settings: &Settings) -> Result<Fit> {
    regression::fit(table, &[Formula::parse("y ~ x")?], settings, &Runtime::new(1))
}

fn weight(candidates: &[Candidate], word: &str) -> f64 {
    candidates.iter().filter(|one| one.name.contains(word)).map(|one| one.weight).sum()
}

fn with_column(table: &Table, name: &str, column: Column) -> Table {
    let columns = table.names().iter().cloned().zip(table.columns().iter().cloned());
    Table::new(columns.chain([(name.into(), column)]).collect()).unwrap()
}

fn posterior(model: &dyn TableModel, table: &Table) -> Vec<Vec<f64>> {
    assign(model, table, &Rule::default()).unwrap().posterior
}

/// The mean squared distance from the true posterior of two models, under the better pairing.
fn posterior_error(model: &dyn TableModel, scenario: Scenario) -> f64 {
    let test = scenario.draw(2000, 99).unwrap();
    let (found, truth) = (posterior(model, &test), posterior(scenario.truth().model(), &test));
    let error = |order: [usize; 3]| -> f64 {
        let pairs = order.iter().zip(&truth).flat_map(|(&class, truth)| found[class].iter().zip(truth));
        pairs.map(|(found, truth)| (found - truth).powi(2) / 2000.0).sum()
    };
    error([0, 1, 2]).min(error([0, 2, 1]))
}

#[test]
fn the_weights_follow_the_layout_and_the_posterior_is_near_the_truth() {
    for (scenario, ruled_out) in [
        (Scenario::Overlapping, &["disjoint"][..]),
        (Scenario::Partial, &["disjoint", "overlapping"]),
        (Scenario::Returning, &["overlapping", "linear"]),
    ] {
        let fit = fit(&scenario.draw(300, 1).unwrap(), &combined(2)).unwrap();
        assert!((weight(&fit.candidates, "") - 1.0).abs() < 1e-9);
        assert!(fit.candidates.iter().all(|one| one.beta == 0.5));
        assert!(ruled_out.iter().all(|word| weight(&fit.candidates, word) < 0.05), "{:?}", fit.candidates);
        let error = posterior_error(&fit.model, scenario);
        assert!(error < 0.02, "{scenario:?}: {error}");
    }
}

#[test]
fn the_weights_follow_the_tails_on_a_sample_of_a_large_table() {
    for (scenario, noise) in [(Scenario::Overlapping, "Gaussian"), (Scenario::HeavyTails, "Student-t")] {
        let fit = fit(&scenario.draw(20_000, 2).unwrap(), &combined(2)).unwrap();
        assert!(weight(&fit.candidates, noise) > 0.6, "{:?}", fit.candidates);
        assert!(posterior_error(&fit.model, scenario) < 0.002);
    }
}

#[test]
fn members_are_heaviest_first_and_number_their_models_alike() {
    for seed in 0..3 {
        let fit = fit(&Scenario::Overlapping.draw(120, seed).unwrap(), &combined(2)).unwrap();
        let members = &fit.model.estimate().members;
        assert!(members.len() > 1 && members.is_sorted_by(|a, b| a.weight >= b.weight));
        for member in members {
            let slopes = member.mixture.models.iter().zip(fit.model.models());
            assert!(slopes.into_iter().all(|(own, first)| own.parameters[1] * first.parameters[1] > 0.0));
        }
    }
}

#[test]
fn threads_the_order_of_rows_and_saving_change_nothing() {
    let table = Scenario::Partial.draw(200, 3).unwrap();
    let first = fit(&table, &combined(2)).unwrap();
    let reversed = table.select(&(0..200).rev().collect::<Vec<_>>());
    let formula = [Formula::parse("y ~ x").unwrap()];
    let threaded = regression::fit(&table, &formula, &combined(2), &Runtime::new(3)).unwrap();
    assert_eq!(first.candidates, threaded.candidates);
    for (own, other) in first.candidates.iter().zip(fit(&reversed, &combined(2)).unwrap().candidates) {
        assert!((own.weight - other.weight).abs() < 0.01, "{own:?} {other:?}");
    }
    let saved = ModelFile::from_json(&ModelFile::Regression(first.model.clone()).to_json()).unwrap();
    assert_eq!(posterior(saved.table_model().unwrap(), &table), posterior(&first.model, &table));
}

#[test]
fn labels_keep_their_names_and_bring_other_betas() {
    let table = Scenario::Partial.draw(240, 4).unwrap();
    let truth = table.numbers("label").unwrap().to_vec();
    for every in [1, 8] {
        let name =
            |(row, &label): (usize, &f64)| (row % every == 0).then_some(["west", "east"][label as usize - 1]);
        let table = with_column(&table, "side", Column::Text(truth.iter().enumerate().map(name).collect()));
        let fit = fit(&table, &Settings { label: Some("side".into()), ..combined(2) }).unwrap();
        assert!([0.25, 0.5, 0.75].iter().all(|&beta| fit.candidates.iter().any(|one| one.beta == beta)));
        assert!(weight(&fit.candidates, "disjoint") < 0.05);
        let classes = assign(&fit.model, &table, &Rule::default()).unwrap().class;
        let is_right = |&(class, &label): &(Option<usize>, &f64)| {
            let name = class.and_then(|class| fit.model.estimate().names.get(class.wrapping_sub(1)));
            name.is_some_and(|name| name.as_deref() == Some(["west", "east"][label as usize - 1]))
        };
        assert!(classes.into_iter().zip(&truth).filter(is_right).count() > 232);
    }
}

#[test]
fn what_the_settings_fix_does_not_vary() {
    let table = Scenario::Disjoint.draw(120, 5).unwrap();
    let mut settings = Settings { layout: Some(Layout::Partial), ..combined(2) };
    settings.search.noise = NoiseChoice::Laplace;
    let candidates = fit(&table, &settings).unwrap().candidates;
    assert!(candidates.len() > 1);
    assert!(candidates.iter().all(|one| one.gate.starts_with("partial") && one.noise == "Laplace"));
    assert_eq!(fit(&table, &combined(1)).unwrap().candidates.len(), 3);
    let pieces = fit(&table, &Settings { continuous: true, ..combined(2) }).unwrap();
    assert!(pieces.candidates.iter().all(|one| one.gate == "continuous pieces"));
}

#[test]
fn groups_are_held_out_whole() {
    let table = Scenario::Overlapping.draw(200, 6).unwrap();
    let labels = table.numbers("label").unwrap();
    let subjects = labels.iter().enumerate().map(|(row, label)| (row % 10) as f64 + 10.0 * label);
    let grouped = with_column(&table, "subject", Column::Numbers(subjects.collect()));
    let fit_by = |group: &str| fit(&grouped, &Settings { group: Some(group.into()), ..combined(2) });
    let classes = assign(&fit_by("subject").unwrap().model, &grouped, &Rule::default()).unwrap().class;
    assert!(classes.iter().zip(labels).all(|(&class, &label)| (class == classes[0]) == (label == labels[0])));

    let alone = with_column(&table, "all", Column::Numbers(vec![1.0; 200]));
    let error = fit(&alone, &Settings { group: Some("all".into()), ..combined(1) }).unwrap_err();
    assert!(error.to_string().contains("too few groups to combine"), "{error}");
}

#[test]
fn a_candidate_that_fails_is_counted_and_rows_too_few_to_halve_are_explained() {
    // No straight boundary gives the disc of a ring any rows of its own.
    let (ring, formula) = (Scenario::Ring.draw(300, 0).unwrap(), [Formula::parse("y ~ x1 + x2").unwrap()]);
    let found = regression::fit(&ring, &formula, &combined(2), &Runtime::new(1)).unwrap();
    assert!(found.candidates.iter().any(|one| one.failures > 0));
    assert!(weight(&found.candidates, "linear") < 0.01 && weight(&found.candidates, "") > 0.999);

    let error = fit(&Scenario::Disjoint.draw(4, 0).unwrap(), &combined(1)).unwrap_err();
    assert!(matches!(&error, Error::Data(why) if why.contains("too few rows to combine")), "{error}");
}

#[test]
fn pieces_that_were_asked_for_are_given_even_if_no_break_pays() {
    let x: Vec<f64> = (0..200).map(f64::from).collect();
    let y = x.iter().map(|x| x / 100.0 + 0.4 * (x % 2.0) + 0.1 * (x * x).sin()).collect();
    let table = Table::new(vec![("x".into(), Column::Numbers(x)), ("y".into(), Column::Numbers(y))]).unwrap();
    let line = Settings { layout: Some(Layout::Disjoint), combine: false, ..combined(2) };
    assert_eq!(fit(&table, &line).unwrap().model.models().len(), 2);
}

#[test]
fn motions_in_their_own_regions_favour_a_regional_gate() {
    let matches = motion::matches_of(&Scenario::Motion.draw(240, 7).unwrap()).unwrap();
    let settings = motion::Settings { combine: true, ..motion::Settings::default() };
    let fit = motion::segment_matches(&matches, &settings, &Runtime::new(1)).unwrap();
    assert!(weight(&fit.candidates, "partial") > 0.9, "{:?}", fit.candidates);
    assert!(posterior_error(&fit.model, Scenario::Motion) < 0.03);
}

#[test]
fn a_saved_combination_assigns_predicts_and_has_a_risk() {
    let run = |arguments: &[&str], input: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plurifit"));
        let output = command.args(arguments).write_stdin(input).assert().success().get_output().clone();
        String::from_utf8(output.stdout).unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.json").display().to_string();
    for (scenario, command) in [("partial", &["fit", "-", "y ~ x"][..]), ("motion", &["motion", "-"])] {
        let rows = run(&["simulate", scenario, "--rows", "150"], "");
        let assigned =
            run(&[command, &["--combine", "--save", &model, "--assignments", "-"]].concat(), &rows);
        assert_eq!(run(&["assign", &model, "-"], &rows), assigned);
        assert_eq!(run(&["predict", &model, "-"], &rows).lines().count(), 151);
        let risk: Value = serde_json::from_str(&run(&["risk", &model, "-", "--json"], &rows)).unwrap();
        assert!(risk["confusion"][0].as_array().unwrap().iter().any(|p| p.as_f64().unwrap() > 0.9));

        let json: Value =
            serde_json::from_str(&run(&[command, &["--combine", "--json"]].concat(), &rows)).unwrap();
        let candidates = json["candidates"].as_array().unwrap();
        assert!(
            (candidates.iter().map(|one| one["weight"].as_f64().unwrap()).sum::<f64>() - 1.0).abs() < 1e-9
        );
        let summary = run(&[command, &["--combine"]].concat(), &rows);
        assert!(summary.contains(&format!("the heaviest: {}.", candidates[0]["name"].as_str().unwrap())));
        assert!(candidates.iter().all(|one| summary.contains(one["gate"].as_str().unwrap())));
    }
}
