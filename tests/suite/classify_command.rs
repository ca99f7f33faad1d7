//! `plurifit classify`, and `predict` on what it saves.

use assert_cmd::Command;
use plurifit::Error;
use plurifit::io::model_file::ModelFile;
use serde_json::Value;

/// Three of four patients recover in the north ward, and one of four in the south. One row lacks its ward.
fn patients() -> String {
    let row = |index: usize| {
        let (north, usual) = (index < 200, !index.is_multiple_of(4));
        format!("{},{}\n", if north { "north" } else { "south" }, if north == usual { "well" } else { "ill" })
    };
    format!("ward,fate\n{},well\n", (0..400).map(row).collect::<String>())
}

fn run(arguments: &[&str], input: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_plurifit"));
    let output = command.args(arguments).write_stdin(input).assert().code(status).get_output().clone();
    String::from_utf8(if status == 0 { output.stdout } else { output.stderr }).unwrap()
}

#[test]
fn a_saved_classifier_predicts_the_shares_of_the_classes() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("model.json").display().to_string();
    let summary = run(&["classify", "-", "fate ~ ward", "--save", &model, "--json"], &patients(), 0);
    let summary: Value = serde_json::from_str(&summary).unwrap();
    assert_eq!((&summary["rows"], &summary["dropped_rows"]), (&400.into(), &1.into()));
    let weights = summary["candidates"].as_array().unwrap().iter().map(|one| one["weight"].as_f64().unwrap());
    assert!((weights.sum::<f64>() - 1.0).abs() < 1e-9);

    let predicted = run(&["predict", &model, "-"], "id,ward\n1,north\n2,\n3,south\n", 0);
    let rows: Vec<Vec<&str>> = predicted.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(rows[0], ["id", "ward", ".class", ".pill", ".pwell"]);
    assert_eq!(rows[2], ["2", "", "", "", ""]);
    for (row, class, well) in [(&rows[1], "well", 0.75), (&rows[3], "ill", 0.25)] {
        assert!(row[2] == class && (row[4].parse::<f64>().unwrap() - well).abs() < 0.01, "{row:?}");
    }
    assert!(run(&["assign", &model, "-"], &patients(), 1).contains("predict"));

    let damaged = std::fs::read_to_string(&model).unwrap().replace("\"well\"", "\"ill\"");
    assert!(
        matches!(ModelFile::from_json(&damaged), Err(Error::Model(why)) if why.contains("a class twice"))
    );
}

#[test]
fn the_summary_names_the_choice_and_failures_have_their_status() {
    let summary =
        run(&["classify", "-", "fate ~ .", "--candidates", "nested,net", "--method", "bic"], &patients(), 0);
    assert!(summary.starts_with("2 classes for fate ~ ward, from 400 rows (1 row dropped"), "{summary}");
    assert!(summary.contains("logistic: wardsouth  1.000"), "{summary}");
    let misspelt = run(&["classify", "-", "fate ~ ward"], &(patients() + "north,wel\n"), 0);
    assert!(misspelt.lines().any(|line| line.contains("wel") && line.contains("check its spelling")));
    assert!(run(&["classify", "-", "y ~ x"], "x,y\n1,a\n2,a\n", 1).contains("at least two classes"));
    assert!(run(&["classify", "-", "fate ~ ward", "--folds", "3"], &patients(), 2).contains("folds"));
}
