//! Two lines with a known truth, and how often a fit's intervals hold it.

use std::f64::consts::TAU;

use plurifit::assign::predict;
use plurifit::data::{Column, Formula, Table};
use plurifit::regression::{Fit, Settings, fit};
use plurifit::search::NoiseChoice;
use plurifit::{Result, Runtime};
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};

/// A way to draw rows, with x uniform from 0 to 1, and to fit them.
#[derive(Clone)]
pub struct Case {
    pub name: &'static str,
    pub rows: usize,
    /// Each line's intercept and slope.
    lines: [[f64; 2]; 2],
    /// The probability of the second line at x.
    gate: fn(f64) -> f64,
    breaks: &'static [f64],
    noise: fn(&mut Rng) -> f64,
    outliers: f64,
    group_size: usize,
    /// The standard deviation of an error that the rows of a group share.
    group_effect: f64,
    pub settings: Settings,
}

fn normal(rng: &mut Rng) -> f64 {
    (2.0 * exponential(rng)).sqrt() * (TAU * rng.random::<f64>()).cos()
}

fn exponential(rng: &mut Rng) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

fn student_3(rng: &mut Rng) -> f64 {
    normal(rng) / ((0..3).map(|_| normal(rng).powi(2)).sum::<f64>() / 3.0).sqrt()
}

pub fn cases() -> Vec<Case> {
    let crossing = Case {
        name: "crossing lines",
        rows: 400,
        lines: [[0.0, 1.0], [1.0, -1.0]],
        gate: |_| 0.4,
        breaks: &[],
        noise: |rng| 0.1 * normal(rng),
        outliers: 0.0,
        group_size: 1,
        group_effect: 0.0,
        settings: Settings::default(),
    };
    let (base, defaults) = (|| crossing.clone(), Settings::default);
    let searching = |change: fn(&mut plurifit::search::Settings)| {
        let mut settings = defaults();
        change(&mut settings.search);
        settings
    };
    let laplace = || searching(|search| search.noise = NoiseChoice::Laplace);
    let jump = || Case { gate: |x| f64::from(x > 0.6), breaks: &[0.6], rows: 200, ..base() };
    let bend = || Case {
        lines: [[0.0, 1.0], [1.2, -1.0]],
        settings: Settings { continuous: true, ..defaults() },
        ..jump()
    };
    let grouped =
        || Case { group_size: 5, settings: Settings { group: Some("group".into()), ..defaults() }, ..base() };
    vec![
        base(),
        Case { name: "few rows", rows: 60, ..base() },
        Case { name: "many rows", rows: 20_000, ..base() },
        Case { name: "close parallel lines", lines: [[0.0, 1.0], [0.35, 1.0]], rows: 1000, ..base() },
        Case { name: "shared noise", settings: searching(|search| search.shared_noise = true), ..base() },
        Case { name: "30 % outliers", outliers: 0.3, noise: |rng| 0.05 * normal(rng), ..base() },
        Case { name: "Student-t noise", noise: |rng| 0.05 * student_3(rng), ..base() },
        Case {
            name: "Laplace noise",
            noise: |rng| 0.05 * (exponential(rng) - exponential(rng)),
            settings: laplace(),
            ..base()
        },
        Case {
            name: "Laplace fit to Gaussian noise",
            noise: |rng| 0.05 * normal(rng),
            settings: laplace(),
            ..base()
        },
        Case {
            name: "weights",
            settings: Settings { weights: Some("weight".into()), ..defaults() },
            ..base()
        },
        Case { name: "groups", ..grouped() },
        Case { name: "groups that share errors", group_effect: 0.05, rows: 600, ..grouped() },
        Case {
            name: "gradual gate",
            gate: |x| 1.0 / (1.0 + (4.0 - 8.0 * x).exp()),
            lines: [[0.0, 1.0], [0.7, 0.5]],
            ..base()
        },
        Case {
            name: "partly overlapping",
            gate: |x| (f64::from(x > 0.35) + f64::from(x > 0.65)) / 2.0,
            breaks: &[0.35, 0.65],
            lines: [[0.0, 1.0], [0.7, 0.5]],
            rows: 1000,
            ..base()
        },
        Case { name: "jump of 6 sigma", lines: [[0.0, 1.0], [0.6, 1.0]], ..jump() },
        Case { name: "jump of 2 sigma", lines: [[0.0, 1.0], [0.2, 1.0]], rows: 400, ..jump() },
        Case { name: "jump in many rows", lines: [[0.0, 1.0], [0.2, 1.0]], rows: 20_000, ..jump() },
        Case { name: "bend, --continuous", ..bend() },
        Case { name: "bend, free to jump", settings: defaults(), ..bend() },
    ]
}

