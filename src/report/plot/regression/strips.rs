//! With one category and no numeric input: the rows of each level side by side.

use super::{Scene, values};
use crate::Result;
use crate::report::plot::assigned::only;
use crate::report::plot::draw::{Axis, Cloud, Figure, HALF_WIDTH, Panel, scatter};

impl Scene<'_> {
    pub(super) fn strips(&self, figure: &mut Figure) -> Result<()> {
        let (name, classes) = (&self.categorical[0], &self.assigned.classes[..]);
        let labels = self.table.column(name)?.categories();
        let x: Vec<f64> =
            labels.codes.iter().enumerate().map(|(row, &code)| f64::from(code) + scatter(row)).collect();
        let mut examples = vec![None; labels.levels.len()];
        classes.iter().flatten().for_each(|&row| examples[labels.codes[row] as usize] = Some(row));
        let examples: Vec<usize> = examples.into_iter().flatten().collect();
        let heights = values(self.model, &only(self.table, &self.categorical)?.select(&examples))?;
        let ledges = |m: usize| {
            let ledge = |(&row, &y): (&usize, &f64)| {
                [-HALF_WIDTH, HALF_WIDTH].map(|side| [f64::from(labels.codes[row]) + side, y])
            };
            examples.iter().zip(&heights[m]).map(ledge)
        };

        let axis = Axis::levels(name, labels.levels.clone());
        let mut panel = Panel::new(figure.grid(1)[0], "", &axis, &self.response_axis);
        let traces = (0..heights.len()).flat_map(|m| ledges(m).map(move |ledge| self.trace(m, ledge.into())));
        panel.fit(Cloud { x: &x, y: &self.response, classes }, &traces.collect::<Vec<_>>());
        figure.add(&panel);
        Ok(())
    }
}
