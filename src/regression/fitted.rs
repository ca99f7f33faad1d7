//! A fitted set of regressions.

use std::sync::Arc;

use crate::Result;
use crate::data::{Design, Table};
use crate::model::families::Linear;
use crate::model::{Estimate, Family, Model, TableModel};

/// Regressions in the user's units, with the formulas that turn a table into their terms.
#[derive(Clone, Debug)]
pub struct Regression {
    pub(crate) designs: Vec<Design>,
    /// One for each design.
    pub(crate) families: Vec<Arc<dyn Family>>,
    pub(crate) estimate: Estimate,
}

impl Regression {
    /// The designs' terms lie side by side, and each family reads its own.
    pub(crate) fn families_of(designs: &[Design]) -> Vec<Arc<dyn Family>> {
        let family = |start: &mut usize, design: &Design| {
            let terms = *start..*start + design.names().len();
            *start = terms.end;
            Some(Arc::new(Linear { terms }) as Arc<dyn Family>)
        };
        designs.iter().scan(0, family).collect()
    }

    /// The models. Each one's parameters are the coefficients of its [`design`](Self::design).
    pub fn models(&self) -> &[Model] {
        &self.estimate.mixture().models
    }

    /// The formulas that the models chose from.
    pub fn designs(&self) -> &[Design] {
        &self.designs
    }

    /// The formula of one of the models.
    pub fn design(&self, model: &Model) -> &Design {
        &self.designs[model.family_among(&self.families)]
    }
}

impl TableModel for Regression {
    fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    fn columns(&self) -> (Vec<String>, Vec<String>) {
        (input_columns(&self.designs), self.designs[0].response_columns())
    }

    fn response_names(&self) -> Vec<String> {
        vec![self.designs[0].response_name().to_owned()]
    }

    fn inputs(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        let matrices: Vec<_> =
            self.designs.iter().map(|design| design.matrix(table)).collect::<Result<_>>()?;
        Ok(matrices.into_iter().flatten().map(std::borrow::Cow::into_owned).collect())
    }

    fn responses(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        Ok(vec![self.designs[0].response(table)?.into_owned()])
    }
}

/// The table's columns that any of the designs reads, each once.
pub(super) fn input_columns(designs: &[Design]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for name in designs.iter().flat_map(Design::inputs) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
