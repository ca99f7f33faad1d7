//! A family of one's own: finds the circles among scattered points.

use nalgebra::{Matrix3, Vector3};
use plurifit::Runtime;
use plurifit::model::{Family, Samples};
use plurifit::search::{Problem, Settings, find_models};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// The parameters are the centre and the radius. The columns are x and y.
#[derive(Debug)]
struct Circle;

impl Family for Circle {
    fn freedom(&self) -> usize {
        3
    }

    fn minimal_rows(&self) -> usize {
        3
    }

    fn residuals(&self, circle: &[f64], columns: &[Vec<f64>], out: &mut [f64]) {
        for ((out, x), y) in out.iter_mut().zip(&columns[0]).zip(&columns[1]) {
            *out = (x - circle[0]).hypot(y - circle[1]) - circle[2];
        }
    }

    /// The normal equations of x² + y² = 2ax + 2by + c, which is linear in a, b and c.
    fn moments(&self, _: Option<&[f64]>, columns: &[Vec<f64>], weights: &[f32]) -> Vec<f64> {
        let (mut matrix, mut right) = (Matrix3::zeros(), Vector3::zeros());
        for ((x, y), &weight) in columns[0].iter().zip(&columns[1]).zip(weights) {
            let terms = Vector3::new(2.0 * x, 2.0 * y, 1.0);
            matrix += terms * terms.transpose() * f64::from(weight);
            right += terms * (x * x + y * y) * f64::from(weight);
        }
        [matrix.as_slice(), right.as_slice()].concat()
    }

    fn solve(&self, _: Option<&[f64]>, moments: &[f64]) -> Option<Vec<f64>> {
        let solved =
            Matrix3::from_row_slice(&moments[..9]).cholesky()?.solve(&Vector3::from_row_slice(&moments[9..]));
        Some(vec![solved.x, solved.y, (solved.z + solved.xy().norm_squared()).sqrt()])
    }
}

fn main() -> plurifit::Result<()> {
    let circles = [[-0.3, 0.0, 0.6], [0.4, 0.2, 0.5], [0.1, -0.5, 0.3]];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut point = |row: usize| match circles.get(row % 4) {
        Some([x, y, radius]) => {
            let (sin, cos) = rng.random_range(0.0..std::f64::consts::TAU).sin_cos();
            let radius = radius + (0..4).map(|_| rng.random_range(-0.008..0.008)).sum::<f64>();
            (x + radius * cos, y + radius * sin)
        }
        None => (rng.random_range(-1.0..1.0), rng.random_range(-1.0..1.0)),
    };
    let (x, y): (Vec<f64>, Vec<f64>) = (0..800).map(&mut point).unzip();

    // The density of a stray point's distance from a circle is at most the circle's length over the frame's area.
    let samples = Samples::new(vec![x, y], 1, vec![std::f32::consts::FRAC_PI_2.ln(); 800]);
    let found = find_models(&Problem::new(&samples, Circle), &Settings::default(), &Runtime::default())?;
    for model in &found.mixture.models {
        println!("centre {:.2?}, radius {:.2}", &model.parameters[..2], model.parameters[2]);
    }
    Ok(())
}
