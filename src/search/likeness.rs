//! How the models of one fit compare with each other, on their own rows.

use super::context::Context;
use super::em::{Fit, least_squares};
use crate::model::{Gate, GateKind, Model, Sharing, Source};
use crate::numeric::kernels;

/// Rows less likely than this to be a model's are left out of its comparisons.
const LEAST_MEMBERSHIP: f32 = 0.1;
/// Models that share their domain are one if the rows of either lie closer than this many scales to the other.
const LEAST_GAP: f64 = 1.2;
/// Models of different regions cannot hide each other's rows, so a smaller step tells them apart.
const LEAST_STEP: f64 = 0.4;
/// Models lie side by side if they share less of their domains than the first, and not at all from the second.
const SHARED: [f64; 2] = [0.05, 0.35];
/// Votes of neighbours blur a sharp border by this share.
const BLUR: f64 = 0.15;
/// Neighbouring pieces of one curve are two regimes if their scales differ by this factor.
const OTHER_NOISE: f64 = 8.0;
/// From this redundancy on, the models are plainly inexact.
const INEXACT: f64 = 1.5;
/// Inexact models are one if their gap is below this share of the usual gap between two rows' models.
const SLIGHT: f64 = 0.02;

/// Two models of a fit.
pub(super) struct Pair {
    pub models: [usize; 2],
    /// The gap between their curves over the least that tells two models apart. Below 1 they are twins.
    pub apart: f64,
    /// From 0 to 1: how far they are one surface with a crease, lying side by side and agreeing where they meet.
    pub crease: f64,
}

/// Means, over one model's rows, of its gap to another model.
#[derive(Clone, Copy, Default)]
struct Gap {
    square: f64,
    least_square: f64,
    /// The square in units of the wider noise.
    standard_square: f64,
    /// The other model's part of the two gates.
    other_gate: f64,
}

/// Every pair of models that do not both stand for labels.
pub(super) fn pairs(context: &Context, fit: &Fit) -> Vec<Pair> {
    let count = fit.count();
    if count < 2 {
        return Vec::new();
    }
    let gaps = gaps(context, fit);
    let total: f64 = fit.masses.iter().sum();
    let cells = (0..count).flat_map(|a| (0..count).map(move |b| (a, b)));
    let spread: f64 =
        cells.map(|(a, b)| fit.masses[a] * fit.masses[b] * gaps[a][b].square).sum::<f64>() / total / total;
    // A kink is what pieces along one column are expected to have.
    let are_pieces = matches!(fit.kind(), GateKind::Intervals(Sharing::Exclusive | Sharing::Chain));
    let blur = if matches!(fit.kind(), GateKind::Neighbours { .. }) { BLUR } else { 0.0 };
    let neighbours: Vec<[usize; 2]> = match &fit.mixture.gate {
        Gate::Intervals(gate) => {
            gate.owners().windows(2).map(|pair| [pair[0].min(pair[1]), pair[0].max(pair[1])]).collect()
        }
        _ => Vec::new(),
    };
    let pair = |a: usize, b: usize| {
        let most = |value: fn(Gap) -> f64| value(gaps[a][b]).max(value(gaps[b][a]));
        let shared = gaps[a][b].other_gate + gaps[b][a].other_gate - blur;
        let [one, other] = [gaps[a][b], gaps[b][a]].map(|gap| gap.standard_square.sqrt());
        let mut apart =
            if shared > SHARED[1] { one.min(other) / LEAST_GAP } else { one.max(other) / LEAST_STEP };
        if neighbours.contains(&[a, b]) {
            let ratio = fit.mixture.models[a].noise.sigma / fit.mixture.models[b].noise.sigma;
            let regimes = ratio.max(1.0 / ratio) / OTHER_NOISE;
            apart = apart.min(step_evidence(context, fit, [a, b]).unwrap_or(apart)).max(regimes);
        }
        if context.redundancy > INEXACT {
            apart = apart.min((most(|gap| gap.square) / spread).sqrt() / SLIGHT);
        }
        let agreement = (1.0 - most(|gap| gap.least_square / gap.square).sqrt()).max(0.0);
        let side_by_side = ((SHARED[1] - shared) / (SHARED[1] - SHARED[0])).clamp(0.0, 1.0);
        Pair { models: [a, b], apart, crease: if are_pieces { 0.0 } else { agreement * side_by_side } }
    };
    (context.labelled..count).flat_map(|b| (0..b).map(move |a| pair(a, b))).collect()
}

