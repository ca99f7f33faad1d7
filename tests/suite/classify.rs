//! The classifier, on simulated classes whose true probabilities are known.

use plurifit::classify::CandidateKind::{self, Interactions, Logistic, Nested, Net, Splines, Tree};
use plurifit::classify::{Classifier, Method, Settings};
use plurifit::data::{Column, Table};
use plurifit::{Error, Result, Runtime};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

const METHODS: [Method; 6] =
    [Method::Acm, Method::Sequential, Method::Averaged, Method::Aic, Method::Bic, Method::Cv];

/// The probabilities of the classes at a point of [-1, 1]^2.
type Truth = fn(f64, f64) -> Vec<f64>;

fn softmax(scores: &[f64]) -> Vec<f64> {
    scores.iter().map(|score| score.exp() / scores.iter().map(|other| other.exp()).sum::<f64>()).collect()
}

const LINEAR: Truth = |a, b| softmax(&[0.0, 0.5 + 3.0 * a - 2.0 * b]);
const THREE_WAY: Truth = |a, b| softmax(&[0.0, 3.0 * a, 3.0 * b - 0.5]);
const WAVE: Truth = |a, b| softmax(&[0.0, 2.5 * (6.0 * a).sin() + b]);
const SADDLE: Truth = |a, b| softmax(&[0.0, 6.0 * a * b]);
const RIDGE: Truth = |a, b| softmax(&[0.0, 3.0 - 6.0 * (a + b).abs().min(1.0)]);
const CHECKERBOARD: Truth =
    |a, b| if ((2.0 * a).floor() + (2.0 * b).floor()) % 2.0 == 0.0 { vec![0.9, 0.1] } else { vec![0.1, 0.9] };

fn table(a: Vec<f64>, b: Vec<f64>, y: Vec<f64>) -> Table {
    Table::new(
        [("a", a), ("b", b), ("y", y)].map(|(name, values)| (name.into(), Column::Numbers(values))).into(),
    )
    .unwrap()
}

fn draw(truth: Truth, rows: usize, seed: u64) -> Table {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let [a, b] = [(); 2].map(|()| (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<f64>>());
    let mut class = |row: usize| {
        let mut left: f64 = rng.random();
        let passed = truth(a[row], b[row]).into_iter().take_while(|p| {
            left -= p;
            left > 0.0
        });
        passed.count() as f64
    };
    let y = (0..rows).map(&mut class).collect();
    table(a, b, y)
}

fn fit(table: &Table, settings: &Settings) -> Result<Classifier> {
    Classifier::fit(table, &"y ~ a + b".parse()?, settings, &Runtime::new(1))
}

fn quick(candidates: &[CandidateKind]) -> Settings {
    Settings { candidates: candidates.to_vec(), permutations: Some(10), ..Settings::default() }
}

fn predict(classifier: &Classifier, table: &Table) -> Vec<Vec<f64>> {
    classifier.probabilities(table, &Runtime::new(1)).unwrap()
}

/// The mean squared error of the probabilities, on fresh rows.
fn loss(classifier: &Classifier, truth: Truth) -> f64 {
    let test = draw(truth, 5000, 99);
    let (found, [a, b]) = (predict(classifier, &test), ["a", "b"].map(|name| test.numbers(name).unwrap()));
    let squares =
        |row: usize| truth(a[row], b[row]).iter().zip(&found).map(|(p, q)| (p - q[row]).powi(2)).sum::<f64>();
    (0..test.rows()).map(squares).sum::<f64>() / (test.rows() * found.len()) as f64
}

fn weight(classifier: &Classifier, name: &str) -> f64 {
    classifier.candidates().iter().find(|candidate| candidate.name == name).unwrap().weight
}

#[test]
fn the_mixture_follows_whichever_candidate_suits_the_truth() {
    for (truth, best, most) in [
        (CHECKERBOARD, Tree, 0.02),
        (LINEAR, Logistic, 0.001),
        (THREE_WAY, Logistic, 0.001),
        (WAVE, Splines, 0.004),
        (SADDLE, Interactions, 0.002),
        (RIDGE, Net, 0.004),
    ] {
        let rows = draw(truth, 2000, 1);
        let (mixed, alone) = (fit(&rows, &quick(&[])).unwrap(), fit(&rows, &quick(&[best])).unwrap());
        let (mixed_loss, own_loss) = (loss(&mixed, truth), loss(&alone, truth));
        assert!(own_loss < most && mixed_loss < own_loss + 0.001, "{best}: {mixed_loss} against {own_loss}");
    }
}

#[test]
fn every_method_takes_the_tree_on_a_checkerboard_and_the_logistic_on_a_line() {
    for method in METHODS {
        let settings = Settings { candidates: vec![Logistic, Tree], method, ..Settings::default() };
        for (truth, name) in [(CHECKERBOARD, "tree"), (LINEAR, "logistic")] {
            let share = weight(&fit(&draw(truth, 1000, 2), &settings).unwrap(), name);
            assert!(share > 0.9, "{method} gave {name} {share}");
        }
    }
}

#[test]
fn the_one_interaction_among_many_inputs_and_classes_is_found() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(5);
    let inputs: Vec<Vec<f64>> =
        (0..12).map(|_| (0..1200).map(|_| rng.random_range(-1.0..1.0)).collect()).collect();
    // Only the last two classes depend on the inputs, by the sign of one product.
    let side = |row: usize| 16 + usize::from(inputs[3][row] * inputs[9][row] > 0.0);
    let classes: Vec<usize> =
        (0..1200).map(|row| if row % 4 == 0 { row / 4 % 16 } else { side(row) }).collect();
    let named = inputs.iter().enumerate().map(|(j, x)| (format!("x{j}"), Column::Numbers(x.clone())));
    let y = Column::Numbers(classes.iter().map(|&class| class as f64).collect());
    let table = Table::new(named.chain([("y".into(), y)]).collect()).unwrap();
    let settings = Settings { method: Method::Aic, candidates: vec![Interactions], ..Settings::default() };
    let formula = "y ~ .".parse().unwrap();
    let found = predict(&Classifier::fit(&table, &formula, &settings, &Runtime::new(1)).unwrap(), &table);
    let right = (0..1200).filter(|&row| found[side(row)][row] > found[33 - side(row)][row]).count();
    assert!(right > 1100, "{right}");
}

