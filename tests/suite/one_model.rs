//! Tables that hold one line, with the blemishes that tempt a search to find more.

use plurifit::Runtime;
use plurifit::model::TableModel;
use plurifit::regression::{self, Settings};

use crate::support::{Random, table};

/// Of 20 tables of rows x, y, z, how many give one model and under 5 % of outliers.
fn plain_fits(settings: &Settings, rows: impl Fn(&mut Random) -> Vec<[f64; 3]>) -> usize {
    let is_plain = |&seed: &u64| {
        let table = table(["x", "y", "z"], &rows(&mut Random::new(seed)));
        let fit = regression::fit(&table, &["y ~ x".parse().unwrap()], settings, &Runtime::new(1)).unwrap();
        fit.model.models().len() == 1 && fit.model.estimate().mixture().outliers < 0.05
    };
    (0..20).filter(is_plain).count()
}

/// x is uniform from 0 to 1, and z is lognormal.
fn draw(rows: usize, random: &mut Random, response: impl Fn(f64, f64) -> f64) -> Vec<[f64; 3]> {
    let row = |_| {
        let x = random.between(0.0, 1.0);
        [x, response(x, random.normal()), random.normal().exp()]
    };
    (0..rows).map(row).collect()
}

#[test]
fn a_weak_slope_leaves_no_outliers() {
    for rows in [30, 100] {
        assert!(plain_fits(&Settings::default(), |random| draw(rows, random, |x, e| 0.5 * x + e)) >= 19);
    }
}

#[test]
fn ratings_do_not_lie_on_exact_lines() {
    let rating = |value: f64| value.round().clamp(1.0, 5.0);
    let rows = |random: &mut Random| {
        let rows = draw(300, random, |x, e| rating(2.0 + 2.0 * x + 0.8 * e));
        rows.into_iter().map(|[x, y, z]| [rating(0.5 + 5.0 * x), y, z]).collect()
    };
    assert!(plain_fits(&Settings::default(), rows) >= 18);
}

#[test]
fn heavy_or_repeated_rows_are_no_models() {
    let weighted = Settings { weights: Some("z".into()), ..Settings::default() };
    assert!(plain_fits(&weighted, |random| draw(200, random, |x, e| 4.0 * x + e)) >= 18);
    assert!(plain_fits(&Settings::default(), |random| draw(30, random, |x, e| 4.0 * x + e).repeat(2)) >= 18);
}

#[test]
fn noise_that_grows_is_not_pieces() {
    assert!(
        plain_fits(&Settings::default(), |random| draw(400, random, |x, e| 2.0 * x + (0.02 + 0.5 * x) * e))
            >= 16
    );
}

#[test]
fn errors_that_wander_are_not_pieces() {
    let rows = |random: &mut Random| {
        let mut error = 0.0;
        let row = |x: f64| {
            error = 0.8 * error + random.normal();
            [x, 0.05 * x + error, 1.0]
        };
        (0..300).map(f64::from).map(row).collect()
    };
    assert!(plain_fits(&Settings::default(), rows) >= 17);
}

#[test]
fn labelled_rows_stay_with_their_labels() {
    let rows = |random: &mut Random| {
        draw(150, random, |x, e| x + e)
            .into_iter()
            .map(|[x, y, z]| [x, y, 1.0 + z.min(2.0).floor()])
            .collect::<Vec<_>>()
    };
    let table = table(["x", "y", "z"], &rows(&mut Random::new(0)));
    let settings = Settings { label: Some("z".into()), ..Settings::default() };
    let fit = regression::fit(&table, &["y ~ x".parse().unwrap()], &settings, &Runtime::new(1)).unwrap();
    assert!(fit.model.models().len() == 3 && fit.model.estimate().mixture().outliers < 0.01);
}
