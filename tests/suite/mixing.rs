//! Yang's mixing, through procedures simple enough to follow by hand.

use std::ops::ControlFlow;

use plurifit::mixing::{Acm, Modification, Procedure, Sequential, Weights};
use plurifit::{Error, Result, Runtime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Estimates the probability of heads.
#[derive(Clone, Copy)]
enum Rule {
    Fixed(f64),
    /// Laplace's rule of succession.
    Laplace,
    /// A fixed probability that fails on sample sizes outside the range.
    Fussy(f64, usize, usize),
}

struct Coin<'a>(Rule, &'a [bool]);

impl Procedure for Coin<'_> {
    type Estimate = f64;

    fn fit(&self, rows: &[usize], _: u64) -> Result<f64> {
        let heads = rows.iter().filter(|&&row| self.1[row]).count();
        match self.0 {
            Rule::Fixed(p) => Ok(p),
            Rule::Laplace => Ok((heads + 1) as f64 / (rows.len() + 2) as f64),
            Rule::Fussy(p, fewest, most) if (fewest..=most).contains(&rows.len()) => Ok(p),
            Rule::Fussy(..) => Err(Error::Data("wrong size".into())),
        }
    }

    fn log_likelihoods(&self, &p: &f64, rows: &[usize]) -> Result<Vec<f64>> {
        Ok(rows.iter().map(|&row| chance(p, self.1[row]).ln()).collect())
    }
}

fn chance(p: f64, heads: bool) -> f64 {
    if heads { p } else { 1.0 - p }
}

fn coins<'a>(rules: &[Rule], tosses: &'a [bool]) -> Vec<Coin<'a>> {
    rules.iter().map(|&rule| Coin(rule, tosses)).collect()
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64]) {
    let close = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-9);
    assert!(close, "{found:?}, wanted {wanted:?}");
}

fn one_thread() -> Runtime {
    Runtime::new(1)
}

#[test]
fn acm_weights_match_a_hand_calculation() {
    // Any two of four heads: Laplace says 3/4, so the likelihoods are 9/16 and 4/16, times priors of 1 and 3.
    let candidates = coins(&[Rule::Laplace, Rule::Fixed(0.5)], &[true; 4]);
    let mixed =
        Acm { prior: Some(vec![1.0, 3.0]), ..Acm::default() }.combine(&candidates, 4, &one_thread()).unwrap();
    assert_close(&mixed.weights(), &[9.0 / 21.0, 12.0 / 21.0]);
    // Step 5 uses the fit to all four rows, 5/6.
    assert_close(&mixed.average(|&p| vec![p]), &[9.0 / 21.0 * 5.0 / 6.0 + 12.0 / 21.0 / 2.0]);
}

#[test]
fn acm_averages_weights_and_not_likelihoods() {
    // Holding out the head gives the first coin 0.9 / 1.4, and holding out the tail 0.1 / 0.6.
    let candidates = coins(&[Rule::Fixed(0.9), Rule::Fixed(0.5)], &[true, false]);
    let mixed =
        Acm { permutations: 20_000, ..Acm::default() }.combine(&candidates, 2, &one_thread()).unwrap();
    assert!((mixed.weights()[0] - (0.9 / 1.4 + 0.1 / 0.6) / 2.0).abs() < 0.006);
}

