use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::Softmax;

fn slices(columns: &[Vec<f32>]) -> Vec<&[f32]> {
    columns.iter().map(Vec::as_slice).collect()
}

fn random_columns(count: usize, rows: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<Vec<f32>> {
    (0..count).map(|_| (0..rows).map(|_| rng.random_range(-2.0..2.0)).collect()).collect()
}

/// The probabilities from their definition, in f64.
fn exact(model: &Softmax, features: &[Vec<f32>], row: usize) -> Vec<f64> {
    let score =
        |b: &Vec<f64>| b[0] + features.iter().zip(&b[1..]).map(|(x, b)| f64::from(x[row]) * b).sum::<f64>();
    let total: f64 = model.coefficients.iter().map(|b| score(b).exp()).sum();
    model.coefficients.iter().map(|b| score(b).exp() / total).collect()
}

#[test]
fn weighted_true_probabilities_as_targets_give_back_the_truth() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    for (classes, width, rows) in [(2, 1, 7), (3, 2, 50), (5, 6, 1300), (8, 9, 2000), (3, 0, 20)] {
        let features = random_columns(width, rows, &mut rng);
        let mut truth = Softmax::uniform(classes, width);
        truth.coefficients.iter_mut().flatten().for_each(|b| *b = rng.random_range(-1.0..1.0));
        let (mut targets, mut likelihood) = (vec![Vec::new(); classes], 0.0);
        for row in 0..rows {
            let weight = rng.random_range(0.0..3.0);
            for (target, p) in targets.iter_mut().zip(exact(&truth, &features, row)) {
                target.push((weight * p) as f32);
                likelihood += weight * p * p.ln();
            }
        }
        let mut model = Softmax::uniform(classes, width);
        let found = model.improve(&slices(&features), &slices(&targets), 0.0, 12);
        assert!((found / likelihood - 1.0).abs() < 1e-5, "{found} against {likelihood}");
        let mut out = vec![0.0; classes * rows];
        model.probabilities(&slices(&features), &mut out);
        for row in 0..rows {
            for (class, p) in exact(&truth, &features, row).into_iter().enumerate() {
                assert!((f64::from(out[class * rows + row]) - p).abs() < 2e-3);
            }
        }
    }
}

#[test]
fn separable_data_reach_the_ridge_solution() {
    // With x = -1, 1 and slope s the objective is -2 ln(1 + e^-s) - ridge s^2 / 4.
    let (mut model, ridge) = (Softmax::uniform(2, 1), 0.01);
    model.improve(&[&[-1.0, 1.0]], &[&[1.0, 0.0], &[0.0, 1.0]], ridge, 100);
    let slope = model.coefficients[1][1] - model.coefficients[0][1];
    assert!((2.0 / (1.0 + slope.exp()) - ridge * slope / 2.0).abs() < 1e-4, "{slope}");
}

#[test]
fn no_step_lowers_the_likelihood_from_a_saturated_start() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    let features = random_columns(2, 300, &mut rng);
    let targets = vec![vec![1.0; 300]; 3];
    let mut model =
        Softmax { coefficients: vec![vec![0.0, 90.0, 0.0], vec![50.0; 3], vec![-200.0, 0.0, 9.0]] };
    let mut last = f64::MIN;
    for _ in 0..100 {
        let now = model.improve(&slices(&features), &slices(&targets), 0.0, 1);
        assert!(now >= last);
        last = now;
    }
    assert!((last + 900.0 * 3.0_f64.ln()).abs() < 0.01, "{last}");
}

#[test]
fn empty_classes_and_repeated_columns_stay_finite() {
    let x = [-1.0, 0.0, 1.0];
    let mut model = Softmax::uniform(3, 3);
    model.improve(&[&x, &x, &[0.0; 3]], &[&[0.0; 3], &[1.0; 3], &[3.0; 3]], 0.0, 200);
    let mut out = [0.0; 3];
    model.probabilities(&[&[0.5], &[0.5], &[0.0]], &mut out);
    assert!(out[0] < 1e-4 && (out[1] - 0.25).abs() < 1e-3 && (out[2] - 0.75).abs() < 1e-3, "{out:?}");
    assert_eq!(Softmax::uniform(2, 1).improve(&[&[]], &[&[], &[]], 1.0, 5), 0.0);
}
