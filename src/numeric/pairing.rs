//! One-to-one pairing at least cost.

use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;

/// For each row of `costs`, the column that it takes in the cheapest pairing of as many as possible.
pub fn cheapest_pairing(costs: &[Vec<f64>]) -> Vec<Option<usize>> {
    let columns = costs.first().map_or(0, Vec::len);
    let size = costs.len().max(columns);
    // The solver works in whole numbers.
    let step = costs.iter().flatten().fold(f64::MIN_POSITIVE, |most, cost| most.max(cost.abs())) / 1e15;
    let whole = |(row, column): (usize, usize)| {
        costs.get(row).and_then(|row| row.get(column)).map_or(0, |cost| (cost / step) as i64)
    };
    let (_, chosen) = kuhn_munkres_min(&Matrix::from_fn(size, size, whole));
    chosen.into_iter().take(costs.len()).map(|column| (column < columns).then_some(column)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pairing_is_best_as_a_whole_and_leaves_the_spare_row_out() {
        let costs = [vec![1.0, 2.0], vec![1.5, 9.0], vec![7.0, 8.0]];
        assert_eq!(cheapest_pairing(&costs), [Some(1), Some(0), None]);
    }
}
