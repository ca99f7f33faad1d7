//! Repeats the simulation behind Table 1 of Yang's paper: mixing against choosing among nested logistic models.
//!
//!     cargo run --release --example table_1 [REPLICATIONS]

use plurifit::Runtime;
use plurifit::classify::{CandidateKind, Classifier, Method, Settings};
use plurifit::data::{Column, Table};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const INPUTS: usize = 8;
const TRAINING_ROWS: usize = 100;
const TEST_ROWS: usize = 5000;
const METHODS: [Method; 4] = [Method::Aic, Method::Bic, Method::Cv, Method::Acm];
/// The true slopes of each case. The intercept is 1.
const CASES: [&[f64]; 2] = [&[0.8, 0.5], &[0.8, 0.5, 0.9, 0.4, 0.2]];

/// Squared L2 loss, L1 loss, log loss and error probability.
type Losses = [f64; 4];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let replications: u64 = std::env::args().nth(1).map_or(Ok(400), |text| text.parse())?;
    if replications < 2 {
        return Err("a standard error needs at least 2 replications".into());
    }
    let runtime = Runtime::default();
    for (case, slopes) in CASES.into_iter().enumerate() {
        let runs = runtime.map(0..replications, usize::MAX, |seed| replicate(slopes, seed));
        let runs = runs.into_iter().collect::<plurifit::Result<Vec<_>>>()?;
        println!("Case {}  {:17}{:17}{:17}error probability", case + 1, "squared L2", "L1", "log loss");
        let names = METHODS.map(|method| method.to_string()).into_iter().chain(["truth".into()]);
        for (index, name) in names.enumerate() {
            let cells =
                [0, 1, 2, 3].map(|loss| mean_and_error(runs.iter().map(|run| run[index][loss]).collect()));
            println!("{name:8}{}", cells.join("  "));
        }
        println!();
    }
    Ok(())
}

/// The losses of each method on one training set, and last those of the true probabilities.
fn replicate(slopes: &[f64], seed: u64) -> plurifit::Result<Vec<Losses>> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (training, _) = draw(slopes, TRAINING_ROWS, &mut rng)?;
    let (test, truth) = draw(slopes, TEST_ROWS, &mut rng)?;
    let (formula, runtime) = ("y ~ .".parse()?, Runtime::new(1));
    let mut found = Vec::new();
    for method in METHODS {
        let settings =
            Settings { candidates: vec![CandidateKind::Nested], method, seed, ..Settings::default() };
        let classifier = Classifier::fit(&training, &formula, &settings, &runtime)?;
        found.push(losses(&truth, &classifier.probabilities(&test, &runtime)?[1]));
    }
    found.push(losses(&truth, &truth));
    Ok(found)
}

/// A table of uniform inputs and their classes, and each row's true probability of class 1.
fn draw(slopes: &[f64], rows: usize, rng: &mut Xoshiro256PlusPlus) -> plurifit::Result<(Table, Vec<f64>)> {
    let inputs = [(); INPUTS].map(|()| (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f64>>());
    let log_odds =
        |row: usize| 1.0 + slopes.iter().zip(&inputs).map(|(slope, x)| slope * x[row]).sum::<f64>();
    let truth: Vec<f64> = (0..rows).map(|row| 1.0 / (1.0 + (-log_odds(row)).exp())).collect();
    let classes = truth.iter().map(|&p| f64::from(rng.random_bool(p))).collect();
    let columns = (1..).map(|number| format!("x{number}")).zip(inputs).chain([("y".into(), classes)]);
    Ok((Table::new(columns.map(|(name, values)| (name, Column::Numbers(values))).collect())?, truth))
}

fn losses(truth: &[f64], estimate: &[f64]) -> Losses {
    let mut sums = [0.0; 4];
    for (&f, &g) in truth.iter().zip(estimate) {
        let divergence = f * (f / g).ln() + (1.0 - f) * ((1.0 - f) / (1.0 - g)).ln();
        let row = [(f - g).powi(2), (f - g).abs(), divergence, if g >= 0.5 { 1.0 - f } else { f }];
        sums.iter_mut().zip(row).for_each(|(sum, loss)| *sum += loss);
    }
    sums.map(|sum| sum / truth.len() as f64)
}

fn mean_and_error(values: Vec<f64>) -> String {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    format!("{mean:.4} ({:.4})", (variance / count).sqrt())
}
