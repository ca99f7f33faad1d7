//! Fits to simulated tables, against the models that drew them.

use plurifit::assign::{Rule, assign};
use plurifit::data::{Formula, Table};
use plurifit::io::model_file::ModelFile;
use plurifit::model::{Layout, Shape, TableModel};
use plurifit::regression::{self, Fit, Settings};
use plurifit::search::{self, NoiseChoice};
use plurifit::simulate::Scenario;
use plurifit::{Error, Runtime};

use crate::support::{Random, table};

/// An intercept and a slope.
type Line = [f64; 2];

const CROSS: [Line; 2] = [[0.0, 1.0], [0.2, -1.0]];

/// Rows x, y with x on [-1, 1]. `choose` picks a line from the row's number and x; any other number makes an outlier.
fn draw(
    rows: usize,
    seed: u64,
    lines: &[Line],
    sigma: f64,
    choose: impl Fn(usize, f64) -> usize,
) -> Vec<[f64; 2]> {
    let mut random = Random::new(seed);
    let row = |row: usize| {
        let x = random.between(-1.0, 1.0);
        match lines.get(choose(row, x)) {
            Some([a, b]) => [x, a + b * x + sigma * random.normal()],
            None => [x, random.between(-4.0, 4.0)],
        }
    };
    (0..rows).map(row).collect()
}

fn try_fit(table: &Table, formulas: &[&str], settings: &Settings) -> plurifit::Result<Fit> {
    let formulas: Vec<Formula> = formulas.iter().map(|text| text.parse().unwrap()).collect();
    regression::fit(table, &formulas, settings, &Runtime::new(1))
}

fn fit(rows: &[[f64; 2]], settings: &Settings) -> Fit {
    try_fit(&table(["x", "y"], rows), &["y ~ x"], settings).unwrap()
}

fn searching(search: search::Settings) -> Settings {
    Settings { search, ..Settings::default() }
}

#[track_caller]
fn assert_finds<const N: usize>(fit: &Fit, wanted: &[[f64; N]], within: f64) {
    let found: Vec<&Vec<f64>> = fit.model.models().iter().map(|model| &model.parameters).collect();
    let is_found =
        |wanted: &[f64; N]| found.iter().any(|b| b.iter().zip(wanted).all(|(b, w)| (b - w).abs() < within));
    assert!(found.len() == wanted.len() && wanted.iter().all(is_found), "{found:?} is not {wanted:?}");
}

#[test]
fn the_count_is_found_from_one_line_to_five_among_outliers() {
    let lines = [[0.0, 1.0], [1.0, -0.5], [-1.0, 0.2], [0.3, -2.0], [-0.2, 2.5]];
    for count in 1..=5 {
        let fit = fit(
            &draw(200 * (count + 1), count as u64, &lines[..count], 0.04, |row, _| row % (count + 1)),
            &Settings::default(),
        );
        assert_finds(&fit, &lines[..count], 0.03);
        let outliers = fit.model.estimate().mixture().outliers;
        assert!((outliers - 1.0 / (count + 1) as f64).abs() < 0.04, "{outliers}");
        assert_eq!(fit.layout, Layout::Overlapping);
    }
}

#[test]
fn one_line_stays_one_model_without_outliers() {
    for seed in 0..10 {
        let rows = draw(300, seed, &[[1.0, 2.0]], 0.3, |_, _| 0);
        let fit = fit(&rows, &Settings::default());
        assert_finds(&fit, &[[1.0, 2.0]], 0.12);
        let classes = assign(&fit.model, &table(["x", "y"], &rows), &Rule::default()).unwrap().class;
        assert!(classes.iter().filter(|&&class| class == Some(0)).count() <= 1);
    }
}

#[test]
fn a_model_of_three_per_cent_is_kept_and_so_is_one_that_the_sample_misses() {
    let lines = [[0.0, 1.0], [3.0, -0.5]];
    assert_finds(
        &fit(&draw(1000, 1, &lines, 0.05, |row, _| usize::from(row < 30)), &Settings::default()),
        &lines,
        0.06,
    );
    assert_finds(
        &fit(&draw(100_000, 1, &lines, 0.05, |row, _| usize::from(row < 100)), &Settings::default()),
        &lines,
        0.04,
    );
}

