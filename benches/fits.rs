//! The kernels beneath a fit, and whole fits from tables in memory.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use plurifit::motion::{self, MotionKind};
use plurifit::numeric::kernels;
use plurifit::simulate::Scenario;
use plurifit::{Runtime, regression};

const ROWS: usize = 2048;

fn kernels(criterion: &mut Criterion) {
    let column = |j: usize| (0..ROWS).map(|row| ((row * (j + 3)) as f64).sin()).collect();
    let (columns, weights): (Vec<Vec<f64>>, _) = ((0..22).map(column).collect(), vec![0.5; ROWS]);
    let slices: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    let mut group = criterion.benchmark_group("kernels");
    group.throughput(Throughput::Elements(ROWS as u64));
    group.bench_function("dot", |bencher| bencher.iter(|| kernels::dot(black_box(&weights), &weights)));
    for width in [3, 22] {
        group.bench_function(format!("gram/{width} columns"), |bencher| {
            bencher.iter(|| kernels::gram(black_box(&slices[..width]), &weights));
        });
    }
    for kind in [MotionKind::Affine, MotionKind::Homography] {
        let (family, mut out) = (kind.family(), vec![0.0; 2 * ROWS]);
        group.bench_function(format!("residuals/{}", kind.name()), |bencher| {
            bencher.iter(|| family.residuals(black_box(&[0.5; 9]), &columns[..5], &mut out));
        });
    }
}

fn fits(criterion: &mut Criterion) {
    let (runtime, mut group) = (Runtime::default(), criterion.benchmark_group("fits"));
    group.sample_size(10);
    for rows in [1000, 1_000_000] {
        let tables =
            [(Scenario::Clutter, "y ~ x"), (Scenario::Returning, "y ~ x"), (Scenario::Ring, "y ~ x1 + x2")];
        for (scenario, formula) in tables {
            let (table, formulas) = (scenario.draw(rows, 0).unwrap(), [formula.parse().unwrap()]);
            group.bench_function(format!("{scenario:?}/{rows} rows"), |bencher| {
                bencher.iter(|| regression::fit(&table, &formulas, &Default::default(), &runtime).unwrap());
            });
        }
        let matches = motion::matches_of(&Scenario::Motion.draw(rows, 0).unwrap()).unwrap();
        group.bench_function(format!("Motion/{rows} rows"), |bencher| {
            bencher.iter(|| motion::segment_matches(&matches, &Default::default(), &runtime).unwrap());
        });
    }
}

criterion_group!(benches, kernels, fits);
criterion_main!(benches);
