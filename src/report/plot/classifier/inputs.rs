//! The classes along each input, and on a map of two.

use super::Classified;
use super::bins::{Bin, contrast, mark_shares};
use crate::data::{Column, Table};
use crate::numeric::kernels::argmax;
use crate::numeric::robust::extent;
use crate::report::plot::draw::{Area, Axis, Cloud, Figure, HALF_WIDTH, Panel, Scale, scatter};
use crate::report::plot::mixture::axis_for;
use crate::{Result, Runtime};

/// Points along the curves of a lone input.
const STEPS: usize = 240;

/// One input, and the classes along it.
pub(super) struct Input {
    axis: Axis,
    bins: Vec<Bin>,
    /// For a lone numeric input, bins so narrow that they trace the probabilities themselves.
    narrow: Option<Vec<Bin>>,
}

impl Input {
    fn is_numeric(&self) -> bool {
        !matches!(self.axis.scale, Scale::Levels(_))
    }
}

impl Classified<'_> {
    /// The inputs, with those first along which the probabilities change most.
    pub(super) fn inputs(&self) -> Result<Vec<Input>> {
        let design = self.classifier.design();
        let names = design.inputs();
        let count = ((1.5 * (self.rows() as f64).cbrt()) as usize).clamp(3, 30);
        let input = |name: &String| {
            if design.reads_as_category(name) {
                let labels = self.table.column(name)?.categories();
                let codes: Vec<f64> = labels.codes.iter().map(|&code| code.into()).collect();
                let bins = self.bins(&codes, &Vec::from_iter((0..labels.levels.len()).map(|at| at as f64)));
                return Ok(Input { axis: Axis::levels(name, labels.levels), bins, narrow: None });
            }
            let values = self.table.numbers(name)?;
            let bins = |count| self.bins(values, &self.even_edges(values, count));
            let axis = axis_for(self.table, name, values, &self.classes);
            Ok(Input { axis, bins: bins(count), narrow: (names.len() == 1).then(|| bins(STEPS)) })
        };
        let mut inputs: Vec<Input> = names.iter().map(input).collect::<Result<_>>()?;
        inputs.sort_by(|a, b| contrast(&b.bins).total_cmp(&contrast(&a.bins)));
        Ok(inputs)
    }

    /// Lines for the mean probabilities, and marks for the observed shares.
    pub(super) fn along(&self, input: &Input, cell: Area) -> Panel {
        let label = match self.classifier.classes() {
            [_, second] => format!("probability of {second}"),
            _ => "probability".into(),
        };
        let mut panel = Panel::new(cell, "", &input.axis, &Axis::between(&label, [0.0, 1.0]).padded());
        for class in self.traced() {
            let point = |bin: &Bin, side: f64| [bin.place + side, bin.predicted[class]];
            if input.is_numeric() {
                let bins = input.narrow.as_ref().unwrap_or(&input.bins);
                panel.curve(&bins.iter().map(|bin| point(bin, 0.0)).collect::<Vec<_>>(), class + 1);
            } else {
                let ledge = |bin| [-HALF_WIDTH, HALF_WIDTH].map(|side| point(bin, side));
                input.bins.iter().for_each(|bin| panel.curve(&ledge(bin), class + 1));
            }
        }
        self.traced().for_each(|class| mark_shares(&mut panel, &input.bins, class));
        panel
    }

    /// The rows on the first two numeric inputs, or the only one. If two are all, the likeliest class lies behind.
    pub(super) fn map(&self, inputs: &[Input], figure: &mut Figure, runtime: &Runtime) -> Result<()> {
        let mut numeric = inputs.iter().filter(|input| input.is_numeric()).map(|input| &input.axis);
        let Some(across) = numeric.next() else { return Ok(()) };
        let x = self.table.numbers(&across.label)?;
        let Some(up) = numeric.next() else {
            self.strips(x, across, figure);
            return Ok(());
        };
        let is_whole = inputs.len() == 2;
        let heading = if is_whole { "The rows, over the likeliest class" } else { "The rows" };
        let mut panel = Panel::new(figure.row(400.0), heading, across, up);
        let y = self.table.numbers(&up.label)?;
        // A term such as log(x) may have no value in the margin, so that repeats the rows' edge.
        let within = |axis: &Axis, rows: &[f64], points: Vec<f64>| {
            let [low, high] = extent(rows);
            (axis.label.clone(), Column::Numbers(points.iter().map(|at| at.max(low).min(high)).collect()))
        };
        let likeliest = |[first, second]: [Vec<f64>; 2]| {
            let columns = [within(across, x, first), within(up, y, second)];
            let p = self.classifier.probabilities(&Table::new(columns.into())?, runtime)?;
            Result::Ok((0..p[0].len()).map(|at| 1 + argmax(p.iter().map(|p| p[at]))).collect())
        };
        if is_whole {
            panel.regions(|points| likeliest(points).unwrap_or_default());
        }
        panel.cloud(Cloud { x, y, classes: &self.classes });
        figure.add(&panel);
        Ok(())
    }

    /// The rows along one input, in a strip for each class.
    fn strips(&self, x: &[f64], across: &Axis, figure: &mut Figure) {
        let (count, mut y) = (self.probabilities.len(), vec![0.0; x.len()]);
        for (class, rows) in self.classes[1..].iter().enumerate() {
            rows.iter().for_each(|&row| y[row] = class as f64 + scatter(row));
        }
        let cell = figure.row((70.0 + 50.0 * count as f64).min(400.0));
        let mut panel =
            Panel::new(cell, "The rows", across, &Axis::levels("class", vec![String::new(); count]));
        panel.cloud(Cloud { x, y: &y, classes: &self.classes });
        figure.add(&panel);
    }
}