#[test]
fn a_least_share_turns_a_small_model_into_outliers() {
    let rows = draw(1000, 1, &[[0.0, 1.0], [3.0, -0.5]], 0.05, |row, _| usize::from(row < 30));
    assert_finds(
        &fit(&rows, &searching(search::Settings { min_share: 0.1, ..Default::default() })),
        &[[0.0, 1.0]],
        0.02,
    );
}

#[test]
fn noise_free_rows_give_the_exact_lines() {
    assert_finds(&fit(&draw(200, 2, &CROSS, 0.0, |row, _| row % 2), &Settings::default()), &CROSS, 1e-9);
    let whole: Vec<[f64; 2]> =
        (0..40).map(f64::from).flat_map(|x| [[x, 2.0 * x + 1.0], [x, 50.0 - x]]).collect();
    assert_finds(&fit(&whole, &Settings::default()), &[[1.0, 2.0], [50.0, -1.0]], 1e-9);
}

#[test]
fn an_exact_line_does_not_hide_a_noisy_one() {
    let rows =
        [draw(400, 2, &[[0.0, 1.0]], 0.0, |_, _| 0), draw(200, 3, &[[2.0, -1.0]], 0.2, |_, _| 0)].concat();
    assert_finds(&fit(&rows, &Settings::default()), &[[0.0, 1.0], [2.0, -1.0]], 0.06);
}

#[test]
fn a_count_that_is_asked_for_is_given_even_where_the_rows_hold_fewer() {
    for (seed, layout) in [None, Some(Layout::Overlapping), Some(Layout::Partial), Some(Layout::Disjoint)]
        .into_iter()
        .enumerate()
    {
        let settings =
            Settings { layout, ..searching(search::Settings { models: 3..=3, ..Default::default() }) };
        assert_eq!(
            fit(&draw(200, seed as u64, &[[1.0, 2.0]], 0.3, |_, _| 0), &settings).model.models().len(),
            3
        );
    }
}

#[test]
fn typing_errors_in_an_exact_ramp_are_outliers() {
    let mut rows: Vec<[f64; 2]> = (0..30).map(f64::from).map(|x| [x, 10.0 * x + 1.0]).collect();
    (rows[4][1], rows[17][1]) = (48.0, 164.0);
    assert_finds(&fit(&rows, &Settings::default()), &[[1.0, 10.0]], 1e-9);
}

#[test]
fn a_far_noisier_stretch_is_a_piece_and_not_outliers() {
    let mut rows = draw(300, 22, &[[0.0, 0.0]], 0.05, |_, _| 0);
    rows.iter_mut().filter(|[x, _]| *x > 0.0).for_each(|[_, y]| *y *= 20.0);
    let fit = fit(&rows, &Settings::default());
    assert!(matches!(fit.model.estimate().breaks(), Some([at]) if at.abs() < 0.05));
}

#[test]
fn a_step_is_found_among_errors_that_wander() {
    let has_one_step = |&seed: &u64| {
        let (mut random, mut error) = (Random::new(seed), 0.0);
        let row = |x: f64| {
            error = 0.8 * error + 0.6 * random.normal();
            [x, 6.0 * f64::from(x >= 100.0) + error]
        };
        let rows: Vec<[f64; 2]> = (0..200).map(f64::from).map(row).collect();
        matches!(fit(&rows, &Settings::default()).model.estimate().breaks(), Some([at]) if (at - 99.5).abs() < 2.0)
    };
    assert!((0..30).filter(has_one_step).count() >= 20);
}