#[test]
fn nested_candidates_grow_by_whole_terms() {
    let rows = draw(LINEAR, 500, 3);
    let settings = Settings { candidates: vec![Nested], method: Method::Bic, ..Settings::default() };
    let formula = "y ~ a + b + poly(a * b, 3)".parse().unwrap();
    let classifier = Classifier::fit(&rows, &formula, &settings, &Runtime::new(1)).unwrap();
    assert_eq!(classifier.candidates().len(), 3);
    assert_eq!(weight(&classifier, "logistic: a + b"), 1.0);
}

#[test]
fn the_modification_is_undone_in_the_result() {
    // Left in, it would pull 0.9 to 0.74 and cost 0.026.
    let truth: Truth = |a, _| if a > 0.0 { vec![0.1, 0.9] } else { vec![0.9, 0.1] };
    let settings = Settings { rho: Some(0.6), ..quick(&[Logistic, Tree]) };
    assert!(loss(&fit(&draw(truth, 4000, 4), &settings).unwrap(), truth) < 0.004);
}

#[test]
fn threads_the_order_of_rows_and_saving_change_nothing() {
    let rows = draw(THREE_WAY, 60, 5);
    let reversed = rows.select(&(0..60).rev().collect::<Vec<_>>());
    for method in METHODS {
        let settings = Settings { method, ..Settings::default() };
        let first = fit(&rows, &settings).unwrap();
        let second =
            Classifier::fit(&reversed, &"y ~ a + b".parse().unwrap(), &settings, &Runtime::new(3)).unwrap();
        let text = serde_json::to_string(&first).unwrap();
        assert!(text == serde_json::to_string(&second).unwrap(), "{method}");
        assert_eq!(predict(&serde_json::from_str(&text).unwrap(), &rows), predict(&first, &rows));
    }
}

#[test]
fn units_and_a_wild_input_barely_matter() {
    let rows = draw(LINEAR, 400, 6);
    let [a, b, y] = ["a", "b", "y"].map(|name| rows.numbers(name).unwrap().to_vec());
    let moved =
        table(a.iter().map(|a| 1e9 + 1e3 * a).collect(), b.iter().map(|b| b * 1e-20).collect(), y.clone());
    let [plain, moved] = [&rows, &moved].map(|rows| predict(&fit(rows, &quick(&[Logistic])).unwrap(), rows));
    assert!(plain[1].iter().zip(&moved[1]).all(|(p, q)| (p - q).abs() < 1e-3));
    let wild = table([&a[..], &[1e30]].concat(), [&b[..], &[0.0]].concat(), [&y[..], &[1.0]].concat());
    assert!(loss(&fit(&wild, &quick(&[])).unwrap(), LINEAR) < 0.005);
}

