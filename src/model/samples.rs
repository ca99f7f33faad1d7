//! The rows that the engine works on.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::gate::Anchors;
use crate::numeric::kernels;

/// Rows in columns. For a search, every column should be centred and of a size near 1.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// The columns that the families read: their inputs, then the responses.
    pub columns: Vec<Vec<f64>>,
    /// How many of the last columns are responses, and so how many numbers a residual has: 1 or 2.
    pub responses: usize,
    /// The columns that decide where a model applies.
    pub domain: Vec<Vec<f64>>,
    /// Each row's log density if it is an outlier.
    pub background: Vec<f32>,
    /// What each row counts for; 1 if absent.
    pub weights: Option<Vec<f32>>,
    /// Rows with the same number share a model.
    pub groups: Option<Vec<u32>>,
    /// Each row's class where it is known: 0 for an outlier, and models from 1.
    pub labels: Option<Vec<Option<u8>>>,
    anchors: OnceLock<Arc<Anchors>>,
}

impl Samples {
    /// Rows without a domain, weights, groups or labels.
    pub fn new(columns: Vec<Vec<f64>>, responses: usize, background: Vec<f32>) -> Self {
        Self { columns, responses, background, ..Self::default() }
    }

    /// The same rows with these columns as their domain.
    #[must_use]
    pub fn with_domain(self, domain: Vec<Vec<f64>>) -> Self {
        Self { domain, anchors: OnceLock::new(), ..self }
    }

    pub(crate) fn response_columns(&self) -> &[Vec<f64>] {
        &self.columns[self.columns.len() - self.responses..]
    }

    /// `values` times the rows' weights.
    pub(crate) fn weighted(&self, values: &[f32]) -> Vec<f32> {
        self.weights.as_ref().map_or_else(|| values.to_vec(), |weights| kernels::product(values, weights))
    }

    /// The sum of `values` times the rows' weights.
    pub(crate) fn total(&self, values: &[f32]) -> f64 {
        self.weights.as_ref().map_or_else(|| kernels::sum(values), |weights| kernels::dot(values, weights))
    }

    pub(crate) fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn total_weight(&self) -> f64 {
        self.weights.as_ref().map_or(self.rows() as f64, |weights| kernels::sum(weights))
    }

    /// These rows' positions as the anchors of a neighbour gate, indexed once for all fits.
    pub(crate) fn anchors(&self) -> &Arc<Anchors> {
        self.anchors.get_or_init(|| Arc::new(Anchors::new(self.domain.clone())))
    }

    pub(crate) fn are(&self, anchors: &Arc<Anchors>) -> bool {
        self.anchors.get().is_some_and(|own| Arc::ptr_eq(own, anchors))
    }
}

/// Some of the rows of a [`Source`].
#[derive(Clone, Debug)]
pub enum Rows<'a> {
    /// Consecutive rows.
    Span(Range<usize>),
    /// Any rows, in this order.
    List(&'a [usize]),
}

impl Rows<'_> {
    /// These rows of a column.
    pub fn of<T: Copy>(&self, column: &[T]) -> Vec<T> {
        match self {
            Self::Span(span) => column[span.clone()].to_vec(),
            Self::List(rows) => rows.iter().map(|&row| column[row]).collect(),
        }
    }
}

/// Data that can be handed over a few rows at a time, so that a large table is never copied whole.
pub trait Source: Sync {
    /// How many rows there are.
    fn rows(&self) -> usize;

    /// Some of the rows.
    fn take(&self, rows: &Rows) -> Samples;

    /// Each row's group, if rows come in groups. The rows of a group must be consecutive.
    fn groups(&self) -> Option<&[u32]> {
        None
    }
}

impl Source for Samples {
    fn rows(&self) -> usize {
        self.background.len()
    }

    fn take(&self, rows: &Rows) -> Samples {
        Samples {
            columns: self.columns.iter().map(|column| rows.of(column)).collect(),
            responses: self.responses,
            domain: self.domain.iter().map(|column| rows.of(column)).collect(),
            background: rows.of(&self.background),
            weights: self.weights.as_deref().map(|column| rows.of(column)),
            groups: self.groups.as_deref().map(|column| rows.of(column)),
            labels: self.labels.as_deref().map(|column| rows.of(column)),
            anchors: OnceLock::new(),
        }
    }

    fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }
}
