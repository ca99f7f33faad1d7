//! The pictures of motions among matches: arrows, and the errors that the motions leave.

use super::draw::{Axis, Cloud, Figure, Key, Panel, Swatch, round_step};
use super::mixture::{MOST_UNNUMBERED, keys};
use super::{Assigned, Picture};
use crate::assign::Rule;
use crate::data::Table;
use crate::model::TableModel;
use crate::motion::{COLUMNS, Motions};
use crate::numeric::robust::quantiles;
use crate::report::number;
use crate::report::text::counted;
use crate::{Result, Runtime};

/// More arrows than this would hide each other.
const MOST_ARROWS: usize = 700;
/// Every motion keeps this many arrows, however small it is.
const FEWEST_ARROWS: usize = 30;
/// A long arrow aims for this share of the frame's width.
const ARROW_SHARE: f64 = 0.06;

/// Matches coloured by motion: as arrows from the first frame, in the second frame, and by their shifts.
/// The table has the [`COLUMNS`].
pub fn matches(model: &Motions, table: &Table, runtime: &Runtime) -> Result<Picture> {
    Ok(Matched::new(model, table, &Assigned::new(model, table, &Rule::default(), runtime)?)?.overview())
}

/// Motions, and the matches that they are drawn with.
pub(crate) struct Matched<'a> {
    model: &'a Motions,
    assigned: &'a Assigned,
    /// The x and the y of each match in the first frame.
    from: [&'a [f64]; 2],
    to: [&'a [f64]; 2],
}

impl<'a> Matched<'a> {
    pub fn new(model: &'a Motions, table: &'a Table, assigned: &'a Assigned) -> Result<Self> {
        let [x1, y1, x2, y2] = COLUMNS.map(|name| table.numbers(name));
        Ok(Self { model, assigned, from: [x1?, y1?], to: [x2?, y2?] })
    }

    /// Such as "2 motions among 300 matches".
    pub fn title(&self) -> String {
        let motions = self.assigned.classes.len() - 1;
        format!("{} among {}", counted(motions, "motion"), counted(self.assigned.rows(), "match"))
    }

    pub fn overview(&self) -> Picture {
        let classes = &self.assigned.classes[..];
        let shifts = [0, 1].map(|at| difference(self.to[at], self.from[at]));
        let (across, down) = axes(["x1", "y1"], self.from, classes);
        let stride = (self.assigned.rows() - classes[0].len()).div_ceil(MOST_ARROWS);
        let thinned = |rows: &Vec<usize>| {
            rows.iter()
                .copied()
                .step_by(stride.max(rows.len().div_ceil(MOST_ARROWS)).min(rows.len() / FEWEST_ARROWS).max(1))
                .collect()
        };
        let sample: Vec<Vec<usize>> = classes.iter().map(thinned).collect();
        let shown = &sample[1..];
        let lengths = shown.iter().flatten().map(|&row| shifts[0][row].hypot(shifts[1][row]));
        let factor = arrow_factor(lengths.collect(), across.span().max(-down.span()));

        let mut notes = vec![match factor {
            1.0 => "arrows in the first frame have their true length".into(),
            _ => format!("arrows in the first frame are {} times their true length", number(factor, 1)),
        }];
        notes.extend((stride > 1).then(|| "only a sample is shown there".into()));
        let mut figure = Figure::new(self.title(), notes);
        let height = (0.9 * Figure::INNER_WIDTH * -down.span() / across.span()).clamp(240.0, 520.0) + 70.0;
        let mut panel = Panel::to_scale(figure.row(height), "First frame", &across, &down);
        panel.cloud(Cloud { x: self.from[0], y: self.from[1], classes: &sample });
        let point = |row: usize, factor: f64| [0, 1].map(|at| self.from[at][row] + factor * shifts[at][row]);
        for (m, rows) in shown.iter().enumerate() {
            panel.arrows(
                &Vec::from_iter(rows.iter().map(|&row| [point(row, 0.0), point(row, factor)])),
                m + 1,
            );
        }
        for (m, rows) in shown.iter().enumerate().filter(|_| shown.len() > MOST_UNNUMBERED) {
            rows.get(rows.len() / 2).inspect(|&&row| panel.badge(point(row, 0.0), m + 1));
        }
        figure.add(&panel);

        let views = [
            ("Second frame", ["x2", "y2"], self.to, classes),
            ("Shifts", ["x2 − x1", "y2 − y1"], [&shifts[0], &shifts[1]], &self.without_wrong()),
        ];
        for (cell, (heading, labels, [x, y], classes)) in figure.cells(2, 2, 300.0).into_iter().zip(views) {
            let (across, down) = axes(labels, [x, y], classes);
            let mut panel = Panel::to_scale(cell, heading, &across, &down);
            panel.cloud(Cloud { x, y, classes });
            figure.add(&panel);
        }
        let motions = self.model.motions();
        let mut keys = keys(self.model.estimate(), Swatch::Mark, |m| motions[m].kind.name().into());
        keys.extend(Key::of_outliers(classes[0].len(), "wrong match"));
        figure.finish(keys)
    }

    /// The classes, less the wrong matches if there are others: their far shifts would squeeze the rest.
    fn without_wrong(&self) -> Vec<Vec<usize>> {
        let mut classes = self.assigned.classes.clone();
        if classes.len() > 1 {
            classes[0].clear();
        }
        classes
    }

    /// Each motion's errors in a panel of its own; nothing without a motion.
    pub fn residuals(&self) -> Option<Picture> {
        let classes = &self.assigned.classes[..];
        let motions = Some(classes.len() - 1).filter(|&count| count > 0)?;
        let [x, y] = &[0, 1].map(|at| difference(self.to[at], &self.assigned.fitted[at]));
        let (across, down) = axes(["error in x2", "error in y2"], [x, y], &self.without_wrong());
        let notes = vec!["from where its motion puts each point to where it was found".into()];
        let mut figure = Figure::new("Residuals".into(), notes);
        for (m, cell) in figure.grid(motions).into_iter().enumerate() {
            let mut own = vec![Vec::new(); m + 1];
            own.push(classes[m + 1].clone());
            let mut panel = Panel::to_scale(cell, &format!("Motion {}", m + 1), &across, &down);
            panel.cloud(Cloud { x, y, classes: &own });
            figure.add(&panel);
        }
        Some(figure.finish(Vec::new()))
    }
}

fn difference(values: &[f64], less: &[f64]) -> Vec<f64> {
    values.iter().zip(less).map(|(value, less)| value - less).collect()
}

/// As in an image, y grows downwards.
fn axes(labels: [&str; 2], points: [&[f64]; 2], classes: &[Vec<usize>]) -> (Axis, Axis) {
    let [across, mut down] = [0, 1].map(|at| Axis::around(labels[at], points[at], classes));
    down.ends.reverse();
    (across, down)
}

/// A round factor for all arrows, which is 1 unless they would be specks or would cross the frame.
fn arrow_factor(mut lengths: Vec<f64>, frame: f64) -> f64 {
    let long = if lengths.is_empty() { 0.0 } else { quantiles(&mut lengths, [0.8])[0] };
    match ARROW_SHARE * frame / long {
        0.6..3.0 => 1.0,
        rough @ 1e-9..1e3 => round_step(rough),
        _ => 1.0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arrows_that_would_be_illegible_are_scaled() {
        let factors = [0.0, 3.0, 50.0, 600.0].map(|length| arrow_factor(vec![length; 5], 1000.0));
        assert_eq!(factors, [1.0, 20.0, 1.0, 0.1]);
    }
}