#[test]
fn order_and_units_change_nothing_but_the_units() {
    for (rows, seed) in [(300, 3), (6000, 4)] {
        let rows = draw(rows, seed, &CROSS, 0.1, |row, _| [0, 0, 0, 1, 1, 2][row % 6]);
        let moved: Vec<[f64; 2]> =
            rows.iter().rev().map(|[x, y]| [1000.0 + 50.0 * x, 1e-3 * y - 7.0]).collect();
        let (plain, moved) = (fit(&rows, &Settings::default()), fit(&moved, &Settings::default()));
        let in_new_units = |b: &[f64]| [1e-3 * (b[0] - 20.0 * b[1]) - 7.0, 1e-3 * b[1] / 50.0];
        let wanted: Vec<Line> =
            plain.model.models().iter().map(|model| in_new_units(&model.parameters)).collect();
        assert_finds(&moved, &wanted, 1e-7);
        assert!(
            (moved.log_likelihood - plain.log_likelihood - rows.len() as f64 * 1e3_f64.ln()).abs() < 0.01
        );
    }
}

#[test]
fn one_gaussian_model_is_least_squares_with_its_likelihood() {
    let rows = draw(50, 5, &[[1.0, 2.0]], 0.3, |_, _| 0);
    let mean = |term: &dyn Fn(f64, f64) -> f64| rows.iter().map(|&[x, y]| term(x, y)).sum::<f64>() / 50.0;
    let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
    let slope = mean(&|x, y| (x - x0) * (y - y0)) / mean(&|x, _| (x - x0).powi(2));
    let variance = mean(&|x, y| (y - y0 - slope * (x - x0)).powi(2));
    let plain = search::Settings {
        models: 1..=1,
        noise: NoiseChoice::Gaussian,
        outliers: false,
        ..Default::default()
    };
    let fit = fit(&rows, &searching(plain));
    assert_finds(&fit, &[[y0 - slope * x0, slope]], 1e-6);
    assert!((fit.log_likelihood + 25.0 * (1.0 + (std::f64::consts::TAU * variance).ln())).abs() < 1e-3);
}

#[test]
fn the_noise_is_the_one_that_drew_the_rows() {
    let mut random = Random::new(6);
    let mut shape = |error: &dyn Fn(&mut Random) -> f64| {
        let rows: Vec<[f64; 2]> =
            (0..2000).map(|row| f64::from(row) / 2000.0).map(|x| [x, x + 0.1 * error(&mut random)]).collect();
        let fit = fit(&rows, &Settings::default());
        assert_finds(&fit, &[[0.0, 1.0]], 0.04);
        fit.model.models()[0].noise.shape
    };
    assert_eq!(shape(&Random::normal), Shape::Gaussian);
    assert_eq!(shape(&|random| (random.between(1e-9, 1.0) / random.between(1e-9, 1.0)).ln()), Shape::Laplace);
    let student = |random: &mut Random| {
        random.normal() / ((0..3).map(|_| random.normal().powi(2)).sum::<f64>() / 3.0).sqrt()
    };
    assert!(matches!(shape(&student), Shape::StudentT(degrees) if (2.0..=4.0).contains(&degrees)));
}

#[test]
fn shared_noise_is_the_pooled_scale() {
    let rows =
        [draw(500, 7, &[[0.0, 1.0]], 0.05, |_, _| 0), draw(500, 8, &[[3.0, 1.0]], 0.1, |_, _| 0)].concat();
    let shared = search::Settings {
        shared_noise: true,
        noise: NoiseChoice::Gaussian,
        outliers: false,
        models: 2..=2,
        ..Default::default()
    };
    let pooled = 0.0025_f64.midpoint(0.01).sqrt();
    assert!(
        fit(&rows, &searching(shared))
            .model
            .models()
            .iter()
            .all(|model| (model.noise.sigma - pooled).abs() < 0.006)
    );
}

#[test]
fn copies_of_one_point_are_not_a_model() {
    let mut rows = draw(200, 9, &CROSS, 0.1, |row, _| row % 2);
    rows.extend([[0.5, 3.0]; 15]);
    assert_finds(&fit(&rows, &Settings::default()), &CROSS, 0.06);
}

