//! Standard errors against closed forms, and intervals against simulation.

#[path = "../../examples/coverage/cases.rs"]
mod cases;

use plurifit::Runtime;
use plurifit::assign::predict;
use plurifit::data::{Column, Table};
use plurifit::regression::{Fit, Settings, fit};
use plurifit::search::{self, NoiseChoice};
use plurifit::simulate::Scenario;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::assign::table;
use crate::command::Folder;

/// This many Gaussian models, and no outliers.
fn plain(models: usize) -> Settings {
    let (models, noise) = (models..=models, NoiseChoice::Gaussian);
    Settings {
        search: search::Settings { models, noise, outliers: false, ..Default::default() },
        ..Default::default()
    }
}

fn fitted(table: &Table, formula: &str, settings: &Settings) -> Fit {
    fit(table, &[formula.parse().unwrap()], settings, &Runtime::new(1)).unwrap()
}

/// Uniform, with a standard deviation of 1.
fn noise(rows: usize) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..rows).map(|_| (rng.random::<f64>() - 0.5) * 12.0_f64.sqrt()).collect()
}

fn assert_near(found: f64, wanted: f64, tolerance: f64) {
    assert!((found / wanted - 1.0).abs() < tolerance, "{found} against {wanted}");
}

#[test]
fn one_gaussian_line_has_the_intervals_of_least_squares() {
    /// Student's 97.5 % point for 10 degrees of freedom.
    const T: f64 = 2.228_139;
    // Inputs as large as a clock's, at which a covariance matrix would lose every digit.
    let x: Vec<f64> = (0..12).map(|row| 1.7e9 + f64::from(row)).collect();
    let y: Vec<f64> = noise(12).iter().zip(0..).map(|(error, row)| error + 2.0 * f64::from(row)).collect();
    let (middle, mean, spread) = (1.7e9 + 5.5, y.iter().sum::<f64>() / 12.0, 143.0);
    let slope = x.iter().zip(&y).map(|(x, y)| (x - middle) * y).sum::<f64>() / spread;
    let variance =
        x.iter().zip(&y).map(|(x, y)| (y - mean - slope * (x - middle)).powi(2)).sum::<f64>() / 10.0;

    let fit = fitted(&table(&[("x", &x), ("y", &y)]), "y ~ x", &plain(1));
    let [intercept, found] = fit.uncertainty.coefficients[0][..] else {
        panic!("a line has two coefficients")
    };
    assert_near(found.high - slope, T * (variance / spread).sqrt(), 1e-4);
    assert_near(intercept.standard_error, (variance * (1.0 / 12.0 + middle * middle / spread)).sqrt(), 1e-4);
    let prediction = predict(&fit.model, &table(&[("x", &[middle + 20.0])])).unwrap();
    let margin = T * (variance * (1.0 + 1.0 / 12.0 + 400.0 / spread)).sqrt();
    assert_near(prediction.highs[0][0][0] - prediction.fitted[0][0], margin, 1e-4);
}

#[test]
fn intervals_cover_95_per_cent() {
    let mut totals = [(0.0, 0.0); 4];
    for case in cases::cases().into_iter().filter(|case| (200..=600).contains(&case.rows)) {
        let all = case.coverage(60, &Runtime::default()).unwrap();
        for (total, tally) in
            totals.iter_mut().zip([all.coefficients, all.shares, all.breaks, all.predictions])
        {
            let Some(percent) = tally.percent() else { continue };
            // Four standard errors of a share of 60 repeats.
            assert!(percent > 83.5, "{}: {percent}", case.name);
            *total = (total.0 + percent, total.1 + 1.0);
        }
    }
    assert!(totals.iter().all(|(sum, count)| (92.0..98.0).contains(&(sum / count))), "{totals:?}");
}

