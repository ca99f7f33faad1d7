//! A k-d tree whose dimension is set at run time, and the order of rows that it induces.

/// Rows in a leaf, which is searched by a plain scan.
const LEAF: usize = 16;

/// Orders rows so that each half, quarter and so on is a compact region: halves at the median of one
/// column after another. With one column it sorts. Ties keep their order.
pub fn spatial_order(columns: &[impl AsRef<[f64]>], rows: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows).collect();
    if !columns.is_empty() {
        halve(columns, &mut order, 0, 1, &mut Vec::new());
    }
    order
}

/// Records each cut in `cuts`, at the index that its node has in a binary heap.
fn halve(columns: &[impl AsRef<[f64]>], rows: &mut [usize], depth: usize, node: usize, cuts: &mut Vec<f64>) {
    let column = columns[depth % columns.len()].as_ref();
    let by_value = |a: &usize, b: &usize| column[*a].total_cmp(&column[*b]).then(a.cmp(b));
    if rows.len() <= LEAF {
        return rows.sort_unstable_by(by_value);
    }
    let middle = rows.len() / 2;
    let cut = column[*rows.select_nth_unstable_by(middle, by_value).1];
    cuts.resize(cuts.len().max(node + 1), 0.0);
    cuts[node] = cut;
    let (left, right) = rows.split_at_mut(middle);
    halve(columns, left, depth + 1, 2 * node, cuts);
    halve(columns, right, depth + 1, 2 * node + 1, cuts);
}

/// Points that can be searched for those nearest to a position.
#[derive(Debug)]
pub struct KdTree {
    /// The coordinates, in the order of `rows`.
    columns: Vec<Vec<f64>>,
    rows: Vec<usize>,
    cuts: Vec<f64>,
}

struct Query<'a> {
    position: &'a [f64],
    count: usize,
    beyond: f64,
    found: &'a mut Vec<(f64, usize)>,
}

impl KdTree {
    /// Indexes the rows of one or more columns.
    pub fn new(columns: &[impl AsRef<[f64]>]) -> Self {
        let mut rows: Vec<usize> = (0..columns[0].as_ref().len()).collect();
        let mut cuts = Vec::new();
        halve(columns, &mut rows, 0, 1, &mut cuts);
        let columns = columns.iter().map(|column| rows.iter().map(|&row| column.as_ref()[row]).collect());
        Self { columns: columns.collect(), rows, cuts }
    }

    /// Fills `found` with the squared distance and row of the `count` nearest points, nearest first,
    /// among those whose squared distance exceeds `beyond`.
    pub fn nearest(&self, position: &[f64], count: usize, beyond: f64, found: &mut Vec<(f64, usize)>) {
        found.clear();
        self.visit(&mut Query { position, count, beyond, found }, 0..self.rows.len(), 0, 1);
    }

    fn visit(&self, query: &mut Query, span: std::ops::Range<usize>, axis: usize, node: usize) {
        if span.len() <= LEAF {
            return self.scan(query, span);
        }
        let middle = span.start + span.len() / 2;
        let offset = query.position[axis] - self.cuts[node];
        let (left, right) = ((span.start..middle, 2 * node), (middle..span.end, 2 * node + 1));
        let (near, far) = if offset < 0.0 { (left, right) } else { (right, left) };
        let next = if axis + 1 == self.columns.len() { 0 } else { axis + 1 };
        self.visit(query, near.0, next, near.1);
        if offset * offset < query.reach() {
            self.visit(query, far.0, next, far.1);
        }
    }

    fn scan(&self, query: &mut Query, span: std::ops::Range<usize>) {
        let mut squares = [0.0; LEAF];
        for (column, at) in self.columns.iter().zip(query.position) {
            for (square, value) in squares.iter_mut().zip(&column[span.clone()]) {
                *square += (value - at) * (value - at);
            }
        }
        let mut reach = query.reach();
        for (&square, &row) in squares.iter().zip(&self.rows[span]) {
            if square < reach && square > query.beyond {
                let found = &mut *query.found;
                if found.len() < query.count {
                    found.push((square, row));
                }
                let mut at = found.len() - 1;
                while at > 0 && found[at - 1].0 > square {
                    found[at] = found[at - 1];
                    at -= 1;
                }
                found[at] = (square, row);
                reach = query.reach();
            }
        }
    }
}

impl Query<'_> {
    fn reach(&self) -> f64 {
        self.found.get(self.count - 1).map_or(f64::INFINITY, |last| last.0)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn nearest_agrees_with_a_full_scan_despite_ties() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
        for dimensions in 1..5 {
            let mut column = || (0..300).map(|_| f64::from(rng.random_range(0..12))).collect::<Vec<_>>();
            let columns: Vec<_> = (0..dimensions).map(|_| column()).collect();
            let (tree, mut found) = (KdTree::new(&columns), Vec::new());
            for row in 0..300 {
                let position: Vec<f64> = columns.iter().map(|column| column[row]).collect();
                let square = |other: usize| columns.iter().map(|c| (c[other] - c[row]).powi(2)).sum::<f64>();
                let mut wanted: Vec<f64> = (0..300).map(square).filter(|&square| square > 0.0).collect();
                wanted.sort_by(f64::total_cmp);
                tree.nearest(&position, 7, 0.0, &mut found);
                assert!(found.iter().map(|&(_, other)| square(other)).eq(wanted[..7].iter().copied()));
            }
        }
    }
}
