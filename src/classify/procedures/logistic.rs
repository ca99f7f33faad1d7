//! Logistic regression on the first few inputs: the families of section 7B.

use serde::{Deserialize, Serialize};

use crate::classify::sample::{Columns, Sample};
use crate::numeric::softmax::Softmax;
use crate::{Error, Result};

/// Newton's method needs about five steps, and a few dozen on separable data.
pub(super) const NEWTON_STEPS: usize = 50;
/// A Newton step costs the square of this for each row.
const MAX_COEFFICIENTS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(in crate::classify) struct Logistic(Softmax);

/// Refuses a regression that would take too long.
pub(super) fn check_size(classes: usize, width: usize) -> Result<()> {
    let coefficients = (classes - 1) * (width + 1);
    if coefficients > MAX_COEFFICIENTS {
        return Err(Error::Limit(format!(
            "{classes} classes and {width} input columns make {coefficients} logistic coefficients, and the limit \
             is {MAX_COEFFICIENTS}; use fewer terms, or only the candidates tree and net"
        )));
    }
    Ok(())
}

impl Logistic {
    pub fn fit(sample: &Sample, width: usize, rows: &[usize]) -> Self {
        let (inputs, targets) = sample.training(width, rows);
        // This ridge matters only when the rows are few for the columns, or separable.
        let ridge = width as f64 / inputs.rows as f64;
        let mut softmax = Softmax::uniform(sample.classes, width);
        softmax.improve(&inputs.slices(), &targets.slices(), ridge, NEWTON_STEPS);
        Self(softmax)
    }

    pub fn width(&self) -> usize {
        self.0.coefficients.first().map_or(0, |row| row.len().saturating_sub(1))
    }

    pub fn probabilities(&self, inputs: &Columns, out: &mut Columns) {
        self.0.probabilities(&inputs.slices()[..self.width()], &mut out.values);
    }

    pub fn is_valid(&self, classes: usize, width: usize) -> bool {
        self.width() <= width && self.0.is_valid(classes, self.width())
    }
}