#[test]
fn unknown_labels_widen_the_errors_as_far_as_the_bootstrap_finds() {
    // Two levels three sigmas apart.
    let truth = crate::risk::file(&crate::risk::document(&[[0.6, 0.0, 0.0, 1.0], [0.4, 3.0, 0.0, 1.0]]));
    let rows =
        plurifit::simulate::respond(truth.table_model().unwrap(), &table(&[("x", &[0.0; 2000])]), 1).unwrap();
    let errors = |settings: Settings| {
        let uncertainty = fitted(&rows, "y ~ 1", &settings).uncertainty;
        let share = uncertainty.shares[0].standard_error;
        [uncertainty.coefficients[0][0].standard_error, share]
    };
    let known = errors(Settings { label: Some("label".into()), ..plain(2) });
    assert_near(known[0], (1.0 / 1200.0_f64).sqrt(), 0.07);
    assert_near(known[1], (0.24 / 2000.0_f64).sqrt(), 0.02);
    let (unknown, resampled) = (errors(plain(2)), errors(Settings { bootstrap: Some(200), ..plain(2) }));
    for at in 0..2 {
        assert!(unknown[at] > 1.3 * known[at]);
        assert_near(unknown[at], resampled[at], 0.2);
    }
}

#[test]
fn a_rare_category_in_a_large_table_gets_the_error_of_its_own_rows() {
    let rows = 50_000;
    let kind =
        Column::Text((0..rows).map(|row| Some(if row % 2000 == 7 { "rare" } else { "common" })).collect());
    let table = Table::new(vec![("kind".into(), kind), ("y".into(), Column::Numbers(noise(rows)))]).unwrap();
    assert_near(
        fitted(&table, "y ~ kind", &plain(1)).uncertainty.coefficients[0][1].standard_error,
        0.2,
        0.02,
    );
}

#[test]
fn a_category_that_a_model_never_meets_has_no_interval() {
    let x: Vec<f64> = (0..100).map(f64::from).collect();
    let flag: Vec<f64> = (0..100).map(|row| f64::from(row >= 50 && row % 2 == 1)).collect();
    let y: Vec<f64> =
        noise(100).iter().zip(&x).map(|(error, &x)| error + 30.0 * f64::from(x >= 50.0)).collect();
    let settings = Settings { domain: Some(vec!["x".into()]), ..plain(2) };
    let found = fitted(&table(&[("x", &x), ("flag", &flag), ("y", &y)]), "y ~ flag", &settings).uncertainty;
    let errors: Vec<f64> = found.coefficients.concat().iter().map(|own| own.standard_error).collect();
    assert!(errors[1].is_infinite());
    for (at, variance) in [(0, 0.02), (2, 0.04), (3, 0.08_f64)] {
        assert_near(errors[at], variance.sqrt(), 0.2);
    }
    // The break is anywhere between two rows, with equal chances.
    assert_near(found.breaks[0].high - found.breaks[0].low, 0.95, 1e-6);
    assert_near(found.breaks[0].standard_error, 12.0_f64.sqrt().recip(), 1e-6);
}

#[test]
fn a_boundary_that_no_row_crosses_leaves_the_shares_binomial() {
    let found = fitted(&Scenario::Ring.draw(150, 1).unwrap(), "y ~ x1 + x2", &plain(2)).uncertainty;
    let share = found.shares[0];
    assert_near(share.standard_error, (share.estimate * (1.0 - share.estimate) / 150.0).sqrt(), 0.25);
}

#[test]
fn the_command_reports_errors_whatever_the_threads() {
    let folder = Folder::new();
    folder.run("simulate disjoint --rows 200 -o rows.csv");
    let summary = folder.run("fit rows.csv y~x");
    assert!(summary.contains("95 % interval") && summary.contains("\n  break "), "{summary}");
    let resampled = |options: &str| folder.json(&format!("fit rows.csv y~x --json --bootstrap 20 {options}"));
    let fit = resampled("--threads 1");
    assert_eq!(fit, resampled("--threads 3"));
    assert_ne!(fit["uncertainty"], resampled("--seed 1")["uncertainty"]);
    assert_eq!(
        fit["uncertainty"]["models"][1]["coefficients"]["x"]["estimate"],
        fit["models"][1]["coefficients"]["x"]
    );
    assert_eq!(fit["uncertainty"]["breaks"][0]["estimate"], fit["breaks"][0]);
    folder.refuses("fit rows.csv y~x --bootstrap 1", 2, "resamples");
}