#[test]
fn the_layout_is_told_from_the_rows() {
    let lines = [[0.0, 1.0], [0.8, 1.0]];
    let layout = |choose: &dyn Fn(usize, f64) -> usize| {
        fit(&draw(600, 10, &lines, 0.1, choose), &Settings::default()).layout
    };
    assert_eq!(layout(&|row, _| row % 2), Layout::Overlapping);
    assert_eq!(layout(&|row, x| if x.abs() < 0.3 { row % 2 } else { usize::from(x > 0.0) }), Layout::Partial);
    assert_eq!(layout(&|_, x| usize::from(x > 0.0)), Layout::Disjoint);
}

#[test]
fn the_papers_three_figures_are_told_apart_from_every_seed() {
    let figures = [
        (Scenario::Disjoint, Layout::Disjoint),
        (Scenario::Partial, Layout::Partial),
        (Scenario::Overlapping, Layout::Overlapping),
    ];
    for ((scenario, layout), seed) in
        figures.into_iter().flat_map(|figure| (0..10).map(move |seed| (figure, seed)))
    {
        let fit = try_fit(&scenario.draw(500, seed).unwrap(), &["y ~ x"], &Settings::default()).unwrap();
        assert_eq!((fit.model.models().len(), fit.layout), (2, layout), "seed {seed}");
    }
}

#[test]
fn breaks_are_as_sharp_as_all_the_rows_allow_and_a_regime_may_return() {
    let lines = [[0.0, 1.0], [1.5, -0.5], [-2.0, 0.3]];
    let regime = |row: usize, x: f64| {
        if row.is_multiple_of(10) { 3 } else { [0, 1, 0, 2][(2.0 * (x + 1.0)) as usize] }
    };
    let fit = fit(&draw(50_000, 11, &lines, 0.1, regime), &Settings::default());
    assert_finds(&fit, &lines, 0.02);
    let (breaks, weights) = (fit.model.estimate().breaks().unwrap(), &fit.model.estimate().mixture().weights);
    assert!(
        breaks.len() == 3 && breaks.iter().zip([-0.5, 0.0, 0.5]).all(|(a, b)| (a - b).abs() < 4e-4),
        "{breaks:?}"
    );
    assert!(weights.iter().zip([0.5, 0.25, 0.25]).all(|(a, b)| (a - b).abs() < 0.01), "{weights:?}");
}

#[test]
fn distant_pieces_that_nearly_share_a_line_are_told_apart_by_many_rows() {
    let lines = [[0.0, 0.3], [2.0, 0.0], [0.2, 0.0]];
    let rows = draw(60_000, 23, &lines, 0.2, |_, x| usize::from(x > -0.6) + usize::from(x > 0.6));
    assert_finds(&fit(&rows, &Settings::default()), &lines, 0.05);
}

#[test]
fn continuous_pieces_meet() {
    let lines = [[1.0, 2.0], [0.1, -1.0], [-0.9, 1.5]];
    let rows = draw(600, 12, &lines, 0.08, |_, x| usize::from(x > -0.3) + usize::from(x > 0.4));
    let fit = fit(&rows, &Settings { continuous: true, ..Settings::default() });
    assert_finds(&fit, &lines, 0.1);
    for (pair, at) in fit.model.models().windows(2).zip(fit.model.estimate().breaks().unwrap()) {
        let [left, right] = [0, 1].map(|side| pair[side].parameters[0] + pair[side].parameters[1] * at);
        assert!((left - right).abs() < 1e-9);
    }
}

#[test]
fn a_domain_may_be_a_ring() {
    let mut random = Random::new(13);
    let mut row = |_| {
        let (u, v) = (random.between(-1.0, 1.0), random.between(-1.0, 1.0));
        [u, v, if (0.45..0.8).contains(&u.hypot(v)) { 2.0 - u } else { v } + 0.05 * random.normal()]
    };
    let rows: Vec<[f64; 3]> = (0..2000).map(&mut row).collect();
    let fit = try_fit(&table(["u", "v", "y"], &rows), &["y ~ u + v"], &Settings::default()).unwrap();
    assert_finds(&fit, &[[0.0, 0.0, 1.0], [2.0, -1.0, 0.0]], 0.02);
    assert_ne!(fit.layout, Layout::Overlapping);
    let places = table(["u", "v"], &[[0.0, 0.0], [0.62, 0.0], [0.0, -0.62], [0.9, 0.9]]);
    let likeliest = plurifit::assign::predict(&fit.model, &places).unwrap().likeliest;
    assert_eq!(likeliest, [Some(1), Some(2), Some(2), Some(1)]);
}

