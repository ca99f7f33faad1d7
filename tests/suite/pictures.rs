//! `--plot` and `--report`.

use plurifit::data::{Column, Table};
use plurifit::io::model_file::ModelFile;
use plurifit::report::plot::{self, Colour, Picture};
use plurifit::simulate::{Scenario, Truth};
use plurifit::{Runtime, motion, regression};
use resvg::usvg::roxmltree::{Document, Node};
use serde_json::json;

use crate::command::Folder;

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().to_owned()).collect()
}

fn has(svg: &str, text: &str) -> bool {
    texts(svg).iter().any(|own| own == text)
}

fn table<const N: usize>(columns: [(&str, Column); N]) -> Table {
    Table::new(columns.map(|(name, column)| (name.to_owned(), column)).into()).unwrap()
}

fn numbers(rows: usize, value: impl Fn(f64) -> f64) -> Column {
    Column::Numbers((0..rows).map(|row| value(row as f64)).collect())
}

fn line(slope: f64, sigma: f64) -> regression::Regression {
    let model = json!({"weight": 1, "sigma": sigma, "coefficients": {"(Intercept)": 0, "x": slope}});
    let typed = json!({"format": 1, "formula": "y ~ x", "models": [model]}).to_string();
    let ModelFile::Regression(model) = ModelFile::from_json(&typed).unwrap() else { panic!() };
    model
}

fn fitted(table: &Table, formula: &str) -> Picture {
    let (runtime, settings) = (Runtime::new(1), regression::Settings::default());
    let fit = regression::fit(table, &[formula.parse().unwrap()], &settings, &runtime).unwrap();
    plot::regression(&fit.model, table, &runtime).unwrap()
}

/// Reads the PNG of a picture with one panel as a person would: by the labels of its axes.
struct Reader {
    pixels: image::RgbImage,
    /// For each axis, two labelled values with their places.
    ticks: [[[f64; 2]; 2]; 2],
}

impl Reader {
    fn new(picture: &Picture) -> Self {
        let document = Document::parse(picture.svg()).unwrap();
        let ticks = [("middle", "x", 0.0), ("end", "y", 4.3)].map(|(anchor, place, baseline)| {
            let tick = |node: Node| {
                let value = node.text()?.replace('−', "-").parse().ok()?;
                Some([value, node.attribute(place)?.parse::<f64>().ok()? - baseline])
            };
            let labels = document.descendants().filter(|node| node.attribute("text-anchor") == Some(anchor));
            let ticks: Vec<[f64; 2]> = labels.filter_map(tick).collect();
            [ticks[0], ticks[ticks.len() - 1]]
        });
        Self { pixels: image::load_from_memory(&picture.png().unwrap()).unwrap().to_rgb8(), ticks }
    }

    /// The model among the first two whose colour lies at a point, if any does.
    fn model_at(&self, point: [f64; 2]) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| {
            let [[low, first], [high, last]] = self.ticks[axis];
            (2.0 * (first + (point[axis] - low) / (high - low) * (last - first))) as u32
        });
        let is_near = |class: &usize| {
            let mut channels = self.pixels.get_pixel(x, y).0.into_iter().zip(Colour::of_class(*class).0);
            channels.all(|(seen, own)| seen.abs_diff(own) < 60)
        };
        (1..=2).find(is_near)
    }
}

#[test]
fn curves_lie_where_the_axes_say_and_only_over_their_domains() {
    let truth = r#"{"format": 1, "formula": "y ~ x", "models": [
        {"weight": 0.5, "coefficients": {"(Intercept)": 0, "x": 1}, "sigma": 0.1, "domain": {"x": [0, 10]}},
        {"weight": 0.5, "coefficients": {"(Intercept)": 25, "x": -1}, "sigma": 0.1, "domain": {"x": [10, 20]}}]}"#;
    let ModelFile::Regression(model) = ModelFile::from_json(truth).unwrap() else { panic!() };
    // The rows lie at the ends of each domain, so only a curve can colour its middle.
    let x = [0.0, 1.0, 9.0, 11.0, 19.0, 20.0];
    let y = x.map(|x| if x < 10.0 { x } else { 25.0 - x });
    let rows = table([("x", Column::Numbers(x.into())), ("y", Column::Numbers(y.into()))]);
    let reader = Reader::new(&plot::regression(&model, &rows, &Runtime::new(1)).unwrap());
    assert_eq!([[5.0, 5.0], [15.0, 10.0]].map(|point| reader.model_at(point)), [Some(1), Some(2)]);
    assert_eq!([[13.5, 13.5], [5.0, 10.0]].map(|point| reader.model_at(point)), [None, None]);
}

