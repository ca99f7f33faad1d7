//! Observed shares and mean probabilities of the classes, in bins of rows.

use super::Classified;
use crate::report::plot::draw::{Cloud, Panel};

/// Rows that are enough to place the edges of bins.
const JUDGED_ROWS: usize = 20_000;

/// Rows with like values of one column.
pub(super) struct Bin {
    /// Their mean value.
    pub place: f64,
    pub rows: f64,
    /// For each class, its share of the rows.
    pub observed: Vec<f64>,
    /// For each class, its mean probability.
    pub predicted: Vec<f64>,
}

impl Classified<'_> {
    /// The upper edges of `count` bins with equally many rows. Ties make some of them empty.
    pub(super) fn even_edges(&self, values: &[f64], count: usize) -> Vec<f64> {
        let rows = self.classes.iter().flatten().step_by(self.rows().div_ceil(JUDGED_ROWS));
        let mut judged: Vec<f64> = rows.map(|&row| values[row]).collect();
        judged.sort_unstable_by(f64::total_cmp);
        (1..count).map(|edge| judged[(judged.len() - 1) * edge / count]).collect()
    }

    /// The bins that hold rows. Each ends at its edge, and the last has none.
    pub(super) fn bins(&self, values: &[f64], edges: &[f64]) -> Vec<Bin> {
        let zeros = vec![0.0; self.probabilities.len()];
        let empty = |_| Bin { place: 0.0, rows: 0.0, observed: zeros.clone(), predicted: zeros.clone() };
        let mut bins: Vec<Bin> = (0..=edges.len()).map(empty).collect();
        for (class, rows) in self.classes[1..].iter().enumerate() {
            for &row in rows {
                let bin = &mut bins[edges.partition_point(|&edge| edge < values[row])];
                bin.rows += 1.0;
                bin.place += values[row];
                bin.observed[class] += 1.0;
                bin.predicted.iter_mut().zip(&self.probabilities).for_each(|(sum, p)| *sum += p[row]);
            }
        }
        bins.retain(|bin| bin.rows > 0.0);
        for Bin { place, rows, observed, predicted } in &mut bins {
            observed.iter_mut().chain(predicted).chain([place]).for_each(|sum| *sum /= *rows);
        }
        bins
    }
}

/// How much the probabilities differ between bins: their sum of squares, less a constant.
pub(super) fn contrast(bins: &[Bin]) -> f64 {
    bins.iter().map(|bin| bin.rows * bin.predicted.iter().map(|p| p * p).sum::<f64>()).sum()
}

/// Marks one class's observed share in each bin.
pub(super) fn mark_shares(panel: &mut Panel, bins: &[Bin], class: usize) {
    let (x, y): (Vec<f64>, Vec<f64>) = bins.iter().map(|bin| (bin.place, bin.observed[class])).unzip();
    let mut classes = vec![Vec::new(); class + 1];
    classes.push((0..bins.len()).collect());
    panel.cloud(Cloud { x: &x, y: &y, classes: &classes });
}
