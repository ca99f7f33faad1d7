//! With several inputs: the response against each model's value, a panel to a model.

use super::{Scene, values};
use crate::Result;
use crate::model::TableModel;
use crate::report::mixture::model_name;
use crate::report::plot::assigned::only;
use crate::report::plot::draw::{Axis, Cloud, Figure, Panel};

/// About how many rows of other models lie behind a model's own, over all panels.
const BACKDROP_ROWS: usize = 4000;

impl Scene<'_> {
    pub(super) fn agreement(&self, figure: &mut Figure) -> Result<()> {
        let (models, assigned) = (self.model.models(), self.assigned);
        let stride = (assigned.rows() * models.len()).div_ceil(BACKDROP_ROWS).max(1);
        let labelled = assigned.classes[1..]
            .iter()
            .enumerate()
            .flat_map(|(m, rows)| rows.iter().map(move |&row| (m, row)));
        let (owners, sample): (Vec<usize>, Vec<usize>) = labelled.step_by(stride).unzip();
        let sampled = values(self.model, &only(self.table, &self.model.columns().0)?.select(&sample))?;

        for (m, cell) in figure.grid(models.len()).into_iter().enumerate() {
            let mut classes = vec![Vec::new(); m + 2];
            classes[0].clone_from(&assigned.outliers_near[m]);
            classes[m + 1].clone_from(&assigned.classes[m + 1]);
            let fitted = Axis { label: "fitted".into(), ..self.response_axis.clone() };
            let heading = format!("Model {}", model_name(self.model.estimate(), m));
            let mut panel = Panel::new(cell, &heading, &fitted, &self.response_axis);
            let diagonal = fitted.ends.map(|end| [end, end]);
            let others = (0..sample.len()).filter(|&at| owners[at] != m);
            panel.backdrop(others.map(|at| [sampled[m][at], self.response[sample[at]]]));
            let own = Cloud { x: &assigned.fitted[0], y: &self.response, classes: &classes };
            panel.fit(own, &[self.trace(m, diagonal.into())]);
            figure.add(&panel);
        }
        Ok(())
    }
}