#[test]
fn each_model_takes_the_form_that_suits_it() {
    let mut rows = draw(600, 14, &[[0.0, 1.0]], 0.05, |_, _| 0);
    rows[..250].iter_mut().for_each(|[x, y]| *y += 1.0 + 2.0 * *x * *x);
    let fit = try_fit(&table(["x", "y"], &rows), &["y ~ x", "y ~ x + I(x^2)"], &Settings::default()).unwrap();
    let terms: Vec<usize> = fit.model.models().iter().map(|model| model.parameters.len()).collect();
    assert_eq!(terms, [2, 3]);
    assert!((fit.model.models()[1].parameters[2] - 2.0).abs() < 0.05);
}

#[test]
fn planes_of_twenty_inputs_are_found() {
    let mut random = Random::new(15);
    let planes: [[f64; 21]; 3] = std::array::from_fn(|_| std::array::from_fn(|_| random.normal()));
    let mut row = |row: usize| {
        let mut cells: [f64; 21] = std::array::from_fn(|_| random.between(-1.0, 1.0));
        let plane = planes[row % 3];
        cells[0] = plane[0] + (1..21).map(|j| plane[j] * cells[j]).sum::<f64>() + 0.1 * random.normal();
        cells
    };
    let names: [String; 21] = std::array::from_fn(|j| format!("x{j}"));
    let rows = table(names.each_ref().map(String::as_str), &(0..3000).map(&mut row).collect::<Vec<_>>());
    assert_finds(&try_fit(&rows, &["x0 ~ ."], &Settings::default()).unwrap(), &planes, 0.03);
}

/// Rows x, y and a third column that `third` fills from the row's number.
fn with_third(rows: &[[f64; 2]], third: impl Fn(usize) -> f64) -> Table {
    table(
        ["x", "y", "z"],
        &rows.iter().enumerate().map(|(row, &[x, y])| [x, y, third(row)]).collect::<Vec<_>>(),
    )
}

#[test]
fn a_weight_of_two_is_a_row_given_twice() {
    let rows = draw(200, 16, &CROSS, 0.1, |row, _| row % 2);
    let plain = search::Settings {
        models: 2..=2,
        noise: NoiseChoice::Gaussian,
        outliers: false,
        ..Default::default()
    };
    let settings = Settings { layout: Some(Layout::Overlapping), ..searching(plain) };
    let twice = fit(&[&rows[..], &rows[..70]].concat(), &settings);
    let weighted = Settings { weights: Some("z".into()), ..settings };
    let weighted =
        try_fit(&with_third(&rows, |row| if row < 70 { 2.0 } else { 1.0 }), &["y ~ x"], &weighted).unwrap();
    let wanted: Vec<Line> =
        twice.model.models().iter().map(|model| [model.parameters[0], model.parameters[1]]).collect();
    assert_finds(&weighted, &wanted, 1e-3);
    assert!((weighted.log_likelihood - twice.log_likelihood).abs() < 0.01);
}

#[test]
fn groups_tell_apart_lines_that_single_rows_cannot() {
    let lines = [[0.0, 1.0], [0.15, 1.0]];
    let rows = with_third(&draw(1200, 17, &lines, 0.1, |row, _| row % 2), |row| (row % 40) as f64);
    let fit =
        try_fit(&rows, &["y ~ x"], &Settings { group: Some("z".into()), ..Settings::default() }).unwrap();
    assert_finds(&fit, &lines, 0.025);
    let classes = assign(&fit.model, &rows, &Rule::default()).unwrap().class;
    assert!((0..1200).all(|row| classes[row] == classes[row % 2]) && classes[0] != classes[1]);
}

