//! The generating models of each scenario.

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::data::{Design, Learned};
use crate::model::{
    Background, Boxes, DomainColumn, Estimate, Gate, Keypoints, Member, Mixture, Model, Noise, Plateau,
    Region, Shape, TableModel,
};
use crate::motion::{COLUMNS, MotionKind, Motions};
use crate::regression::Regression;

/// The width and height of the frames of [`Scenario::Motion`].
const FRAME: [f64; 2] = [640.0, 480.0];

/// A way to generate data. Unless it says otherwise, it is `y ~ x` with x uniform from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Scenario {
    /// Two lines with a jump between them: the paper's figure 3
    Disjoint,
    /// Two lines that share the middle of the range: figure 4
    Partial,
    /// Two lines that cross, both everywhere: figure 5
    Overlapping,
    /// Three lines among 40 % of outliers
    Clutter,
    /// A regime that gives way to another, and returns
    Returning,
    /// Two lines with Student-t noise of 3 degrees of freedom
    HeavyTails,
    /// A line and a parabola: fit "y ~ x" "y ~ x + I(x^2)"
    LineAndParabola,
    /// One plane on a disc and another on the ring around it: fit "y ~ x1 + x2"
    Ring,
    /// Matches in a 640 x 480 frame: two affine motions that share its middle, and 20 % wrong matches
    Motion,
}

/// The models behind a scenario.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Truth {
    /// Regressions.
    Regression(Regression),
    /// Motions.
    Motion(Motions),
}

impl Truth {
    /// The models, to assign with or to measure risk against.
    pub fn model(&self) -> &dyn TableModel {
        match self {
            Self::Regression(model) => model,
            Self::Motion(model) => model,
        }
    }
}

/// A weight, coefficients, and the intervals of x where they apply; none stands for everywhere.
type Curve = (f64, &'static [f64], &'static [[f64; 2]]);

impl Scenario {
    /// The generating models.
    pub fn truth(self) -> Truth {
        let gaussian = |sigma| Noise::round(Shape::Gaussian, sigma, 1);
        let crossing: &[Curve] = &[(0.6, &[0.0, 1.0], &[]), (0.4, &[1.0, -1.0], &[])];
        Truth::Regression(match self {
            Self::Disjoint => curves(
                &[(0.5, &[0.0, 1.0], &[[0.0, 0.5]]), (0.5, &[1.5, -1.0], &[[0.5, 1.0]])],
                gaussian(0.1),
            ),
            Self::Partial => curves(
                &[(0.5, &[0.0, 1.0], &[[0.0, 0.65]]), (0.5, &[0.7, 0.5], &[[0.35, 1.0]])],
                gaussian(0.1),
            ),
            Self::Overlapping => curves(crossing, gaussian(0.1)),
            Self::Clutter => {
                let lines: &[Curve] =
                    &[(0.4, &[0.0, 1.0], &[]), (0.35, &[1.0, -1.0], &[]), (0.25, &[0.2, 0.1], &[])];
                let mut truth = curves(lines, gaussian(0.02));
                truth.estimate.members[0].mixture.outliers = 0.4;
                truth.estimate.background = Some(Background::Plateau(Plateau { low: -0.5, high: 1.5 }));
                truth
            }
            Self::Returning => curves(
                &[(0.7, &[0.0, 1.0], &[[0.0, 0.3], [0.6, 1.0]]), (0.3, &[1.5, -1.0], &[[0.3, 0.6]])],
                gaussian(0.1),
            ),
            Self::HeavyTails => curves(crossing, Noise::round(Shape::StudentT(3.0), 0.05, 1)),
            Self::LineAndParabola => {
                curves(&[(0.55, &[0.2, 0.6], &[]), (0.45, &[1.0, -4.0, 4.0], &[])], gaussian(0.05))
            }
            Self::Ring => ring(gaussian(0.1)),
            Self::Motion => return Truth::Motion(motions()),
        })
    }

    /// One row's inputs, of which a scenario reads as many as it has.
    pub(super) fn input(self, rng: &mut Xoshiro256PlusPlus) -> [f64; 2] {
        let [u, v]: [f64; 2] = [rng.random(), rng.random()];
        match self {
            Self::Ring => [u.sqrt() * (TAU * v).cos(), u.sqrt() * (TAU * v).sin()],
            Self::Motion => [u * FRAME[0], v * FRAME[1]],
            _ => [u, v],
        }
    }
}

