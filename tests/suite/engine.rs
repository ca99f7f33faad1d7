//! The engine's own contracts: extraction, refits, threads and cancellation.

use std::ops::ControlFlow;

use plurifit::model::families::Linear;
use plurifit::model::{Plateau, Samples};
use plurifit::search::{Problem, Settings, dominant_model, find_models, refit};
use plurifit::{Error, Runtime};

use crate::support::Random;

/// A quarter of the rows on y = x, an eighth on each of two other lines, and half on none.
fn samples(rows: usize) -> Samples {
    let mut random = Random::new(1);
    let x: Vec<f64> = (0..rows).map(|_| random.between(-1.0, 1.0)).collect();
    let response = |(row, x): (usize, &f64)| match [*x, *x, 0.5 - x, -1.0].get(row % 8) {
        Some(mean) => mean + 0.02 * random.normal(),
        None => random.between(-2.0, 2.0),
    };
    let y: Vec<f64> = x.iter().enumerate().map(response).collect();
    let background = Plateau { low: -2.0, high: 2.0 }.log_densities(&y);
    Samples::new(vec![vec![1.0; rows], x, y], 1, background)
}

#[test]
fn the_dominant_model_needs_only_a_relative_majority() {
    let samples = samples(1600);
    let problem = Problem::new(&samples, Linear { terms: 0..2 });
    let (model, share) = dominant_model(&problem, &Settings::default(), &Runtime::new(1)).unwrap().unwrap();
    assert!(model.parameters[0].abs() < 0.01 && (model.parameters[1] - 1.0).abs() < 0.01, "{model:?}");
    assert!((share - 0.25).abs() < 0.03, "{share}");
}

#[test]
fn a_refit_returns_to_the_optimum_from_a_displaced_start() {
    let (samples, settings, runtime) = (samples(1600), Settings::default(), Runtime::new(1));
    let problem = Problem::new(&samples, Linear { terms: 0..2 });
    let found = find_models(&problem, &settings, &runtime).unwrap();
    let mut start = found.mixture.clone();
    start.models.iter_mut().for_each(|model| model.parameters[0] += 0.03);
    let (mixture, log_likelihood) = refit(&problem, &settings, start, &runtime).unwrap();
    assert_eq!(mixture.models.len(), 3);
    assert!((log_likelihood - found.log_likelihood).abs() < 0.01);
}

#[test]
fn threads_change_no_bit() {
    let samples = samples(20_000);
    let problem = Problem::new(&samples, Linear { terms: 0..2 });
    let found = |threads| {
        format!("{:?}", find_models(&problem, &Settings::default(), &Runtime::new(threads)).unwrap().mixture)
    };
    assert_eq!(found(1), found(2));
    assert_eq!(found(1), found(5));
}

#[test]
fn a_monitor_can_stop_a_search() {
    let (samples, runtime) = (samples(400), Runtime::new(1).with_monitor(|_| ControlFlow::Break(())));
    let found = find_models(&Problem::new(&samples, Linear { terms: 0..2 }), &Settings::default(), &runtime);
    assert!(matches!(found, Err(Error::Cancelled)));
}
