//! ACM at the size of Yang's Table 1, and the softmax step beneath it. `acm_numpy.py` times the same ACM.

use criterion::{Criterion, criterion_group, criterion_main};
use plurifit::Runtime;
use plurifit::classify::{CandidateKind, Classifier, Settings};
use plurifit::data::{Column, Table};
use plurifit::numeric::softmax::Softmax;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Yang's second case: eight uniform inputs and a logistic class.
fn table(rows: usize) -> Table {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let (mut columns, mut log_odds) = (Vec::new(), vec![1.0; rows]);
    for (index, slope) in [0.8, 0.5, 0.9, 0.4, 0.2, 0.0, 0.0, 0.0].into_iter().enumerate() {
        let values: Vec<f64> = (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect();
        log_odds.iter_mut().zip(&values).for_each(|(sum, value)| *sum += slope * value);
        columns.push((format!("x{index}"), Column::Numbers(values)));
    }
    let classes = log_odds.iter().map(|sum: &f64| f64::from(rng.random_bool(1.0 / (1.0 + (-sum).exp()))));
    columns.push(("y".into(), Column::Numbers(classes.collect())));
    Table::new(columns).unwrap()
}

fn acm(criterion: &mut Criterion) {
    let (table, formula, runtime) = (table(100), "y ~ .".parse().unwrap(), Runtime::new(1));
    for (name, candidates) in [("nested", vec![CandidateKind::Nested]), ("default", Vec::new())] {
        let settings = Settings { candidates, ..Settings::default() };
        criterion.bench_function(&format!("acm/{name}/100 rows/1 thread"), |bencher| {
            bencher.iter(|| Classifier::fit(&table, &formula, &settings, &runtime).unwrap());
        });
    }
}

fn softmax_step(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let values: Vec<f32> = (0..17 * 2000).map(|_| rng.random()).collect();
    let columns: Vec<&[f32]> = values.chunks(2000).collect();
    for (classes, features) in [(2, 1), (3, 2), (8, 9)] {
        let (targets, inputs) = (&columns[..classes], &columns[classes..][..features]);
        criterion.bench_function(&format!("softmax step/{classes} classes/{features} features"), |bencher| {
            bencher.iter(|| Softmax::uniform(classes, features).improve(inputs, targets, 0.01, 1));
        });
    }
}

criterion_group!(benches, acm, softmax_step);
criterion_main!(benches);