/// What two pieces lose by following one curve while each keeps its own noise, over what a second curve
/// and its break cost. It is below 1 where only the noise changes.
fn step_evidence(context: &Context, fit: &Fit, pair: [usize; 2]) -> Option<f64> {
    let [a, b] = pair.map(|m| &fit.mixture.models[m]);
    let [own, other] = pair.map(|m| &fit.posterior.membership[m + 1]);
    let finest = a.noise.sigma.min(b.noise.sigma);
    let [first, second] = [a, b].map(|model| (finest / model.noise.sigma).powi(2) as f32);
    let precisions: Vec<f32> =
        own.iter().zip(other).map(|(own, other)| first * own + second * other).collect();
    let family = if a.family.freedom() > b.family.freedom() { &a.family } else { &b.family };
    let shared = least_squares(context, family, a.noise.shape, &context.samples, &precisions)?;
    let loss = |m: usize| {
        let model = &fit.mixture.models[m];
        let squares = |model: &Model| {
            let squares = model.errors(&context.samples).squares();
            context.samples.total(&kernels::product(&squares, &fit.posterior.membership[m + 1]))
        };
        0.5 * (squares(&Model { noise: model.noise, ..shared.clone() }) - squares(model))
    };
    let cost = (1.0 + 0.5 * family.freedom() as f64) * (context.mass / context.redundancy).max(2.0).ln();
    Some((loss(pair[0]) + loss(pair[1])) / context.redundancy / cost)
}

fn gaps(context: &Context, fit: &Fit) -> Vec<Vec<Gap>> {
    let (models, samples, rows) = (&fit.mixture.models, &context.samples, context.samples.rows());
    let residuals: Vec<Vec<f64>> = models.iter().map(|model| model.residuals(samples)).collect();
    let (gates, membership) = (fit.mixture.gates(samples), &fit.posterior.membership[1..]);
    let gaps_from = |a: usize| {
        let own: Vec<usize> = (0..rows).filter(|&row| membership[a][row] > LEAST_MEMBERSHIP).collect();
        let weights: Vec<f64> =
            own.iter().map(|&row| f64::from(membership[a][row] * samples.weight(row))).collect();
        let mass = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let gap_to = |b: usize| {
            let (mut products, mut gap) = ([0.0; 3], Gap { least_square: f64::MAX, ..Gap::default() });
            for (&row, weight) in own.iter().zip(&weights).filter(|_| a != b) {
                let difference = |at: usize| residuals[a].get(at).map_or(0.0, |own| own - residuals[b][at]);
                let (x, y, weight) = (difference(row), difference(rows + row), weight / mass);
                products = [
                    products[0] + weight * x * x,
                    products[1] + weight * x * y,
                    products[2] + weight * y * y,
                ];
                gap.least_square = gap.least_square.min(x * x + y * y);
                gap.other_gate += weight * f64::from(gates[b][row] / (gates[a][row] + gates[b][row]));
            }
            let wider = [a, b][usize::from(models[b].noise.typical() > models[a].noise.typical())];
            Gap {
                square: products[0] + products[2],
                standard_square: models[wider].noise.standard_square(products),
                ..gap
            }
        };
        (0..models.len()).map(gap_to).collect()
    };
    (0..models.len()).map(gaps_from).collect()
}
