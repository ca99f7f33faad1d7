//! Model files that a fit saves, that a user types, and that are damaged.

use plurifit::assign::{Distance, Rule, assign, predict};
use plurifit::data::{Formula, Table};
use plurifit::io::model_file::ModelFile;
use plurifit::model::Layout;
use plurifit::simulate::Scenario;
use plurifit::{Runtime, motion, regression};
use serde_json::{Value, json};

use crate::assign::table;
use crate::risk::{document, file};

/// Fits with every kind of gate and of model, each with rows that it has not seen.
fn fits() -> Vec<(ModelFile, Table)> {
    let runtime = Runtime::new(1);
    let cases: [(Scenario, &[&str], Option<Layout>); 5] = [
        (Scenario::HeavyTails, &["y ~ poly(x, 2)"], None),
        (Scenario::Partial, &["y ~ x"], None),
        (Scenario::LineAndParabola, &["y ~ x", "y ~ x + I(x^2)"], None),
        (Scenario::Ring, &["y ~ x1 + x2"], None),
        (Scenario::Ring, &["y ~ x1 + x2"], Some(Layout::Disjoint)),
    ];
    let fit = |(scenario, formulas, layout): (Scenario, &[&str], _)| {
        let formulas: Vec<Formula> = formulas.iter().map(|text| text.parse().unwrap()).collect();
        let settings = regression::Settings { layout, ..Default::default() };
        let fit = regression::fit(&scenario.draw(200, 1).unwrap(), &formulas, &settings, &runtime).unwrap();
        (ModelFile::Regression(fit.model), scenario.draw(20, 2).unwrap())
    };
    let matches = motion::matches_of(&Scenario::Motion.draw(100, 1).unwrap()).unwrap();
    let motions = motion::segment_matches(&matches, &Default::default(), &runtime).unwrap().model;
    let motions = (ModelFile::Motion(motions), Scenario::Motion.draw(20, 2).unwrap());
    cases.into_iter().map(fit).chain([motions]).collect()
}

/// Every digit of every answer, or the errors.
fn answers(file: &ModelFile, rows: &Table) -> String {
    let model = file.table_model().unwrap();
    let assigned = [Distance::Density, Distance::Geometric]
        .map(|distance| assign(model, rows, &Rule { beta: None, distance }));
    format!("{assigned:?} {:?}", predict(model, rows))
}

#[test]
fn saving_and_loading_changes_no_answer() {
    for (saved, rows) in fits() {
        let (loaded, wanted) = (ModelFile::from_json(&saved.to_json()).unwrap(), answers(&saved, &rows));
        assert!(!wanted.contains("Err"));
        assert_eq!(answers(&loaded, &rows), wanted);
        assert_eq!(loaded.to_json(), saved.to_json());
    }
}

#[test]
fn a_typed_model_may_have_its_own_formula_and_an_open_domain() {
    let typed = file(&json!({"format": 1, "formula": "y ~ x", "models": [
        {"weight": 0.5, "coefficients": {"x": 2, "(Intercept)": 1}, "sigma": 1, "domain": {"x": [null, 0]}},
        {"weight": 0.5, "formula": "y ~ 0 + I(x^2)", "coefficients": {"I(x^2)": 3}, "sigma": 1,
         "noise": "laplace", "domain": [{"x": [0, 1]}, {"x": [2, 3]}]},
    ]}));
    let found = predict(typed.table_model().unwrap(), &table(&[("x", &[-100.0, 0.5, 1.5, 2.0])])).unwrap();
    assert_eq!(found.fitted[0], [-199.0, 0.75, 6.75, 12.0]);
    assert_eq!(found.extrapolated, [false, false, true, false].map(Some));
}

#[test]
fn an_inconsistent_file_is_refused_with_its_fault() {
    let faults = [
        ("", "format", json!(2), "upgrade"),
        ("", "formula", json!("y ~ x +"), "formula"),
        ("", "models", json!([]), "one model or more"),
        ("", "outliers", json!(0.1), "background"),
        ("", "outlier", json!(0.1), "unknown field `outlier`"),
        ("", "gate", json!({"kind": "intervals", "sharing": "mixed", "breaks": [], "shares": []}), "gate"),
        ("", "precision", json!([{"deviations": [[1.0]], "sigma": 1, "df": 5}]), "precision"),
        ("/models/0", "weight", json!(0.9), "sum to 1.4"),
        ("/models/0", "weight", json!(-0.5), "above 0"),
        ("/models/1", "sigma", json!(0), "model 2: sigma must be above 0"),
        ("/models/1", "noise", json!("student-t"), "`df`"),
        ("/models/1", "domain", json!({"x": [2, 1]}), "[low, high]"),
        ("/models/1", "coefficients", json!({"x": 1}), "`(Intercept)` has no coefficient"),
        ("/models/1/coefficients", "z", json!(1), "`z` is not a term"),
        ("/models/1/coefficients", "x", json!("1"), "one number"),
    ];
    let sound = document(&[[0.5, 0.0, 1.0, 0.1], [0.5, 1.0, 1.0, 0.1]]);
    for (place, field, value, words) in faults {
        let mut faulty = sound.clone();
        faulty.pointer_mut(place).unwrap()[field] = value;
        let message = ModelFile::from_json(&faulty.to_string()).unwrap_err().to_string();
        assert!(message.contains(words), "{field}: {message}");
    }
    let text = sound.to_string();
    assert!((0..text.len()).all(|end| ModelFile::from_json(&text[..end]).is_err()));
}

/// The place of every value, but for the later items of long lists.
fn places(value: &Value, place: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            items.iter().take(2).zip(0..).for_each(|(item, at)| places(item, format!("{place}/{at}"), all))
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(name, item)| places(item, format!("{place}/{name}"), all))
        }
        _ => {}
    }
    all.push(place);
}

#[test]
fn damage_to_any_value_gives_an_error_or_probabilities() {
    let damages =
        [json!(null), json!(0), json!(-1), json!(1e308), json!(1e-300), json!("x"), json!([]), json!([[]])];
    for (saved, rows) in fits() {
        let (sound, mut all): (Value, _) = (saved.to_json().parse().unwrap(), Vec::new());
        places(&sound, String::new(), &mut all);
        for (place, damage) in all.iter().flat_map(|place| damages.iter().map(move |damage| (place, damage)))
        {
            let mut damaged = sound.clone();
            *damaged.pointer_mut(place).unwrap() = damage.clone();
            let Ok(loaded) = ModelFile::from_json(&damaged.to_string()) else { continue };
            answers(&loaded, &rows);
            let Ok(found) = assign(loaded.table_model().unwrap(), &rows, &Rule::default()) else { continue };
            for row in (0..rows.rows()).filter(|&row| found.class[row].is_some()) {
                let total: f64 = found.posterior.iter().map(|class| class[row]).sum();
                assert!((total - 1.0).abs() < 1e-9, "{place} = {damage}: {total}");
            }
        }
    }
}
