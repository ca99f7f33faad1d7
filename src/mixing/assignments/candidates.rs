//! The ways of assigning rows that are mixed: a gate, a noise and a beta each.

use serde::Serialize;

use crate::model::{GateKind, Mixture, Shape, Sharing};
use crate::search::{NoiseChoice, Variant};

/// The beta of Bayes' rule.
pub(super) const BAYES: f64 = 0.5;
/// Bayes' rule is the best for a mixture that is right, so it has this share of each fit's prior weight.
const BAYES_PRIOR: f64 = 0.8;
/// Student's t has these degrees of freedom, unless the search chose others.
const DEGREES: f64 = 6.0;

/// One way of assigning rows, and how it fared.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its gate, its noise and any other beta than a half.
    pub name: String,
    /// Its share of the combination.
    pub weight: f64,
    /// Its layout and gate, in words.
    pub gate: &'static str,
    /// The shape of its noise, in words.
    pub noise: &'static str,
    /// The beta of equation 6 that it assigns with.
    pub beta: f64,
    /// The fits in which it lost a model, or had none to start from.
    pub failures: usize,
}

/// Every gate with every noise is a fit, and every beta of a fit is a candidate.
pub(super) struct Menu {
    fits: Vec<(GateKind, NoiseChoice)>,
    /// For each candidate, its fit and its beta.
    pub rules: Vec<(usize, f64)>,
}

impl Menu {
    pub fn new(gates: &[GateKind], noise: NoiseChoice, varies_beta: bool) -> Self {
        use NoiseChoice::{Auto, Gaussian, Laplace, StudentT};
        let noises = if noise == Auto { vec![Gaussian, StudentT, Laplace] } else { vec![noise] };
        let fits: Vec<_> =
            gates.iter().flat_map(|&gate| noises.iter().map(move |&noise| (gate, noise))).collect();
        let rules_of = |(fit, &(gate, _)): (usize, &(GateKind, NoiseChoice))| {
            let others = if varies_beta { other_betas(gate) } else { &[] };
            [BAYES].iter().chain(others).map(move |&beta| (fit, beta))
        };
        Self { rules: fits.iter().enumerate().flat_map(rules_of).collect(), fits }
    }

    /// The fits, for the models of `start`.
    pub fn variants(&self, start: &Mixture) -> Vec<Variant> {
        let shape = |noise| match (noise, start.models[0].noise.shape) {
            (NoiseChoice::StudentT, own @ Shape::StudentT(_)) => own,
            (NoiseChoice::StudentT, _) => Shape::StudentT(DEGREES),
            (NoiseChoice::Laplace, _) => Shape::Laplace,
            _ => Shape::Gaussian,
        };
        self.fits.iter().map(|&(gate, noise)| (gate, shape(noise))).collect()
    }

    /// All fits have the same prior weight, which their betas share.
    pub fn prior(&self) -> Vec<f64> {
        let of_one_fit = |rules: &[(usize, f64)]| match rules.len() - 1 {
            0 => vec![1.0],
            others => [vec![BAYES_PRIOR], vec![(1.0 - BAYES_PRIOR) / others as f64; others]].concat(),
        };
        self.rules.chunk_by(|a, b| a.0 == b.0).flat_map(of_one_fit).collect()
    }

    pub fn candidates(&self, weights: &[f64], failures: &[usize]) -> Vec<Candidate> {
        let candidate = |((&(fit, beta), &weight), &failures): ((&(usize, f64), &f64), &usize)| {
            let (gate, noise) = (gate_name(self.fits[fit].0), noise_name(self.fits[fit].1));
            let rule = if beta == BAYES { String::new() } else { format!(", beta {beta}") };
            Candidate { name: format!("{gate}, {noise}{rule}"), weight, gate, noise, beta, failures }
        };
        self.rules.iter().zip(weights).zip(failures).map(candidate).collect()
    }
}

/// The betas that assign otherwise than Bayes' rule does. Under a constant gate all up to a half
/// are that rule, and a hard gate decides alone.
fn other_betas(gate: GateKind) -> &'static [f64] {
    match gate {
        GateKind::Constant => &[0.75],
        GateKind::Intervals(Sharing::Mixed)
        | GateKind::Smooth { hard: false, .. }
        | GateKind::Neighbours { hard: false } => &[0.25, 0.75],
        _ => &[],
    }
}

fn gate_name(gate: GateKind) -> &'static str {
    match gate {
        GateKind::Constant => "overlapping",
        GateKind::Intervals(Sharing::Mixed) => "partial by intervals",
        GateKind::Intervals(Sharing::Exclusive) => "disjoint by intervals",
        GateKind::Intervals(Sharing::Chain) => "continuous pieces",
        GateKind::Smooth { quadratic: false, hard: false } => "partial by a linear gate",
        GateKind::Smooth { quadratic: true, hard: false } => "partial by a quadratic gate",
        GateKind::Smooth { quadratic: false, hard: true } => "disjoint by a linear gate",
        GateKind::Smooth { quadratic: true, hard: true } => "disjoint by a quadratic gate",
        GateKind::Neighbours { hard: false } => "partial by neighbours",
        GateKind::Neighbours { hard: true } => "disjoint by neighbours",
    }
}

fn noise_name(noise: NoiseChoice) -> &'static str {
    match noise {
        NoiseChoice::Auto | NoiseChoice::Gaussian => "Gaussian",
        NoiseChoice::StudentT => "Student-t",
        NoiseChoice::Laplace => "Laplace",
    }
}
