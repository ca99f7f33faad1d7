//! The curves and surfaces that could be added, and which of them best matches the residuals.

use super::screen::{Bins, explained};
use super::{Basis, RIDGE, freedom};
use crate::classify::sample::Columns;
use crate::numeric::dots::{add_dot_products, add_multiple, combine_columns};
use crate::numeric::simd::{LANES, vectorized};

/// The resolutions that a surface may have.
const SURFACE_RESOLUTIONS: usize = 3;
/// Surfaces are sought among the first inputs only, since their number grows as the square.
const PAIRED_INPUTS: usize = 40;
/// Pairs of inputs whose surfaces are scored in one step.
const SHORTLIST: usize = 10;

/// The terms that have not been tried, as indices into the evaluated bases.
pub(super) struct Menu {
    bases: Vec<(Basis, Columns)>,
    terms: Vec<Vec<usize>>,
    /// The inputs that may be paired, with their bins.
    paired: Vec<(usize, Bins)>,
}

impl Menu {
    /// The last row of `inputs` is imaginary, so it places no knots.
    pub fn new(inputs: &Columns, interactions: bool) -> Self {
        let (mut bases, mut of_input) = (Vec::new(), Vec::new());
        for (input, values) in inputs.slices().into_iter().enumerate() {
            let start = bases.len();
            for basis in Basis::learn(input, &values[..values.len() - 1]) {
                let columns = basis.columns(inputs, inputs.rows.next_multiple_of(LANES));
                bases.push((basis, columns));
            }
            of_input.extend((bases.len() > start).then_some(start..bases.len()));
        }
        let mut terms: Vec<_> =
            of_input.iter().flat_map(|own| own.clone().skip(1)).map(|basis| vec![basis]).collect();
        let mut paired = Vec::new();
        for (index, first) in of_input.iter().enumerate().take(if interactions { PAIRED_INPUTS } else { 0 }) {
            let (coarse, splines) = &bases[(first.start + 1).min(first.end - 1)];
            paired.push((coarse.input, Bins::of(splines, inputs.rows - 1)));
            for second in &of_input[..index] {
                let resolutions = first.len().max(second.len()).min(SURFACE_RESOLUTIONS);
                let pair =
                    |step: usize| [second, first].map(|own| (own.start + step).min(own.end - 1)).to_vec();
                terms.extend((0..resolutions).map(pair));
            }
        }
        Self { bases, terms, paired }
    }

    pub fn len(&self) -> usize {
        self.terms.len()
    }

    /// The pairs of inputs over which the residuals vary most.
    fn shortlist(&self, residuals: &Columns) -> Vec<[usize; 2]> {
        let mut pairs: Vec<[usize; 2]> =
            (0..self.paired.len()).flat_map(|first| (0..first).map(move |second| [second, first])).collect();
        if pairs.len() > SHORTLIST {
            let bins: Vec<_> = pairs.iter().map(|pair| pair.map(|at| &self.paired[at].1)).collect();
            let mut ranked: Vec<_> = explained(&bins, residuals).into_iter().zip(pairs).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            pairs = ranked.into_iter().take(SHORTLIST).map(|(_, pair)| pair).collect();
        }
        pairs.into_iter().map(|pair| pair.map(|at| self.paired[at].0)).collect()
    }

    /// Removes the term, of this order if one is given, that promises the lowest AIC.
    pub fn take_best(&mut self, residuals: &Columns, order: Option<usize>) -> Option<Vec<Basis>> {
        let bases =
            |term: &[usize]| term.iter().map(|&index| self.bases[index].0.clone()).collect::<Vec<_>>();
        let promise = |term: &[usize]| self.gain(term, residuals) - freedom(&bases(term)) as f64;
        let shortlist = self.shortlist(residuals);
        let is_listed = |term: &[usize]| match *term {
            [first, second] => shortlist.contains(&[first, second].map(|index| self.bases[index].0.input)),
            _ => true,
        };
        let is_allowed = |term: &[usize]| order.is_none_or(|order| term.len() == order) && is_listed(term);
        let allowed = self.terms.iter().enumerate().filter(|(_, term)| is_allowed(term));
        let (best, _) =
            allowed.map(|(index, term)| (index, promise(term))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(bases(&self.terms.remove(best)))
    }

    /// The gain in log-likelihood for each class that a score test predicts. The test is along one function
    /// of the term: splines are local and sum to 1, so each can take the Newton step of the rows beneath it.
    fn gain(&self, term: &[usize], residuals: &Columns) -> f64 {
        let (last, ones) = (&self.bases[term[term.len() - 1]].1, vec![1.0; residuals.rows]);
        let windows = if let [first, _] = term { self.bases[*first].1.slices() } else { vec![&ones[..]] };
        let [mut weighted, mut function] = [(); 2].map(|()| vec![0.0; residuals.rows]);
        let (mut moments, mut steps) = ([(); 2].map(|()| vec![0.0; last.count()]), vec![0.0; last.count()]);
        let mut statistic = 0.0;
        // With two classes, one's residuals are the other's negated.
        let tested = &residuals.slices()[usize::from(residuals.count() == 2)..];
        vectorized!(for &residuals in tested {
            function.fill(0.0);
            for window in &windows {
                weighted.copy_from_slice(window);
                for sums in &mut moments {
                    multiply(&mut weighted, residuals);
                    sums.fill(0.0);
                    add_dot_products(&weighted, &last.values, sums);
                }
                for (step, (score, variance)) in steps.iter_mut().zip(moments[0].iter().zip(&moments[1])) {
                    *step = (score / (variance + RIDGE)) as f32;
                }
                combine_columns(0.0, &steps, &last.values, &mut weighted);
                multiply(&mut weighted, window);
                add_multiple(&mut function, 1.0, &weighted);
            }
            multiply(&mut function, residuals);
            let (mut score, mut variance) = ([0.0], [RIDGE]);
            add_dot_products(&function, &ones, &mut score);
            add_dot_products(&function, &function, &mut variance);
            statistic += score[0] * score[0] / variance[0];
        });
        statistic / (2 * tested.len()) as f64
    }
}

#[inline(always)]
fn multiply(products: &mut [f32], factors: &[f32]) {
    for (product, factor) in products.iter_mut().zip(factors) {
        *product *= factor;
    }
}
