//! A gate's parameters, each of which adds a multiple of a feature of the domain to one model's log gate.

use nalgebra::DMatrix;

use super::scores::each_row;
use crate::model::{Gate, GateKind, Mixture, Posterior, Samples, Source};
use crate::numeric::kernels::{self, accumulate, product, sum_pairs};
use crate::numeric::simd::vectorized;

/// One of those parameters.
pub(super) struct GateParameter {
    pub model: usize,
    feature: usize,
}

/// Where several models have a chance, all but one have parameters. A vote of neighbours is treated as
/// known but for the models' overall shares, and a hard boundary as known.
pub(super) fn gate_parameters(mixture: &Mixture) -> Vec<GateParameter> {
    let all_but_first = |features: usize| {
        let of = |model: usize| (0..features).map(move |feature| GateParameter { model, feature });
        (1..mixture.models.len()).flat_map(of).collect()
    };
    match (&mixture.gate, mixture.gate.kind()) {
        (_, GateKind::Smooth { hard: true, .. } | GateKind::Neighbours { hard: true }) => Vec::new(),
        (Gate::Smooth(gate), _) => all_but_first(gate.numbers_per_model()),
        (Gate::Intervals(gate), _) => {
            let of = |feature: usize| {
                let present = (0..mixture.models.len()).filter(move |&m| gate.shares[feature][m] > 0.0);
                present.skip(1).map(move |model| GateParameter { model, feature })
            };
            (0..gate.shares.len()).flat_map(of).collect()
        }
        _ => all_but_first(1),
    }
}

/// A gate at some rows.
pub(super) struct GateRows {
    gates: Vec<Vec<f32>>,
    features: Vec<Vec<f32>>,
}

/// What ties the models' weights, which are their mean gates, to the gate's parameters.
pub(super) struct GateSums {
    /// The rows' weight.
    pub mass: f64,
    /// For each model and parameter, the derivative of the sum of its gates.
    pub slopes: Vec<Vec<f64>>,
    /// For each model, the variance of that sum over samples of the inputs.
    pub variances: Vec<f64>,
}

impl GateRows {
    pub fn new(mixture: &Mixture, samples: &Samples) -> Self {
        let mut features = vec![vec![1.0; samples.rows()]];
        match &mixture.gate {
            Gate::Smooth(gate) => features.extend(gate.features(samples)),
            Gate::Intervals(gate) if !gate.is_disjoint() => {
                features = vec![vec![0.0; samples.rows()]; gate.shares.len()];
                for (row, &x) in samples.domain[0].iter().enumerate() {
                    features[gate.breaks.iter().filter(|&&at| at < x).count()][row] = 1.0;
                }
            }
            _ => {}
        }
        Self { gates: mixture.gates(samples), features }
    }

    /// For each parameter, each row's `feature * (r_m - (1 - r_0) gate_m)`.
    pub fn scores(&self, parameters: &[GateParameter], posterior: &Posterior) -> Vec<Vec<f64>> {
        let score = |&GateParameter { model, feature }: &GateParameter| {
            let expected =
                each_row(&self.gates[model], &posterior.membership[0], |g, r| f64::from(g * (1.0 - r)));
            let excess =
                each_row(&posterior.membership[model + 1], &expected, |r, expected| f64::from(r) - expected);
            each_row(&excess, &self.features[feature], |excess, feature| excess * f64::from(feature))
        };
        parameters.iter().map(score).collect()
    }

    /// The sum of `r (H - u u')` over these parameters, from their scores. Without it a boundary that
    /// no row has crossed would seem to be unknown.
    pub fn curvature(
        &self,
        parameters: &[GateParameter],
        scores: &[Vec<f64>],
        samples: &Samples,
    ) -> DMatrix<f64> {
        let mut half = DMatrix::zeros(parameters.len(), parameters.len());
        for (k, &GateParameter { model, feature }) in parameters.iter().enumerate() {
            let feature = samples.weighted(&self.features[feature]);
            let factors =
                [0.0, 0.5].map(|own| each_row(&feature, &self.gates[model], |x, g| f64::from(x * (g - own))));
            for (j, (other, score)) in parameters.iter().zip(scores).enumerate() {
                let factor = &factors[usize::from(other.model == model)];
                half[(j, k)] = vectorized!(sum_pairs(score, factor, |a, b| a * b));
            }
        }
        half.transpose() + half
    }

    pub fn sums(&self, mixture: &Mixture, parameters: &[GateParameter], samples: &Samples) -> GateSums {
        let mut slopes = vec![Vec::new(); self.gates.len()];
        for &GateParameter { model, feature } in parameters {
            let moved = samples.weighted(&product(&self.gates[model], &self.features[feature]));
            for (m, (slopes, gate)) in slopes.iter_mut().zip(&self.gates).enumerate() {
                slopes.push(if m == model { kernels::sum(&moved) } else { 0.0 } - kernels::dot(&moved, gate));
            }
        }
        let variance = |(gate, &weight): (&Vec<f32>, &f64)| {
            let deviations = samples.weighted(&gate.iter().map(|g| g - weight as f32).collect::<Vec<_>>());
            kernels::dot(&deviations, &deviations)
        };
        let variances = self.gates.iter().zip(&mixture.weights).map(variance).collect();
        GateSums { mass: samples.total_weight(), slopes, variances }
    }
}

impl GateSums {
    pub fn add(&mut self, other: &Self) {
        self.mass += other.mass;
        self.slopes.iter_mut().zip(&other.slopes).for_each(|(own, other)| accumulate(own, other));
        accumulate(&mut self.variances, &other.variances);
    }
}
