//! Where each model applies: along one column, or on a map of two.

use super::Scene;
use crate::Result;
use crate::model::{Gate, Mixture, Samples, TableModel};
use crate::numeric::kernels::argmax;
use crate::report::plot::draw::{Cloud, Figure, Panel};
use crate::report::text::position;

impl Scene<'_> {
    /// The breaks along the domain, each with its label.
    pub(super) fn breaks(&self) -> Vec<(f64, String)> {
        let estimate = self.model.estimate();
        let rule = |&at: &f64| (at, position(at, &estimate.domain[0]));
        estimate.breaks().unwrap_or_default().iter().map(rule).collect()
    }

    /// Adds a panel, unless the models apply everywhere or their one domain column is `shown` already.
    pub(super) fn domains(&self, figure: &mut Figure, shown: Option<&String>) -> Result<()> {
        const HEADING: &str = "Where each model applies";
        let (estimate, classes) = (self.model.estimate(), &self.assigned.classes[..]);
        if matches!(estimate.mixture().gate, Gate::Constant) || self.model.models().len() < 2 {
            return Ok(());
        }
        match &estimate.domain[..] {
            [only] if shown != Some(&only.name) => {
                let (x, axis) = self.column_axis(&only.name)?;
                let mut panel = Panel::new(figure.row(280.0), HEADING, &axis, &self.response_axis);
                panel.cloud(Cloud { x, y: &self.response, classes });
                panel.rules(&self.breaks());
                figure.add(&panel);
            }
            [first, second] => {
                let ((x, across), (y, up)) =
                    (self.column_axis(&first.name)?, self.column_axis(&second.name)?);
                let mut panel = Panel::new(figure.row(420.0), HEADING, &across, &up);
                panel.regions(|points| likeliest(estimate.mixture(), points));
                panel.cloud(Cloud { x, y, classes });
                figure.add(&panel);
            }
            _ => {}
        }
        Ok(())
    }
}

/// The class that the gate favours at each point.
fn likeliest(mixture: &Mixture, points: [Vec<f64>; 2]) -> Vec<usize> {
    let count = points[0].len();
    let gates = mixture.gates(&Samples::new(Vec::new(), 0, vec![0.0; count]).with_domain(points.into()));
    (0..count).map(|at| 1 + argmax(gates.iter().map(|gate| gate[at]))).collect()
}
