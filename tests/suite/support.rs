//! Seeded data with known truth.

use plurifit::data::Table;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    /// By Box and Muller's method.
    pub fn normal(&mut self) -> f64 {
        (-2.0 * self.between(1e-300, 1.0).ln()).sqrt() * self.between(0.0, std::f64::consts::TAU).cos()
    }
}

/// A table from rows of numbers.
pub fn table<const N: usize>(names: [&str; N], rows: &[[f64; N]]) -> Table {
    Table::from_numbers((0..N).map(|j| (names[j], rows.iter().map(move |row| &row[j])))).unwrap()
}