#[test]
fn section_2_matches_a_hand_calculation() {
    // After H, HH and HHT, Laplace says 2/3, 3/4 and 3/5. The first toss is never scored.
    let candidates = coins(&[Rule::Laplace, Rule::Fixed(0.5)], &[true, true, false]);
    let last = Sequential::default().last(&candidates, 3, &one_thread()).unwrap();
    assert_close(&last.weights(), &[0.4, 0.6]); // 2/3 * 1/4 against 1/4
    assert_close(&last.average(|&p| vec![p]), &[0.4 * 0.6 + 0.6 * 0.5]);

    // With N = 2 the weights are the prior at size 2, and 1/4 against 1/2 at size 3.
    let averaged = Sequential::default().averaged(&candidates, 3, 2, &one_thread()).unwrap();
    let mixtures = [(0.75 + 0.5) / 2.0, 0.6 / 3.0 + 0.5 * 2.0 / 3.0];
    assert_close(&averaged.average(|&p| vec![p]), &[(mixtures[0] + mixtures[1]) / 2.0]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn cumulative_log_loss_is_within_the_log_prior_of_every_candidate(
        tosses in prop::collection::vec(any::<bool>(), 2..40),
        fixed in 0.01..0.99,
        prior in prop::collection::vec(0.01..1.0, 4),
    ) {
        let rules = [Rule::Laplace, Rule::Fixed(fixed), Rule::Fixed(0.97), Rule::Fussy(0.3, 5, 20)];
        let candidates = coins(&rules, &tosses);
        let settings = Sequential { prior: Some(prior.clone()), ..Sequential::default() };
        let loss = |predict: &dyn Fn(usize) -> f64| -> f64 {
            (1..tosses.len()).map(|seen| -chance(predict(seen), tosses[seen]).ln()).sum()
        };
        let mixed = loss(&|seen| settings.last(&candidates, seen, &one_thread()).unwrap().average(|&p| vec![p])[0]);
        for (candidate, lambda) in candidates[..3].iter().zip(&prior) {
            let own = loss(&|seen| candidate.fit(&Vec::from_iter(0..seen), 0).unwrap());
            prop_assert!(mixed <= own + (prior.iter().sum::<f64>() / lambda).ln() + 1e-6);
        }
    }

    #[test]
    fn projection_gives_the_nearest_allowed_probabilities(
        masses in prop::collection::vec((0.01..1.0_f64, 0.01..1.0_f64), 2..7),
        rho in 0.5..0.99,
    ) {
        let scaled = |masses: Vec<f64>| masses.iter().map(|m| m / masses.iter().sum::<f64>()).collect::<Vec<_>>();
        let given = scaled(masses.iter().map(|pair| pair.0.powi(4)).collect());
        let f = scaled(masses.iter().map(|pair| pair.1.powi(4)).collect());
        let floor = (1.0 - rho) / f.len() as f64;
        let mut g: Vec<f64> = f.iter().map(|f| rho * f + floor).collect();
        let (modification, mut nearest) = (Modification::new(rho).unwrap(), given.clone());
        modification.project(&mut nearest);
        prop_assert!(nearest.iter().all(|&p| p >= floor) && (nearest.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        // From the nearest point of a convex set, every other lies at an obtuse angle to the given one.
        prop_assert!((0..g.len()).map(|k| (given[k] - nearest[k]) * (g[k] - nearest[k])).sum::<f64>() < 1e-12);
        modification.restore(&mut g);
        assert_close(&g, &f);
    }
}

#[test]
fn relabelling_gives_the_stated_probabilities() {
    let mut labels = vec![0; 60_000];
    Modification::new(0.7).unwrap().relabel(&mut labels, 3, 0);
    for (class, wanted) in [0.8, 0.1, 0.1].into_iter().enumerate() {
        let share = labels.iter().filter(|&&label| label == class).count() as f64 / 60_000.0;
        assert!((share - wanted).abs() < 0.006);
    }
}

#[test]
fn weights_survive_a_million_rows() {
    // The second coin falls e^-200000 behind, then draws level and gains one toss.
    let tosses: Vec<bool> = (0..1_000_002).map(|toss| toss <= 500_000).collect();
    let candidates = coins(&[Rule::Fixed(0.6), Rule::Fixed(0.4)], &tosses);
    let settings = Sequential { max_fits: Some(20), ..Sequential::default() };
    let weights = settings.last(&candidates, tosses.len(), &one_thread()).unwrap().weights();
    assert!((weights[1] - 0.6).abs() < 1e-4, "{weights:?}");

    let candidates = coins(&[Rule::Fixed(0.5), Rule::Fixed(0.5), Rule::Fixed(0.4)], &tosses);
    let acm = Acm { permutations: 2, prior: Some(vec![1.0, 3.0, 1.0]), ..Acm::default() };
    assert_close(
        &acm.combine(&candidates, tosses.len(), &one_thread()).unwrap().weights(),
        &[0.25, 0.75, 0.0],
    );
}

#[test]
fn splits_are_disjoint_capped_and_the_same_on_any_threads() {
    let acm = Acm { permutations: 5000, tolerance: Some(0.03), max_rows: Some(301), ..Acm::default() };
    let [one, three] = [1, 3].map(|threads| {
        let found = acm.weights(2, 1000, &Runtime::new(threads), |split| {
            assert_eq!((split.training.len(), split.held_out.len()), (151, 150));
            assert!(split.training.iter().all(|row| !split.held_out.contains(row)));
            Ok(vec![Some(0.0), Some(if split.held_out[0] % 2 == 0 { 50.0 } else { -50.0 })])
        });
        found.unwrap()
    });
    assert_eq!((&one.weights, one.permutations), (&three.weights, three.permutations));
    // A fair choice between 0 and 1 has a standard error of 0.03 after 0.25 / 0.03^2 = 278 draws.
    assert!((265..=280).contains(&one.permutations), "{}", one.permutations);
}

#[test]
fn a_candidate_has_no_weight_on_the_splits_where_it_fails() {
    let found = Acm::default().weights(3, 10, &one_thread(), |split| {
        Ok(vec![Some(-1.0), split.training.contains(&0).then_some(-1.0), Some(f64::NAN)])
    });
    let found = found.unwrap();
    assert!((30..70).contains(&found.failures[1]) && found.failures[2] == 100);
    let second = (100 - found.failures[1]) as f64 / 200.0;
    assert_close(&found.weights, &[1.0 - second, second, 0.0]);
}

#[test]
fn a_failure_on_all_rows_passes_the_weight_on() {
    let candidates = coins(&[Rule::Fussy(0.999, 0, 500), Rule::Fixed(0.001)], &[true; 1000]);
    let mixed = Acm::default().combine(&candidates, 1000, &one_thread()).unwrap();
    assert_eq!((mixed.weights(), mixed.failures()), (vec![0.0, 1.0], &[1, 0][..]));
}

#[test]
fn a_late_starter_can_still_win_a_sequence() {
    let candidates = coins(&[Rule::Fixed(0.5), Rule::Fussy(0.75, 4, 9)], &[true; 6]);
    let mixed = Sequential::default().last(&candidates, 6, &one_thread()).unwrap();
    assert_close(&mixed.weights(), &[4.0 / 13.0, 9.0 / 13.0]);
    assert_eq!(mixed.failures(), [0, 3]);
}

#[test]
fn failures_and_bad_settings_are_explained() {
    let (runtime, hopeless) = (one_thread(), coins(&[Rule::Fussy(0.5, 99, 99)], &[true; 4]));
    for result in
        [Acm::default().combine(&hopeless, 4, &runtime), Sequential::default().last(&hopeless, 4, &runtime)]
    {
        assert!(result.unwrap_err().to_string().contains("candidate 1: wrong size"));
    }
    for prior in [&[1.0][..], &[1.0, 0.0], &[1.0, -1.0], &[1.0, f64::NAN]] {
        assert!(matches!(Weights::prior(2, Some(prior)), Err(Error::Settings(_))));
    }
    let fair = coins(&[Rule::Fixed(0.5)], &[true; 4]);
    assert!(matches!(Sequential::default().averaged(&fair, 4, 5, &runtime), Err(Error::Settings(_))));
    assert!(matches!(Acm::default().combine(&fair, 1, &runtime), Err(Error::Data(_))));
    let stopping = one_thread().with_monitor(|_| ControlFlow::Break(()));
    assert!(matches!(Acm::default().combine(&fair, 4, &stopping), Err(Error::Cancelled)));
}
