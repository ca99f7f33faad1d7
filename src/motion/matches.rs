//! Point matches, and the table that holds them.

use crate::Result;
use crate::data::Table;

/// A point of the first frame and its partner in the second: x1, y1, x2, y2.
pub type Match = [f64; 4];

/// The names of a table's coordinates.
pub const COLUMNS: [&str; 4] = ["x1", "y1", "x2", "y2"];

/// The matches in a table with the [`COLUMNS`]. A missing coordinate is NaN.
pub fn matches_of(table: &Table) -> Result<Vec<Match>> {
    let columns: Vec<&[f64]> = COLUMNS.iter().map(|name| table.numbers(name)).collect::<Result<_>>()?;
    Ok((0..table.rows()).map(|row| std::array::from_fn(|j| columns[j][row])).collect())
}

/// A table of matches, with the [`COLUMNS`].
pub fn table_of(matches: &[Match]) -> Result<Table> {
    Table::from_numbers((0..4).map(|j| (COLUMNS[j], matches.iter().map(move |m| &m[j]))))
}
