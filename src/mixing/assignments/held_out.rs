//! The rows that ACM splits, and the likelihood of what was observed in a held-out half.

use std::collections::HashSet;
use std::ops::Range;

use crate::assign::{Rule, Scorer};
use crate::model::{Estimate, Member, Mixture, Posterior, Rows, Samples, Source};
use crate::search::Found;

/// A large table gives enough rows for this many splits with none in common.
const SEPARATE_SPLITS: usize = 4;
/// The rows of one split on a large table, unless the search took more.
const SPLIT_ROWS: usize = 2048;
/// A label is never less likely than this, so that rules which all miss one can still be compared.
const LEAST_PROBABILITY: f64 = 1e-9;

/// Rows in an order that depends on their content alone.
pub(super) struct Pool {
    pub samples: Samples,
    /// What a split deals out: whole groups, or else single rows.
    pub units: Vec<Range<usize>>,
    /// The most units in one split.
    pub split_size: usize,
}

impl Pool {
    pub fn new(source: &dyn Source, found: &Found) -> Self {
        // The searched rows have some of every label, and only a part of any large group.
        let mut rows = found.searched_rows.clone();
        let split_size = rows.len().max(SPLIT_ROWS);
        if let Some(groups) = source.groups() {
            rows.sort_by_key(|&row| groups[row]);
        } else {
            let mut seen: HashSet<usize> = rows.iter().copied().collect();
            // Fair rows come with all their copies, which thinning keeps in proportion.
            let fair = found.fair_rows(SEPARATE_SPLITS * split_size);
            let step = (fair.len() / (SEPARATE_SPLITS * split_size)).max(1);
            rows.extend(fair.into_iter().step_by(step).filter(|&row| seen.insert(row)));
        }
        let samples = source.take(&Rows::List(&rows));
        let all: Vec<usize> = (0..rows.len()).collect();
        let together = |&a: &usize, &b: &usize| samples.groups().is_some_and(|groups| groups[a] == groups[b]);
        let units = all.chunk_by(together).map(|rows| rows[0]..rows[0] + rows.len()).collect();
        Self { samples, units, split_size }
    }

    pub fn take(&self, units: &[usize]) -> Samples {
        let rows: Vec<usize> = units.iter().flat_map(|&unit| self.units[unit].clone()).collect();
        self.samples.take(&Rows::List(&rows))
    }
}

/// The classes that label some row.
pub(super) fn labels_in(samples: &Samples) -> HashSet<u8> {
    samples.labels.iter().flatten().flatten().copied().collect()
}

/// Held-out rows with their labels hidden. A labelled row scores by its label, and any other by its response.
pub(super) struct HeldOut {
    unlabelled: Samples,
    labelled: Samples,
    labels: Vec<u8>,
    /// Whether outliers have a label of their own. If not, an outlier may bear any model's.
    marks_outliers: bool,
}

impl HeldOut {
    /// A label that `training` lacks names none of its models, so it is taken as unknown.
    pub fn new(mut samples: Samples, training: &Samples) -> Self {
        let (known, given) = (labels_in(training), samples.labels.take());
        let label = |row: usize| given.as_ref()?[row].filter(|label| known.contains(label));
        let (labelled, unlabelled): (Vec<usize>, Vec<usize>) =
            (0..samples.rows()).partition(|&row| label(row).is_some());
        Self {
            unlabelled: samples.take(&Rows::List(&unlabelled)),
            labelled: samples.take(&Rows::List(&labelled)),
            labels: labelled.into_iter().filter_map(label).collect(),
            marks_outliers: known.contains(&0),
        }
    }

    /// The log density of the unlabelled rows' responses, which no beta changes.
    pub fn of_responses(&self, mixture: &Mixture) -> f64 {
        if self.unlabelled.rows() == 0 {
            0.0
        } else {
            Posterior::new(mixture, &self.unlabelled).log_likelihood
        }
    }

    /// The log probability of the labels, by equation 6.
    pub fn of_labels(&self, mixture: &Mixture, beta: f64) -> f64 {
        if self.labels.is_empty() {
            return 0.0;
        }
        let posterior = self.posteriors(mixture, beta);
        let log_probability = |(row, &label): (usize, &u8)| {
            let label = usize::from(label);
            let as_outlier = if self.marks_outliers { 0.0 } else { mixture.weights[label - 1] };
            (posterior[label][row] + as_outlier * posterior[0][row]).max(LEAST_PROBABILITY).ln() as f32
        };
        self.labelled.total(&self.labels.iter().enumerate().map(log_probability).collect::<Vec<_>>())
    }

    fn posteriors(&self, mixture: &Mixture, beta: f64) -> Vec<Vec<f64>> {
        if self.labelled.groups.is_some() {
            let classes = Posterior::new(mixture, &self.labelled).membership;
            return classes.into_iter().map(|class| class.into_iter().map(f64::from).collect()).collect();
        }
        // Densities need no regions and no units.
        let estimate = Estimate {
            members: vec![Member { beta, ..Member::alone(mixture.clone()) }],
            background: None,
            domain: Vec::new(),
            regions: Vec::new(),
            response_unit: 1.0,
            names: Vec::new(),
            group: None,
            precision: Vec::new(),
        };
        Scorer::new(&estimate, &self.labelled, &Rule::default()).posteriors(&self.labelled)
    }
}
