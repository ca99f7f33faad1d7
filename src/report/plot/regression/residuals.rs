//! Residuals, and histograms with the densities that the models expect.

use super::Scene;
use crate::model::{Model, Noise};
use crate::report::mixture::shape_words;
use crate::report::plot::draw::{Area, Axis, Cloud, Figure, Line, Panel, Swatch};
use crate::report::plot::{Colour, Picture};

/// Points along a density.
const STEPS: usize = 400;
/// The histogram of residuals spans this share of the noise.
const SHOWN_NOISE: f64 = 0.998;

/// The expected count of rows for each unit of an axis: `rows` times the density of a noise about `centre`.
struct Bell {
    noise: Noise,
    centre: f64,
    rows: usize,
    colour: Colour,
}

impl Scene<'_> {
    /// Each row's residual in units of its model's noise: against the fitted value, and as a histogram.
    pub fn residuals(&self) -> Picture {
        let (models, assigned, fitted) = (self.model.models(), self.assigned, &self.assigned.fitted[0]);
        let mut standard = vec![f64::NAN; fitted.len()];
        for (m, model) in models.iter().enumerate() {
            for &row in assigned.classes[m + 1].iter().chain(&assigned.outliers_near[m]) {
                standard[row] = (self.response[row] - fitted[row]) / model.noise.sigma;
            }
        }
        let noise = Noise::round(models[0].noise.shape, 1.0, 1);
        let notes =
            vec!["in units of each model's noise".into(), format!("the curve is {}", shape_words(&noise))];
        let mut figure = Figure::new("Residuals".into(), notes);
        let cells = figure.cells(2, 2, 300.0);

        let across =
            Axis::around("fitted", fitted, &assigned.classes).with_scale(self.response_axis.scale.clone());
        let mut panel =
            Panel::new(cells[0], "", &across, &Axis::around("residual", &standard, &assigned.classes));
        panel.cloud(Cloud { x: fitted, y: &standard, classes: &assigned.classes });
        panel.line(&across.ends.map(|end| [end, 0.0]), Line::GUIDE);
        figure.add(&panel);

        let widest = noise.shape.radius(SHOWN_NOISE, 1).clamp(4.0, 8.0);
        let bell = Bell {
            noise,
            centre: 0.0,
            rows: assigned.rows() - assigned.classes[0].len(),
            colour: Colour::INK,
        };
        let axis = Axis::between("residual", [-widest, widest]);
        figure.add(&histogram(cells[1], &axis, &standard, &assigned.classes, &[bell]));
        figure.finish(self.keys(Swatch::Mark, |_| String::new()))
    }

    /// With no inputs at all: the responses, and each model's density.
    pub(super) fn histogram(&self, figure: &mut Figure) {
        let bell = |(m, model): (usize, &Model)| {
            let rows = self.assigned.confusion[m + 1].iter().sum::<f64>().round() as usize;
            Bell {
                noise: model.noise,
                centre: model.parameters[0],
                rows,
                colour: Colour::of_class(m + 1).deep(),
            }
        };
        let bells: Vec<Bell> = self.model.models().iter().enumerate().map(bell).collect();
        let cell = figure.grid(1)[0];
        figure.add(&histogram(cell, &self.response_axis, &self.response, &self.assigned.classes, &bells));
    }
}

/// Counts stacked by class, with the outliers on top.
fn histogram(cell: Area, axis: &Axis, values: &[f64], classes: &[Vec<usize>], bells: &[Bell]) -> Panel {
    let rows: usize = classes.iter().map(Vec::len).sum();
    let bins = ((4.0 * (rows as f64).cbrt()) as usize).clamp(12, 80);
    let (mut heights, mut blocks) = (vec![0.0; bins], Vec::new());
    for class in (1..classes.len()).chain([0]) {
        let below = heights.clone();
        let shares = classes[class].iter().map(|&row| axis.share(values[row]));
        shares
            .filter(|share| (0.0..1.0).contains(share))
            .for_each(|share| heights[(share * bins as f64) as usize] += 1.0);
        let grown = (0..bins).filter(|&bin| heights[bin] > below[bin]);
        blocks.extend(grown.map(|bin| (class, bin as f64, [below[bin], heights[bin]])));
    }
    let expected = |bell: &Bell, x: f64| {
        let density = (bell.noise.log_peak() - bell.noise.fall([x - bell.centre, 0.0])).exp();
        bell.rows as f64 * density * axis.span() / bins as f64
    };
    let tallest = heights.iter().copied().fold(1.0, f64::max);
    // A model with almost no noise has a peak without bound.
    let top = bells.iter().map(|bell| expected(bell, bell.centre).min(1.5 * tallest)).fold(tallest, f64::max);
    let mut panel = Panel::new(cell, "", axis, &Axis::between("rows", [0.0, 1.05 * top]));
    for (class, bin, [low, high]) in blocks {
        let edge = |part: f64| axis.value((bin + part) / bins as f64);
        panel.block([edge(0.04), low], [edge(0.96), high], Colour::of_class(class));
    }
    for bell in bells {
        let x = (0..=STEPS).map(|step| axis.value(step as f64 / STEPS as f64));
        panel.line(&x.map(|x| [x, expected(bell, x)]).collect::<Vec<_>>(), Line::solid(bell.colour, 1.8));
    }
    panel
}
