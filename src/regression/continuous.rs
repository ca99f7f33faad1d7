//! Pieces along one column that meet at their breaks.

use nalgebra::{DMatrix, DVector};

use super::Prepared;
use crate::data::{Column, Table};
use crate::model::{Gate, Mixture};
use crate::numeric::least_squares::normal_equations;
use crate::search::Coupling;
use crate::{Error, Result};

/// A break moves at most this share of the way to the next in one step.
const LONGEST_STEP: f64 = 0.3;
/// Steps have halved after this many turns, which settles a break that hops across a row.
const HALVING_TURNS: f64 = 6.0;

/// Moves each break towards where its two pieces, fitted apart, cross, which is a Gauss-Newton step.
/// Then refits all pieces under the constraints that they meet.
pub(super) struct Continuous<'a> {
    prepared: &'a Prepared<'a>,
}

impl<'a> Continuous<'a> {
    pub fn new(prepared: &'a Prepared) -> Result<Self> {
        let is_domain = |name: &String| name.eq_ignore_ascii_case(&prepared.domain[0].column.name);
        let suits = |inputs: Vec<String>| inputs.len() == 1 && is_domain(&inputs[0]);
        if prepared.domain.len() != 1 || !prepared.designs.iter().all(|design| suits(design.inputs())) {
            return Err(Error::Settings(
                "continuous pieces need one numeric input, which is also their domain".into(),
            ));
        }
        Ok(Self { prepared })
    }

    /// The white terms of a design at positions in standard units: for each term, a value at each position.
    pub fn terms_at(&self, design: usize, positions: &[f64]) -> Option<Vec<Vec<f64>>> {
        let domain = &self.prepared.domain[0];
        let values = positions.iter().map(|&at| domain.scaling.undo(at)).collect();
        let column = if domain.column.time { Column::Times(values) } else { Column::Numbers(values) };
        let table = Table::new(vec![(domain.column.name.clone(), column)]).ok()?;
        let matrix = self.prepared.designs[design].matrix(&table).ok()?;
        let mut terms: Vec<Vec<f64>> = matrix.into_iter().map(std::borrow::Cow::into_owned).collect();
        self.prepared.whitenings[design].apply(&mut terms);
        Some(terms)
    }

    fn try_tie(&self, mixture: &mut Mixture, moments: &[Vec<f64>], turn: usize) -> Option<()> {
        let Gate::Intervals(gate) = &mut mixture.gate else { return None };
        let (owners, models) = (gate.owners(), &mut mixture.models);
        let designs: Vec<usize> =
            models.iter().map(|model| model.family_among(&self.prepared.families)).collect();
        let domain = &self.prepared.domain[0];
        let [first, last] = domain.extent.map(|end| domain.scaling.apply(end));
        let edges: Vec<f64> =
            std::iter::once(first).chain(gate.breaks.iter().copied()).chain([last]).collect();

        for (k, at) in gate.breaks.iter_mut().enumerate() {
            let nudge = 1e-4 * (edges[k + 2] - *at);
            let value = |m: usize| {
                let terms = self.terms_at(designs[m], &[*at, *at + nudge])?;
                Some(
                    [0, 1]
                        .map(|i| terms.iter().zip(&models[m].parameters).map(|(t, b)| t[i] * b).sum::<f64>()),
                )
            };
            let (left, right) = (value(owners[k])?, value(owners[k + 1])?);
            let (gap, nudged) = (left[0] - right[0], left[1] - right[1]);
            let step = (-gap * nudge / (nudged - gap))
                .max(LONGEST_STEP * (edges[k] - *at))
                .min(LONGEST_STEP * (edges[k + 2] - *at));
            *at += step / (1.0 + turn as f64 / HALVING_TURNS);
        }

        // Lagrange's system: each piece's normal equations, and a row for each break.
        let starts: Vec<usize> = models
            .iter()
            .scan(0, |next, m| Some(std::mem::replace(next, *next + m.parameters.len())))
            .collect();
        let unknowns: usize = models.iter().map(|model| model.parameters.len()).sum();
        let size = unknowns + gate.breaks.len();
        let (mut matrix, mut right) = (DMatrix::zeros(size, size), DVector::zeros(size));
        let scale = moments.iter().map(|moments| moments[0]).fold(f64::MIN_POSITIVE, f64::max);
        for ((model, moments), &start) in models.iter().zip(moments).zip(&starts) {
            let terms = model.parameters.len();
            let (block, part) = normal_equations(moments, terms, Some(&model.parameters));
            matrix.view_mut((start, start), (terms, terms)).copy_from(&(block / scale));
            right.rows_mut(start, terms).copy_from(&(part / scale));
        }
        for (k, &at) in gate.breaks.iter().enumerate() {
            for (m, sign) in [(owners[k], 1.0), (owners[k + 1], -1.0)] {
                for (j, term) in self.terms_at(designs[m], &[at])?.iter().enumerate() {
                    matrix[(unknowns + k, starts[m] + j)] = sign * term[0];
                    matrix[(starts[m] + j, unknowns + k)] = sign * term[0];
                }
            }
        }
        let solution = matrix.lu().solve(&right).filter(|solution| solution.iter().all(|b| b.is_finite()))?;
        models
            .iter_mut()
            .flat_map(|model| &mut model.parameters)
            .zip(&solution)
            .for_each(|(b, solved)| *b = *solved);
        Some(())
    }
}

impl Coupling for Continuous<'_> {
    fn tie(&self, mixture: &mut Mixture, moments: &[Vec<f64>], turn: usize) {
        self.try_tie(mixture, moments, turn);
    }

    fn constraints(&self, models: usize) -> usize {
        models.saturating_sub(1)
    }
}
