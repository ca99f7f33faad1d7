//! `plurifit fit` on real and on broken files.

use crate::command::Folder;

#[test]
fn the_lines_of_the_penguins_are_the_gentoos_and_the_rest() {
    let folder = Folder::new();
    folder.write("penguins.csv", include_str!("../../assets/penguins.csv"));
    let rows = folder.run("fit penguins.csv bill_depth_mm~body_mass_g --assignments -");
    let is_right =
        |row: &&str| row.split(',').nth(8) == Some(if row.starts_with("Gentoo") { "2" } else { "1" });
    // Two of the 344 were not measured.
    assert!(rows.lines().filter(is_right).count() >= 340);
}

#[test]
fn a_model_of_dates_refuses_numbers() {
    let folder = Folder::new();
    let rows: String =
        (0..60).map(|row| format!("{}-06-15,{}\n", 1900 + row, row / 30 * 40 + row * row % 7)).collect();
    folder.write("levels.csv", &format!("day,y\n{rows}"));
    folder.write("years.csv", "day\n1910\n");
    folder.run("fit levels.csv y~day --save model.json --plot levels.svg --report levels.html");
    folder.refuses("predict model.json years.csv", 1, "holds numbers, but the model has dates");
}

#[test]
fn a_failed_run_names_its_cause_and_leaves_the_outputs_alone() {
    let rows: String = (0..40).map(|row| format!("{row},{}\n", row * row % 17)).collect();
    let ids: String = (0..20_000).map(|row| format!("id{row},{row}\n")).collect();
    let cases = [
        (String::new(), "y~x", "empty"),
        (format!("depth,y\n{rows}"), "y~dept", "did you mean 'depth'"),
        (format!("x,y\n{rows}3,four\n"), "y~x", "line 42"),
        (format!("x,y\n{ids}"), "y~x", "limit"),
    ];
    let folder = Folder::new();
    folder.write("model.json", "kept");
    for (text, formula, cause) in cases {
        folder.write("table.csv", &text);
        folder.refuses(&format!("fit table.csv {formula} --save model.json"), 1, cause);
        assert_eq!(folder.read("model.json"), "kept");
    }
}
