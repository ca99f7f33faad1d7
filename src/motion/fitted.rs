//! Fitted motions.

use std::sync::Arc;

use super::{COLUMNS, Match, MotionKind, table_of};
use crate::assign::{Rule, assign};
use crate::data::Table;
use crate::model::{Estimate, Family, Model, TableModel};
use crate::{Error, Result};

/// One motion from the first frame to the second.
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    /// Its form.
    pub kind: MotionKind,
    /// As its family in [`families`](crate::model::families) lays them out.
    pub parameters: Vec<f64>,
}

impl Motion {
    /// Its 3x3 matrix by rows. A quadratic flow has none.
    pub fn matrix(&self) -> Option<[[f64; 3]; 3]> {
        let row = |row: usize| std::array::from_fn(|column| self.parameters[3 * row + column]);
        (self.kind != MotionKind::Quadratic).then(|| std::array::from_fn(row))
    }

    /// Where points go. A fundamental matrix gives only a line, so for it these are the points of the
    /// affine map that fits its matches best.
    pub fn map(&self, points: &[[f64; 2]]) -> Vec<[f64; 2]> {
        let (family, parameters) = match self.kind {
            MotionKind::Fundamental => (MotionKind::Affine.family(), &self.parameters[9..]),
            kind => (kind.family(), &self.parameters[..]),
        };
        let (rows, mut out) = (points.len(), vec![0.0; 2 * points.len()]);
        let [x, y] = [0, 1].map(|axis| points.iter().map(|point| point[axis]).collect());
        family.fitted(parameters, &[vec![1.0; rows], x, y, vec![0.0; rows], vec![0.0; rows]], &mut out);
        (0..rows).map(|row| [out[row], out[rows + row]]).collect()
    }
}

/// Motions in the user's coordinates, with their noise, their regions and the share of wrong matches.
#[derive(Clone, Debug)]
pub struct Motions {
    pub(crate) kinds: Vec<MotionKind>,
    /// One for each kind.
    pub(crate) families: Vec<Arc<dyn Family>>,
    pub(crate) estimate: Estimate,
}

impl Motions {
    /// The motions, in the order of the estimate's models.
    pub fn motions(&self) -> Vec<Motion> {
        self.estimate.mixture().models.iter().map(|model| self.motion(model)).collect()
    }

    pub(crate) fn motion(&self, model: &Model) -> Motion {
        Motion { kind: self.kinds[model.family_among(&self.families)], parameters: model.parameters.clone() }
    }

    /// Each match's motion from 1, or 0 for a wrong or incomplete match.
    pub fn labels(&self, matches: &[Match]) -> Result<Vec<usize>> {
        let assignment = assign(self, &table_of(matches)?, &Rule::default())?;
        Ok(assignment.class.into_iter().map(Option::unwrap_or_default).collect())
    }
}

impl TableModel for Motions {
    fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    fn columns(&self) -> (Vec<String>, Vec<String>) {
        (COLUMNS[..2].iter().map(ToString::to_string).collect(), self.response_names())
    }

    fn response_names(&self) -> Vec<String> {
        COLUMNS[2..].iter().map(ToString::to_string).collect()
    }

    fn inputs(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        Ok(vec![
            vec![1.0; table.rows()],
            table.numbers(COLUMNS[0])?.to_vec(),
            table.numbers(COLUMNS[1])?.to_vec(),
        ])
    }

    fn responses(&self, table: &Table) -> Result<Vec<Vec<f64>>> {
        COLUMNS[2..].iter().map(|name| Ok(table.numbers(name)?.to_vec())).collect()
    }

    fn check_predicts(&self) -> Result<()> {
        let motions = self.motions();
        if motions.is_empty() {
            return Err(Error::Model(
                "the model holds no motion, so it cannot say where a point goes".into(),
            ));
        }
        if motions.iter().any(|motion| motion.kind == MotionKind::Fundamental) {
            let reason =
                "a fundamental matrix puts a point on a line, and its place there depends on its depth";
            return Err(Error::Model(format!("{reason}; `assign` works, and other kinds of motion predict")));
        }
        Ok(())
    }
}
