//! Picks the rows to search by a hash of their content, so that their order cannot matter.

use std::ops::Range;

use super::{Problem, Settings};
use crate::model::{Rows, Samples, Source};
use crate::numeric::neighbours::spatial_order;
use crate::numeric::simd::vectorized;
use crate::{Error, Result, Runtime};

/// Rows searched: enough for a model with 3 % of them to stand out.
const LEAST_SIZE: usize = 2048;
/// Models with many parameters need more.
const ROWS_PER_PARAMETER: usize = 128;
/// Rows searched from each known class at least, and from one large group at most.
const ROWS_PER_CLASS: usize = 64;
/// Rows handed over at once, so that their columns stay in the cache.
const TILE: usize = 2048;

/// Rows in spatial order, with repeated ones folded into weights.
#[derive(Clone)]
pub(super) struct Sample {
    pub samples: Samples,
    /// Where each lies in the source.
    pub rows: Vec<usize>,
}

impl Sample {
    /// However heavy a row, it is one observation, and a few such are no evidence of a model.
    fn tempered(mut self) -> Self {
        self.samples.weights.iter_mut().flatten().for_each(|weight| *weight = weight.min(1.0));
        self
    }
}

/// A hash of each row of the source.
#[derive(Clone, Debug)]
pub(super) struct Keys(Vec<u64>);

/// Consecutive spans that cover the source and cut no group.
pub(super) fn tiles(source: &dyn Source) -> Vec<Range<usize>> {
    let mut tiles: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    while start < source.rows() {
        let mut end = source.rows().min(start + TILE);
        if let Some(groups) = source.groups() {
            end += groups[end..].iter().take_while(|&&group| group == groups[end - 1]).count();
        }
        tiles.push(start..end);
        start = end;
    }
    tiles
}

impl Keys {
    pub fn of(problem: &Problem, settings: &Settings, runtime: &Runtime) -> Result<Self> {
        settings.check()?;
        let Some(per_model) = problem.families.iter().map(|family| family.minimal_rows() + 1).min() else {
            return Err(Error::Settings("a search needs a family of models".into()));
        };
        let (rows, models) = (problem.source.rows(), (*settings.models.start()).max(1));
        if rows < per_model * models {
            let what = if models == 1 { "one model needs".into() } else { format!("{models} models need") };
            return Err(Error::Data(format!(
                "too few rows: {rows} can be used, and {what} at least {}",
                per_model * models
            )));
        }
        let mut keys = vec![0; rows];
        let parts = keys.chunks_mut(TILE).enumerate();
        runtime.map(parts, 10 * TILE.min(rows), |(at, keys)| {
            hash(&problem.source.take(&Rows::Span(at * TILE..at * TILE + keys.len())), keys);
        });
        Ok(Self(keys))
    }

    pub fn rows(&self) -> usize {
        self.0.len()
    }

    pub fn search_sample(&self, problem: &Problem) -> Sample {
        let freedom = problem.families.iter().map(|family| family.freedom()).max().unwrap_or(0);
        let size = LEAST_SIZE.max(ROWS_PER_PARAMETER * freedom);
        let source = problem.source;
        if let Some(groups) = source.groups() {
            return self.arrange(source, self.whole_groups(groups, size)).tempered();
        }
        let mut rows = self.least(0..source.rows(), size);
        if rows.len() < source.rows() && source.take(&Rows::Span(0..1)).labels.is_some() {
            let labels = tiles(source).into_iter().flat_map(|tile| source.take(&Rows::Span(tile)).labels);
            let labels: Vec<Option<u8>> = labels.flatten().collect();
            for class in 1..=labels.iter().flatten().copied().max().unwrap_or(0) {
                rows.extend(
                    self.least((0..labels.len()).filter(|&row| labels[row] == Some(class)), ROWS_PER_CLASS),
                );
            }
        }
        self.fold(source, rows, size)
    }

    /// All copies of the `size` distinct candidates with the least keys.
    pub fn least(&self, candidates: impl Iterator<Item = usize> + Clone, size: usize) -> Vec<usize> {
        let mut ceiling = (u64::MAX / self.0.len() as u64).saturating_mul(size as u64 * 5 / 4);
        loop {
            let mut rows: Vec<usize> = candidates.clone().filter(|&row| self.0[row] <= ceiling).collect();
            rows.sort_unstable_by_key(|&row| self.0[row]);
            let copies = || rows.chunk_by(|&a, &b| self.0[a] == self.0[b]).take(size);
            if copies().count() == size || ceiling == u64::MAX {
                rows.truncate(copies().map(<[usize]>::len).sum());
                return rows;
            }
            ceiling = ceiling.saturating_mul(8);
        }
    }