/// Polynomials in x.
fn curves(curves: &[Curve], noise: Noise) -> Regression {
    let has_parabola = curves.iter().any(|curve| curve.1.len() == 3);
    let formulas = &["y ~ x", "y ~ x + I(x^2)"][..1 + usize::from(has_parabola)];
    let region = |curve: &Curve| {
        let spans = if curve.2.is_empty() { &[[0.0, 1.0]] } else { curve.2 };
        Region(spans.iter().map(|&span| vec![span]).collect())
    };
    let regions: Vec<Region> = curves.iter().map(region).collect();
    let is_everywhere = curves.iter().all(|curve| curve.2.is_empty());
    let gate = if is_everywhere { Gate::Constant } else { Gate::Boxes(Boxes { regions: regions.clone() }) };
    regression(formulas, curves, noise, gate, regions)
}

/// The inputs fill the unit disc, and the inner model takes `x1^2 + x2^2 < 0.4`.
fn ring(noise: Noise) -> Regression {
    let unchanged = serde_json::json!({"centre": 0.0, "unit": 1.0});
    let gate = serde_json::json!({
        "kind": "smooth", "quadratic": true, "hard": true, "scalings": [unchanged, unchanged],
        "coefficients": [[0.0, 0.0, 0.0, 0.0, 0.0, 0.0], [4.0, 0.0, 0.0, -10.0, 0.0, -10.0]],
    });
    let gate = serde_json::from_value(gate).expect("the gate is well formed");
    let regions = [1.0, 0.4_f64.sqrt()].map(|radius| Region(vec![vec![[-radius, radius]; 2]]));
    let planes: &[Curve] = &[(0.6, &[0.0, 0.5, 0.3], &[]), (0.4, &[0.6, -0.3, 0.2], &[])];
    regression(&["y ~ x1 + x2"], planes, noise, gate, regions.into())
}

/// Each curve takes the formula that has as many terms as it has coefficients.
fn regression(
    formulas: &[&str],
    curves: &[Curve],
    noise: Noise,
    gate: Gate,
    regions: Vec<Region>,
) -> Regression {
    let design = |text: &&str| Design::restore(text, Learned::default()).expect("the formula is well formed");
    let designs: Vec<Design> = formulas.iter().map(design).collect();
    let families = Regression::families_of(&designs);
    let model = |curve: &Curve| {
        let at = designs.iter().position(|design| design.names().len() == curve.1.len()).unwrap_or(0);
        Model { family: Arc::clone(&families[at]), parameters: curve.1.to_vec(), noise }
    };
    let weights = curves.iter().map(|curve| curve.0).collect();
    let mixture = Mixture { models: curves.iter().map(model).collect(), weights, gate, outliers: 0.0 };
    let estimate = estimate(mixture, designs[0].inputs(), regions);
    Regression { designs, families, estimate }
}

/// A pan on the left, and a turn with a slight zoom on the right.
fn motions() -> Motions {
    let ([width, height], family) = (FRAME, MotionKind::Affine.family());
    let matrices = [
        [1.0, 0.0, 6.0, 0.0, 1.0, -2.0, 0.0, 0.0, 1.0],
        [1.02, -0.04, 4.0, 0.04, 1.02, -22.0, 0.0, 0.0, 1.0],
    ];
    let noise = Noise::round(Shape::Gaussian, 0.7, 2);
    let models =
        matrices.map(|matrix| Model { family: Arc::clone(&family), parameters: matrix.into(), noise });
    let regions =
        [[0.0, 0.65], [0.35, 1.0]].map(|span| Region(vec![vec![span.map(|end| end * width), [0.0, height]]]));
    let gate = Gate::Boxes(Boxes { regions: regions.to_vec() });
    let mixture = Mixture { models: models.into(), weights: vec![0.5; 2], gate, outliers: 0.2 };
    let mut estimate =
        estimate(mixture, COLUMNS[..2].iter().map(ToString::to_string).collect(), regions.into());
    estimate.background =
        Some(Background::Keypoints(Keypoints::flat(FRAME.map(|high| Plateau { low: 0.0, high }))));
    Motions { kinds: vec![MotionKind::Affine], families: vec![family], estimate }
}

fn estimate(mixture: Mixture, inputs: Vec<String>, regions: Vec<Region>) -> Estimate {
    Estimate {
        names: vec![None; mixture.models.len()],
        members: vec![Member::alone(mixture)],
        background: None,
        domain: inputs.into_iter().map(|name| DomainColumn { name, unit: 1.0, time: false }).collect(),
        regions,
        response_unit: 1.0,
        group: None,
        precision: Vec::new(),
    }
}
