//! Section 3C: random relabelling that keeps every probability away from 0 and 1.
//!
//! With K classes the modified labels have the probabilities `g = rho f + (1 - rho) / K`. Fit to them,
//! [`project`](Modification::project) each candidate's estimate of g, mix, and
//! [`restore`](Modification::restore) the mixture.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Keeps each label with probability rho, and otherwise draws one uniformly.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Modification {
    rho: f64,
}

impl Modification {
    /// `rho` is at least 1/2 and below 1. The nearer to 1, the less of the data is lost.
    pub fn new(rho: f64) -> Result<Self> {
        if (0.5..1.0).contains(&rho) {
            Ok(Self { rho })
        } else {
            Err(Error::Settings(format!("rho must be at least 0.5 and below 1, not {rho}")))
        }
    }

    /// The probability of keeping a label.
    pub fn rho(self) -> f64 {
        self.rho
    }

    /// Modifies labels, which count from 0 and are below `classes`.
    pub fn relabel(self, labels: &mut [usize], classes: usize, seed: u64) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        for label in labels {
            if !rng.random_bool(self.rho) {
                *label = rng.random_range(0..classes.max(1));
            }
        }
    }

    /// Moves one row's class probabilities to the nearest that g can have, each at least `(1 - rho) / K`.
    pub fn project(self, g: &mut [f64]) {
        let floor = self.floor(g);
        // The nearest point is max(g - shift, floor), with the shift that makes it sum to 1. Each pass
        // finds the shift for the classes still above the floor, of which there are fewer every time.
        let mut shift = 0.0;
        for _ in 0..g.len() {
            let free = g.iter().map(|g| g - floor).filter(|&excess| excess > shift);
            shift = (free.clone().sum::<f64>() - self.rho) / free.count() as f64;
        }
        g.iter_mut().for_each(|g| *g = (*g - shift).max(floor));
    }

    /// Turns one row's mixed estimate of g into an estimate of f: `(g - (1 - rho) / K) / rho`.
    pub fn restore(self, g: &mut [f64]) {
        let floor = self.floor(g);
        g.iter_mut().for_each(|g| *g = ((*g - floor) / self.rho).clamp(0.0, 1.0));
    }

    fn floor(self, probabilities: &[f64]) -> f64 {
        (1.0 - self.rho) / probabilities.len() as f64
    }
}

impl TryFrom<f64> for Modification {
    type Error = Error;

    fn try_from(rho: f64) -> Result<Self> {
        Self::new(rho)
    }
}

impl From<Modification> for f64 {
    fn from(modification: Modification) -> Self {
        modification.rho
    }
}