    fn whole_groups(&self, groups: &[u32], size: usize) -> Vec<usize> {
        let mut rows: Vec<usize> = (0..groups.len()).collect();
        let mut members: Vec<&mut [usize]> = rows.chunk_by_mut(|&a, &b| groups[a] == groups[b]).collect();
        members
            .sort_by_cached_key(|rows| rows.iter().fold(0, |sum: u64, &row| sum.wrapping_add(self.0[row])));
        let per_group = if groups.len() <= size { size } else { ROWS_PER_CLASS.max(size / members.len()) };
        let mut chosen = Vec::new();
        for rows in members {
            if chosen.len() >= size {
                break;
            }
            rows.sort_unstable_by_key(|&row| self.0[row]);
            chosen.extend(rows.iter().take(per_group));
        }
        chosen
    }

    /// The rows in spatial order, with their true weights.
    pub fn arrange(&self, source: &dyn Source, mut rows: Vec<usize>) -> Sample {
        rows.sort_unstable_by_key(|&row| (self.0[row], row));
        rows.dedup();
        let samples = source.take(&Rows::List(&rows));
        let order = spatial_order(&samples.domain, rows.len());
        Sample { samples: samples.take(&Rows::List(&order)), rows: Rows::List(&order).of(&rows) }
    }

    /// One row for each set of copies. Copies add weight only up to about twice the usual number of
    /// them: rounding repeats all rows alike, while one point repeated is no evidence of a model.
    pub fn fold(&self, source: &dyn Source, mut rows: Vec<usize>, most_weight: usize) -> Sample {
        rows.sort_unstable_by_key(|&row| (self.0[row], row));
        rows.dedup();
        let copies: Vec<&[usize]> = rows.chunk_by(|&a, &b| self.0[a] == self.0[b]).collect();
        let mut sample = self.arrange(source, copies.iter().map(|copies| copies[0]).collect()).tempered();
        if copies.len() < rows.len() {
            let mut counts: Vec<usize> = copies.iter().map(|copies| copies.len()).collect();
            counts.sort_unstable();
            let mut before = 0;
            let is_usual = |count: &&usize| {
                before += **count;
                2 * before >= rows.len()
            };
            // The count of the median row, unless a handful of points make up most rows.
            let usual = *counts.iter().find(is_usual).unwrap_or(&1).min(&counts[counts.len() * 9 / 10]);
            // Chance leaves some rows single. If none is, the whole table was repeated.
            let repeats = counts[counts.len() / 10];
            let weight = |row: &usize| {
                let copies = copies[copies.partition_point(|copies| self.0[copies[0]] < self.0[*row])];
                copies.len().min(2 * usual - 1).div_ceil(repeats) as f32
            };
            let weights = sample.samples.weighted(&sample.rows.iter().map(weight).collect::<Vec<_>>());
            let shrink = (most_weight as f32 / weights.iter().sum::<f32>()).min(1.0);
            sample.samples.weights = Some(weights.iter().map(|weight| weight * shrink).collect());
        }
        sample
    }
}

/// Values are rounded first, so that the rounding errors of another unit give the same key.
fn hash(samples: &Samples, keys: &mut [u64]) {
    /// Adding this leaves about six decimals of a standardised value. Its fraction keeps round
    /// values away from the edges of the rounding.
    const SHIFT: f64 = 6_442_450_944.0;
    const OFFSET: f64 = std::f64::consts::FRAC_1_PI;
    let mix = |key: u64, bits: u64| {
        let product = (key ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ (product >> 29)
    };
    for column in samples.columns.iter().chain(&samples.domain) {
        vectorized!(for (key, value) in keys.iter_mut().zip(column) {
            *key = mix(*key, (value + OFFSET + SHIFT).to_bits());
        });
    }
    for (key, &weight) in keys.iter_mut().zip(samples.weights.iter().flatten()) {
        *key = mix(*key, u64::from(weight.to_bits() >> 8));
    }
    for (key, label) in keys.iter_mut().zip(samples.labels.iter().flatten()) {
        *key = mix(*key, label.map_or(0, |class| 1 + u64::from(class)));
    }
    vectorized!(keys.iter_mut().for_each(|key| *key = mix(*key, 0)));
}