#[test]
fn many_rows_give_a_small_file_whatever_the_threads() {
    let Truth::Regression(model) = Scenario::Clutter.truth() else { panic!() };
    let rows = Scenario::Clutter.draw(300_000, 1).unwrap();
    let [alone, shared] =
        [1, 3].map(|threads| plot::regression(&model, &rows, &Runtime::new(threads)).unwrap());
    assert!(alone == shared && alone.svg().len() < 400_000, "{} bytes", alone.svg().len());
}

#[test]
fn many_rows_on_a_few_spots_keep_their_marks() {
    let rows =
        table([("x", numbers(50_000, |row| row % 7.0)), ("y", numbers(50_000, |row| 2.0 * (row % 7.0)))]);
    let picture = plot::regression(&line(2.0, 0.01), &rows, &Runtime::new(1)).unwrap();
    // The eighth is in the legend.
    assert_eq!(picture.svg().matches("<circle").count(), 8);
}

#[test]
fn each_kind_of_input_has_its_view() {
    let (level, wobble) = (|row: f64| row % 2.0, |row: f64| 0.1 * (row * row).sin());
    let rows = table([
        ("x", numbers(90, |row| row)),
        ("z", numbers(90, f64::cos)),
        ("day", Column::Times((0..90).map(|row| 18_262.0 + 20.0 * f64::from(row)).collect())),
        ("site", Column::Text((0..90).map(|row| Some(["north", "south"][row % 2])).collect())),
        ("y", numbers(90, |row| 0.01 * row + level(row) + wobble(row))),
    ]);
    let views = [
        ("y ~ x + site", "site = south"),
        ("y ~ site", "south"),
        ("y ~ x + z", "fitted"),
        ("y ~ day", "2022"),
        ("y ~ 1", "rows"),
    ];
    for (formula, text) in views {
        assert!(has(fitted(&rows, formula).svg(), text), "{formula}");
    }
}

#[test]
fn extreme_units_and_exact_data_leave_only_finite_numbers() {
    for (unit, slope) in [(1e-100, 1.0), (1e100, -3.0), (1.0, 0.0)] {
        let rows =
            table([("x", numbers(30, |row| unit * row)), ("y", numbers(30, |row| unit * slope * row))]);
        let picture = plot::regression(&line(slope, unit * 1e-6), &rows, &Runtime::new(1)).unwrap();
        assert!(!picture.svg().contains("NaN") && !picture.svg().contains("inf"), "{unit}");
        assert!(has(picture.svg(), "30 rows · bands hold 95 % of each model's noise"), "{unit}");
    }
}

#[test]
fn arrows_point_the_way_that_matches_move() {
    let place = |row: u32| [f64::from(row % 10) * 50.0, f64::from(row / 10) * 50.0];
    let matches: Vec<motion::Match> = (0..60).map(place).map(|[x, y]| [x, y, x + 20.0, y + 10.0]).collect();
    let runtime = Runtime::new(1);
    let fit = motion::segment_matches(&matches, &motion::Settings::default(), &runtime).unwrap();
    let picture = plot::matches(&fit.model, &motion::table_of(&matches).unwrap(), &runtime).unwrap();
    let (document, colour) = (Document::parse(picture.svg()).unwrap(), Colour::of_class(1).to_string());
    let arrows = document.descendants().find(|node| node.attribute("stroke") == Some(&colour)).unwrap();
    let strokes = arrows.attribute("d").unwrap().split('M');
    let strokes = strokes.map(|stroke| stroke.split(' ').flat_map(str::parse).collect::<Vec<f64>>());
    let shafts: Vec<_> = strokes.filter(|stroke| stroke.len() == 4).collect();
    assert_eq!(shafts.len(), 60);
    for shaft in shafts {
        let (right, down) = (shaft[2] - shaft[0], shaft[3] - shaft[1]);
        assert!(down > 0.0 && (right / down - 2.0).abs() < 0.05, "{shaft:?}");
    }
}