/// Intervals that held the truth, and all intervals.
#[derive(Clone, Copy, Default)]
pub struct Tally([usize; 2]);

impl Tally {
    fn add(&mut self, held: bool) {
        self.0 = [self.0[0] + usize::from(held), self.0[1] + 1];
    }

    pub fn percent(self) -> Option<f64> {
        (self.0[1] > 0).then(|| 100.0 * self.0[0] as f64 / self.0[1] as f64)
    }
}

#[derive(Default)]
pub struct Coverage {
    /// Fits that found two models, which are the ones that count below.
    pub found: Tally,
    pub coefficients: Tally,
    pub shares: Tally,
    /// In the fits that also found as many breaks as there are.
    pub breaks: Tally,
    pub predictions: Tally,
}

impl Case {
    fn draw(&self, rng: &mut Rng) -> Result<Table> {
        let mut columns = ["x", "y", "weight", "group"].map(|name| (name.to_owned(), Vec::new()));
        for group in 0..self.rows / self.group_size {
            let (choice, effect) = (rng.random::<f64>(), self.group_effect * normal(rng));
            for _ in 0..self.group_size {
                let x: f64 = rng.random();
                let [a, b] = self.lines[usize::from(choice < (self.gate)(x))];
                let is_outlier = rng.random::<f64>() < self.outliers;
                let y = if is_outlier {
                    rng.random_range(-0.5..1.5)
                } else {
                    a + b * x + effect + (self.noise)(rng)
                };
                let row = [x, y, rng.random_range(0.2..3.0), group as f64];
                columns.iter_mut().zip(row).for_each(|(column, value)| column.1.push(value));
            }
        }
        Table::new(columns.map(|(name, values)| (name, Column::Numbers(values))).into())
    }

    pub fn coverage(&self, repeats: u64, runtime: &Runtime) -> Result<Coverage> {
        let formulas = [Formula::parse("y ~ x")?];
        let job = |seed| {
            fit(&self.draw(&mut Rng::seed_from_u64(seed))?, &formulas, &self.settings, &Runtime::new(1))
        };
        let (mut coverage, mut rng) = (Coverage::default(), Rng::seed_from_u64(repeats));
        for fit in runtime.map(0..repeats, 1_000_000, job) {
            let fit = fit?;
            coverage.found.add(fit.model.models().len() == 2);
            if fit.model.models().len() == 2 {
                self.judge(&fit, &mut coverage, &mut rng)?;
            }
        }
        Ok(coverage)
    }

    fn judge(&self, fit: &Fit, coverage: &mut Coverage, rng: &mut Rng) -> Result<()> {
        let uncertainty = &fit.uncertainty;
        let distance = |m: usize, k: usize| {
            let [a, b] = [0, 1].map(|j| uncertainty.coefficients[m][j].estimate - self.lines[k][j]);
            a * a + a * b + b * b / 3.0
        };
        let swapped = distance(0, 1) + distance(1, 0) < distance(0, 0) + distance(1, 1);
        let second = (0..1000).map(|step| (self.gate)((f64::from(step) + 0.5) / 1e3)).sum::<f64>() / 1e3;
        let inputs: Vec<f64> = (0..100).map(|_| rng.random()).collect();
        let prediction =
            predict(&fit.model, &Table::new(vec![("x".into(), Column::Numbers(inputs.clone()))])?)?;
        for (k, share) in [1.0 - second, second].into_iter().enumerate() {
            let (m, [a, b]) = (k ^ usize::from(swapped), self.lines[k]);
            for (interval, truth) in uncertainty.coefficients[m].iter().zip([a, b]) {
                coverage.coefficients.add(interval.contains(truth));
            }
            coverage.shares.add(uncertainty.shares[m].contains((1.0 - self.outliers) * share));
            for (row, &x) in inputs.iter().enumerate() {
                if usize::from(rng.random::<f64>() < (self.gate)(x)) == k {
                    let y = a + b * x + self.group_effect * normal(rng) + (self.noise)(rng);
                    coverage
                        .predictions
                        .add((prediction.lows[m][0][row]..prediction.highs[m][0][row]).contains(&y));
                }
            }
        }
        if uncertainty.breaks.len() == self.breaks.len() {
            uncertainty
                .breaks
                .iter()
                .zip(self.breaks)
                .for_each(|(interval, &at)| coverage.breaks.add(interval.contains(at)));
        }
        Ok(())
    }
}
