//! The pictures of a classifier: its probabilities beside the observed classes, and its weights.

mod bins;
mod inputs;

use std::ops::Range;

use super::Picture;
use super::draw::{Axis, Figure, Key, Line, Matrix, Panel, Swatch};
use super::mixture::weight_bars;
use crate::classify::Classifier;
use crate::data::Table;
use crate::numeric::kernels::argmax;
use crate::report::classifier::method_words;
use crate::report::text::{counted, percent};
use crate::{Error, Result, Runtime};

const MOST_INPUTS: usize = 6;
/// A matrix of more classes has no room for its numbers.
const MOST_IN_MATRIX: usize = 24;

/// The rows of a table coloured by class, the probabilities along each input, and the candidates' weights.
pub fn classifier(classifier: &Classifier, table: &Table, runtime: &Runtime) -> Result<Picture> {
    Classified::new(classifier, table, runtime)?.overview(runtime)
}

/// A classifier, and rows whose classes are known.
pub(crate) struct Classified<'a> {
    classifier: &'a Classifier,
    table: &'a Table,
    /// No rows, where a mixture has its outliers, and then the complete rows of each class.
    classes: Vec<Vec<usize>>,
    /// For each class, each row's probability of it.
    probabilities: Vec<Vec<f64>>,
}

impl<'a> Classified<'a> {
    pub fn new(classifier: &'a Classifier, table: &'a Table, runtime: &Runtime) -> Result<Self> {
        let probabilities = classifier.probabilities(table, runtime)?;
        let mut classes = vec![Vec::new(); probabilities.len() + 1];
        for (row, class) in classifier.observed(table)?.into_iter().enumerate() {
            if let Some(class) = class.filter(|_| !probabilities[0][row].is_nan()) {
                classes[class + 1].push(row);
            }
        }
        if classes.iter().all(Vec::is_empty) {
            return Err(Error::Data("no row has its inputs and one of the classifier's classes".into()));
        }
        Ok(Self { classifier, table, classes, probabilities })
    }

    fn rows(&self) -> usize {
        self.classes.iter().map(Vec::len).sum()
    }

    /// The classes whose probabilities are drawn. Of two, the first would only mirror the second.
    fn traced(&self) -> Range<usize> {
        usize::from(self.probabilities.len() == 2)..self.probabilities.len()
    }

    /// Such as "2 classes for cured ~ dose".
    pub fn title(&self) -> String {
        format!("{} for {}", counted(self.probabilities.len(), "class"), self.classifier.design().formula())
    }

    fn keys(&self) -> Vec<Key> {
        let key = |(at, name): (usize, &String)| Key {
            note: percent(self.classes[at + 1].len() as f64 / self.rows() as f64),
            ..Key::plain(Swatch::Mark(at + 1), name)
        };
        self.classifier.classes().iter().enumerate().map(key).collect()
    }

    pub fn overview(&self, runtime: &Runtime) -> Result<Picture> {
        let inputs = self.inputs()?;
        let shown = &inputs[..inputs.len().min(MOST_INPUTS)];
        let mut notes =
            vec![counted(self.rows(), "row"), "lines are mean probabilities, beside observed shares".into()];
        if shown.len() < inputs.len() {
            notes.push(format!("the strongest {MOST_INPUTS} of {} inputs", inputs.len()));
        }
        let mut figure = Figure::new(self.title(), notes);
        self.map(&inputs, &mut figure, runtime)?;
        let cells = match shown.len() {
            count @ ..=2 => figure.cells(count, count, 280.0),
            count => figure.grid(count),
        };
        shown.iter().zip(cells).for_each(|(input, cell)| figure.add(&self.along(input, cell)));
        figure.legend(self.keys());

        let candidates = self.classifier.candidates().iter().map(|one| (one.name.as_str(), one.weight));
        figure.bars(method_words(self.classifier.method()), &weight_bars(&candidates.collect::<Vec<_>>()));
        Ok(figure.finish(Vec::new()))
    }

    /// How often a class occurs among the rows that were given each probability of it.
    pub fn calibration(&self) -> Picture {
        /// The share among fewer rows is mostly chance.
        const FEWEST_ROWS: f64 = 10.0;
        let notes = vec![
            "on the diagonal, a class occurs as often as its probability says".into(),
            format!("bins of {FEWEST_ROWS} rows or more"),
        ];
        let mut figure = Figure::new("Calibration".into(), notes);
        let axis = |label| Axis::between(label, [0.0, 1.0]).padded();
        let mut panel = Panel::new(figure.row(320.0), "", &axis("probability"), &axis("observed share"));
        panel.line(&[[0.0; 2], [1.0; 2]], Line::GUIDE);
        let count = if self.rows() < 1000 { 5 } else { 10 };
        let edges: Vec<f64> = (1..count).map(|edge| f64::from(edge) / f64::from(count)).collect();
        for class in self.traced() {
            let mut bins = self.bins(&self.probabilities[class], &edges);
            bins.retain(|bin| bin.rows >= FEWEST_ROWS);
            panel.curve(&Vec::from_iter(bins.iter().map(|bin| [bin.place, bin.observed[class]])), class + 1);
            bins::mark_shares(&mut panel, &bins, class);
        }
        figure.add(&panel);
        figure.finish(self.keys().drain(self.traced()).collect())
    }

    /// Where the rows of each class go; nothing if the classes are too many.
    pub fn confusion(&self) -> Option<Picture> {
        let names = Some(self.classifier.classes()).filter(|names| names.len() <= MOST_IN_MATRIX)?;
        let (mut shares, mut wrong) = (vec![vec![0.0; names.len()]; names.len()], 0);
        for (class, rows) in self.classes[1..].iter().enumerate() {
            for &row in rows {
                let likeliest = argmax(self.probabilities.iter().map(|p| p[row]));
                shares[class][likeliest] += 1.0 / rows.len() as f64;
                wrong += usize::from(likeliest != class);
            }
        }
        let notes = vec![
            format!("{wrong} of {} go to another class", counted(self.rows(), "row")),
            "expect more among rows that it has not seen".into(),
        ];
        let mut figure = Figure::new("Risk of misclassification".into(), notes);
        let (rows, columns) = (names.to_vec(), names.to_vec());
        figure.matrix("", &Matrix { shares: &shares, rows, columns, across: "likeliest class" });
        Some(figure.finish(Vec::new()))
    }
}