#[test]
fn a_few_labels_name_the_models_and_leave_room_for_another() {
    let lines = [[0.0, 1.0], [1.0, -0.5], [-2.0, 0.2]];
    let label = |row: usize| if row < 30 && row % 3 < 2 { (7 + row % 3) as f64 } else { f64::NAN };
    let rows = with_third(&draw(600, 18, &lines, 0.05, |row, _| row % 3), label);
    let fit =
        try_fit(&rows, &["y ~ x"], &Settings { label: Some("z".into()), ..Settings::default() }).unwrap();
    assert_finds(&fit, &lines, 0.03);
    for (model, name) in fit.model.models().iter().zip(&fit.model.estimate().names) {
        let line = lines.iter().position(|line| (line[0] - model.parameters[0]).abs() < 0.1).unwrap();
        assert_eq!(name.as_deref(), [Some("7"), Some("8"), None][line]);
    }
}

#[test]
fn missing_cells_drop_their_rows() {
    let mut rows = draw(200, 19, &CROSS, 0.1, |row, _| row % 2);
    let complete = fit(&rows[2..], &Settings::default());
    (rows[0][0], rows[1][1]) = (f64::NAN, f64::NAN);
    let gapped = fit(&rows, &Settings::default());
    assert_eq!((gapped.rows, gapped.dropped), (198, 2));
    assert!((gapped.log_likelihood - complete.log_likelihood).abs() < 1e-3);
}

#[test]
fn what_cannot_be_fitted_is_named() {
    let rows = draw(30, 20, &CROSS, 0.1, |row, _| row % 2);
    let message = |table: &Table, formula: &str| {
        try_fit(table, &[formula], &Settings::default()).unwrap_err().to_string()
    };
    assert!(message(&with_third(&rows, |_| 4.0), "y ~ x + z").contains("`z` is constant"));
    assert!(
        message(&with_third(&rows, |row| 2.0 * rows[row][0] + 1.0), "y ~ x + z")
            .contains("`z` is collinear with `x`")
    );
    assert!(message(&table(["x", "y"], &rows[..2]), "y ~ x").contains("too few rows"));
    let many = searching(search::Settings { models: 65..=65, ..Default::default() });
    assert!(matches!(try_fit(&table(["x", "y"], &rows), &["y ~ x"], &many), Err(Error::Limit(_))));
}

#[test]
fn odd_small_tables_give_finite_fits_or_errors() {
    let mut random = Random::new(21);
    let mut fitted = 0;
    for case in 0..300 {
        let mut cell = |kind: usize| match kind % 5 {
            0 => random.normal(),
            1 => random.between(0.0, 3.0).floor(),
            2 => (10.0 * random.normal()).exp(),
            3 => 1e200 * random.normal(),
            _ => f64::from(random.between(0.0, 1.0) < 0.1),
        };
        let rows: Vec<[f64; 2]> = (0..3 + case % 37).map(|_| [cell(case), cell(case / 5)]).collect();
        let layout = [None, Some(Layout::Partial), Some(Layout::Disjoint)][case % 3];
        let search =
            search::Settings { models: if case % 7 == 0 { 2..=2 } else { 0..=24 }, ..Default::default() };
        let settings = Settings { layout, continuous: case % 6 == 2, ..searching(search) };
        let Ok(fit) = try_fit(&table(["x", "y"], &rows), &["y ~ x"], &settings) else { continue };
        let is_finite = |model: &plurifit::model::Model| {
            model.noise.sigma.is_normal() && model.parameters.iter().all(|b| b.is_finite())
        };
        assert!(
            fit.log_likelihood.is_finite() && fit.model.models().iter().all(is_finite),
            "case {case}: {rows:?}"
        );
        assert!(ModelFile::from_json(&ModelFile::Regression(fit.model).to_json()).is_ok(), "case {case}");
        fitted += 1;
    }
    assert!(fitted > 220, "{fitted}");
}