#[test]
fn every_command_draws_and_reports() {
    let folder = Folder::new();
    folder.run("simulate overlapping -o lines.csv --truth lines.json");
    folder.run("simulate motion -o matches.csv --truth matches.json");
    let commands = [
        ("fit lines.csv y~x", &["Residuals", "Count of models", "Risk of misassignment"][..]),
        ("motion matches.csv", &["First frame", "Residuals", "Count of models"]),
        ("classify lines.csv label~x+y --permutations 4", &["Calibration", "tree", "likeliest class"]),
        ("risk lines.json lines.csv", &["stand-in 2", "Residuals"]),
        ("risk matches.json matches.csv --truth matches.json", &["true model 2", "First frame"]),
    ];
    for (command, parts) in commands {
        let summary = folder.run(&format!("{command} --plot out.svg --report out.html"));
        assert_eq!(summary, folder.run(command));
        let (picture, page) = (folder.read("out.svg"), folder.read("out.html"));
        assert!(summary.starts_with(
            texts(&picture).iter().find(|text| page.contains(&format!("<h1>{text}<"))).unwrap()
        ));
        assert!(page.contains(&picture) && page.contains(summary.lines().next().unwrap()), "{command}");
        assert!(parts.iter().all(|part| page.contains(&format!(">{part}<"))), "{command}");
        assert!(["href", "src=", "<script", "NaN"].iter().all(|part| !page.contains(part)), "{command}");
    }
}

#[test]
fn names_and_cells_stay_text() {
    let (name, cell) = ("<script>$a$&amp;", "</text><img src=x>");
    let row = |row: usize| format!("{row},{},{}\n", [cell, "plain"][row % 2], row + 9 * (row % 2) + row % 3);
    let folder = Folder::new();
    let rows: String = (0..60).map(row).collect();
    folder.write("odd.csv", &format!("{name},kind,y\n{rows}"));
    let commands = [
        format!("fit odd.csv y~`{name}`+kind"),
        format!("fit odd.csv y~`{name}` --label kind"),
        format!("classify odd.csv kind~`{name}` --candidates nested"),
    ];
    for command in commands {
        let picture = folder.run(&format!("{command} --plot -"));
        assert!(has(&picture, name) && texts(&picture).iter().any(|text| text.contains(cell)), "{command}");
        let page = folder.run(&format!("{command} --report -"));
        assert!(!page.contains("<script") && !page.contains("<img") && page.contains("&lt;script&gt;"));
    }
}

#[test]
fn a_png_has_its_text_and_a_wrong_name_fails_before_the_work() {
    let folder = Folder::new();
    folder.run("simulate disjoint -o lines.csv --truth truth.svg");
    folder.run("fit lines.csv y~x --plot out.PNG");
    let pixels =
        image::load_from_memory(&std::fs::read(folder.path().join("out.PNG")).unwrap()).unwrap().to_luma8();
    let ink_in_title = pixels.enumerate_pixels().filter(|(_, y, pixel)| *y < 90 && pixel.0[0] < 100).count();
    assert!(pixels.width() == 1680 && ink_in_title > 500, "{ink_in_title}");

    folder.refuses("fit absent.csv --plot out.pdf", 2, ".svg or .png");
    folder.refuses("fit absent.csv --report out.png", 2, ".html");
    folder.refuses("fit lines.csv --plot absent/out.svg", 1, "absent");
    folder.refuses("risk truth.svg lines.csv --plot truth.svg", 2, "input");
}