#[test]
fn separable_classes_and_a_class_of_one_row_get_proper_probabilities() {
    let a: Vec<f64> = (0..41).map(f64::from).collect();
    let y = (0..41).map(|row| if row == 10 { 7.0 } else { f64::from(row > 20) }).collect();
    let rows = table(a, vec![1.0; 41], y);
    for method in METHODS {
        let classifier = fit(&rows, &Settings { method, ..Settings::default() }).unwrap();
        assert_eq!(
            (classifier.classes(), classifier.counts()),
            (&["0", "1", "7"].map(String::from)[..], &[20, 20, 1][..])
        );
        let found = predict(&classifier, &rows);
        assert!(found.iter().flatten().all(|&p| p > 0.0 && p <= 1.0), "{method}");
        assert!((0..41).all(|row| (found.iter().map(|class| class[row]).sum::<f64>() - 1.0).abs() < 1e-12));
        assert!(found[0][18] > 0.5 && found[1][38] > 0.8, "{method}");
    }
}

#[test]
fn text_classes_keep_their_names_and_incomplete_rows_their_places() {
    let dose = (0..30).map(|row| if row == 3 { f64::NAN } else { f64::from(row) }).collect();
    let fate = (0..30).map(|row| match row {
        3 => Some("lost"),
        4 => None,
        _ => Some(if row < 15 { "well" } else { "ill" }),
    });
    let columns = vec![("dose".into(), Column::Numbers(dose)), ("fate".into(), Column::Text(fate.collect()))];
    let rows = Table::new(columns).unwrap();
    let classifier =
        Classifier::fit(&rows, &"fate ~ .".parse().unwrap(), &quick(&[]), &Runtime::new(1)).unwrap();
    assert_eq!(classifier.counts(), [15, 13]);
    let columns = classifier.predict(&rows, &Runtime::new(1)).unwrap();
    let likeliest = columns[0].categories();
    assert_eq!([3, 4, 29].map(|row| likeliest.get(row)), [None, Some("well"), Some("ill")]);
}

#[test]
fn unusable_classes_and_settings_are_explained() {
    let counting = |rows: u32| (0..rows).map(f64::from).collect::<Vec<_>>();
    let message = |y: Vec<f64>| {
        let rows = y.len() as u32;
        fit(&table(counting(rows), counting(rows), y), &Settings::default()).unwrap_err().to_string()
    };
    assert!(message(vec![1.0; 9]).contains("at least two classes"));
    assert!(message(counting(9)).contains("twice as many rows as classes"));
    assert!(message(counting(500)).contains("limit is 100 classes"));
    let tenths = |levels: u32| (0..60).map(|row| f64::from(row % levels) / 10.0).collect::<Vec<_>>();
    assert!(message(tenths(12)).contains("measurement and not a class; use `plurifit fit`"));
    let doses = fit(&table(counting(60), counting(60), tenths(3)), &quick(&[Tree])).unwrap();
    assert_eq!(doses.classes(), ["0", "0.1", "0.2"]);
    assert!(message(vec![f64::NAN; 9]).contains("has no values"));
    for settings in [
        Settings { folds: Some(5), ..Settings::default() },
        Settings { folds: Some(99), method: Method::Cv, ..Settings::default() },
        Settings { rho: Some(1.0), ..Settings::default() },
        Settings { prior: Some(vec![1.0]), ..Settings::default() },
        Settings { permutations: Some(0), ..Settings::default() },
        quick(&[Tree, Tree]),
    ] {
        assert!(matches!(fit(&draw(LINEAR, 30, 7), &settings), Err(Error::Settings(_))), "{settings:?}");
    }
}

/// The JSON pointer of every value in a document.
fn pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect()
        }
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => Vec::new(),
    };
    children
        .iter()
        .flat_map(|(key, child)| pointers(child, &format!("{path}/{key}")))
        .chain([path.into()])
        .collect()
}

#[test]
fn a_damaged_classifier_is_refused_or_still_gives_probabilities() {
    let rows = draw(THREE_WAY, 60, 8);
    let classifier = fit(&rows, &Settings { rho: Some(0.9), ..quick(&[]) }).unwrap();
    assert!(classifier.candidates().iter().all(|candidate| candidate.weight > 0.0));
    let saved = serde_json::to_value(classifier).unwrap();
    let mut refused = 0;
    for pointer in pointers(&saved, "") {
        for damage in
            [json!(0), json!(1), json!(u32::MAX), json!(-1e300), json!(1e-320), json!([]), json!([[]])]
        {
            let mut damaged = saved.clone();
            *damaged.pointer_mut(&pointer).unwrap() = damage;
            match serde_json::from_value::<Classifier>(damaged) {
                Ok(loaded) => assert!(
                    predict(&loaded, &rows).iter().flatten().all(|p| (0.0..=1.0).contains(p)),
                    "{pointer}"
                ),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 100);
}
